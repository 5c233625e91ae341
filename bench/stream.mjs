// Trains a booster on a generated stream, and prints its time, peak memory and held-out loss.
// node bench/stream.mjs [--rows 10000000] [--rounds 5] [--early-stopping] [--fit]
import { parseArgs } from 'node:util';
import { GradientBoostingClassifier, logLoss } from '../dist/index.mjs';

const [COLUMNS, BATCH_ROWS] = [28, 10_000];
const { values: flags } = parseArgs({
  options: {
    rows: { type: 'string', default: '10000000' },
    rounds: { type: 'string', default: '5' },
    'early-stopping': { type: 'boolean' },
    fit: { type: 'boolean' },
  },
});

function batchOf(rows, seed) {
  let state = Math.imul(seed + 1, 0x9e3779b9);
  const next = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return state / 2 ** 31;
  };
  const columns = Array.from({ length: COLUMNS }, () => new Float64Array(rows).map(next));
  const [a, b, c, d] = columns;
  const ys = new Uint8Array(rows).map(
    (_, row) => a[row] + b[row] * c[row] + d[row] ** 2 + next() > 0.3,
  );
  return { xs: { columns: { ...columns } }, ys };
}

const rows = Number(flags.rows);
const model = new GradientBoostingClassifier({
  nEstimators: Number(flags.rounds),
  ...(flags['early-stopping'] && { earlyStoppingRounds: 10 }),
});
function* source() {
  for (let start = 0; start < rows; start += BATCH_ROWS)
    yield batchOf(Math.min(BATCH_ROWS, rows - start), start);
}
if (flags.fit) {
  const [data, y] = [new Float64Array(rows * COLUMNS), new Uint8Array(rows)];
  let start = 0;
  for (const { xs, ys } of source()) {
    for (const [column, cells] of Object.values(xs.columns).entries())
      for (let row = 0; row < cells.length; row++)
        data[(start + row) * COLUMNS + column] = cells[row];
    y.set(ys, start);
    start += ys.length;
  }
  await model.fit({ data, shape: [rows, COLUMNS] }, y);
} else await model.fitDataset(source);

const peakMB = Math.round((process.resourceUsage().maxRSS * 1024) / 1e6);
const { xs, ys } = batchOf(100_000, -2);
const columns = Object.fromEntries(model.features.map(({ name }, at) => [name, xs.columns[at]]));
const { engine, threads, seconds } = model.trainingInfo;
const loss = logLoss(ys, await model.predictProba({ columns }));
console.log({ rows, engine, threads, seconds, peakMB, loss });
