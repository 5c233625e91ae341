import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError, show } from '../core/errors.js';
import { checkOptions, freezeOptions, type Rule, type Rules } from '../core/options.js';
import type { Dataset } from '../data/dataset.js';
import { type EncodeOptions, Encoder } from '../data/encoder.js';
import { checkTensor2D, downloadMatrix, downloadMatrixSync, isTensor } from '../data/matrix.js';
import type { RowSelection } from '../data/rows.js';
import type { SchemaOptions } from '../data/schema.js';
import { openSource } from '../data/source.js';
import { type AnyTarget, isClassTarget, targetWidth, type Values } from '../data/targets.js';
import { codeTensor } from '../data/tensor-codes.js';
import type { BatchSource, Feature, Input, Matrix, Task } from '../data/types.js';
import { backendReady } from '../engine/backend.js';
import { type ModelLocation, saveTo } from '../format/io.js';
import { type ModelJSON, type Outputs, type SavedModel, writeModel } from '../format/model.js';
import { invalidModel, SavedEstimator } from '../format/values.js';
import { inspectTree, type TreeNode } from '../tree/inspect.js';
import type { Algorithm, Fitted, ReadContext } from './algorithm.js';
import { type Estimator, isEstimator } from './estimator.js';
import type { FitInput, Fitter } from './fit.js';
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
import type { FitSession, SessionOptions, TrainingInfo } from './session.js';

/** The key of what ensembles and `fromJSON` need of an estimator, and callers do not. */
export const internals = Symbol('internals');

export interface Internals {
  readonly name: string;
  readonly algorithm: Pick<
    Algorithm<SessionOptions, never>,
    'members' | 'readsValues' | 'resumable'
  >;
  /** By option name. */
  readonly rules: Readonly<Record<string, Rule>>;
  fitted(): Fitted;
  adopt(fitted: Fitted): void;
  /** Trains as part of another estimator's fit, on its schema, classes and bins. */
  trainWithin(data: Dataset<AnyTarget>, parent: FitSession): Promise<void>;
  restore(saved: SavedModel<unknown>, load: ReadContext['load']): void;
  /** Its own and its members', which share one schema. */
  schemaOptions(): SchemaOptions;
}

export type AnyEstimator = BaseEstimator<SessionOptions, AnyTarget> & Estimator;

export function isOurs(estimator: unknown): estimator is AnyEstimator {
  return estimator instanceof BaseEstimator;
}

export function outputsOf(target: AnyTarget): Outputs {
  const width = targetWidth(target);
  return isClassTarget(target)
    ? { classes: target.classes, width, multiOutput: false }
    : { width, multiOutput: target.multiOutput };
}

export function checkGroup(task: Task, group: unknown): void {
  if ((task === 'ranking') === (group !== undefined)) return;
  throw new EnsembleError(
    'INVALID_OPTION',
    task === 'ranking'
      ? 'A ranker needs option group: a query id for each row.'
      : 'Only a ranker takes option group.',
  );
}

function savedOptions(options: object): object {
  // A user's own metric or loss is code, which cannot be saved.
  const isCode = (name: string): boolean =>
    ['object', 'function'].includes(typeof Reflect.get(options, name));
  const data = {
    ...options,
    ...(isCode('metric') && { metric: undefined }),
    ...(isCode('loss') && { loss: 'custom' }),
  };
  const convert = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(convert);
    if (isOurs(value))
      return new SavedEstimator(value[internals].name, savedOptions(value.options));
    return isEstimator(value) ? new SavedEstimator(null, {}) : value;
  };
  return Object.fromEntries(
    Object.entries(data)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => [name, convert(value)]),
  );
}

/** Everything that estimators have in common but the type of their target. */
export abstract class BaseEstimator<Options extends SessionOptions, Target extends AnyTarget> {
  abstract readonly task: Task;
  /** As given, with the defaults filled in. */
  readonly options: Readonly<Options>;
  private readonly algorithm: Algorithm<Options, Target>;
  private state?: Fitted;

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

  /** What the last `fit` ran on. A loaded model has none. */
  get trainingInfo(): TrainingInfo | undefined {
    return this.state?.info;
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
    return this.fitted.encoder.toPublic(
      this.encodeSync(x, checkOptions('encode', ENCODE_RULES, options)),
    );
  }

  /** Predictions as one typed array, with the engine and backend that made them. */
  async predictMatrix(x: Input, options: PredictOptions & OutputOption = {}): Promise<Prediction> {
    const request = this.request(checkOptions('predictMatrix', MATRIX_RULES, options));
    const { encoder, predictor } = this.fitted;
    request.signal?.throwIfAborted();
    const coded = await encoder.encode(
      openSource(isTensor(x) ? await downloadMatrix(x) : x),
      request,
    );
    await backendReady();
    return predictor.predict(coded, request);
  }

  /** Synchronous and safe in `tf.tidy`. On a GPU backend nothing is read back. */
  predictTensor(x: tf.Tensor, options: PredictTensorOptions & OutputOption = {}): tf.Tensor2D {
    const request = this.request(checkOptions('predictTensor', TENSOR_RULES, options));
    const { encoder, predictor } = this.fitted;
    checkTensor2D(x);
    encoder.checkWidth(x.shape[1]);
    return tf.tidy(() =>
      predictor.predictTensor(x.shape[0] > 0 ? codeTensor(x, encoder.features) : x, request),
    );
  }

