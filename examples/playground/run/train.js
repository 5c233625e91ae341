import { fromJSON } from 'tfjs-ensemble';
import { activate } from './backends.js';
import { createModel } from './models.js';

/**
 * Resolves to the model, and to its training time less that spent in `onRound`.
 * A booster that is stopped keeps the rounds that it has; any other model rejects.
 */
export async function train(problem, settings, signal, onRound) {
  const { family, backend } = settings;
  await activate(backend);
  const model = createModel(settings, problem.task, backend.engine);
  const betweenRounds = new AbortController();
  let watching = 0;
  let stopped;

  async function onProgress(progress) {
    const start = performance.now();
    await onRound(model, progress);
    if (family.isLive && signal.aborted) {
      const seconds = progress.seconds - watching;
      stopped = { model: fromJSON(model.toJSON()), info: model.trainingInfo, seconds };
      betweenRounds.abort();
    }
    watching += (performance.now() - start) / 1000;
  }

  const options = family.isLive
    ? { signal: betweenRounds.signal, validation: { x: problem.xTest, y: problem.yTest } }
    : { signal };
  try {
    await model.fit(problem.xTrain, problem.yTrain, { ...options, onProgress });
  } catch (error) {
    model.dispose();
    if (stopped) return stopped;
    throw error;
  }
  return { model, info: model.trainingInfo, seconds: model.trainingInfo.seconds - watching };
}
