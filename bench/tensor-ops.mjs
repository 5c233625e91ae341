// node bench/tensor-ops.mjs [workload] [rounds]
// Where the tensor engine's time goes on tfjs-node, by kernel.
import * as tf from '@tensorflow/tfjs-core';
import { useBackend } from 'tfjs-ensemble/node';
import { createModel, printTable, timed } from './measure.mjs';
import { generate, split, WORKLOADS } from './workloads.mjs';

const [name = 'small', rounds = '10'] = process.argv.slice(2);
await useBackend('tensorflow');

// tf.profile would read every result back, so the kernels are timed where they are registered.
let spent;
for (const config of tf.getKernelsForBackend('tensorflow')) {
  const { kernelFunc, kernelName } = config;
  config.kernelFunc = (args) => {
    const start = performance.now();
    const result = kernelFunc(args);
    const [calls, ms] = spent.get(kernelName) ?? [0, 0];
    spent.set(kernelName, [calls + 1, ms + performance.now() - start]);
    return result;
  };
}

const { train } = split(generate(WORKLOADS[name]));
const model = createModel(WORKLOADS[name], { engine: 'tensor', nEstimators: Number(rounds) });
for (const work of [() => model.fit(train.x, train.y), () => model.predictMatrix(train.x)]) {
  spent = new Map();
  const { seconds } = await timed(work);
  console.log(`\n${work}: ${seconds.toFixed(2)} s`);
  const top = [...spent].sort((a, b) => b[1][1] - a[1][1]).slice(0, 8);
  printTable(
    top.map(([kernel, [calls, ms]]) => ({ kernel, calls, '%': (ms / 10 / seconds).toFixed(0) })),
  );
}
