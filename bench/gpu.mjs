// npm run bench:gpu -- [workload ...] [--runs 3] [--engines webgpu,simd,tensor] [--rounds N] [--seconds N]
// Times the webgpu engine on generated data, beside simd on the same machine, and prints each result as it
// comes. Wall times are taken with profiling off. A fit that is still running after --seconds is cut short.
import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from 'tfjs-ensemble/node';
import { printOverheads, startOfFit } from './gpu-overheads.mjs';
import { kernelTimes } from './kernel-times.mjs';
import { createModel, median, printTable, testLoss, timed } from './measure.mjs';
import { generate, split, WORKLOADS } from './workloads.mjs';

const PROFILED_ROUNDS = 30;
/** A measurement is repeated only while its runs have taken less than this. */
const REPEAT_SECONDS = 8;
/** `simd` takes minutes over the last of these, so it gets whatever time is left. */
const ON_A_GPU = ['tall', 'tall10', 'small', 'wide', 'classes', 'forest', 'deep10'];

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: 'string', default: '3' },
    engines: { type: 'string', default: 'webgpu,simd' },
    rounds: { type: 'string' },
    seconds: { type: 'string' },
  },
});
const signal = flags.seconds ? AbortSignal.timeout(1000 * Math.max(flags.seconds, 0)) : undefined;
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
  for (
    let spent = 0;
    seconds.length < flags.runs && spent < REPEAT_SECONDS;
    spent += seconds.at(-1)
  )
    seconds.push((await timed(work)).seconds);
  return { seconds: median(seconds), runs: seconds.length };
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
  const { seconds } = await medianSeconds(predict);
  x.dispose();
  return shape[0] / seconds;
}

function modelOf(name, engine, nEstimators = Number(flags.rounds ?? WORKLOADS[name].trees)) {
  return createModel(WORKLOADS[name], { engine, nEstimators });
}

async function measure(name, engine, { train, test }) {
  const fitted = modelOf(name, engine);
  let latest;
  const onProgress = (progress) => {
    latest = progress;
  };
  const fit = await medianSeconds(() => fitted.fit(train.x, train.y, { signal, onProgress })).catch(
    (error) => {
      if (error !== signal?.reason) throw error;
      const { iteration = 0, seconds = 0 } = latest ?? {};
      console.log(`${name} on ${engine}: CUT SHORT at round ${iteration}, ${seconds.toFixed(1)} s`);
    },
  );
  if (!fit) return undefined;
  const predict = await medianSeconds(() => fitted.predictMatrix(train.x));
  const rate = engine === 'webgpu' ? await tensorRowsPerSecond(fitted, train.x) : undefined;
  const row = {
    workload: name,
    engine: fitted.trainingInfo.engine,
    kernels: fitted.trainingInfo.kernels,
    'fit, s': fit.seconds.toFixed(3),
    runs: fit.runs,
    'to the first tree, s': fitted.trainingInfo.history[0].seconds.toFixed(3),
    'predictMatrix, s': predict.seconds.toFixed(4),
    'predictTensor, M rows/s': rate && (rate / 1e6).toFixed(1),
    'test loss': (await testLoss(fitted, test)).toFixed(5),
  };
  fitted.dispose();
  console.log(JSON.stringify(row));
  return row;
}

async function profile(name, { train }) {
  const rounds = Math.min(PROFILED_ROUNDS, flags.rounds ?? WORKLOADS[name].trees);
  const fitted = modelOf(name, 'webgpu', rounds);
  console.log(`\n${name}, in ms: ${await startOfFit(fitted, train)}`);
  if (!device.features.has('timestamp-query')) return;
  const times = await kernelTimes(device, () => fitted.fit(train.x, train.y));
  console.log(`On the device, for each of the first ${rounds} rounds:\n`);
  printTable(
    [...times]
      .sort((a, b) => b[1].ms - a[1].ms)
      .map(([kernel, { calls, ms }]) => ({
        kernel,
        dispatches: (calls / rounds).toFixed(1),
        ms: (ms / rounds).toFixed(3),
      })),
  );
  console.log();
}

const generated = new Map();

function dataOf(name) {
  const { rows, features, classes } = WORKLOADS[name];
  const key = [rows, features, classes].join();
  if (!generated.has(key)) generated.set(key, split(generate(WORKLOADS[name])));
  return generated.get(key);
}

const names = positionals.length > 0 ? positionals : isSoftware ? ['small'] : ON_A_GPU;
await printOverheads(device);
console.log();
const rows = [];
for (const engine of flags.engines.split(',')) {
  for (const name of names) {
    if (signal?.aborted) {
      console.log(`${name} on ${engine}: NOT RUN, for lack of time`);
      continue;
    }
    const row = await measure(name, engine, dataOf(name));
    if (row) rows.push(row);
    if (engine === 'webgpu' && !signal?.aborted) await profile(name, dataOf(name));
  }
}
console.log('\nMedians in a warm process, from host floats, binning included:\n');
if (rows.length > 0) printTable(rows);
