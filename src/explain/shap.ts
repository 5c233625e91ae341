import { EnsembleError } from '../core/errors.js';
import { sum } from '../core/math.js';
import { abortSignal, checkOptions } from '../core/options.js';
import type { EncodeOptions } from '../data/encoder.js';
import { downloadMatrixSync, isTensor } from '../data/matrix.js';
import { openSource } from '../data/source.js';
import type { Input, Matrix } from '../data/types.js';
import { selectThreads, treeShap, treeShapSync } from '../engine/select.js';
import { AdditivePredictor } from '../ensemble/additive-predictor.js';
import type { AnyModel } from '../ensemble/from-json.js';
import { ENCODE_RULES } from '../ensemble/options.js';
import { codeRows, type Subject, subjectOf } from './subject.js';

/** On the `'raw'` scale: a row's values and the base value add up to each of its outputs. */
export interface ShapValues {
  /** [row][output][feature] */
  readonly values: number[][][];
  /** [output] the mean output, with each leaf counted by its training weight. */
  readonly baseValues: number[];
}

export interface ShapOptions extends EncodeOptions {
  readonly signal?: AbortSignal;
}

/** With each array's own cost, about 1 GiB. Running out of JavaScript's heap ends the process. */
const MAX_VALUES = 2 ** 26;
/** A pair of nodes costs about as much to explain as a whole tree does to predict. */
const NODES_PER_TREE_VISIT = 2;

function additive(caller: string, { name, predictor }: Subject): AdditivePredictor {
  if (predictor instanceof AdditivePredictor) return predictor;
  throw new EnsembleError(
    'INVALID_MODEL',
    `${caller} takes a tree, a forest, gradient boosting, or an AdaBoostClassifier or bagging of ` +
      `trees; received ${name}, whose output is not a sum of its own trees.`,
  );
}

function checkSize({ model }: AdditivePredictor, { shape: [rows, features] }: Matrix): void {
  const outputs = model.baseline.length;
  if (rows * outputs * features <= MAX_VALUES) return;
  throw new EnsembleError(
    'LIMIT_EXCEEDED',
    `${rows} rows, ${outputs} outputs and ${features} features make more than ${MAX_VALUES} SHAP ` +
      'values. Explain fewer rows at a time.',
  );
}

function withBaseline(
  { model }: AdditivePredictor,
  { values, means }: ReturnType<typeof treeShapSync>,
): ShapValues {
  return { values, baseValues: model.baseline.map((baseline, k) => baseline + means[k]) };
}

/** Exact path-dependent TreeSHAP, on the CPU's threads. */
export async function shapValues(
  model: AnyModel,
  x: Input,
  options: ShapOptions = {},
): Promise<ShapValues> {
  const checked = checkOptions('shapValues', { ...ENCODE_RULES, signal: abortSignal }, options);
  const subject = subjectOf('shapValues', model);
  const predictor = additive('shapValues', subject);
  const coded = await codeRows(subject, x, checked);
  checkSize(predictor, coded);
  const nodes = sum(predictor.trees.map(({ feature }) => feature.length));
  const size = (coded.shape[0] * nodes) / NODES_PER_TREE_VISIT;
  const threads = selectThreads(subject.request.threads, { kind: 'predict', size });
  const { signal } = checked;
  return withBaseline(predictor, await treeShap(predictor.resident, coded, { threads, signal }));
}

/** The same, on the calling thread. */
export function shapValuesSync(model: AnyModel, x: Input, options: EncodeOptions = {}): ShapValues {
  const checked = checkOptions('shapValuesSync', ENCODE_RULES, options);
  const subject = subjectOf('shapValuesSync', model);
  const predictor = additive('shapValuesSync', subject);
  const source = openSource(isTensor(x) ? downloadMatrixSync(x) : x);
  const coded = subject.encoder.encodeSync(source, checked);
  checkSize(predictor, coded);
  return withBaseline(predictor, treeShapSync(predictor.resident, coded));
}
