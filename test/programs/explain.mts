// Sends a model through ONNX, explains and plots what comes back, and handles errors by code.
import assert from 'node:assert/strict';
import {
  EnsembleError,
  featureImportances,
  GradientBoostingClassifier,
  partialDependence,
  permutationImportance,
  shapValues,
  shapValuesSync,
} from 'tfjs-ensemble';
import { exportOnnx, importOnnx, importXGBoost } from 'tfjs-ensemble/interop';
import * as plot from 'tfjs-ensemble/plot';

const rows = Array.from({ length: 300 }, (_, i) => ({
  dose: (i * 17) % 100,
  ward: i % 3 ? 'east' : 'west',
  noise: i % 7,
}));
const labels = rows.map(({ dose, ward }) =>
  dose > (ward === 'east' ? 40 : 60) ? 'better' : 'same',
);
const trained = await new GradientBoostingClassifier({ nEstimators: 20 }).fit(rows, labels);

export const download = new Blob([exportOnnx(trained)], { type: 'application/octet-stream' });
export const model = importOnnx(await download.arrayBuffer(), { task: 'classification' });
const predicted = await model.predict(rows);
assert.deepEqual(predicted, labels);

export const shap = await shapValues(model, rows);
assert.deepEqual(shapValuesSync(model, rows), shap);
const raw = await model.predictMatrix(rows, { output: 'raw' });
const parts = [...shap.baseValues, ...(shap.values[0]?.[0] ?? [])];
const total = parts.reduce((sum, value) => sum + value);
assert(Math.abs(total - (raw.data[0] ?? NaN)) < 1e-5);

export const importances = featureImportances(trained).sort((a, b) => b.importance - a.importance);
assert.equal(importances[0]?.feature, 'dose');
export const permuted = await permutationImportance(model, rows, labels, { nRepeats: 2 });
assert.deepEqual(
  permuted.map(({ importance }) => importance > 0.01),
  [true, true, false],
);
export const dependence = await partialDependence(model, rows, 'ward');
assert.deepEqual(dependence.grid, ['east', 'west']);
export const [root] = model.tree(0);
assert(root && root.feature !== undefined);

const figures: string[] = [
  plot.plotTree(model, { maxDepth: 2 }),
  plot.plotImportances(permuted),
  plot.plotLearningCurve(trained.trainingInfo.history, { bestIteration: trained.bestIteration }),
  plot.plotPartialDependence(model, dependence),
  plot.plotShapSummary(model, rows, shap),
  plot.plotShapWaterfall(model, rows, shap, { row: 3 }),
  plot.plotConfusionMatrix(labels, predicted),
  plot.plotRoc(labels, await model.predictProba(rows), { classes: model.classes }),
];
assert(figures.every((svg) => svg.startsWith('<svg')) && figures[0]?.includes('dose'));

export async function failure(action: () => unknown) {
  try {
    await action();
  } catch (error) {
    if (error instanceof EnsembleError) return error.code;
    throw error;
  }
  return undefined;
}
assert.equal(await failure(() => trained.clone().predict(rows)), 'NOT_FITTED');
assert.equal(await failure(() => trained.clone({ learningRate: -1 })), 'INVALID_OPTION');
const typo = { dose: 'high', ward: 'east', noise: 0 };
assert.equal(await failure(() => model.predict([typo])), 'INVALID_DATA');
assert.equal(await failure(() => importXGBoost('{}', { task: 'regression' })), 'INVALID_MODEL');
assert.equal(
  await failure(() => importOnnx(exportOnnx(trained), { task: 'regression' })),
  'INVALID_MODEL',
);
console.log('ok');
