// Installs and builds whatever is missing or stale, so that each npm script works in a fresh clone.
// With --build it only builds: npm calls that during an install, and again when it packs.
import { execSync } from 'node:child_process';
import { lstatSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const run = (command) => execSync(command, { stdio: 'inherit' });

// `npm ci` would empty the folder that a link leads to, which other checkouts may be using.
const isLinked = lstatSync('node_modules', { throwIfNoEntry: false })?.isSymbolicLink();
const mayInstall = !isLinked && !process.argv.includes('--build');
if (mayInstall && modified('node_modules/.package-lock.json') < modified('package-lock.json')) {
  run('npm ci --include=dev');
}

const inputs = ['src', 'scripts'].flatMap((folder) =>
  readdirSync(folder, { recursive: true }).map((name) => join(folder, name)),
);
inputs.push('package-lock.json', 'tsconfig.json', 'tsdown.config.mjs');
// The oldest of the three builds, so that one which failed halfway is run again.
const built = Math.min(
  ...['index.mjs', 'index.cjs', 'tfjs-ensemble.min.js'].map((name) => modified(`dist/${name}`)),
);
if (inputs.some((path) => modified(path) > built)) run('npm run build');
