// SHAP values, checked against the model and the rows that they explain.
import { integer, isRecord, type Rules } from '../core/options.js';
import { Encoder } from '../data/encoder.js';
import { downloadMatrixSync, isTensor } from '../data/matrix.js';
import { openSource, type Source } from '../data/source.js';
import type { Input } from '../data/types.js';
import { checkList, checkModel, demand, type PlottedModel } from './inputs.js';
import { FEATURE_PLOT_RULES, type FeaturePlotOptions } from './rows.js';

export interface Shap {
  /** [row][output][feature] */
  readonly values: readonly (readonly ArrayLike<number>[])[];
  /** [output] */
  readonly baseValues: readonly number[];
}

export interface ShapPlotOptions extends FeaturePlotOptions {
  /** An index into `baseValues`. */
  readonly output?: number;
}

export const SHAP_RULES: Rules<ShapPlotOptions> = { ...FEATURE_PLOT_RULES, output: integer(0) };

export interface ExplainedRows {
  readonly source: Source;
  /** A number, a category's index, or NaN. */
  coded(row: number, feature: number): number;
}

export function openExplained(
  owner: string,
  model: PlottedModel,
  x: Input,
  shap: Shap,
): ExplainedRows {
  checkModel(owner, model);
  const isResult = isRecord(shap) && Array.isArray(shap.values);
  demand(isResult, `The third argument of ${owner}`, 'an awaited result of shapValues', shap);
  const [width, { values, baseValues }] = [model.features.length, shap];
  checkList(`The baseValues of ${owner}`, baseValues, 'a finite number', Number.isFinite);
  checkList(
    `The values of ${owner}`,
    values,
    `${baseValues.length} × ${width} finite numbers, for the model's outputs and features`,
    (row) =>
      row?.length === baseValues.length &&
      row.every((each) => each?.length === width && Array.from(each).every(Number.isFinite)),
  );
  const source = openSource(isTensor(x) ? downloadMatrixSync(x) : x);
  const expects = `${values.length}, as in the SHAP values`;
  demand(source.rows === values.length, `In ${owner}, the number of rows`, expects, source.rows);
  // The model's own `encode` gives float32, which would move dates.
  const { data } = new Encoder(model.features).encodeSync(source, { absentFeatures: 'missing' });
  return { source, coded: (row, feature) => data[row * width + feature] };
}
