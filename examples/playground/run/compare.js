// The same job, timed on one backend.
import { activate, describeEngine } from './backends.js';
import { createModel } from './models.js';
import { makePlane, predictPlane } from './slice.js';

export const COMPARED_ROUNDS = 10;
export const COMPARED_GRID = 100;

async function fitAndPredict(problem, settings, signal) {
  const model = createModel(settings, problem.task, settings.backend.engine);
  try {
    await model.fit(problem.xTrain, problem.yTrain, { signal });
    const plane = makePlane(model, problem, [problem.features[0], problem.features.at(-1)]);
    // The first prediction uploads the model.
    await predictPlane(model, plane, COMPARED_GRID);
    const start = performance.now();
    await predictPlane(model, plane, COMPARED_GRID);
    return {
      predict: (performance.now() - start) / 1000,
      fit: model.trainingInfo.seconds,
      engine: describeEngine(model.trainingInfo, settings.backend),
    };
  } finally {
    model.dispose();
  }
}

/** In seconds, after a round that compiles the kernels. */
export async function timeBackend(backend, problem, settings, signal) {
  await activate(backend);
  await fitAndPredict(problem, { ...settings, backend, rounds: 1 }, signal);
  return fitAndPredict(problem, { ...settings, backend, rounds: COMPARED_ROUNDS }, signal);
}
