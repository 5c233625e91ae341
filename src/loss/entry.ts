// What a loss gives the registry. Each loss's own file has its formulas and its entry.
import { sum } from '../core/math.js';
import type { Dataset } from '../data/dataset.js';
import type { AnyTarget, NumericTarget } from '../data/targets.js';
import { meanOfTerms } from '../metrics/regression.js';
import type { Scorer } from '../metrics/scorers.js';
import type { LinkName } from './link.js';
import type { HostLoss, Objective } from './loss.js';

/** The booster's options that a loss reads. */
export interface LossOptions {
  readonly quantile?: number | readonly number[];
  readonly huberDelta?: number;
  readonly tweediePower?: number;
  /** Whether several outputs are divided by one scale, or each by its own. */
  readonly scaling: 'own' | 'shared';
}

/** A loss, made ready for one dataset. */
export interface LossSetup {
  readonly objective: Objective;
  readonly link: LinkName;
  /** Set for a loss that no engine can evaluate. */
  readonly host?: HostLoss;
  /** The default validation score: a metric of the predictions, or the mean loss of the raw outputs. */
  readonly scorer: Scorer | ((data: Dataset<AnyTarget>, raw: Float64Array) => Promise<number>);
  /** Returns that score for the training rows, from each column's mean of `Loss.values`. */
  trainingScore(means: readonly number[]): number;
}

export interface LossEntry<Target extends AnyTarget = NumericTarget> {
  /** Throws if the loss is not defined for a row's target. */
  checkDomain?(data: Dataset<Target>, options: LossOptions): void;
  setUp(data: Dataset<Target>, options: LossOptions): LossSetup;
}

export const mean = (values: readonly number[]): number => sum(values) / values.length;

/** A scorer of the weighted mean of `term` over rows and columns. */
export function meanLoss(term: (y: number, predicted: number, column: number) => number): Scorer {
  return {
    greaterIsBetter: false,
    score: (yTrue, prediction, options) => meanOfTerms(yTrue, prediction, options, term),
  };
}
