// npm run bench:overlap
// Forty calls of predictMatrix in turn and all at once, each way in a fresh process.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadModelFile, saveModelFile } from 'tfjs-ensemble/node';
import { createModel, here, median, printTable } from './measure.mjs';
import { runNode } from './peers.mjs';
import { generate, split, WORKLOADS } from './workloads.mjs';

const [CALLS, ROWS] = [40, 20_000];

async function measure(path, way) {
  const model = await loadModelFile(path);
  const { x } = split(generate({ ...WORKLOADS.small, rows: 1.25 * ROWS })).train;
  const before = process.cpuUsage();
  const calls = [];
  for (let call = 0; call < CALLS; call++) {
    calls.push(model.predictMatrix(x));
    if (way === 'in turn') await calls[call];
  }
  await Promise.all(calls);
  const { user, system } = process.cpuUsage(before);
  console.log(JSON.stringify({ cpu: (user + system) / 1e6 }));
}

async function compareWays(name, path) {
  const { x, y } = split(generate(WORKLOADS[name])).train;
  await saveModelFile(await createModel(WORKLOADS[name]).fit(x, y), path);
  const turns = Array.from({ length: 3 }, () =>
    ['in turn', 'at once'].map((way) => runNode(here('overlap.mjs'), path, way)),
  );
  const both = (key) => [0, 1].map((way) => median(turns.map((turn) => turn[way][key])));
  const [cpu, kib] = [both('cpu'), both('peakKiB')];
  return {
    model: name,
    'CPU in turn, s': cpu[0].toFixed(2),
    'CPU at once, ratio': (cpu[1] / cpu[0]).toFixed(2),
    'peak in turn, MiB': (kib[0] / 1024).toFixed(0),
    'peak at once, MiB': (kib[1] / 1024).toFixed(0),
  };
}

if (process.argv.length > 2) await measure(...process.argv.slice(2));
else {
  const folder = mkdtempSync(join(tmpdir(), 'overlap-'));
  const path = join(folder, 'model.bin');
  printTable([await compareWays('small', path), await compareWays('forest', path)]);
  rmSync(folder, { recursive: true });
}
