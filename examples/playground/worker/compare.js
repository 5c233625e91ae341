// The same job, timed on one backend.
import * as tf from '@tensorflow/tfjs-core';
import { range } from 'd3-array';
import { activate, describeEngine } from './backends.js';
import { createModel } from './models.js';
import { heldOutRows } from './problem.js';

async function predictOnBackend(model, { data, shape }) {
  const output = tf.tidy(() => model.predictTensor(tf.tensor2d(data, shape)));
  try {
    return await output.data();
  } finally {
    output.dispose();
  }
}

async function fitAndPredict(problem, settings) {
  const model = createModel(problem, settings);
  try {
    await model.fit(problem.xTrain, problem.yTrain);
    const rows = range(settings.predictedRows).map((row) => row % problem.yTest.length);
    const x = model.encode(heldOutRows(problem, rows));
    // The first prediction uploads the model.
    await predictOnBackend(model, x);
    const start = performance.now();
    const predictions = await predictOnBackend(model, x);
    return {
      predictions,
      predict: (performance.now() - start) / 1000,
      fit: model.trainingInfo.seconds,
      engine: describeEngine(model.trainingInfo, settings.backend),
    };
  } finally {
    model.dispose();
  }
}

/** `fit` and `predict` are in seconds, and are taken after a round that compiles the kernels. */
export async function timeBackend(problem, settings) {
  await activate(settings.backend);
  await fitAndPredict(problem, { ...settings, rounds: 1 });
  return fitAndPredict(problem, settings);
}
