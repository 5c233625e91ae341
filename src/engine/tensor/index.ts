// The `tensor` engine: training and prediction in tfjs ops, with two custom kernels on WebGL.
import { predictWith } from '../device-engine.js';
import { activeWebGL } from '../device-health.js';
import type { Engine } from '../engine.js';
import { traverse } from './traverse.js';
import { traverse as traverseWebGL } from './webgl/traverse.js';

const createTrainer: Engine['createTrainer'] = async (task) =>
  (await import('./splitter.js')).createTrainer(task);

export const tensorEngine: Engine = {
  name: 'tensor',
  runsOnBackend: true,
  createTrainer,
  async *growForest(...args) {
    yield* (await import('../../tree/cart.js')).forestGrowerOn(createTrainer)(...args);
  },
  ...predictWith({
    exactOnFloat32: false,
    run: (...job) => (activeWebGL() ? traverseWebGL : traverse)(...job),
  }),
};
