// npm run bench -- [workload ...] [--runs 3] [--engine simd] [--backend cpu] [--threads N] [--no-peers]
// Runs this library, LightGBM and XGBoost in turn. Ratios are ours over the fastest peer's.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { median, printTable } from './measure.mjs';
import { isWritten, WORKLOADS } from './workloads.mjs';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: 'string', default: '3' },
    engine: { type: 'string' },
    backend: { type: 'string' },
    threads: { type: 'string' },
    'no-peers': { type: 'boolean' },
  },
});
const names = positionals.length > 0 ? positionals : ['tall', 'deep', 'wide', 'classes', 'small'];
for (const name of names) {
  if (!WORKLOADS[name]) throw new Error(`The workloads are ${Object.keys(WORKLOADS).join(', ')}.`);
}

const python = join(process.env.PEERS ?? here('../.tools/peers'), 'bin/python');
const script = here('../../shared/peers/speed.py');
const hasPeers = !flags['no-peers'] && existsSync(python) && existsSync(script);
const folder = hasPeers ? here('../.tools/workloads') : undefined;
if (!hasPeers)
  console.log('No peers (see docs/performance.md): timing this library alone, on generated data.');

function run(command, ...args) {
  const output = execFileSync(command, args, {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  return output.split('\n').flatMap((line) => (line.startsWith('{') ? JSON.parse(line) : []));
}

function measure(name) {
  if (folder && !isWritten(folder, name)) run(python, script, 'write', folder, name);
  const options = { engine: flags.engine, threads: flags.threads && Number(flags.threads) };
  const job = JSON.stringify({ name, folder, backend: flags.backend, options });
  const results = [];
  for (let turn = 0; turn < Number(flags.runs); turn++) {
    results.push(...run(process.execPath, here('fit-once.mjs'), job));
    if (hasPeers) results.push(...run(python, script, 'time', folder, name, 'lightgbm', 'xgboost'));
  }
  return [...new Set(results.map(({ peer }) => peer))].map((peer) => {
    const own = results.filter((result) => result.peer === peer);
    const middle = (key) => median(own.map((result) => result[key]));
    return { ...own[0], fit: middle('fitSeconds'), predict: middle('predictSeconds') };
  });
}

const rows = names.map((name) => {
  console.error(`${name}…`);
  const [ours, ...peers] = measure(name);
  const row = { workload: name, engine: `${ours.peer} × ${ours.threads}` };
  for (const step of ['fit', 'predict']) {
    row[`${step}, s`] = ours[step].toFixed(3);
    if (!hasPeers) continue;
    for (const peer of peers) row[`${peer.peer} ${step}`] = peer[step].toFixed(3);
    row[`${step} ratio`] = (ours[step] / Math.min(...peers.map((peer) => peer[step]))).toFixed(2);
  }
  row['test loss'] = ours.loss.toFixed(5);
  if (hasPeers) row['over lightgbm'] = (ours.loss / peers[0].loss).toFixed(4);
  return row;
});
console.log(`${cpus()[0].model}, Node ${process.versions.node}, median of ${flags.runs}\n`);
printTable(rows);
