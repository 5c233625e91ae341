// The base classes of forests and bagging, which add the out-of-bag results.
import { toRows } from '../../data/matrix.js';
import type { Label } from '../../data/types.js';
import { Classifier } from '../classifier.js';
import type { SessionOptions } from '../options.js';
import { type RegressionValue, Regressor, toRegressionValues } from '../regressor.js';

export abstract class BaggedClassifier<
  L extends Label,
  Options extends SessionOptions,
> extends Classifier<L, Options> {
  /** The accuracy of `oobPrediction`, if option `oob` is set. */
  get oobScore(): number | undefined {
    return this.fitted.summary?.oobScore;
  }

  /**
   * Each training row's probabilities from the members that did not train on it, or NaN if all did.
   * It needs option `oob`, and is not saved with the model.
   */
  get oobPrediction(): number[][] | undefined {
    const { outOfBag } = this.fitted;
    return outOfBag && toRows(outOfBag);
  }
}

export abstract class BaggedRegressor<
  Y extends RegressionValue,
  Options extends SessionOptions,
> extends Regressor<Y, Options> {
  /** The R² of `oobPrediction`, if option `oob` is set. */
  get oobScore(): number | undefined {
    return this.fitted.summary?.oobScore;
  }

  /**
   * Each training row's prediction from the members that did not train on it, or NaN if all did.
   * It needs option `oob`, and is not saved with the model.
   */
  get oobPrediction(): Y[] | undefined {
    const { outOfBag, outputs } = this.fitted;
    return outOfBag && toRegressionValues(outOfBag, outputs);
  }
}
