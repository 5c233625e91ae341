import { argMax } from '../core/math.js';
import { either, isRecord, oneOf, rule } from '../core/options.js';
import type { Label, Matrix, PlainTarget, Target } from '../data/types.js';
import { accuracy, f1 } from './labels.js';
import { averagePrecision, logLoss, rocAuc } from './probabilities.js';
import { ndcg } from './ranking.js';
import { mae, r2, rmse } from './regression.js';

/** Scores a model's `'value'` output. */
export interface Scorer {
  /** A classifier's columns are in the order of `classes`. */
  score(yTrue: PlainTarget, prediction: Matrix, classes?: readonly Label[]): number;
  readonly greaterIsBetter: boolean;
}

export function likeliestLabels<L>(
  { data, shape: [rows, width] }: Matrix,
  classes: readonly L[] = [],
): L[] {
  return Array.from({ length: rows }, (_, row) => classes[argMax(data, row * width, width)]);
}

const byScores = (metric: typeof logLoss, greaterIsBetter: boolean): Scorer => ({
  score: (yTrue, prediction, classes) => metric(yTrue, prediction, { classes }),
  greaterIsBetter,
});
const byValues = (
  metric: (yTrue: Target<number>, yPred: Matrix) => number,
  greaterIsBetter: boolean,
): Scorer => ({
  score: (yTrue, prediction) => metric(yTrue, prediction),
  greaterIsBetter,
});

export const CLASSIFIER_SCORERS = {
  accuracy: {
    score: (yTrue, prediction, classes) => accuracy(yTrue, likeliestLabels(prediction, classes)),
    greaterIsBetter: true,
  },
  f1: {
    score: (yTrue, prediction, classes) =>
      f1(yTrue, likeliestLabels(prediction, classes), { classes }),
    greaterIsBetter: true,
  },
  logLoss: byScores(logLoss, false),
  rocAuc: byScores(rocAuc, true),
  averagePrecision: byScores(averagePrecision, true),
} satisfies Record<string, Scorer>;

export const REGRESSOR_SCORERS = {
  rmse: byValues(rmse, false),
  mae: byValues(mae, false),
  r2: byValues(r2, true),
  ndcg: byValues(ndcg, true),
};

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
