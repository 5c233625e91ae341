import { predictWith } from '../device-engine.js';
import type { Engine } from '../engine.js';
import { traverse } from './traverse.js';

export const tensorEngine: Engine = {
  name: 'tensor',
  runsTensorLosses: true,
  createTrainer: async (task) => new (await import('./trainer.js')).TensorTrainer(task),
  ...predictWith({ exactOnFloat32: false, run: traverse }),
};
