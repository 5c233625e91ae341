import { checkOptions } from '../core/options.js';
import { toRows } from '../data/matrix.js';
import type { RowSelection } from '../data/rows.js';
import { type ClassTarget, readClasses } from '../data/targets.js';
import type { Input, Label, Target } from '../data/types.js';
import { openValues, type Values } from '../data/values.js';
import { labelsOf } from '../metrics/inputs.js';
import { accuracy } from '../metrics/labels.js';
import { likeliestLabels } from '../metrics/scorers.js';
import { BaseEstimator } from './base.js';
import type { AnyOptions, SessionOptions } from './options.js';
import {
  type FitOptions,
  PREDICT_RULES,
  type PredictOptions,
  type PredictSyncOptions,
} from './options.js';

export abstract class Classifier<
  L extends Label,
  Options extends SessionOptions,
> extends BaseEstimator<Options, ClassTarget> {
  readonly task = 'classification';

  /** The labels of y, ascending. */
  get classes(): L[] {
    return [...(this.fitted.outputs.classes ?? [])] as L[];
  }

  /** `y` holds a label per row, or is one-hot. A `bigint` label comes back as a number. */
  fit(
    x: Input,
    y: Target<L | (number extends L ? bigint : never)>,
    options: FitOptions = {},
  ): Promise<this> {
    return this.train(x, y, options);
  }

  async predict(x: Input, options: PredictOptions = {}): Promise<L[]> {
    const { classes } = this;
    return likeliestLabels(
      await this.predictMatrix(x, checkOptions('predict', PREDICT_RULES, options)),
      classes,
    );
  }

  /** Columns are in the order of `classes`. */
  async predictProba(x: Input, options: PredictOptions = {}): Promise<number[][]> {
    return toRows(
      await this.predictMatrix(x, checkOptions('predictProba', PREDICT_RULES, options)),
    );
  }

  /** On the CPU and the calling thread. */
  predictSync(x: Input, options: PredictSyncOptions = {}): L[] {
    return likeliestLabels(this.valuesSync('predictSync', x, options), this.classes);
  }

  /** On the CPU and the calling thread. */
  predictProbaSync(x: Input, options: PredictSyncOptions = {}): number[][] {
    return toRows(this.valuesSync('predictProbaSync', x, options));
  }

  /** Accuracy. */
  async score(x: Input, y: Target<Label | bigint>, options: PredictOptions = {}): Promise<number> {
    const predicted = await this.predict(x, options);
    return accuracy(labelsOf(await openValues(y, 'y', predicted.length)), predicted);
  }

  /** @internal */
  protected readTarget(y: Values, rows: RowSelection): ClassTarget {
    return readClasses(y, rows);
  }
}

// An interface, since a user's declarations could not name the class behind an alias.
/** `instanceof` narrows it to one class. */
export interface AnyClassifier<L extends Label = Label> extends Classifier<L, AnyOptions> {}
