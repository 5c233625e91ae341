// The models that `calibrate`, `tuneThreshold` and `conformalize` return.
import * as tf from '@tensorflow/tfjs-core';
import { checkOptions } from '../../core/options.js';
import { toRows } from '../../data/matrix.js';
import type { Input, Label, Matrix } from '../../data/types.js';
import { type AnyClassifier, Classifier } from '../classifier.js';
import type { Fitted } from '../fitted.js';
import {
  type CommonOptions,
  PREDICT_RULES,
  type PredictOptions,
  type PredictSyncOptions,
  type PredictTensorOptions,
  type SessionOptions,
} from '../options.js';
import { type AnyRegressor, type RegressionValue, Regressor } from '../regressor.js';
import { type Learned, type WrapperPredictor, wrapperAlgorithm } from './wrapper.js';

const learnedBy = ({ predictor }: Fitted): Required<Learned> =>
  (predictor as WrapperPredictor).learned as Required<Learned>;
const innerOf = ({ predictor }: Fitted): unknown =>
  (predictor as WrapperPredictor).member.estimator;

/**
 * A classifier whose probabilities `calibrate` has corrected.
 *
 * @example
 * ```js
 * const honest = await calibrate(model, x, y);
 * const [corrected, original] = [await honest.predictProba(x), await honest.estimator.predictProba(x)];
 * ```
 */
export class CalibratedClassifier<L extends Label = Label> extends Classifier<L, SessionOptions> {
  /** @param options The engine and threads to predict with. */
  constructor(options: CommonOptions = {}) {
    super(wrapperAlgorithm('CalibratedClassifier', 'calibrate', ['calibration']), options);
  }

  /** The model that was calibrated. */
  get estimator(): AnyClassifier<L> {
    return innerOf(this.fitted) as AnyClassifier<L>;
  }
}

/**
 * A classifier of two classes whose `predict` uses the threshold that `tuneThreshold` chose.
 *
 * @example
 * ```js
 * const { threshold } = await tuneThreshold(model, x, y, { metric: 'f1' });
 * ```
 */
export class ThresholdClassifier<L extends Label = Label> extends Classifier<L, SessionOptions> {
  /** @param options The engine and threads to predict with. */
  constructor(options: CommonOptions = {}) {
    super(wrapperAlgorithm('ThresholdClassifier', 'tuneThreshold', ['threshold']), options);
  }

  /** The model that gives the probabilities. */
  get estimator(): AnyClassifier<L> {
    return innerOf(this.fitted) as AnyClassifier<L>;
  }

  /** A row gets `classes[1]` if its probability is at least this. */
  get threshold(): number {
    return learnedBy(this.fitted).threshold;
  }

  /** @internal */
  override decide({ data, shape: [rows] }: Matrix): L[] {
    const { classes, threshold } = this;
    return Array.from(
      { length: rows },
      (_, row) => classes[Number(data[2 * row + 1] >= threshold)],
    );
  }
}

/**
 * A classifier that also gives sets of classes, which hold the true one for the share of rows that `conformalize` was given.
 *
 * @example
 * ```js
 * const careful = await conformalize(model, x, y, { coverage: 0.8 });
 * const sets = careful.predictSetSync(x);
 * ```
 */
export class ConformalClassifier<L extends Label = Label> extends Classifier<L, SessionOptions> {
  /** @param options The engine and threads to predict with. */
  constructor(options: CommonOptions = {}) {
    super(wrapperAlgorithm('ConformalClassifier', 'conformalize', ['coverage', 'margin']), options);
  }

  /** The model that gives the probabilities and labels. */
  get estimator(): AnyClassifier<L> {
    return innerOf(this.fitted) as AnyClassifier<L>;
  }

  /** The share of rows whose set should hold their class. */
  get coverage(): number {
    return learnedBy(this.fitted).coverage;
  }

  /**
   * Predicts each row's set of classes, in the order of `classes`. It is empty if no class is likely enough.
   *
   * @param x Rows with the features that the model was fitted on.
   * @param options As for `predict`.
   */
  async predictSet(x: Input, options: PredictOptions = {}): Promise<L[][]> {
    return this.setsOf(
      await this.predictMatrix(x, checkOptions('predictSet', PREDICT_RULES, options)),
    );
  }

