// Runs the built bin as a user does, in a scratch folder.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import Papa from 'papaparse';
import { afterAll } from 'vitest';
import { randomStream } from '../../src/core/random.js';

export const BIN = resolve('dist/cli.mjs');

export function scratchFolder() {
  const cwd = mkdtempSync(join(tmpdir(), 'tfjs-ensemble-cli-'));
  afterAll(() => rmSync(cwd, { recursive: true, force: true }));
  const path = (name) => join(cwd, name);
  /** `line` is split at spaces. `preload` is a module's text, which runs in the child first. */
  const start = (line, preload?) => {
    const before = preload ? [`--import=data:text/javascript,${encodeURIComponent(preload)}`] : [];
    const child = spawn(process.execPath, [...before, BIN, ...line.split(' ')], { cwd });
    const text = { stdout: '', stderr: '' };
    for (const name in text)
      child[name].setEncoding('utf8').on('data', (piece) => {
        text[name] += piece;
      });
    const done = once(child, 'close').then(([status, signal]) => ({ ...text, status, signal }));
    return { child, done };
  };
  const run = (line, preload?) => start(line, preload).done;
  const ok = async (line) => {
    const result = await run(line);
    if (result.status !== 0) throw new Error(`${line}: ${result.stderr}`);
    return result;
  };
  return {
    cwd,
    path,
    start,
    run,
    ok,
    json: async (line) => JSON.parse((await ok(`${line} --json`)).stdout),
    read: (name) => readFileSync(path(name), 'utf8'),
    write: (name, rows) =>
      writeFileSync(path(name), Array.isArray(rows) ? Papa.unparse(rows) : rows),
  };
}

export const parseCsv = (text, dynamicTyping = true) =>
  Papa.parse(text, { header: true, delimiter: ',', skipEmptyLines: true, dynamicTyping }).data;

/** `price` and `grade` follow from `size` and `kind`, with a little noise. */
export function houses(count) {
  const random = randomStream(1, 'houses');
  return Array.from({ length: count }, (_, row) => {
    const [size, kind] = [Math.round(1e4 * random()) / 100, 'abc'[row % 3]];
    const price = size - (kind === 'b' ? 60 : 0) + 5 * random();
    return { size, kind, noise: random(), price, grade: price > 30 ? 'high' : 'low' };
  });
}
