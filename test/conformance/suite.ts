// The conformance suite is plain functions, so that it runs under vitest, in a browser and in the
// GPU archive.

import assert from 'node:assert/strict';
import * as tf from '@tensorflow/tfjs-core';
import { adaBoostCases } from './adaboost.js';
import { agreementCases } from './agreement.js';
import { boostingCases } from './boosting.js';
import { forestCases } from './forests.js';
import { inputCases } from './inputs.js';
import { lossCases } from './losses.js';
import { predictionCases } from './prediction.js';
import { splitterCases } from './splitter.js';
import { trainerCases } from './trainer.js';
import { webgpuCases } from './webgpu.js';
import { webgpuPredictionCases } from './webgpu-prediction.js';
import { wholeTreeCases } from './whole-trees.js';

export async function activate(backend) {
  // The import is dynamic so that a browser's bundle can leave it out.
  const { useBackend } = await import('../../src/node/index.js');
  await useBackend(backend);
  // Otherwise tfjs would run small inputs on the CPU, and they would prove nothing about the GPU.
  if (backend === 'webgpu') tf.env().set('WEBGPU_CPU_FORWARD', false);
}

/** [name, run] pairs. Every case also checks that it leaves no tensor behind. */
export function conformanceCases(engine) {
  const cases = {
    ...splitterCases(engine),
    ...trainerCases(engine),
    ...predictionCases(engine),
    ...boostingCases(engine),
    ...lossCases(engine),
    ...forestCases(engine),
    ...wholeTreeCases(engine),
    ...adaBoostCases(engine),
    ...inputCases(engine),
    ...agreementCases(engine),
    ...(engine === 'webgpu' && webgpuCases),
    ...(engine === 'webgpu' && webgpuPredictionCases),
  };
  return Object.entries(cases).map(([name, run]) => [
    name,
    async () => {
      const before = tf.memory().numTensors;
      const result = await run();
      assert.equal(tf.memory().numTensors, before, 'tensors left behind');
      return typeof result === 'string' ? result : undefined;
    },
  ]);
}
