// Runs in Node and in a page.
import * as tf from '@tensorflow/tfjs-core';
import { importCatBoost, importLightGBM, importXGBoost } from '../../src/interop/index.js';

export const IMPORTERS = {
  xgboost: importXGBoost,
  lightgbm: importLightGBM,
  catboost: importCatBoost,
};

export const importCase = ({ library, file, options }) => IMPORTERS[library](file, options);

/** The largest difference, relative for values above 1. NaN if any value is. */
function gap(actual, expected) {
  if (actual.length !== expected.length) return Infinity;
  return expected.reduce(
    (worst, value, i) =>
      Math.max(worst, Math.abs(actual[i] - value) / Math.max(1, Math.abs(value))),
    0,
  );
}

/** Where the library gives one probability for two classes, we give both. */
export function expectedValues(model, { prediction }) {
  const isBinary = model.task === 'classification' && !Array.isArray(prediction[0]);
  return isBinary ? prediction.flatMap((p) => [1 - p, p]) : prediction.flat();
}

/** How far the model is from its library on `engine`, by way of rows and of a tensor. */
export async function gaps(model, each, engine) {
  const { rows, margin, library } = each;
  // Only LightGBM tells apart the values that a tensor would round to one float32.
  const fits = (row) =>
    library !== 'lightgbm' || row.every((x) => typeof x !== 'number' || Math.fround(x) === x);
  const { data, shape } = model.encode(rows.filter(fits));
  const result = { tensorRows: shape[0], worst: 0, engines: [] };
  for (const [output, expected] of [
    ['raw', margin.flat()],
    ['value', expectedValues(model, each)],
  ]) {
    const matrix = await model.predictMatrix(rows, { output, engine });
    const tensor = tf.tidy(() => model.predictTensor(tf.tensor2d(data, shape), { output, engine }));
    const kept = expected.filter((_, i) => fits(rows[Math.floor(i / matrix.shape[1])]));
    result.worst = Math.max(
      result.worst,
      gap(matrix.data, expected),
      gap(await tensor.data(), kept),
    );
    result.engines.push(matrix.engine);
    tensor.dispose();
  }
  model.dispose();
  return result;
}
