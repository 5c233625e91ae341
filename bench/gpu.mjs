// npm run bench:gpu -- [workload ...] [--runs 3] [--engines webgpu,simd,tensor] [--rounds N]
// Times the webgpu engine on generated data, kernel by kernel, beside simd on the same machine.
import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from 'tfjs-ensemble/node';
import { kernelTimes } from './kernel-times.mjs';
import { createModel, median, printTable, testLoss, timed } from './measure.mjs';
import { generate, split, WORKLOADS } from './workloads.mjs';

const PROFILED_ROUNDS = 50;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: 'string', default: '3' },
    engines: { type: 'string', default: 'webgpu,simd' },
    rounds: { type: 'string' },
  },
});
await useBackend('webgpu');
const { device } = tf.backend();
const { vendor, device: model, description } = device.adapterInfo;
const isSoftware = /llvmpipe|swiftshader|basic render/i.test(`${model} ${description}`);
console.log(
  `${isSoftware ? 'SOFTWARE DRIVER, not GPU times' : 'GPU'}: ${vendor} ${model}, ${description}`,
);
console.log(
  `CPU: ${cpus()[0].model}, ${availableParallelism()} cores; Node ${process.versions.node}`,
);

async function medianSeconds(work) {
  const seconds = [];
  for (let run = 0; run < Number(flags.runs); run++) seconds.push((await timed(work)).seconds);
  return median(seconds);
}

/** From a tensor on the device to one on the device. The first call uploads and compiles. */
async function tensorRowsPerSecond(fitted, { data, shape }) {
  const x = tf.tensor2d(data, shape);
  const predict = () => {
    tf.tidy(() => void fitted.predictTensor(x));
    tf.backend().ensureCommandEncoderReady();
    tf.backend().endComputePassEncoder();
    tf.backend().submitQueue();
    return device.queue.onSubmittedWorkDone();
  };
  await predict();
  const seconds = await medianSeconds(predict);
  x.dispose();
  return shape[0] / seconds;
}

async function measure(name, engine, { train, test }) {
  const fitted = createModel(WORKLOADS[name], {
    engine,
    ...(flags.rounds && { nEstimators: Number(flags.rounds) }),
  });
  const fit = await medianSeconds(() => fitted.fit(train.x, train.y));
  const predict = await medianSeconds(() => fitted.predictMatrix(train.x));
  const rate = engine === 'webgpu' ? await tensorRowsPerSecond(fitted, train.x) : undefined;
  const row = {
    workload: name,
    engine: fitted.trainingInfo.engine,
    'fit, s': fit.toFixed(3),
    'to the first tree, s': fitted.trainingInfo.history[0].seconds.toFixed(3),
    'predictMatrix, s': predict.toFixed(4),
    'predictTensor, M rows/s': rate && (rate / 1e6).toFixed(1),
    'test loss': (await testLoss(fitted, test)).toFixed(5),
  };
  fitted.dispose();
  return row;
}

async function profile(name, { train }) {
  const rounds = Math.min(PROFILED_ROUNDS, flags.rounds ?? WORKLOADS[name].trees);
  const fitted = createModel(WORKLOADS[name], { engine: 'webgpu', nEstimators: rounds });
  const times = await kernelTimes(device, () => fitted.fit(train.x, train.y));
  const { history } = fitted.trainingInfo;
  const wall = (1000 * (history.at(-1).seconds - history[0].seconds)) / (rounds - 1);
  console.log(
    `\n${name}: ${wall.toFixed(2)} ms per round over the first ${rounds}, of which on the device:\n`,
  );
  printTable(
    [...times]
      .sort((a, b) => b[1].ms - a[1].ms)
      .map(([kernel, { calls, ms }]) => ({
        kernel,
        passes: (calls / rounds).toFixed(1),
        ms: (ms / rounds).toFixed(3),
      })),
  );
}

const names =
  positionals.length > 0
    ? positionals
    : isSoftware
      ? ['small']
      : Object.keys(WORKLOADS).filter((name) => name !== 'forest');
const rows = [];
const generated = new Map();
for (const name of names) {
  const { rows: size, features, classes } = WORKLOADS[name];
  const key = [size, features, classes].join();
  if (!generated.has(key)) generated.set(key, split(generate(WORKLOADS[name])));
  for (const engine of flags.engines.split(',')) {
    rows.push(await measure(name, engine, generated.get(key)));
    // A long run that is cut short still leaves its figures.
    console.log(JSON.stringify(rows.at(-1)));
  }
  if (device.features.has('timestamp-query')) await profile(name, generated.get(key));
}
console.log(`\nMedian of ${flags.runs}, from host floats, binning included:\n`);
printTable(rows);
