import type { Rules } from '../core/options.js';
import type { Dataset } from '../data/dataset.js';
import type { SchemaOptions } from '../data/schema.js';
import type { AnyTarget } from '../data/targets.js';
import type { Feature } from '../data/types.js';
import type { Outputs } from '../format/model.js';
import type { Estimator } from './estimator.js';
import type { Trained } from './fitted.js';
import type { Predictor } from './predictor.js';
import type { FitSession } from './session.js';

/** The optional inputs of a fit. Both share the training data's schema and classes. */
export interface Extras<Target> {
  readonly validation?: Dataset<Target>;
  /** The model to continue, from `initModel`. */
  readonly init?: Trained;
}

/** The parts of a saved model that a predictor needs in order to read its own part. */
export interface ReadContext {
  readonly features: readonly Feature[];
  readonly outputs: Outputs;
  /** Reads a member's own saved model. */
  load(json: unknown): Estimator;
}

/** What defines one estimator class: its options, how it trains, and how it reads a saved model. */
export interface Algorithm<Options, Target> {
  /** The class's name. It is spelled out because minifiers change `constructor.name`. */
  readonly name: string;
  readonly rules: Rules<Options>;
  readonly defaults: Partial<Options>;
  /** Throws if options that are each valid do not go together. */
  check?(options: Options): void;
  /** Returns the unfitted member estimators, which it fits on the same features. */
  members?(options: Options): readonly Estimator[];
  /** The options of its members, if those are decision trees that it grows itself. */
  ownTree?(options: Options): Pick<SchemaOptions, 'maxBins' | 'derive'> | undefined;
  /** Whether it trains on the raw feature values rather than on their bins. */
  readsValues?(options: Options): boolean;
  /** Whether it can train on a stream, but does better with the values. */
  readonly prefersValues?: boolean;
  /** The fraction of the rows that it holds out for validation, if `fit` gets no `validation`. */
  heldOutShare?(options: Options): number;
  /**
   * How it continues an `initModel`, if it can: it `'adds'` members, or first `'replays'` that
   * model on the training rows.
   */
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

/**
 * Estimators import their `train` on first use, so that a page that only predicts never loads it.
 */
export type Train<Options> = Algorithm<Options, AnyTarget>['train'];
