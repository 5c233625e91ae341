// Runs this library and the native peers in processes of their own.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { here, median, PYTHON } from './measure.mjs';

export const SPEED_SCRIPT = here('../../shared/peers/speed.py');
export const HAS_PEERS = existsSync(PYTHON) && existsSync(SPEED_SCRIPT);
export const FOLDER = here('../.tools/workloads');

/** The lines of JSON that a command prints. */
function run(command, ...args) {
  const output = execFileSync(command, args, {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  return output.split('\n').flatMap((line) => (/^\{.*\}$/.test(line) ? JSON.parse(line) : []));
}

const WITH_PEAK = `import re, runpy, sys
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
print('{"peakKiB": %s}' % re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])`;

/** What a script prints, with its process's peak memory. */
export function runPython(script, ...args) {
  return Object.assign(...run(PYTHON, '-c', WITH_PEAK, script, ...args));
}

export function runNode(script, ...args) {
  return Object.assign(
    ...run(process.execPath, '--import', here('print-peak.mjs'), script, ...args),
  );
}

export function requirePeers() {
  if (!HAS_PEERS) throw new Error('This needs the native peers: see docs/performance.md.');
}

export function writeWorkload(name) {
  if (!existsSync(join(FOLDER, `${name}.json`))) run(PYTHON, SPEED_SCRIPT, 'write', FOLDER, name);
}

/** A table's row of medians. `turn` gives our result, then each peer's, LightGBM's first. */
export function compare(workload, runs, turn) {
  console.error(`${workload}…`);
  const turns = Array.from({ length: runs }, turn);
  const [ours, ...peers] = turns[0].map((first, index) => {
    const middle = (key) => median(turns.map((results) => results[index][key]));
    return {
      ...first,
      fit: middle('fitSeconds'),
      predict: middle('predictSeconds'),
      mib: middle('peakKiB') / 1024,
    };
  });
  const row = { workload, engine: `${ours.peer} × ${ours.threads}` };
  for (const key of ['fit', 'predict']) {
    row[`${key}, s`] = ours[key].toFixed(3);
    const [best] = peers.toSorted((a, b) => a[key] - b[key]);
    if (!best) continue;
    row[`best peer ${key}, s`] = `${best[key].toFixed(3)} ${best.peer}`;
    row[`${key} ratio`] = (ours[key] / best[key]).toFixed(2);
  }
  const [first] = peers;
  row['peak MiB'] = ours.mib.toFixed(0) + (first ? `, ${first.peer} ${first.mib.toFixed(0)}` : '');
  row['test loss'] = ours.loss.toFixed(5);
  if (first) row['loss ratio'] = `${(ours.loss / first.loss).toFixed(4)} ${first.peer}`;
  // A long run that is cut short still leaves its figures.
  console.error(Object.values(row).join(' | '));
  return row;
}
