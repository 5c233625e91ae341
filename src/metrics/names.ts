// The metrics that options can name. They are apart from scorers.ts, which a page that only predicts does not need.
import { EnsembleError } from '../core/errors.js';
import { either, isRecord, oneOf, rule } from '../core/options.js';
import type { Task } from '../data/types.js';

export const METRIC_NAMES = {
  classification: [
    'accuracy',
    'f1',
    'logLoss',
    'rocAuc',
    'averagePrecision',
    'precision',
    'recall',
    'brier',
  ],
  regression: ['rmse', 'mae', 'r2', 'ndcg', 'pinball', 'poissonDeviance'],
  ranking: ['ndcg'],
} as const;

export const METRIC_RULE = either(
  oneOf(...METRIC_NAMES.classification, ...METRIC_NAMES.regression),
  rule(
    '{ score, greaterIsBetter }',
    (value) =>
      isRecord(value) &&
      typeof value.score === 'function' &&
      typeof value.greaterIsBetter === 'boolean',
  ),
);

const ESTIMATOR_OF = { classification: 'classifier', regression: 'regressor', ranking: 'ranker' };

export function checkMetric(task: Task, metric: unknown): void {
  const names: readonly unknown[] = METRIC_NAMES[task];
  if (typeof metric !== 'string' || names.includes(metric)) return;
  throw new EnsembleError(
    'INVALID_OPTION',
    `Metric ${metric} does not suit a ${ESTIMATOR_OF[task]}; use ${names.join(' or ')}.`,
  );
}
