// npm run bench:shap -- [workload ...] [--rows 5000] [--train 50000] [--runs 3] [--threads N]
// XGBoost trains a model; then shapValues and its pred_contribs explain the same rows, in turn.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { fromJSON, shapValues } from 'tfjs-ensemble';
import { importXGBoost } from 'tfjs-ensemble/interop';
import { here, median, PYTHON, printTable, timed } from './measure.mjs';
import { generate, WORKLOADS } from './workloads.mjs';

const NAMES = ['tall', 'deep', 'wide', 'classes'];
/** Both sides explain these first, untimed, to start their threads. */
const WARM_ROWS = 256;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rows: { type: 'string', default: '5000' },
    train: { type: 'string', default: '50000' },
    runs: { type: 'string', default: '3' },
    threads: { type: 'string', default: String(availableParallelism()) },
  },
});
if (!positionals.every((name) => NAMES.includes(name)))
  throw new Error(`The workloads are ${NAMES.join(', ')}.`);
const [explained, threads] = [Number(flags.rows), Number(flags.threads)];

async function measure(name, folder) {
  const workload = { ...WORKLOADS[name], rows: Math.max(flags.train, explained, WARM_ROWS) };
  const { features, leaves } = workload;
  const { x, y } = generate(workload);
  writeFileSync(join(folder, 'x.f32'), x);
  writeFileSync(join(folder, 'y.f32'), y);
  const job = JSON.stringify({ ...workload, folder, explained, threads, warmRows: WARM_ROWS });
  const xgboost = (step) => execFileSync(PYTHON, [here('shap.py'), step, job]);
  xgboost('fit');
  const json = importXGBoost(readFileSync(join(folder, 'model.ubj'))).toJSON();
  const model = fromJSON({ ...json, options: { ...json.options, threads } });
  const explain = (rows) =>
    shapValues(model, { data: x.subarray(0, rows * features), shape: [rows, features] });

  const turns = [];
  while (turns.length < Number(flags.runs)) {
    await explain(WARM_ROWS);
    turns.push([await timed(() => explain(explained)), JSON.parse(xgboost('explain'))]);
  }
  const [[{ result }, { version }]] = turns;
  const theirs = new Float32Array(new Uint8Array(readFileSync(join(folder, 'shap.f32'))).buffer);
  const gap = result.values
    .flatMap((row) => row.flatMap((parts, k) => [...parts, result.baseValues[k]]))
    .reduce((worst, value, at) => Math.max(worst, Math.abs(value - theirs[at])), 0);
  const [ours, peer] = [0, 1].map((side) => median(turns.map((turn) => turn[side].seconds)));
  return {
    model: `${name}: ${model.nTrees} trees of ${leaves} leaves, ${features} features`,
    'ours (s)': ours.toFixed(3),
    [`XGBoost ${version} (s)`]: peer.toFixed(3),
    ratio: (ours / peer).toFixed(2),
    'largest difference': gap.toExponential(1),
  };
}

const folder = mkdtempSync(join(tmpdir(), 'tfjs-ensemble-'));
try {
  const table = [];
  for (const name of positionals.length > 0 ? positionals : NAMES)
    table.push(await measure(name, folder));
  console.log(
    `${explained} rows, ${threads} threads of ${cpus()[0].model}, median of ${flags.runs}\n`,
  );
  printTable(table);
} finally {
  rmSync(folder, { recursive: true });
}
