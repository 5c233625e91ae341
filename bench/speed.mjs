// npm run bench -- [workload ...] [--runs 3] [--engine simd] [--backend cpu] [--threads N] [--no-peers]
// Runs this library and its native peers in turn. Ratios are ours over the fastest peer's.
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { here, printTable } from './measure.mjs';
import {
  compare,
  FOLDER,
  HAS_PEERS,
  runNode,
  runPython,
  SPEED_SCRIPT,
  writeWorkload,
} from './peers.mjs';
import { WORKLOADS } from './workloads.mjs';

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
const names =
  positionals.length > 0 ? positionals : ['tall', 'deep', 'wide', 'classes', 'small', 'forest'];
for (const name of names) {
  if (!WORKLOADS[name]) throw new Error(`The workloads are ${Object.keys(WORKLOADS).join(', ')}.`);
}

const hasPeers = !flags['no-peers'] && HAS_PEERS;
const folder = hasPeers ? FOLDER : undefined;
if (!hasPeers)
  console.log('No peers (see docs/performance.md): timing this library alone, on generated data.');

const rows = names.map((name) => {
  if (folder) writeWorkload(name);
  const options = { engine: flags.engine, threads: flags.threads && Number(flags.threads) };
  const job = JSON.stringify({ name, folder, backend: flags.backend, options });
  const peers = WORKLOADS[name].leaves ? ['lightgbm', 'xgboost'] : ['sklearn'];
  return compare(name, Number(flags.runs), () => [
    runNode(here('fit-once.mjs'), job),
    ...(hasPeers ? peers.map((peer) => runPython(SPEED_SCRIPT, 'time', folder, name, peer)) : []),
  ]);
});
console.log(`${cpus()[0].model}, Node ${process.versions.node}, median of ${flags.runs}\n`);
printTable(rows);
