import type { Rules } from '../core/options.js';
import type { Dataset } from '../data/dataset.js';
import type { AnyTarget } from '../data/targets.js';
import type { Feature } from '../data/types.js';
import type { Outputs } from '../format/model.js';
import type { Estimator } from './estimator.js';
import type { Trained } from './fitted.js';
import type { Predictor } from './predictor.js';
import type { FitSession } from './session.js';

/** On the training data's schema and classes. */
export interface Extras<Target> {
  readonly validation?: Dataset<Target>;
  readonly init?: Trained;
}

export interface ReadContext {
  readonly features: readonly Feature[];
  readonly outputs: Outputs;
  /** Reads a member's own saved model. */
  load(json: unknown): Estimator;
}

/** What sets one estimator apart from the others. */
export interface Algorithm<Options, Target> {
  /** The class's name, which minifiers would change. */
  readonly name: string;
  readonly rules: Rules<Options>;
  readonly defaults: Partial<Options>;
  /** Throws if options that are each valid do not go together. */
  check?(options: Options): void;
  /** The estimators that it fits on the same features. */
  members?(options: Options): readonly Estimator[];
  /** Whether it learns from values and not their bins. */
  readsValues?(options: Options): boolean;
  /** The share of the rows that it only scores, if `fit` gets no `validation`. */
  heldOutShare?(options: Options): number;
  /** Set if it takes `initModel`. One that `'replays'` runs that model on the training rows. */
  readonly resumes?: 'adds' | 'replays';
  /** Whether it is gradient boosting, which keeps scores for each row and reads its bins once. */
  readonly boosts?: boolean;
  train(
    data: Dataset<Target>,
    options: Options,
    session: FitSession,
    extras: Extras<Target>,
  ): Promise<Trained>;
  read(json: unknown, context: ReadContext): Predictor;
}

/** Families import theirs on first use, so that a page that only predicts never loads it. */
export type Train<Options> = Algorithm<Options, AnyTarget>['train'];
