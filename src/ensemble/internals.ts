import { isRecord, type Rule } from '../core/options.js';
import type { Dataset } from '../data/dataset.js';
import type { SchemaOptions } from '../data/schema.js';
import type { AnyTarget } from '../data/targets.js';
import type { SavedModel } from '../format/model.js';
import type { Saved } from '../format/values.js';
import type { Algorithm, Fitted, ReadContext } from './algorithm.js';
import type { BaseEstimator } from './base.js';
import type { Estimator } from './estimator.js';
import type { FitSession, SessionOptions } from './session.js';

/** The key of what ensembles and `fromJSON` need of an estimator, and callers do not. */
export const internals = Symbol('internals');

type Traits<Options> = Pick<Algorithm<Options, never>, 'members' | 'readsValues' | 'boosts'>;

export interface Internals {
  readonly name: string;
  readonly algorithm: Traits<SessionOptions>;
  /** By option name. */
  readonly rules: Readonly<Record<string, Rule>>;
  fitted(): Fitted;
  adopt(fitted: Fitted): void;
  /** Trains as part of another estimator's fit, on its schema, classes and bins. */
  trainWithin(data: Dataset<AnyTarget>, parent: FitSession): Promise<void>;
  /** What `toJSON` and `save` are made from. */
  write(): Saved;
  restore(saved: SavedModel<unknown>, load: ReadContext['load']): void;
  /** Its own and its members', which share one schema. */
  schemaOptions(): SchemaOptions;
}

export type AnyEstimator = BaseEstimator<SessionOptions, AnyTarget> & Estimator;

export function isOurs(estimator: unknown): estimator is AnyEstimator {
  return isRecord(estimator) && internals in estimator;
}

/** Whether it or any member learns from more than a value's bin, and so cannot train on a stream. */
export function readsValues<Options>(algorithm: Traits<Options>, options: Options): boolean {
  const members = algorithm.members?.(options) ?? [];
  return (
    Boolean(algorithm.readsValues?.(options)) ||
    members.some(
      (member) => !isOurs(member) || readsValues(member[internals].algorithm, member.options),
    )
  );
}
