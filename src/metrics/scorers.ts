// Adapts the metrics to one interface, for validation, model selection and importances.
import { EnsembleError } from '../core/errors.js';
import { argMax } from '../core/math.js';
import { either, isRecord, oneOf, rule } from '../core/options.js';
import { type AnyTarget, isClassTarget } from '../data/targets.js';
import type { Matrix, PlainTarget, Task } from '../data/types.js';
import type { ClassMetricOptions } from './inputs.js';
import { accuracy, f1 } from './labels.js';
import { averagePrecision, logLoss, rocAuc } from './probabilities.js';
import { ndcg, RANKING_DEPTH } from './ranking.js';
import { mae, r2, rmse } from './regression.js';

/** What a scorer is given besides the targets: `classes`, `group` and any `sampleWeight`. */
export interface ScorerOptions extends ClassMetricOptions {
  /** Each row's query index. Default: absent, unless the model is a ranker. */
  readonly group?: ArrayLike<number>;
}

/** A custom metric, which scores a model's `'value'` output. */
export interface Scorer {
  /**
   * Scores one set of predictions.
   *
   * @param yTrue The true labels or values.
   * @param prediction [rows, outputs] a classifier's probabilities, or else the predicted values.
   * @param options The class of each column, each row's query, and any row weights.
   */
  score(yTrue: PlainTarget, prediction: Matrix, options: ScorerOptions): number;
  /** True for a score such as accuracy, and false for a loss. */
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

const ESTIMATOR_OF = {
  classification: 'classifier',
  regression: 'regressor',
  ranking: 'ranker',
};

export const REGRESSOR_SCORERS = {
  rmse: { score: rmse, greaterIsBetter: false },
  mae: { score: mae, greaterIsBetter: false },
  r2: { score: r2, greaterIsBetter: true },
  ndcg: {
    score: (yTrue, prediction, { group }) =>
      ndcg(yTrue, prediction, group && { group, k: RANKING_DEPTH }),
    greaterIsBetter: true,
  },
} satisfies Record<string, Scorer>;

/** The name of a built-in metric, or a custom `Scorer`. */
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

const DEFAULT_METRICS = { classification: 'accuracy', regression: 'r2', ranking: 'ndcg' } as const;

export function scorerFor(task: Task, metric: Metric = DEFAULT_METRICS[task]): Scorer {
  if (typeof metric !== 'string') return metric;
  const scorers: Record<string, Scorer> = {
    classification: CLASSIFIER_SCORERS,
    regression: REGRESSOR_SCORERS,
    ranking: { ndcg: REGRESSOR_SCORERS.ndcg },
  }[task];
  if (scorers[metric]) return scorers[metric];
  throw new EnsembleError(
    'INVALID_OPTION',
    `Metric ${metric} does not suit a ${ESTIMATOR_OF[task]}; use ${Object.keys(scorers).join(' or ')}.`,
  );
}

/** Collects the classes, queries and weights that a scorer needs for `target`. */
export function scorerOptions(target: AnyTarget, weights?: Float32Array): ScorerOptions {
  return {
    ...(isClassTarget(target)
      ? { classes: target.classes }
      : target.queries && { group: target.queries }),
    ...(weights && { sampleWeight: weights }),
  };
}
