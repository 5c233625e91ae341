import { predictWith } from '../device-engine.js';
import { activeWebGL } from '../device-health.js';
import type { Engine } from '../engine.js';
import { traverse } from './traverse.js';
import { traverse as traverseFused } from './webgl/traverse.js';

export const tensorEngine: Engine = {
  name: 'tensor',
  runsOnBackend: true,
  createTrainer: async (task) => (await import('./splitter.js')).createTrainer(task),
  ...predictWith({
    exactOnFloat32: false,
    run: (...job) => (activeWebGL() ? traverseFused : traverse)(...job),
  }),
};
