import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError, rethrowNamingMemory, show } from '../core/errors.js';
import { checkOptions, freezeOptions, type Rules } from '../core/options.js';
import type { EncodeOptions } from '../data/encoder.js';
import { checkTensor2D, downloadMatrix, downloadMatrixSync, isTensor } from '../data/matrix.js';
import { openSource } from '../data/source.js';
import type { AnyTarget } from '../data/targets.js';
import { codeTensor } from '../data/tensor-codes.js';
import type { BatchSource, Feature, Input, Matrix, Task } from '../data/types.js';
import { backendReady } from '../engine/backend.js';
import { repairShaderCache } from '../engine/shader-cache.js';
import { type ModelLocation, saveTo } from '../format/io.js';
import { toJson } from '../format/json.js';
import type { Metadata, ModelJSON } from '../format/model.js';
import type { TreeNode } from '../tree/inspect.js';
import type { Algorithm } from './algorithm.js';
import { encodeFloat32 } from './encode-float32.js';
import type { FitInput, Fitter } from './fit.js';
import type { Fitted, TrainingInfo } from './fitted.js';
import { nodesOf } from './inspect-model.js';
import {
  checkOffset,
  ENCODE_RULES,
  FIT_DATASET_RULES,
  FIT_RULES,
  type FitDatasetOptions,
  type FitOptions,
  MATRIX_RULES,
  type OutputOption,
  type PredictOptions,
  type PredictSyncOptions,
  type PredictTensorOptions,
  type SessionOptions,
  SYNC_RULES,
  TENSOR_RULES,
} from './options.js';
import type { Prediction, Request } from './predictor.js';
import { isOwnEstimator, OWN_ESTIMATOR } from './registry.js';
import { writeEstimator } from './saved-estimator.js';

// This type must share a declaration file with its users. If it crossed between two, a program that
// exports `model.options` could not write its own declarations, since no entry point names the type.
/** The options of a model whose class is not known: any option may be read, or given to `clone`. */
export type AnyOptions = SessionOptions & Readonly<Record<string, unknown>>;

const NO_TRAINING_INFO: TrainingInfo = /* @__PURE__ */ Object.freeze({
  engine: 'none',
  backend: 'none',
  threads: 0,
  seconds: 0,
  history: /* @__PURE__ */ Object.freeze([]),
});

/** A fit that is under way. */
interface ActiveFit {
  readonly signal?: AbortSignal;
  /** The model so far, while `onProgress` runs. */
  unfinished?: Fitted;
}

async function encodeAndPredict(fitted: Fitted, x: Input, request: Request): Promise<Prediction> {
  request.signal?.throwIfAborted();
  const source = openSource(isTensor(x) ? await downloadMatrix(x) : x);
  const coded = await fitted.encoder.encode(source, {
    ...request,
    keepsSparse: fitted.predictor.takesSparse,
  });
  await backendReady();
  return fitted.predictor.predict(coded, request);
}

/** The life cycle that all estimators share: options, fitting, predicting and saving. */
export abstract class BaseEstimator<Options extends SessionOptions, Target extends AnyTarget> {
  abstract readonly task: Task;
  /** The options given to the constructor, with the main defaults filled in. */
  readonly options: Readonly<Options>;
  /** @internal */
  readonly algorithm: Algorithm<SessionOptions, AnyTarget>;
  private state?: Fitted;
  private run?: ActiveFit;

  /** @internal */
  protected constructor(algorithm: Algorithm<Options, Target>, options: Partial<Options> = {}) {
    this.algorithm = algorithm;
    // Hiding the algorithm keeps it out of `console.log` and of deep comparisons.
    Object.defineProperty(this, 'algorithm', { enumerable: false });
    const given = checkOptions<Partial<Options>>(
      algorithm.name,
      algorithm.rules as Rules<Partial<Options>>,
      options,
    );
    this.options = freezeOptions({ ...algorithm.defaults, ...given } as Options);
    algorithm.check?.(this.options);
  }

  /** The name and type of each input column that the model was fitted on. */
  get features(): readonly Feature[] {
    return this.fitted.encoder.given;
  }

  /**
   * The engine, duration and history of the last fit. In an unfitted or loaded model, `engine` is
   * `'none'`.
   */
  get trainingInfo(): TrainingInfo {
    return this.current?.info ?? NO_TRAINING_INFO;
  }

