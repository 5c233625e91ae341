import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError, rethrowNamingMemory, show } from '../core/errors.js';
import { checkOptions, freezeOptions, type Rules } from '../core/options.js';
import type { EncodeOptions } from '../data/encoder.js';
import { checkTensor2D, downloadMatrix, downloadMatrixSync, isTensor } from '../data/matrix.js';
import type { RowSelection } from '../data/rows.js';
import { openSource } from '../data/source.js';
import type { AnyTarget } from '../data/targets.js';
import { codeTensor } from '../data/tensor-codes.js';
import type { BatchSource, Feature, Input, Matrix, Task } from '../data/types.js';
import type { Values } from '../data/values.js';
import { backendReady } from '../engine/backend.js';
import { type ModelLocation, saveTo } from '../format/io.js';
import { toJson } from '../format/json.js';
import type { ModelJSON } from '../format/model.js';
import { inspectTree, type TreeNode } from '../tree/inspect.js';
import type { Algorithm } from './algorithm.js';
import type { FitInput, Fitter } from './fit.js';
import type { Fitted, TrainingInfo } from './fitted.js';
import type { SessionOptions } from './options.js';
import {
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
  SYNC_RULES,
  TENSOR_RULES,
} from './options.js';
import type { Prediction, Request } from './predictor.js';
import { isOwnEstimator, OWN_ESTIMATOR } from './registry.js';
import { writeEstimator } from './saved-estimator.js';

const NOTHING_RAN: TrainingInfo = /* @__PURE__ */ Object.freeze({
  engine: 'none',
  backend: 'none',
  threads: 0,
  seconds: 0,
  history: /* @__PURE__ */ Object.freeze([]),
});

/** A fit that is under way. */
interface Run {
  readonly signal?: AbortSignal;
  /** The model so far, while `onProgress` runs. */
  unfinished?: Fitted;
}

/** Everything that estimators have in common but the type of their target. */
export abstract class BaseEstimator<Options extends SessionOptions, Target extends AnyTarget> {
  abstract readonly task: Task;
  /** Those given, and the main defaults. */
  readonly options: Readonly<Options>;
  /** @internal */
  readonly algorithm: Algorithm<SessionOptions, AnyTarget>;
  private state?: Fitted;
  private run?: Run;

  /** @internal */
  protected constructor(algorithm: Algorithm<Options, Target>, options: Partial<Options> = {}) {
    this.algorithm = algorithm;
    // Left out of logs and of deep comparisons.
    Object.defineProperty(this, 'algorithm', { enumerable: false });
    const given = checkOptions<Partial<Options>>(
      algorithm.name,
      algorithm.rules as Rules<Partial<Options>>,
      options,
    );
    this.options = freezeOptions({ ...algorithm.defaults, ...given } as Options);
    algorithm.check?.(this.options);
  }

  get features(): readonly Feature[] {
    return this.fitted.encoder.features;
  }

  /** What the last `fit` ran on. Before one, as in a loaded model, `engine` is `'none'`. */
  get trainingInfo(): TrainingInfo {
    return this.current?.info ?? NOTHING_RAN;
  }

  get nTrees(): number {
    return this.fitted.predictor.trees.length;
  }

  /** Trains on batches, which it reads twice. It keeps a byte for each cell, and not the values. */
  async fitDataset(source: BatchSource, options: FitDatasetOptions = {}): Promise<this> {
    return this.learn({ source }, checkOptions('fitDataset', FIT_DATASET_RULES, options));
  }

  /** A tree's nodes, the root first. */
  tree(index: number): TreeNode[] {
    const tree = this.fitted.predictor.trees[index];
    if (Number.isInteger(index) && tree) return inspectTree(tree, this.features);
    throw new EnsembleError(
      'INVALID_OPTION',
      `The model has ${this.nTrees} trees of its own; received index ${show(index)}.`,
    );
  }

  /** `x` as the float32 `Matrix` that `predictTensor` expects in a tensor. */
  encode(x: Input, options: EncodeOptions = {}): { data: Float32Array; shape: [number, number] } {
    try {
      return this.fitted.encoder.toPublic(
        this.encodeSync(x, checkOptions('encode', ENCODE_RULES, options)),
      );
    } catch (error) {
      return rethrowNamingMemory(error);
    }
  }

