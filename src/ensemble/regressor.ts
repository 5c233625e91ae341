import { checkOptions } from '../core/options.js';
import { toRows } from '../data/matrix.js';
import type { NumericTarget } from '../data/targets.js';
import type { Input, Matrix, Target } from '../data/types.js';
import type { Outputs } from '../format/model.js';
import { type AnyOptions, BaseEstimator } from './base.js';
import {
  type FitOptions,
  PREDICT_RULES,
  type PredictOptions,
  type PredictSyncOptions,
  type SessionOptions,
} from './options.js';

/** One row's prediction: `number[]` for a model fitted on a 2-D y. */
export type RegressionValue = number | number[];

export function toRegressionValues<Y>(values: Matrix, { multiOutput }: Outputs): Y[] {
  return (multiOutput ? toRows(values) : Array.from(values.data)) as Y[];
}

/** The methods of every regressor. `Y` is the type of one row's prediction. */
export abstract class Regressor<
  Y extends RegressionValue,
  Options extends SessionOptions,
> extends BaseEstimator<Options, NumericTarget> {
  readonly task = 'regression';

  /**
   * Trains the model, and resolves to it. A fit that fails leaves the estimator as it was.
   *
   * @param x The training rows: arrays, records, columns, a matrix or a tensor.
   * @param y A number per row, or [rows, outputs] for a model of several outputs.
   * @param options Row weights, validation rows, a model to continue, and progress and abort hooks.
   */
  fit(x: Input, y: Target<number | bigint>, options: FitOptions = {}): Promise<this> {
    return this.train(x, y, options);
  }

  /**
   * Predicts a number for each row, or an array if the model was fitted on a 2-D `y`.
   *
   * @param x Rows with the features that the model was fitted on.
   * @param options The engine, the number of rounds to use, and an abort signal.
   */
  async predict(x: Input, options: PredictOptions = {}): Promise<Y[]> {
    const { outputs } = this.fitted;
    return toRegressionValues(
      await this.predictMatrix(x, checkOptions('predict', PREDICT_RULES, options)),
      outputs,
    );
  }

  /**
   * Does what `predict` does, on the CPU and the calling thread.
   *
   * @param x Rows with the features that the model was fitted on.
   * @param options As for `predict`, without `signal`.
   */
  predictSync(x: Input, options: PredictSyncOptions = {}): Y[] {
    return toRegressionValues(this.valuesSync('predictSync', x, options), this.fitted.outputs);
  }

  /**
   * Returns the coefficient of determination R², averaged over the outputs.
   *
   * @param x Rows with the features that the model was fitted on.
   * @param y The true targets, shaped as in `fit`.
   * @param options As for `predict`.
   */
  async score(x: Input, y: Target<number | bigint>, options: PredictOptions = {}): Promise<number> {
    const predicted = await this.predictMatrix(x, checkOptions('score', PREDICT_RULES, options));
    return (await import('./score.js')).r2Of(this, y, predicted);
  }
}

/** A regressor of any class, such as a loaded one. `instanceof` narrows it to one class. */
export interface AnyRegressor<Y extends RegressionValue = number>
  extends Regressor<Y, AnyOptions> {}
