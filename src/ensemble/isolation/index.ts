import { MAX_MEMBERS } from '../../core/limits.js';
import { integer, isRecord, type WithDefaults } from '../../core/options.js';
import { NO_TARGET } from '../../data/target-kinds.js';
import type { Input, Target } from '../../data/types.js';
import { AdditivePredictor } from '../additive-predictor.js';
import type { Train } from '../algorithm.js';
import {
  COMMON_DEFAULTS,
  COMMON_RULES,
  type CommonOptions,
  type FitOptions,
  type PredictOptions,
} from '../options.js';
import { Regressor } from '../regressor.js';

/** The options of `IsolationForest`. */
export interface IsolationForestOptions extends CommonOptions {
  /** The number of trees. Default 100. */
  readonly nEstimators?: number;
  /** The number of rows that each tree draws, without replacement. Default 256. */
  readonly sampleSize?: number;
}

const DEFAULTS = { ...COMMON_DEFAULTS, nEstimators: 100, sampleSize: 256 };
type Options = WithDefaults<IsolationForestOptions, keyof typeof DEFAULTS>;

const train: Train<Options> = async (data, options, session) =>
  (await import('./grow.js')).grow(data, options, session);

/**
 * An isolation forest (Liu et al., 2008), which finds unusual rows by how few random cuts set them apart. To
 * everything that takes a model, it is a regressor that predicts the anomaly score.
 *
 * @example
 * ```js
 * const forest = await new IsolationForest().fit(x);
 * const [usual, odd] = await forest.anomalyScores([{ age: 40, job: 'clerk' }, { age: 140, job: 'king' }]);
 * ```
 */
export class IsolationForest extends Regressor<number, Options> {
  /** @param options The number of trees, and the rows for each. */
  constructor(options: IsolationForestOptions = {}) {
    const rules = { ...COMMON_RULES, nEstimators: integer(1, MAX_MEMBERS), sampleSize: integer(2) };
    const readsValues = (): boolean => true;
    super(
      {
        name: 'IsolationForest',
        rules,
        defaults: DEFAULTS,
        readsValues,
        train,
        read: AdditivePredictor.read,
      },
      options,
    );
  }

  /**
   * Trains the forest, and resolves to it.
   *
   * @param x The training rows.
   * @param y Options, or a target as for other estimators, which is ignored.
   * @param options Progress and abort hooks, if `y` is a target. Weights only leave out the rows of weight 0.
   */
  override fit(
    x: Input,
    y?: Target<number | bigint> | FitOptions,
    options: FitOptions = {},
  ): Promise<this> {
    const areOptions =
      isRecord(y) && Object.getPrototypeOf(y)?.constructor.name === 'Object' && !('shape' in y);
    return this.train(x, NO_TARGET, areOptions ? (y as FitOptions) : options);
  }

  /**
   * Returns each row's score, above 0 and at most 1. Ordinary rows score about 0.5 or less.
   *
   * @param x Rows with the features that the forest was fitted on.
   * @param options As for `predict`, which gives the same.
   */
  anomalyScores(x: Input, options: PredictOptions = {}): Promise<number[]> {
    return this.predict(x, options);
  }
}