  /** An unfitted copy. */
  clone(overrides: Partial<Options> = {}): this {
    return Reflect.construct(this.constructor, [{ ...this.options, ...overrides }]);
  }

  toJSON(): ModelJSON {
    const { encoder, outputs, predictor, summary = {} } = this.fitted;
    const options = savedOptions(this.options);
    return writeModel({
      estimator: this.algorithm.name,
      options,
      features: encoder.features,
      outputs,
      summary,
      model: predictor.toJSON(),
    });
  }

  /** Saves through `tf.io`, with arrays as binary. `loadModel` reads it back. */
  async save(target: ModelLocation): Promise<tf.io.SaveResult> {
    return saveTo(target, this.toJSON());
  }

  /** Frees the model's copies on tfjs backends. It stays usable. */
  dispose(): void {
    this.state?.predictor.dispose();
  }

  /** @internal */
  get [internals](): Internals {
    return {
      name: this.algorithm.name,
      algorithm: this.algorithm,
      rules: this.algorithm.rules,
      fitted: () => this.fitted,
      adopt: (fitted) => this.adopt(fitted),
      trainWithin: async (data, parent) => {
        const { fitWithin } = await import('./fit.js');
        this.adopt(await fitWithin(this.algorithm, this.options, data as Dataset<Target>, parent));
      },
      restore: (saved, load) => this.restore(saved, load),
      schemaOptions: () => this.schemaOptions(),
    };
  }

  protected abstract readTarget(y: Values, rows: RowSelection): Target;

  protected get fitted(): Fitted {
    if (this.state) return this.state;
    throw new EnsembleError(
      'NOT_FITTED',
      `This ${this.algorithm.name} is not fitted. Await fit(x, y) first.`,
    );
  }

  protected async train(x: Input, y: unknown, options: FitOptions): Promise<this> {
    return this.learn({ x, y }, checkOptions('fit', FIT_RULES, options));
  }

  protected valuesSync(method: string, x: Input, options: PredictSyncOptions): Matrix {
    const request = this.request(checkOptions(method, SYNC_RULES, options));
    return this.fitted.predictor.predictSync(this.encodeSync(x, request), request);
  }

  private modelToContinue({ validation, initModel }: FitOptions): Fitted | undefined {
    const { name, resumable } = this.algorithm;
    if ((validation || initModel) && !resumable) {
      throw new EnsembleError(
        'INVALID_OPTION',
        `${name} does not take ${validation ? 'validation' : 'initModel'}; gradient boosting does.`,
      );
    }
    if (!initModel) return undefined;
    if (isOurs(initModel) && initModel[internals].name === name)
      return initModel[internals].fitted();
    throw new EnsembleError('INVALID_OPTION', `Option initModel must be a fitted ${name}.`);
  }

  /** A fit that fails leaves the estimator as it was. */
  private async learn(input: FitInput, options: FitOptions): Promise<this> {
    const init = this.modelToContinue(options);
    options.signal?.throwIfAborted();
    const { runFit } = await import('./fit.js');
    const fitter: Fitter<Options, Target> = {
      task: this.task,
      algorithm: this.algorithm,
      options: this.options,
      schema: this.schemaOptions(),
      readTarget: (y, rows) => this.readTarget(y, rows),
      standingFor: (unfinished, callback) => this.standingFor(unfinished, callback),
    };
    this.adopt(await runFit(fitter, input, options, init));
    return this;
  }

  /** Lets a callback use an unfinished model through this estimator. */
  private async standingFor(
    unfinished: Fitted | undefined,
    callback: () => unknown,
  ): Promise<unknown> {
    if (!unfinished) return callback();
    const { state } = this;
    this.state = unfinished;
    try {
      return await callback();
    } finally {
      unfinished.predictor.dispose();
      this.state = state;
    }
  }

  private adopt(fitted: Fitted): void {
    this.dispose();
    this.state = fitted;
  }

  private restore(
    { features, outputs, summary, model }: SavedModel<unknown>,
    load: ReadContext['load'],
  ): void {
    if ((this.task === 'classification') !== Boolean(outputs.classes)) {
      throw invalidModel('outputs', `those of a ${this.task} model`, outputs);
    }
    const predictor = this.algorithm.read(model, { features, outputs, load });
    if (predictor.width !== outputs.width) {
      throw invalidModel('the number of outputs', `the model's ${predictor.width}`, outputs.width);
    }
    this.adopt({ encoder: new Encoder(features), outputs, predictor, summary });
  }

  private schemaOptions(): SchemaOptions {
    const members = this.algorithm.members?.(this.options) ?? [];
    const all = [
      this.options,
      ...members.filter(isOurs).map((member) => member[internals].schemaOptions()),
    ];
    return {
      categoricalFeatures: all.flatMap(({ categoricalFeatures = [] }) => categoricalFeatures),
      maxBins: Math.min(...all.map(({ maxBins }) => maxBins)),
    };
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
