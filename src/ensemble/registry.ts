// How the library recognises and inspects its own estimators. Each holds an `Algorithm`, with its
// name, option rules and traits, and after a fit a read-only `Fitted` model.
import { isRecord } from '../core/options.js';
import type { SchemaOptions } from '../data/schema.js';
import type { AnyTarget } from '../data/targets.js';
import type { Task } from '../data/types.js';
import type { Algorithm } from './algorithm.js';
import type { Estimator } from './estimator.js';
import type { Fitted } from './fitted.js';
import type { ClassifierOptions, SessionOptions } from './options.js';

/** Tells the library's estimators from users' estimators, which may have properties of any name. */
export const OWN_ESTIMATOR = Symbol('tfjs-ensemble');

/** One of this library's estimators, with the internal members that a user's estimator lacks. */
export interface OwnEstimator extends Estimator {
  readonly task: Task;
  readonly algorithm: Algorithm<SessionOptions, AnyTarget>;
  readonly options: SessionOptions & ClassifierOptions;
  /** Throws if the estimator is not fitted. */
  readonly fitted: Fitted;
  clone(overrides?: Partial<SessionOptions>): OwnEstimator;
  withFitted(fitted: Fitted): OwnEstimator;
}

/** The parts of an estimator that exist before it is fitted. */
export type EstimatorConfig = Pick<OwnEstimator, 'task' | 'algorithm' | 'options'>;

export function isOwnEstimator(estimator: unknown): estimator is OwnEstimator {
  return isRecord(estimator) && OWN_ESTIMATOR in estimator;
}

/** The unfitted estimators that an ensemble fits on its own features. */
export function membersOf({ algorithm, options }: EstimatorConfig): readonly Estimator[] {
  return algorithm.members?.(options) ?? [];
}

/** Whether the estimator or a member needs raw feature values, which `fitDataset` does not keep. */
export function readsValues(estimator: EstimatorConfig): boolean {
  return (
    Boolean(estimator.algorithm.readsValues?.(estimator.options)) ||
    membersOf(estimator).some((member) => !isOwnEstimator(member) || readsValues(member))
  );
}

/** Merges the options of an estimator and its members, since they all share one schema. */
export function schemaOptionsOf(estimator: EstimatorConfig): SchemaOptions {
  const all = [
    estimator.options,
    ...membersOf(estimator).filter(isOwnEstimator).map(schemaOptionsOf),
  ];
  const categoricalFeatures = all.flatMap(({ categoricalFeatures: own = [] }) => own);
  return {
    categoricalFeatures,
    maxBins: Math.min(...all.map(({ maxBins }) => maxBins)),
    derive: all.some(({ derive }) => derive === 'auto') ? 'auto' : 'none',
    keepsSparse: !estimator.algorithm.members && categoricalFeatures.length === 0,
  };
}
