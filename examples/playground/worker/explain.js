// What each feature did for the prediction of one held-out row.
import { AdaBoostRegressor, shapValues } from 'tfjs-ensemble';
import { heldOutRows } from './problem.js';

/** The `base` value and each feature's `effect`, for the class at `index` or for a number. */
async function effectsOn(model, x, index = 0) {
  const { values, baseValues } = await shapValues(model, x);
  // A booster of two classes explains the second one's log-odds. The first one's are their negative.
  const isShared = baseValues.length === 1;
  const output = isShared ? 0 : index;
  const sign = isShared && model.task === 'classification' && index === 0 ? -1 : 1;
  return {
    base: sign * baseValues[output],
    effects: values[0][output].map((effect) => sign * effect),
  };
}

/** `cells` and `effects` are in the order of the model's features. */
export async function explainRow(model, problem, row) {
  const x = heldOutRows(problem, [row]);
  const [predicted] = await model.predict(x);
  const cells = model.features.map(({ name }) => [name, x.columns[name][0]]);
  const facts = { row, cells, predicted, actual: problem.yTest[row] };
  // The median of trees is no sum of effects.
  if (model instanceof AdaBoostRegressor) return facts;
  if (problem.task === 'regression') return { ...facts, ...(await effectsOn(model, x)) };
  const index = model.classes.indexOf(predicted);
  const [probabilities] = await model.predictProba(x);
  const classes = model.classes.length;
  return {
    ...facts,
    classes,
    probability: probabilities[index],
    ...(await effectsOn(model, x, index)),
  };
}
