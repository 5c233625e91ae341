// Checks SHAP values against the model and the rows that they explain.
import { integer, isRecord, type Rules } from '../core/options.js';
import { Encoder } from '../data/encoder.js';
import { downloadMatrixSync, isTensor } from '../data/matrix.js';
import { openSource, type Source } from '../data/source.js';
import type { Input } from '../data/types.js';
import { checkList, checkModel, checkThat, outputNames, type PlottedModel } from './inputs.js';
import { FEATURE_PLOT_RULES, type FeaturePlotOptions } from './rows.js';
import { shorten } from './shorten.js';

export interface Shap {
  /** The SHAP values, as [row][output][feature]. */
  readonly values: readonly (readonly ArrayLike<number>[])[];
  /** The expected raw value of each output. */
  readonly baseValues: readonly number[];
}

export interface ShapPlotOptions extends FeaturePlotOptions {
  /**
   * The output to draw, as an index into `baseValues`. Default: 0, but a summary of two classes
   * shows the second, and a classifier's waterfall shows the predicted class.
   */
  readonly output?: number;
}

export const SHAP_RULES: Rules<ShapPlotOptions> = { ...FEATURE_PLOT_RULES, output: integer(0) };

/** Of two classes the second, since the first only mirrors it. Otherwise the first output. */
export const defaultOutput = ({ classes }: PlottedModel, { baseValues }: Shap): number =>
  classes?.length === 2 ? baseValues.length - 1 : 0;

/** Names one output in the note of a plot that is `width` wide, so that it can be told from the others. */
export function outputNote(model: PlottedModel, shap: Shap, output: number, width: number): string {
  const names = outputNames(model, shap.baseValues.length);
  return shorten(names[output], width / 2, names);
}

/** A loop that copies nothing, since a page of many classes checks every class's values for each plot. */
function areFinite(values: ArrayLike<number>): boolean {
  for (let at = 0; at < values.length; at++) if (!Number.isFinite(values[at])) return false;
  return true;
}

export interface ExplainedRows {
  readonly source: Source;
  /** Returns a cell as a number, as a category's index, or as NaN if it is missing. */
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
  checkThat(isResult, `The third argument of ${owner}`, 'an awaited result of shapValues', shap);
  const [width, { values, baseValues }] = [model.features.length, shap];
  checkList(`The baseValues of ${owner}`, baseValues, 'a finite number', Number.isFinite);
  checkList(
    `The values of ${owner}`,
    values,
    `${baseValues.length} × ${width} finite numbers, for the model's outputs and features`,
    (row) =>
      row?.length === baseValues.length &&
      row.every((each) => each?.length === width && areFinite(each)),
  );
  const source = openSource(isTensor(x) ? downloadMatrixSync(x) : x);
  const expects = `${values.length}, as in the SHAP values`;
  checkThat(source.rows === values.length, `In ${owner}, the number of rows`, expects, source.rows);
  // The model's own `encode` gives float32, which would round dates.
  const { data } = new Encoder(model.features).encodeSync(source, { absentFeatures: 'missing' });
  return { source, coded: (row, feature) => data[row * width + feature] };
}
