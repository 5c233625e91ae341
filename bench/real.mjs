// npm run bench:real -- [set ...] [--runs 3]
// As `npm run bench`, on flights and the shared sets. Everyone gets the same float32 matrix, with categories as codes.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { readTable } from 'tfjs-ensemble/node';
import { findRealSet, listRealSets, loadRealSet } from '../test/helpers/real-data.mjs';
import { here, printTable } from './measure.mjs';
import { compare, FOLDER, requirePeers, runNode, runPython } from './peers.mjs';

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: 'string', default: '3' } },
});
requirePeers();

/** Whether a flight is over 15 minutes late. Every fifth goes to the end, as the test part. */
async function flights() {
  const path = here('../node_modules/vega-datasets/data/flights-3m.parquet');
  const { date, delay, distance, origin, destination } = (await readTable(path)).columns;
  const rows = [...delay.keys()];
  const order = [false, true].flatMap((isTest) => rows.filter((row) => (row % 5 === 0) === isTest));
  const column = (read) => order.map(read);
  return {
    columns: [
      column((row) => date[row] / 864e5),
      column((row) => date[row].getUTCHours()),
      column((row) => date[row].getUTCDay()),
      ...[distance, origin, destination].map((cells) => column((row) => cells[row])),
    ],
    labels: column((row) => String(delay[row] > 15)),
  };
}

function shared(name) {
  const set = findRealSet(name);
  const { train, test } = loadRealSet(set);
  const records = [...train.x, ...test.x];
  return {
    columns: Object.keys(records[0]).map((key) => records.map((record) => record[key])),
    labels: [...train.y, ...test.y].map(set.classify ? String : Number),
  };
}

const isText = (cells) => cells.some((cell) => typeof cell === 'string');

function coded(cells) {
  if (!isText(cells)) return Float32Array.from(cells, (cell) => cell ?? NaN);
  const levels = [...new Set(cells)].filter((cell) => cell !== null);
  const codes = new Map(levels.map((level, code) => [level, code]));
  return Float32Array.from(cells, (cell) => codes.get(cell) ?? NaN);
}

async function write(name) {
  const { columns, labels } = name === 'flights' ? await flights() : shared(name);
  const x = new Float32Array(labels.length * columns.length);
  for (const [at, cells] of columns.map(coded).entries())
    for (let row = 0; row < cells.length; row++) x[row * columns.length + at] = cells[row];
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(join(FOLDER, `${name}.x.f32`), x);
  writeFileSync(join(FOLDER, `${name}.y.f32`), coded(labels));
  const categorical = [...columns.keys()].filter((at) => isText(columns[at]));
  writeFileSync(
    join(FOLDER, `${name}.json`),
    JSON.stringify({ categorical, classify: isText(labels) }),
  );
}

const names = [...listRealSets().map(({ name }) => name), 'flights'];
const rows = [];
for (const name of positionals.length > 0 ? positionals : names) {
  if (!existsSync(join(FOLDER, `${name}.json`))) await write(name);
  const { categorical, classify } = JSON.parse(readFileSync(join(FOLDER, `${name}.json`)));
  const job = JSON.stringify({
    name,
    folder: FOLDER,
    workload: { classes: classify ? 2 : 0, trees: 100, leaves: 31 },
    options: { categoricalFeatures: categorical },
  });
  const turn = () => [
    runNode(here('fit-once.mjs'), job),
    ...['lightgbm', 'xgboost'].map((peer) => runPython(here('real.py'), FOLDER, name, peer)),
  ];
  rows.push(compare(name, Number(flags.runs), turn));
}
printTable(rows);
