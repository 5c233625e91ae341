import { predictWith } from '../device-engine.js';
import type { Engine } from '../engine.js';
import { Gpu } from './gpu.js';
import { traverse } from './predict.js';

export const webgpuEngine: Engine = {
  name: 'webgpu',
  runsOnBackend: true,
  binsValues: true,
  createTrainer: async (task) => (await import('./training/trainer.js')).createTrainer(task),
  async *growForest(...args) {
    yield* (await import('./training/forest.js')).growForest(...args);
  },
  ...predictWith({
    exactOnFloat32: true,
    run: traverse,
    watch: (work) => Gpu.active().watch(work),
  }),
};
