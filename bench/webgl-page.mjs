// The page's side of bench/webgl.mjs.
import '@tensorflow/tfjs-backend-webgl';
import * as tf from '@tensorflow/tfjs-core';
import { InferenceSession, Tensor } from 'onnxruntime-web/wasm';
import { deviceValues } from '../src/engine/float32.js';
import { ResidentForest } from '../src/engine/resident-forest.js';
import { traverse as stockOps } from '../src/engine/tensor/traverse.js';
import { traverse as fused } from '../src/engine/tensor/webgl/traverse.js';
import { GradientBoostingRegressor } from '../src/index.js';
import { exportOnnx } from '../src/interop/index.js';
import { normalData } from '../test/helpers/data.js';

function onWebGL(traverse) {
  return (model, x) => {
    const { forest, baseline } = model.fitted.predictor.model;
    const resident = new ResidentForest(forest);
    const { scale } = resident.onHost(deviceValues);
    const request = { trees: model.nTrees, leaves: false };
    return () => {
      const result = tf.tidy(() => {
        const sums = traverse(resident, tf.tensor2d(x.data, x.shape), request, false);
        return tf.add(tf.mul(sums, scale), baseline);
      });
      return result.data().finally(() => result.dispose());
    };
  };
}

/** Each takes the model and the rows, and gives the function to time: host rows to host predictions. */
const CONTENDERS = {
  'WebGL, stock ops': onWebGL(stockOps),
  'WebGL, fused kernel': onWebGL(fused),
  'simd, one thread': (model, x) => () => model.predictSync(x),
  // It has no GPU kernel for trees. The page is not isolated, so it too has one thread.
  async 'onnxruntime-web, one thread'(model, { data, shape }) {
    const session = await InferenceSession.create(exportOnnx(model));
    return async () => (await session.run({ input: new Tensor(data, shape) })).values.data;
  },
};

export async function compare({ rows, features, trees, leaves, repeats }) {
  if (!(await tf.setBackend('webgl'))) throw new Error('This browser has no WebGL.');
  const training = normalData(20_000, features);
  const model = new GradientBoostingRegressor({
    nEstimators: trees,
    maxLeaves: leaves,
    engine: 'simd',
  });
  await model.fit(training.x, training.y);
  const { x } = normalData(rows, features, 1);
  const expected = model.predictSync(x);
  const results = [];
  for (const [name, prepare] of Object.entries(CONTENDERS)) {
    const run = await prepare(model, x);
    // The first run compiles shaders and uploads the model.
    const values = await run();
    const error = expected.reduce((most, each, i) => Math.max(most, Math.abs(each - values[i])), 0);
    const times = [];
    while (times.length < repeats) {
      const start = performance.now();
      await run();
      times.push(performance.now() - start);
    }
    results.push({ name, error, times });
  }
  const { gl } = tf.backend().gpgpu;
  const { UNMASKED_RENDERER_WEBGL } = gl.getExtension('WEBGL_debug_renderer_info');
  return { driver: gl.getParameter(UNMASKED_RENDERER_WEBGL), results };
}
