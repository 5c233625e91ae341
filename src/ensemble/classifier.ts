import { checkOptions } from '../core/options.js';
import { likeliestLabels, toRows } from '../data/matrix.js';
import type { ClassTarget } from '../data/targets.js';
import type { Input, Label, Matrix, Target } from '../data/types.js';
import { type AnyOptions, BaseEstimator } from './base.js';
import {
  type FitOptions,
  PREDICT_RULES,
  type PredictOptions,
  type PredictSyncOptions,
  type SessionOptions,
} from './options.js';

/** What `fit` learns of a classifier's type from `y`. It comes first in an intersection, so its methods win. */
export interface Labelled<L extends Label> {
  /** The distinct labels of `y`, in ascending order. */
  readonly classes: L[];
  /**
   * Predicts the most probable label of each row.
   *
   * @param x Rows with the features that the model was fitted on.
   * @param options The engine, the number of rounds to use, and an abort signal.
   */
  predict(x: Input, options?: PredictOptions): Promise<L[]>;
  /**
   * Does what `predict` does, on the CPU and the calling thread.
   *
   * @param x Rows with the features that the model was fitted on.
   * @param options As for `predict`, without `signal`.
   */
  predictSync(x: Input, options?: PredictSyncOptions): L[];
}

/** A model keeps the label type that it was `Declared` with, if that says something and covers `Given`. */
type WithLabels<Model, Declared, Given extends Label> = [Label] extends [Given]
  ? Model
  : [Label] extends [Declared]
    ? Labelled<Given> & Model
    : [Given] extends [Declared]
      ? Model
      : Labelled<Given> & Model;

/** The methods of every classifier. `L` is the type of its labels. */
export abstract class Classifier<
  L extends Label,
  Options extends SessionOptions,
> extends BaseEstimator<Options, ClassTarget> {
  readonly task = 'classification';

  /** The distinct labels of `y`, in ascending order. */
  get classes(): L[] {
    return [...(this.fitted.outputs.classes ?? [])] as L[];
  }

  /**
   * Trains the model, and resolves to it, typed to predict the labels of `y`. A fit that fails leaves
   * the estimator as it was.
   *
   * @param x The training rows: arrays, records, columns, a matrix or a tensor.
   * @param y A label per row.
   * @param options Row weights, validation rows, a model to continue, and progress and abort hooks.
   */
  fit<Given extends L, Self extends { readonly classes: Label[] }>(
    this: Self,
    x: Input,
    y: ArrayLike<Given>,
    options?: FitOptions,
  ): Promise<WithLabels<Self, Self['classes'][number], Given>>;
  /**
   * Trains the model on labels in any form.
   *
   * @param x The training rows: arrays, records, columns, a matrix or a tensor.
   * @param y A label per row, or one-hot rows. A `bigint` label is predicted as a number.
   * @param options Row weights, validation rows, a model to continue, and progress and abort hooks.
   */
  fit(x: Input, y: Target<L | bigint>, options?: FitOptions): Promise<this>;
  fit(x: Input, y: unknown, options: FitOptions = {}): Promise<this> {
    return this.train(x, y, options);
  }

  /**
   * Predicts the most probable label of each row.
   *
   * @param x Rows with the features that the model was fitted on.
   * @param options The engine, the number of rounds to use, and an abort signal.
   */
  async predict(x: Input, options: PredictOptions = {}): Promise<L[]> {
    const { classes } = this;
    return this.decide(
      await this.predictMatrix(x, checkOptions('predict', PREDICT_RULES, options)),
      classes,
    );
  }

  /**
   * Predicts each row's class probabilities, in the order of `classes`.
   *
   * @param x Rows with the features that the model was fitted on.
   * @param options As for `predict`.
   */
  async predictProba(x: Input, options: PredictOptions = {}): Promise<number[][]> {
    return toRows(
      await this.predictMatrix(x, checkOptions('predictProba', PREDICT_RULES, options)),
    );
  }

  /**
   * Does what `predict` does, on the CPU and the calling thread.
   *
   * @param x Rows with the features that the model was fitted on.
   * @param options As for `predict`, without `signal`.
   */
  predictSync(x: Input, options: PredictSyncOptions = {}): L[] {
    return this.decide(this.valuesSync('predictSync', x, options));
  }

  /**
   * Does what `predictProba` does, on the CPU and the calling thread.
   *
   * @param x Rows with the features that the model was fitted on.
   * @param options As for `predict`, without `signal`.
   */
  predictProbaSync(x: Input, options: PredictSyncOptions = {}): number[][] {
    return toRows(this.valuesSync('predictProbaSync', x, options));
  }

  /**
   * Returns the accuracy: the fraction of rows whose label is predicted correctly.
   *
   * @param x Rows with the features that the model was fitted on.
   * @param y The true label of each row.
   * @param options As for `predict`.
   */
  async score(x: Input, y: Target<Label | bigint>, options: PredictOptions = {}): Promise<number> {
    const predicted = await this.predict(x, options);
    return (await import('./score.js')).accuracyOf(y, predicted);
  }

  /** @internal Turns probabilities into labels. */
  decide(values: Matrix, classes = this.classes): L[] {
    return likeliestLabels(values, classes);
  }
}

// This is an interface because a user's declaration files could not name the class behind an alias.
/** A classifier of any class, such as a loaded one. `instanceof` narrows it to one class. */
export interface AnyClassifier<L extends Label = Label> extends Classifier<L, AnyOptions> {}
