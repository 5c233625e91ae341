// Adapts the metrics to one interface, for validation, model selection and importances.
import { likeliestLabels } from '../data/matrix.js';
import { type AnyTarget, isClassTarget } from '../data/targets.js';
import type { Matrix, PlainTarget, Task } from '../data/types.js';
import type { ClassMetricOptions } from './inputs.js';
import { accuracy, f1, precision, recall } from './labels.js';
import { checkMetric, type METRIC_NAMES } from './names.js';
import { averagePrecision, brier, logLoss, rocAuc } from './probabilities.js';
import { ndcg, RANKING_DEPTH } from './ranking.js';
import { mae, pinball, poissonDeviance, r2, rmse } from './regression.js';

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

const ofLabels = (metric: typeof f1): Scorer => ({
  score: (yTrue, prediction, options) =>
    metric(yTrue, likeliestLabels(prediction, options.classes), options),
  greaterIsBetter: true,
});

export const CLASSIFIER_SCORERS = {
  accuracy: {
    score: (yTrue, prediction, { classes, sampleWeight }) =>
      accuracy(yTrue, likeliestLabels(prediction, classes), { sampleWeight }),
    greaterIsBetter: true,
  },
  f1: ofLabels(f1),
  precision: ofLabels(precision),
  recall: ofLabels(recall),
  brier: { score: brier, greaterIsBetter: false },
  logLoss: { score: logLoss, greaterIsBetter: false },
  rocAuc: { score: rocAuc, greaterIsBetter: true },
  averagePrecision: { score: averagePrecision, greaterIsBetter: true },
} satisfies Record<(typeof METRIC_NAMES.classification)[number], Scorer>;

export const REGRESSOR_SCORERS = {
  rmse: { score: rmse, greaterIsBetter: false },
  mae: { score: mae, greaterIsBetter: false },
  pinball: { score: pinball, greaterIsBetter: false },
  poissonDeviance: { score: poissonDeviance, greaterIsBetter: false },
  r2: { score: r2, greaterIsBetter: true },
  ndcg: {
    score: (yTrue, prediction, { group }) =>
      ndcg(yTrue, prediction, group && { group, k: RANKING_DEPTH }),
    greaterIsBetter: true,
  },
} satisfies Record<(typeof METRIC_NAMES.regression)[number], Scorer>;

/** The name of a built-in metric, or a custom `Scorer`. */
export type Metric = keyof typeof CLASSIFIER_SCORERS | keyof typeof REGRESSOR_SCORERS | Scorer;

const DEFAULT_METRICS = { classification: 'accuracy', regression: 'r2', ranking: 'ndcg' } as const;

/** The pinball loss takes its quantiles from the estimator's `options`. */
export function scorerFor(
  task: Task,
  metric: Metric = DEFAULT_METRICS[task],
  options: object = {},
): Scorer {
  checkMetric(task, metric);
  const quantile = Reflect.get(options, 'quantile');
  if (metric === 'pinball')
    return {
      score: (yTrue, prediction, rest) => pinball(yTrue, prediction, { ...rest, quantile }),
      greaterIsBetter: false,
    };
  return typeof metric === 'string'
    ? { ...CLASSIFIER_SCORERS, ...REGRESSOR_SCORERS }[metric]
    : metric;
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
