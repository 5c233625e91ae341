import { sum } from '../core/math.js';
import { callback, checkOptions, positive, type Rules } from '../core/options.js';
import type { Input, Label, Target } from '../data/types.js';
import type { Estimator } from '../ensemble/estimator.js';
import { METRIC_RULE } from '../metrics/names.js';
import type { Metric } from '../metrics/scorers.js';
import { createCrossValidator, FOLD_RULES, type FoldOptions } from './cross-validator.js';

/** A finished fold of `crossValidate`, or a finished trial of `randomSearch`. */
export interface ScoreProgress {
  /** The number finished, counted from 1. */
  readonly iteration: number;
  /** The number planned. */
  readonly total: number;
  /** The fold's score, or the trial's mean. */
  readonly score: number;
  /** The time since the call. */
  readonly seconds: number;
}

export interface CrossValidateOptions<Step = ScoreProgress> extends FoldOptions {
  /** The score of a fold. Default: `'accuracy'` to classify, `'r2'` to regress and `'ndcg'` to rank. */
  readonly metric?: Metric;
  /** Seconds. No further fold or trial starts if it would probably end after that. Default: no limit. */
  readonly timeLimit?: number;
  /** Awaited after each fold or, in a search, each trial. */
  readonly onProgress?: (progress: Step) => unknown;
}

/** An estimator's scores on the test rows of each fold. */
export interface CrossValidation {
  /** One score per fold. */
  readonly scores: number[];
  readonly mean: number;
  /** The population standard deviation of the scores. */
  readonly std: number;
  /** Present if `timeLimit` left some folds out. */
  readonly timedOut?: true;
}

export const CROSS_VALIDATE_RULES: Rules<CrossValidateOptions> = {
  ...FOLD_RULES,
  metric: METRIC_RULE,
  timeLimit: positive,
  onProgress: callback,
};

export function summarize(scores: number[]): CrossValidation {
  const mean = sum(scores) / scores.length;
  const std = Math.sqrt(sum(scores.map((score) => (score - mean) ** 2)) / scores.length);
  return { scores, mean, std };
}

/** Returns a function that gives the seconds since this call. */
export function startClock(): () => number {
  const start = performance.now();
  return () => (performance.now() - start) / 1000;
}

/** If `error` is the signal's reason and an object, it gets the finished results. */
export function withFinished(
  error: unknown,
  signal: AbortSignal | undefined,
  finished: object,
): unknown {
  const isReason = signal?.aborted && error === signal.reason;
  return isReason && Object.isExtensible(error) ? Object.assign(error as object, finished) : error;
}

/**
 * Cross-validates an estimator: fits a clone on each fold's training rows and scores it on the
 * fold's test rows.
 *
 * @param estimator The estimator to clone, which is left unchanged.
 * @param x The rows.
 * @param y The label or value of each row.
 * @param options The folds, the metric, and any row weights or groups.
 * @example
 * ```js
 * const forest = new RandomForestClassifier({ nEstimators: 20 });
 * const { mean, std } = await crossValidate(forest, x, y, { cv: 3, metric: 'rocAuc' });
 * ```
 */
export async function crossValidate(
  estimator: Estimator,
  x: Input,
  y: Target<Label | bigint>,
  options: CrossValidateOptions = {},
): Promise<CrossValidation> {
  const {
    onProgress,
    timeLimit = Infinity,
    ...rest
  } = checkOptions('crossValidate', CROSS_VALIDATE_RULES, options);
  const clock = startClock();
  const validator = await createCrossValidator(estimator, x, y, rest);
  const total = validator.folds.length;
  const scores: number[] = [];
  try {
    for await (const result of validator.predictFolds(estimator)) {
      const score = validator.score(estimator, result);
      const iteration = scores.push(score);
      await onProgress?.({ iteration, total, score, seconds: clock() });
      if (iteration < total && (clock() * (iteration + 1)) / iteration > timeLimit)
        return { ...summarize(scores), timedOut: true };
    }
  } catch (error) {
    throw withFinished(error, rest.signal, { scores });
  }
  return summarize(scores);
}
