import { EnsembleError } from '../core/errors.js';
import { argMax } from '../core/math.js';
import { either, isRecord, oneOf, rule } from '../core/options.js';
import type { Matrix, PlainTarget } from '../data/types.js';
import type { ClassMetricOptions } from './inputs.js';
import { accuracy, f1 } from './labels.js';
import { averagePrecision, logLoss, rocAuc } from './probabilities.js';
import { ndcg } from './ranking.js';
import { mae, r2, rmse } from './regression.js';

/** Scores a model's `'value'` output. */
export interface Scorer {
  /** `options` has a classifier's `classes`, in the order of the columns, and any `sampleWeight`. */
  score(yTrue: PlainTarget, prediction: Matrix, options: ClassMetricOptions): number;
  readonly greaterIsBetter: boolean;
}

export function likeliestLabels<L>(
  { data, shape: [rows, width] }: Matrix,
  classes: readonly L[] = [],
): L[] {
  return Array.from({ length: rows }, (_, row) => classes[argMax(data, row * width, width)]);
}

export const CLASSIFIER_SCORERS = {
  accuracy: {
    score: (yTrue, prediction, { classes, sampleWeight }) =>
      accuracy(yTrue, likeliestLabels(prediction, classes), { sampleWeight }),
    greaterIsBetter: true,
  },
  f1: {
    score: (yTrue, prediction, options) =>
      f1(yTrue, likeliestLabels(prediction, options.classes), options),
    greaterIsBetter: true,
  },
  logLoss: { score: logLoss, greaterIsBetter: false },
  rocAuc: { score: rocAuc, greaterIsBetter: true },
  averagePrecision: { score: averagePrecision, greaterIsBetter: true },
} satisfies Record<string, Scorer>;

export const REGRESSOR_SCORERS = {
  rmse: { score: rmse, greaterIsBetter: false },
  mae: { score: mae, greaterIsBetter: false },
  r2: { score: r2, greaterIsBetter: true },
  ndcg: { score: (yTrue, prediction) => ndcg(yTrue, prediction), greaterIsBetter: true },
} satisfies Record<string, Scorer>;

export type Metric = keyof typeof CLASSIFIER_SCORERS | keyof typeof REGRESSOR_SCORERS | Scorer;

export const METRIC_RULE = either(
  oneOf(...Object.keys(CLASSIFIER_SCORERS), ...Object.keys(REGRESSOR_SCORERS)),
  rule(
    '{ score, greaterIsBetter }',
    (value) =>
      isRecord(value) &&
      typeof value.score === 'function' &&
      typeof value.greaterIsBetter === 'boolean',
  ),
);

export function scorerFor(
  classifies: boolean,
  metric: Metric = classifies ? 'accuracy' : 'r2',
): Scorer {
  if (typeof metric !== 'string') return metric;
  const scorers: Record<string, Scorer> = classifies ? CLASSIFIER_SCORERS : REGRESSOR_SCORERS;
  if (scorers[metric]) return scorers[metric];
  throw new EnsembleError(
    'INVALID_OPTION',
    `Metric ${metric} does not suit a ${classifies ? 'classifier' : 'regressor'}; use ${Object.keys(scorers).join(' or ')}.`,
  );
}
