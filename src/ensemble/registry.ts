// What the library knows about its own estimators. Each holds its `Algorithm`, the entry that has its
// name, option rules and traits, and, after a fit, a read-only `Fitted` model.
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

export interface OwnEstimator extends Estimator {
  readonly task: Task;
  readonly algorithm: Algorithm<SessionOptions, AnyTarget>;
  readonly options: SessionOptions & ClassifierOptions;
  /** Throws if the estimator is not fitted. */
  readonly fitted: Fitted;
  clone(overrides?: Partial<SessionOptions>): OwnEstimator;
  cloneFitted(fitted: Fitted): OwnEstimator;
}

type Configured = Pick<OwnEstimator, 'algorithm' | 'options'>;

export function isOwnEstimator(estimator: unknown): estimator is OwnEstimator {
  return isRecord(estimator) && OWN_ESTIMATOR in estimator;
}

/** The unfitted estimators that an ensemble fits on its own features. */
export function membersOf({ algorithm, options }: Configured): readonly Estimator[] {
  return algorithm.members?.(options) ?? [];
}

/** Whether the estimator or a member learns from more than a value's bin, which is all a stream keeps. */
export function readsValues(estimator: Configured): boolean {
  return (
    Boolean(estimator.algorithm.readsValues?.(estimator.options)) ||
    membersOf(estimator).some((member) => !isOwnEstimator(member) || readsValues(member))
  );
}

/** Merges the options of an estimator and its members, since they all share one schema. */
export function schemaOptionsOf(estimator: Configured): SchemaOptions {
  const all = [
    estimator.options,
    ...membersOf(estimator).filter(isOwnEstimator).map(schemaOptionsOf),
  ];
  return {
    categoricalFeatures: all.flatMap(({ categoricalFeatures = [] }) => categoricalFeatures),
    maxBins: Math.min(...all.map(({ maxBins }) => maxBins)),
  };
}
