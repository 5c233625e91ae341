// Installs and builds whatever is missing or stale, so that each npm script works in a fresh clone.
import { execSync } from 'node:child_process';
import { lstatSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const run = (command) => execSync(command, { stdio: 'inherit' });

// `npm ci` would empty the folder that a link leads to, which other checkouts may be using.
const isLinked = lstatSync('node_modules', { throwIfNoEntry: false })?.isSymbolicLink();
// Installing also builds, through the `prepare` script.
if (!isLinked && modified('node_modules/.package-lock.json') < modified('package-lock.json')) {
  run('npm ci --include=dev');
}

const inputs = ['src', 'scripts'].flatMap((folder) =>
  readdirSync(folder, { recursive: true }).map((name) => join(folder, name)),
);
if (inputs.some((path) => modified(path) > modified('dist/index.mjs'))) run('npm run build');
