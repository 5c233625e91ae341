// Scores on the held-out rows.
import { accuracy, rmse } from 'tfjs-ensemble';

const CURVE_POINTS = 16;

export function commonest(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].reduce((best, entry) => (entry[1] > best[1] ? entry : best))[0];
}

const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

/** The model's accuracy or RMSE, and that of always guessing the best constant. */
export async function heldOutScore(model, { task, xTest, yTest, yTrain }) {
  const [metric, bestConstant] = task === 'classification' ? [accuracy, commonest] : [rmse, mean];
  const guess = bestConstant(yTrain);
  return {
    score: metric(yTest, await model.predict(xTest)),
    baseline: metric(yTest, Array(yTest.length).fill(guess)),
    guess,
  };
}

/** For a model that reports no loss as it trains: the error of its first trees, afterwards. */
export async function* replayCurve(model, { task, xTrain, yTrain, xTest, yTest }, signal) {
  const error = async (x, y, iterations) => {
    const predicted = await model.predict(x, { iterations, signal });
    return task === 'classification' ? 1 - accuracy(y, predicted) : rmse(y, predicted);
  };
  const total = model.trainingInfo.history.length;
  const steps = Array.from({ length: CURVE_POINTS + 1 }, (_, step) =>
    Math.max(1, Math.round(total * (step / CURVE_POINTS) ** 2)),
  );
  for (const iteration of new Set(steps)) {
    const train = await error(xTrain, yTrain, iteration);
    yield { iteration, total, train, validation: await error(xTest, yTest, iteration) };
  }
}
