// Installs and builds whatever is missing or stale, so that each npm script works in a fresh clone.
import { execSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const run = (command) => execSync(command, { stdio: 'inherit' });

// Installing also builds, through the `prepare` script.
if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) {
  run('npm ci --include=dev');
}

const inputs = ['src', 'scripts'].flatMap((folder) =>
  readdirSync(folder, { recursive: true }).map((name) => join(folder, name)),
);
if (inputs.some((path) => modified(path) > modified('dist/index.mjs'))) run('npm run build');
