// The CPU engine: WebAssembly SIMD kernels on a pool of threads. Training code loads on first use.
import * as tf from '@tensorflow/tfjs-core';
import { downloadMatrixSync } from '../../data/matrix.js';
import type { ForestTask } from '../../tree/contract.js';
import type { Engine } from '../engine.js';
import { traverse, traverseSync } from './predict.js';

const createTrainer: Engine['createTrainer'] = async (task, threads) =>
  (await import('./trainer.js')).createTrainer(task, threads);

/** The whole-tree kernel is depth first, so it cannot honour a limit on leaves. It reads dense bins. */
const needsTrainer = ({ policy, table }: ForestTask): boolean =>
  policy.maxLeaves < table.rows || 'sparse' in table;

export const simdEngine: Engine = {
  name: 'simd',
  runsOnBackend: false,
  checkCapacity: async (...size) =>
    (await import('./training-memory.js')).checkTrainingFits(...size),
  createTrainer,
  async *growForest(task, ...rest) {
    const grow = needsTrainer(task)
      ? (await import('../../tree/cart.js')).forestGrowerOn(createTrainer)
      : (await import('./whole-trees.js')).growWholeTrees;
    yield* grow(task, ...rest);
  },
  async kernels(forest) {
    if (forest && !needsTrainer(forest)) return 'wasm';
    return (await import('./trainer.js')).usesAddon() ? 'native' : 'wasm';
  },
  traverse,
  traverseTensor(forest, x, request) {
    const { data, shape } = traverseSync(forest, downloadMatrixSync(x), request);
    return tf.tensor2d(new Float32Array(data), [shape[0], shape[1]]);
  },
};
