// What forests and bagging add to a classifier and a regressor.
import { toRows } from '../../data/matrix.js';
import type { Label } from '../../data/types.js';
import { Classifier } from '../classifier.js';
import type { SessionOptions } from '../options.js';
import { type RegressionValue, Regressor, toRegressionValues } from '../regressor.js';

export abstract class BaggedClassifier<
  L extends Label,
  Options extends SessionOptions,
> extends Classifier<L, Options> {
  /** With `oob`: the accuracy of `oobPrediction`. */
  get oobScore(): number | undefined {
    return this.fitted.summary?.oobScore;
  }

  /** With `oob`: each training row's probabilities, or NaN if it was never out of the bag. Not saved. */
  get oobPrediction(): number[][] | undefined {
    const { outOfBag } = this.fitted;
    return outOfBag && toRows(outOfBag);
  }
}

export abstract class BaggedRegressor<
  Y extends RegressionValue,
  Options extends SessionOptions,
> extends Regressor<Y, Options> {
  /** With `oob`: the R² of `oobPrediction`. */
  get oobScore(): number | undefined {
    return this.fitted.summary?.oobScore;
  }

  /** With `oob`: each training row's prediction, or NaN if it was never out of the bag. Not saved. */
  get oobPrediction(): Y[] | undefined {
    const { outOfBag, outputs } = this.fitted;
    return outOfBag && toRegressionValues(outOfBag, outputs);
  }
}
