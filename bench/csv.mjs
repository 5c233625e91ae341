// npm run bench:csv -- [--rows 300000] [--runs 3]
// Times a whole read of a numeric CSV file, with and without src/table/plain-numbers.ts.
// The two readers run in turn, each in a fresh process.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import seedrandom from 'seedrandom';
import { here, median, printTable } from './measure.mjs';

const { values: flags } = parseArgs({
  options: { rows: { type: 'string', default: '300000' }, runs: { type: 'string', default: '3' } },
});
const FEATURES = 28;

/** Features with six decimal places, and a target of 0 or 1. */
function writeCsv(path, rows) {
  const random = seedrandom('csv');
  const line = (cell, target) => `${Array.from({ length: FEATURES }, cell)},${target}\n`;
  const header = line((_, index) => `f${index}`, 'target');
  const cell = () => (8 * random() - 4).toFixed(6);
  writeFileSync(
    path,
    header + Array.from({ length: rows }, (_, row) => line(cell, row % 2)).join(''),
  );
}

/** Prints the seconds that a read took, and a checksum of one column. */
const PROGRAM = `
  import { readTable, streamTable } from '../src/node/table/read-table.ts';
  const [reader, path] = process.argv.slice(2);
  const start = performance.now();
  let checksum = 0;
  const add = ({ columns }) => { for (const value of columns.f0) checksum += value; };
  if (reader === 'readTable') add(await readTable(path));
  else for await (const { xs } of streamTable(path, { target: 'target' })()) add(xs);
  console.log(JSON.stringify({ seconds: (performance.now() - start) / 1000, checksum }));`;

/** A scanner that parses no lines sends all the text to Papa Parse. */
const withoutScanner = {
  name: 'without-scanner',
  setup({ onLoad }) {
    onLoad({ filter: /plain-numbers\.ts$/ }, () => ({
      contents: 'export class NumberScanner { scan() { return 0; } }',
    }));
  },
};

async function bundle(plugins) {
  const { outputFiles } = await build({
    stdin: { contents: PROGRAM, resolveDir: here('.') },
    bundle: true,
    packages: 'external',
    format: 'esm',
    target: 'es2022',
    write: false,
    plugins,
  });
  return outputFiles[0].text;
}

function run(program, ...args) {
  const options = { input: program, cwd: here('.') };
  return JSON.parse(execFileSync(process.execPath, ['--input-type=module', '-', ...args], options));
}

const programs = [await bundle([]), await bundle([withoutScanner])];
assert.notEqual(programs[0], programs[1], 'The scanner was not replaced.');
const folder = mkdtempSync(join(tmpdir(), 'tfjs-ensemble-'));
try {
  const path = join(folder, 'numbers.csv');
  writeCsv(path, Number(flags.rows));
  const file = `${flags.rows} × ${FEATURES + 1}, ${Math.round(statSync(path).size / 1e6)} MB`;
  const table = ['readTable', 'streamTable'].map((reader) => {
    const turns = Array.from({ length: Number(flags.runs) }, () =>
      programs.map((program) => run(program, reader, path)),
    );
    for (const [fast, slow] of turns) assert.equal(fast.checksum, slow.checksum);
    const [fast, slow] = programs.map((_, index) =>
      median(turns.map((turn) => turn[index].seconds)),
    );
    return {
      file,
      reader,
      'with the scanner, s': fast.toFixed(2),
      'Papa Parse alone, s': slow.toFixed(2),
      'speed-up': (slow / fast).toFixed(1),
    };
  });
  printTable(table);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