  /** The library's version, the training rows and a profile of each feature. An imported or older model has none. */
  get metadata(): Metadata | undefined {
    return this.fitted.metadata;
  }

  /** The number of trees that `tree` can return. It is 0 if the members are not decision trees. */
  get nTrees(): number {
    return this.fitted.predictor.trees.length;
  }

  /**
   * Trains on a source of batches, which it reads twice. It keeps only a byte for each cell, so the
   * data may be larger than memory.
   *
   * @param source A `tf.data.Dataset` of batches, or a function that returns an iterable of
   *   batches. Both reads must give the same rows, in any order.
   * @param options As for `fit`, except that weights and query ids come with each batch.
   * @example
   * ```js
   * await model.fitDataset(function* () {
   *   yield { xs: x.slice(0, 30), ys: y.slice(0, 30) };
   *   yield { xs: x.slice(30), ys: y.slice(30) };
   * });
   * ```
   */
  async fitDataset(source: BatchSource, options: FitDatasetOptions = {}): Promise<this> {
    return this.learn({ source }, checkOptions('fitDataset', FIT_DATASET_RULES, options));
  }

  /**
   * Returns the nodes of one tree, with the root first.
   *
   * @param index The tree's position, from 0 to `nTrees` − 1.
   */
  tree(index: number): TreeNode[] {
    const tree = this.fitted.predictor.trees[index];
    if (Number.isInteger(index) && tree) return nodesOf(this.fitted, tree);
    throw new EnsembleError(
      'INVALID_OPTION',
      `The model has ${this.nTrees} trees of its own; received index ${show(index)}.`,
    );
  }

  /**
   * Converts rows to the float32 matrix that a tensor for `predictTensor` must hold. Each value is
   * rounded so that it reaches the same leaves as before. If no float32 can, this throws.
   *
   * @param x Rows with the features that the model was fitted on.
   * @param options How to treat a feature that `x` lacks.
   */
  encode(x: Input, options: EncodeOptions = {}): { data: Float32Array; shape: [number, number] } {
    const { fitted } = this;
    const checked = checkOptions('encode', ENCODE_RULES, options);
    return this.withEncoded(x, checked, (coded) => encodeFloat32(fitted, coded));
  }

  /**
   * Predicts into one typed array, [rows, outputs], and names the engine and backend that ran.
   *
   * @param x Rows with the features that the model was fitted on.
   * @param options As for `predict`. `output` asks for raw scores or leaf indices instead.
   */
  async predictMatrix(x: Input, options: PredictOptions & OutputOption = {}): Promise<Prediction> {
    const request = this.request(checkOptions('predictMatrix', MATRIX_RULES, options));
    return encodeAndPredict(this.fitted, x, request).catch(rethrowNamingMemory);
  }

  /**
   * Predicts from a tensor to a tensor, [rows, outputs]. It is synchronous and safe in `tf.tidy`,
   * and on a GPU backend it reads nothing back.
   *
   * @param x A [rows, features] tensor of the values that `encode` returns. The type admits a list
   *   only to match a network's `predict`; a list throws.
   * @param options As for `predictMatrix`, without `signal`.
   * @example
   * ```js
   * const { data, shape } = model.encode(x);
   * const probabilities = tf.tidy(() => model.predictTensor(tf.tensor2d(data, shape)));
   * ```
   */
  predictTensor(
    x: tf.Tensor | tf.Tensor[],
    options: PredictTensorOptions & OutputOption = {},
  ): tf.Tensor2D {
    const request = this.request(checkOptions('predictTensor', TENSOR_RULES, options));
    const { encoder, predictor } = this.fitted;
    checkTensor2D(x);
    encoder.checkWidth(x.shape[1]);
    repairShaderCache();
    return tf.tidy(() =>
      predictor.predictTensor(x.shape[0] > 0 ? codeTensor(x, encoder.features) : x, request),
    );
  }

  /**
   * Returns an unfitted estimator of the same class and options.
   *
   * @param overrides Options to change. A value of `undefined` restores the default.
   */
  clone(overrides: { [Name in keyof Options]?: Options[Name] | undefined } = {}): this {
    return Reflect.construct(this.constructor, [{ ...this.options, ...overrides }]);
  }

  /** Returns the model in a versioned form for `JSON.stringify`. `fromJSON` reads it back. */
  toJSON(): ModelJSON {
    return toJson(writeEstimator(this)) as ModelJSON;
  }