  /** Predictions as one typed array, with the engine and backend that made them. */
  async predictMatrix(x: Input, options: PredictOptions & OutputOption = {}): Promise<Prediction> {
    const request = this.request(checkOptions('predictMatrix', MATRIX_RULES, options));
    const { encoder, predictor } = this.fitted;
    request.signal?.throwIfAborted();
    try {
      const coded = await encoder.encode(
        openSource(isTensor(x) ? await downloadMatrix(x) : x),
        request,
      );
      await backendReady();
      return await predictor.predict(coded, request);
    } catch (error) {
      return rethrowNamingMemory(error);
    }
  }

  /**
   * Synchronous and safe in `tf.tidy`. On a GPU backend nothing is read back. `x` has the type of a
   * network's `predict`, but the list from a network of several outputs throws.
   */
  predictTensor(
    x: tf.Tensor | tf.Tensor[],
    options: PredictTensorOptions & OutputOption = {},
  ): tf.Tensor2D {
    const request = this.request(checkOptions('predictTensor', TENSOR_RULES, options));
    const { encoder, predictor } = this.fitted;
    checkTensor2D(x);
    encoder.checkWidth(x.shape[1]);
    return tf.tidy(() =>
      predictor.predictTensor(x.shape[0] > 0 ? codeTensor(x, encoder.features) : x, request),
    );
  }

  /** An unfitted copy. An override of `undefined` restores the default. */
  clone(overrides: { [Name in keyof Options]?: Options[Name] | undefined } = {}): this {
    return Reflect.construct(this.constructor, [{ ...this.options, ...overrides }]);
  }

  /** A versioned form that survives `JSON.stringify`. `fromJSON` reads it back. */
  toJSON(): ModelJSON {
    return toJson(writeEstimator(this)) as ModelJSON;
  }

  /** Saves through `tf.io`, with arrays as binary. `loadModel` reads it back. */
  async save(target: ModelLocation): Promise<tf.io.SaveResult> {
    return saveTo(target, writeEstimator(this));
  }

  /** Frees the model's copies on tfjs backends. It stays usable. */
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

  /** @internal A clone that holds a model which was trained or read elsewhere. */
  cloneFitted(fitted: Fitted): this {
    const copy = this.clone();
    copy.state = fitted;
    return copy;
  }

  /** @internal */
  protected abstract readTarget(y: Values, rows: RowSelection): Target;

  /** @internal */
  protected async train(x: Input, y: unknown, options: FitOptions): Promise<this> {
    return this.learn({ x, y }, checkOptions('fit', FIT_RULES, options));
  }

  /** @internal */
  protected valuesSync(method: string, x: Input, options: PredictSyncOptions): Matrix {
    const request = this.request(checkOptions(method, SYNC_RULES, options));
    try {
      return this.fitted.predictor.predictSync(this.encodeSync(x, request), request);
    } catch (error) {
      return rethrowNamingMemory(error);
    }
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

  /** A fit that fails leaves the estimator as it was. */
  private async learn(input: FitInput, options: FitOptions): Promise<this> {
    const init = this.modelToContinue(options);
    options.signal?.throwIfAborted();
    // An aborted fit may not have noticed yet, but it will change nothing.
    if (this.run && !this.run.signal?.aborted) {
      throw new EnsembleError(
        'ALREADY_FITTING',
        `This ${this.algorithm.name} is being fitted. Await or abort that fit, or fit a clone().`,
      );
    }
    const run: Run = { signal: options.signal };
    const fitter: Fitter = {
      estimator: this,
      readTarget: (y, rows) => this.readTarget(y, rows),
      expose(unfinished) {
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

  private encodeSync(x: Input, options: EncodeOptions): Matrix {
    return this.fitted.encoder.encodeSync(
      openSource(isTensor(x) ? downloadMatrixSync(x) : x),
      options,
    );
  }

  private request(options: PredictOptions & OutputOption): Request {
    return { ...options, preferred: this.options.engine, threads: this.options.threads };
  }
}
