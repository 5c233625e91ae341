// npm run bench -- [workload ...] [--runs 3] [--engine simd] [--backend cpu] [--threads N] [--no-peers]
// Runs this library and its native peers in turn. Ratios are ours over the fastest peer's.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { here, median, PYTHON, printTable } from './measure.mjs';
import { isWritten, WORKLOADS } from './workloads.mjs';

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

const script = here('../../shared/peers/speed.py');
const hasPeers = !flags['no-peers'] && existsSync(PYTHON) && existsSync(script);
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

/** The peers' script, then the process's peak memory. */
const WITH_PEAK = `import resource, runpy, sys
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
print('{"peakKiB": %d}' % resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)`;

function measure(name) {
  if (folder && !isWritten(folder, name)) run(PYTHON, script, 'write', folder, name);
  const options = { engine: flags.engine, threads: flags.threads && Number(flags.threads) };
  const job = JSON.stringify({ name, folder, backend: flags.backend, options });
  const results = [];
  for (let turn = 0; turn < Number(flags.runs); turn++) {
    results.push(...run(process.execPath, here('fit-once.mjs'), job));
    if (!hasPeers) continue;
    for (const peer of WORKLOADS[name].leaves ? ['lightgbm', 'xgboost'] : ['sklearn']) {
      results.push(
        Object.assign(...run(PYTHON, '-c', WITH_PEAK, script, 'time', folder, name, peer)),
      );
    }
  }
  return [...new Set(results.map(({ peer }) => peer))].map((peer) => {
    const own = results.filter((result) => result.peer === peer);
    const middle = (key) => median(own.map((result) => result[key]));
    return {
      ...own[0],
      fit: middle('fitSeconds'),
      predict: middle('predictSeconds'),
      mib: middle('peakKiB') / 1024,
    };
  });
}

const rows = names.map((name) => {
  console.error(`${name}…`);
  const [ours, ...peers] = measure(name);
  const row = { workload: name, engine: `${ours.peer} × ${ours.threads}` };
  for (const [key, title, digits] of [
    ['fit', 'fit, s', 3],
    ['predict', 'predict, s', 3],
    ['mib', 'peak MiB', 0],
  ]) {
    row[title] = ours[key].toFixed(digits);
    if (!hasPeers) continue;
    const [best] = peers.toSorted((a, b) => a[key] - b[key]);
    row[`best peer ${title}`] = `${best[key].toFixed(digits)} ${best.peer}`;
    if (key !== 'mib') row[`${key} ratio`] = (ours[key] / best[key]).toFixed(2);
  }
  row['test loss'] = ours.loss.toFixed(5);
  if (hasPeers) row['loss ratio'] = `${(ours.loss / peers[0].loss).toFixed(4)} ${peers[0].peer}`;
  return row;
});
console.log(`${cpus()[0].model}, Node ${process.versions.node}, median of ${flags.runs}\n`);
printTable(rows);