  /**
   * Saves the model through `tf.io`, with its arrays as binary. `loadModel` reads it back.
   *
   * @param target A URL such as `indexeddb://name`, or a `tf.io` handler.
   */
  async save(target: ModelLocation): Promise<tf.io.SaveResult> {
    return saveTo(target, writeEstimator(this));
  }

  /** Frees the model's copies on tfjs backends. The model stays usable. */
  dispose(): void {
    for (const fitted of [this.state, this.run?.unfinished]) fitted?.predictor.dispose();
  }

  /** @internal */
  get [OWN_ESTIMATOR](): true {
    return true;
  }

  /** @internal */
  get fitted(): Fitted {
    if (this.current) return this.current;
    throw new EnsembleError(
      'NOT_FITTED',
      `This ${this.algorithm.name} is not fitted. Await fit(x, y) first.`,
    );
  }

  /** @internal Gives a new estimator a model that was trained or loaded elsewhere. */
  withFitted(fitted: Fitted): this {
    this.state = fitted;
    return this;
  }

  /** @internal */
  protected async train(x: Input, y: unknown, options: FitOptions): Promise<this> {
    return this.learn({ x, y }, checkOptions('fit', FIT_RULES, options));
  }

  /** @internal */
  protected valuesSync(method: string, x: Input, options: PredictSyncOptions): Matrix {
    const request = this.request(checkOptions(method, SYNC_RULES, options));
    const { predictor } = this.fitted;
    return this.withEncoded(x, { ...request, keepsSparse: predictor.takesSparse }, (coded) =>
      predictor.predictSync(coded, request),
    );
  }

  private get current(): Fitted | undefined {
    return this.run?.unfinished ?? this.state;
  }

  private modelToContinue({ initModel }: FitOptions): Fitted | undefined {
    if (!initModel) return undefined;
    const { name, resumes } = this.algorithm;
    if (!resumes)
      throw new EnsembleError(
        'INVALID_OPTION',
        `${name} has no nEstimators to continue to, so it does not take initModel.`,
      );
    if (isOwnEstimator(initModel) && initModel.algorithm.name === name) return initModel.fitted;
    throw new EnsembleError('INVALID_OPTION', `Option initModel must be a fitted ${name}.`);
  }

  /** Runs one fit and adopts its result. A fit that fails leaves the estimator as it was. */
  private async learn(input: FitInput, options: FitOptions): Promise<this> {
    const init = this.modelToContinue(options);
    options.signal?.throwIfAborted();
    // An aborted fit may still be running, but it can no longer change the estimator.
    if (this.run && !this.run.signal?.aborted) {
      throw new EnsembleError(
        'ALREADY_FITTING',
        `This ${this.algorithm.name} is being fitted. Await or abort that fit, or fit a clone().`,
      );
    }
    const run: ActiveFit = { signal: options.signal };
    const fitter: Fitter = {
      estimator: this,
      setUnfinished(unfinished) {
        run.unfinished?.predictor.dispose('caches');
        run.unfinished = unfinished;
      },
    };
    this.run = run;
    try {
      const { runFit } = await import('./fit.js');
      const fitted = await runFit(fitter, input, options, init).catch(rethrowNamingMemory);
      // A continued model shares its members with `initModel`, which may be this one.
      const scope = init ? 'caches' : 'all';
      if (run.signal?.aborted) fitted.predictor.dispose(scope);
      run.signal?.throwIfAborted();
      this.state?.predictor.dispose(scope);
      this.state = fitted;
      return this;
    } finally {
      if (this.run === run) this.run = undefined;
    }
  }

  /** Encodes `x` and calls `use`. A failed allocation in either step becomes `OUT_OF_MEMORY`. */
  private withEncoded<Result>(
    x: Input,
    options: EncodeOptions & { readonly keepsSparse?: boolean },
    use: (coded: Matrix) => Result,
  ): Result {
    try {
      const source = openSource(isTensor(x) ? downloadMatrixSync(x) : x);
      return use(this.fitted.encoder.encodeSync(source, options));
    } catch (error) {
      return rethrowNamingMemory(error);
    }
  }

  private request(options: PredictOptions & OutputOption): Request {
    checkOffset(this.algorithm, options.offset);
    return { ...options, preferred: this.options.engine, threads: this.options.threads };
  }
}
