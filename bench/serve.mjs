// npm run bench:serve -- [--seconds 4]
// The example server under load, beside the same server on onnxruntime-node with the same model.
// It needs Linux, for a server's peak memory, and `scripts/install-tools.sh js-peers`.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { compact } from 'tfjs-ensemble';
import { exportOnnx } from 'tfjs-ensemble/interop';
import { saveModelFile } from 'tfjs-ensemble/node';
import { createModel, here, printTable } from './measure.mjs';
import { generate, split, WORKLOADS } from './workloads.mjs';

const { values: flags } = parseArgs({ options: { seconds: { type: 'string', default: '4' } } });
const autocannon = createRequire(here('../.tools/js-peers/package.json'))('autocannon');
const CONNECTIONS = 50;
const folder = mkdtempSync(join(tmpdir(), 'serve-'));
const SERVERS = {
  'tfjs-ensemble': [here('../examples/serving/server.mjs'), join(folder, 'model.bin'), '0'],
  'onnxruntime-node': [here('onnx-server.mjs'), join(folder, 'model.onnx')],
};

async function underLoad(command, rows, expected) {
  const server = spawn(process.execPath, command, { stdio: ['ignore', 'pipe', 'inherit'] });
  try {
    const url = String(await once(server.stdout, 'data')).trim();
    const request = { method: 'POST', body: JSON.stringify(rows) };
    const answer = await (await fetch(url, request)).json();
    assert(answer.every(([, chance], row) => Math.abs(chance - expected[row][1]) < 1e-4));
    const load = (duration) => autocannon({ url, ...request, connections: CONNECTIONS, duration });
    // The first second warms the server up.
    await load(1);
    const { requests, latency, non2xx, errors } = await load(Number(flags.seconds));
    assert.equal(non2xx + errors, 0);
    const [, peakKiB] = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, 'utf8'));
    return {
      'requests/s': requests.average.toFixed(0),
      '99th percentile, ms': latency.p99,
      'peak MiB': (peakKiB / 1024).toFixed(0),
    };
  } finally {
    server.kill();
  }
}

const results = [];
for (const name of ['small', 'forest']) {
  const { train, test } = split(generate(WORKLOADS[name]));
  const model = await createModel(WORKLOADS[name]).fit(train.x, train.y);
  await saveModelFile(compact(model), join(folder, 'model.bin'));
  writeFileSync(join(folder, 'model.onnx'), exportOnnx(model));
  const width = test.x.shape[1];
  for (const count of [1, 500]) {
    const rows = Array.from({ length: count }, (_, row) =>
      Array.from(test.x.data.subarray(row * width, (row + 1) * width), (x) => Number(x.toFixed(3))),
    );
    for (const [server, command] of Object.entries(SERVERS)) {
      const figures = await underLoad(command, rows, model.predictProbaSync(rows));
      results.push({ model: name, 'rows a request': count, server, ...figures });
    }
  }
}
rmSync(folder, { recursive: true });
printTable(results);