  /**
   * Does what `predictSet` does, on the CPU and the calling thread.
   *
   * @param x Rows with the features that the model was fitted on.
   * @param options As for `predict`, without `signal`.
   */
  predictSetSync(x: Input, options: PredictSyncOptions = {}): L[][] {
    return this.setsOf(this.valuesSync('predictSetSync', x, options));
  }

  /**
   * Returns [rows, classes], true for each class in a row's set.
   *
   * @param x As for `predictTensor`.
   * @param options As for `predict`, without `signal`.
   */
  predictSetTensor(x: tf.Tensor, options: PredictTensorOptions = {}): tf.Tensor2D {
    return tf.tidy(() => tf.greaterEqual(this.predictTensor(x, options), this.leastProbability));
  }

  /** A class's score is minus its probability. Many rows can tie at the margin, and float32 must keep them too. */
  private get leastProbability(): number {
    return -learnedBy(this.fitted).margin * (1 - 1e-5);
  }

  /** @internal */
  setsOf(values: Matrix): L[][] {
    const { classes, leastProbability } = this;
    return toRows(values).map((row) => classes.filter((_, k) => row[k] >= leastProbability));
  }

  /** @internal */
  override decide(values: Matrix): L[] {
    return this.estimator.decide(values);
  }
}

/**
 * A regressor that also gives intervals, which hold the true value for the share of rows that `conformalize` was given.
 *
 * @example
 * ```js
 * const ages = rows.map(({ age }) => age);
 * const regressor = await new Ridge().fit(x, ages);
 * const intervals = await (await conformalize(regressor, x, ages)).predictInterval(x);
 * ```
 */
export class ConformalRegressor<Y extends RegressionValue = number> extends Regressor<
  Y,
  SessionOptions
> {
  /** @param options The engine and threads to predict with. */
  constructor(options: CommonOptions = {}) {
    super(wrapperAlgorithm('ConformalRegressor', 'conformalize', ['coverage', 'margin']), options);
  }

  /** The model that gives the predictions. */
  get estimator(): AnyRegressor<Y> {
    return innerOf(this.fitted) as AnyRegressor<Y>;
  }

  /** The share of rows whose interval should hold their value. */
  get coverage(): number {
    return learnedBy(this.fitted).coverage;
  }

  /**
   * Predicts each row's interval.
   *
   * @param x Rows with the features that the model was fitted on.
   * @param options As for `predict`.
   */
  async predictInterval(
    x: Input,
    options: PredictOptions = {},
  ): Promise<[low: number, high: number][]> {
    return this.intervalsOf(
      await this.predictMatrix(x, checkOptions('predictInterval', PREDICT_RULES, options)),
    );
  }

  /**
   * Does what `predictInterval` does, on the CPU and the calling thread.
   *
   * @param x Rows with the features that the model was fitted on.
   * @param options As for `predict`, without `signal`.
   */
  predictIntervalSync(x: Input, options: PredictSyncOptions = {}): [low: number, high: number][] {
    return this.intervalsOf(this.valuesSync('predictIntervalSync', x, options));
  }

  /**
   * Returns [rows, 2], the ends of each row's interval.
   *
   * @param x As for `predictTensor`.
   * @param options As for `predict`, without `signal`.
   */
  predictIntervalTensor(x: tf.Tensor, options: PredictTensorOptions = {}): tf.Tensor2D {
    return tf.tidy(() => {
      const values = this.predictTensor(x, options);
      const [low, high] = [0, values.shape[1] - 1].map((k) => tf.slice(values, [0, k], [-1, 1]));
      const radius = tf.relu(tf.add(tf.div(tf.sub(high, low), 2), learnedBy(this.fitted).margin));
      return tf.add(tf.div(tf.add(low, high), 2), tf.mul(radius, [-1, 1]));
    });
  }

  /** @internal A margin below 0 narrows a quantile model's interval, but never past its middle. */
  intervalsOf(values: Matrix): [low: number, high: number][] {
    const { margin } = learnedBy(this.fitted);
    return toRows(values).map((row) => {
      const [low, high] = [row[0] - margin, row[row.length - 1] + margin];
      return low <= high ? [low, high] : [(low + high) / 2, (low + high) / 2];
    });
  }
}
