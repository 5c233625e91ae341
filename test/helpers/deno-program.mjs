// Runs in Deno against the built package. It fits each job of its argument on `webgpu` and on
// `simd`, and prints what deno.test.ts compares.
import * as tf from '@tensorflow/tfjs-core';
import * as library from 'tfjs-ensemble';
import { useBackend } from 'tfjs-ensemble/node';
import { lossOf, mixedData } from './data.ts';

await useBackend('webgpu');
// Otherwise tfjs would run small inputs on the CPU, and Deno would never compile their shaders.
tf.env().set('WEBGPU_CPU_FORWARD', false);
const deviceErrors = [];
tf.backend().device.addEventListener('uncapturederror', ({ error }) =>
  deviceErrors.push(error.message),
);

const train = mixedData(3000);
const held = mixedData(300, 1);
const results = [];
for (const [name, options, target] of JSON.parse(Deno.args[0])) {
  const fitOn = (engine) => new library[name]({ ...options, engine }).fit(train.x, train[target]);
  const [model, onSimd] = [await fitOn('webgpu'), await fitOn('simd')];
  const coded = model.encode(held.x);
  const predict = (engine) => model.predictMatrix(coded, { engine });
  const [matrix, expected] = [await predict('webgpu'), await predict('simd')];
  const tensor = model.predictTensor(tf.tensor2d(coded.data, coded.shape), { engine: 'webgpu' });
  results.push({
    engines: [model.trainingInfo.engine, matrix.engine],
    loss: lossOf(model, train.x, train[target]),
    simdLoss: lossOf(onSimd, train.x, train[target]),
    fromMatrix: Array.from(matrix.data),
    fromTensor: Array.from(await tensor.data()),
    expected: Array.from(expected.data),
    deviceErrors: deviceErrors.splice(0),
  });
}

// The tensor is long enough for the device to count its categories.
const rows = 60_000;
const cells = Float32Array.from({ length: 2 * rows }, (_, i) => (i % 2 ? i % 7 : Math.sin(i)));
const y = Array.from({ length: rows }, (_, row) => cells[2 * row] + (cells[2 * row + 1] % 3));
const options = { engine: 'webgpu', nEstimators: 2, categoricalFeatures: [1] };
const fitTo = async (x) =>
  (await new library.GradientBoostingRegressor(options).fit(x, y)).toJSON();
const binning = {
  fromTensor: await fitTo(tf.mul(tf.tensor2d(cells, [rows, 2]), 1)),
  fromHost: await fitTo({ data: cells, shape: [rows, 2] }),
  deviceErrors,
};
console.log(JSON.stringify({ results, binning }));
