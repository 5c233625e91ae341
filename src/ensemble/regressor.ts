import { checkOptions } from '../core/options.js';
import { toRows } from '../data/matrix.js';
import type { RowSelection } from '../data/rows.js';
import { targetMatrix } from '../data/subset.js';
import { type NumericTarget, readNumbers } from '../data/targets.js';
import type { Input, Matrix, Target } from '../data/types.js';
import { openValues, type Values } from '../data/values.js';
import type { Outputs } from '../format/model.js';
import { r2 } from '../metrics/regression.js';
import { BaseEstimator } from './base.js';
import type { AnyOptions, SessionOptions } from './options.js';
import {
  type FitOptions,
  PREDICT_RULES,
  type PredictOptions,
  type PredictSyncOptions,
} from './options.js';

/** One row's prediction: `number[]` for a model fitted on a 2-D y. */
export type RegressionValue = number | number[];

export function toRegressionValues<Y>(values: Matrix, { multiOutput }: Outputs): Y[] {
  return (multiOutput ? toRows(values) : Array.from(values.data)) as Y[];
}

export abstract class Regressor<
  Y extends RegressionValue,
  Options extends SessionOptions,
> extends BaseEstimator<Options, NumericTarget> {
  readonly task = 'regression';

  /** A 2-D `y` makes the model multi-output. */
  fit(x: Input, y: Target<number | bigint>, options: FitOptions = {}): Promise<this> {
    return this.train(x, y, options);
  }

  async predict(x: Input, options: PredictOptions = {}): Promise<Y[]> {
    const { outputs } = this.fitted;
    return toRegressionValues(
      await this.predictMatrix(x, checkOptions('predict', PREDICT_RULES, options)),
      outputs,
    );
  }

  /** On the CPU and the calling thread. */
  predictSync(x: Input, options: PredictSyncOptions = {}): Y[] {
    return toRegressionValues(this.valuesSync('predictSync', x, options), this.fitted.outputs);
  }

  /** R², averaged over outputs. */
  async score(x: Input, y: Target<number | bigint>, options: PredictOptions = {}): Promise<number> {
    const predicted = await this.predictMatrix(x, checkOptions('score', PREDICT_RULES, options));
    const [rows] = predicted.shape;
    return r2(
      targetMatrix(this.readTarget(await openValues(y, 'y', rows), { count: rows })),
      predicted,
    );
  }

  /** @internal */
  protected readTarget(y: Values, rows: RowSelection): NumericTarget {
    return readNumbers(y, rows);
  }
}

/** `instanceof` narrows it to one class. */
export interface AnyRegressor<Y extends RegressionValue = number>
  extends Regressor<Y, AnyOptions> {}
