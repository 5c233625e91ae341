import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError, show } from '../core/errors.js';
import { checkOptions, freezeOptions, type Rules } from '../core/options.js';
import { type Dataset, readDataset } from '../data/dataset.js';
import { type EncodeOptions, Encoder } from '../data/encoder.js';
import { checkTensor2D, downloadMatrix, downloadMatrixSync, isTensor } from '../data/matrix.js';
import type { RowSelection } from '../data/rows.js';
import { openSource } from '../data/source.js';
import type { Values } from '../data/targets.js';
import { codeTensor } from '../data/tensor-codes.js';
import type { Feature, Input, Matrix, Task } from '../data/types.js';
import { backendReady } from '../engine/backend.js';
import { type ModelJSON, type Outputs, type SavedModel, writeModel } from '../format/model.js';
import { invalidModel } from '../format/values.js';
import { inspectTree, type TreeNode } from '../tree/inspect.js';
import {
  ENCODE_RULES,
  FIT_RULES,
  type FitOptions,
  MATRIX_RULES,
  type OutputOption,
  type PredictOptions,
  type PredictSyncOptions,
  type PredictTensorOptions,
  SYNC_RULES,
  TENSOR_RULES,
} from './options.js';
import type { Prediction, Predictor, Request } from './predictor.js';
import { FitSession, type SessionOptions, type TrainingInfo } from './session.js';

/** What sets one estimator apart from the others. */
export interface Algorithm<Options, Target> {
  /** The class's name, which minifiers would change. */
  readonly name: string;
  readonly rules: Rules<Options>;
  readonly defaults: Options;
  train(data: Dataset<Target>, options: Options, session: FitSession): Promise<Predictor>;
  read(json: unknown, features: readonly Feature[]): Predictor;
}

interface Fitted {
  readonly encoder: Encoder;
  readonly outputs: Outputs;
  readonly predictor: Predictor;
  readonly info?: TrainingInfo;
}

/** The key of the method that `fromJSON` fills an estimator through. */
export const restore = Symbol('restore');

/** Everything that estimators have in common but the type of their target. */
export abstract class BaseEstimator<Options extends SessionOptions, Target> {
  abstract readonly task: Task;
  /** As given, with the defaults filled in. */
  readonly options: Readonly<Options>;
  private readonly algorithm: Algorithm<Options, Target>;
  private state?: Fitted;

  protected constructor(algorithm: Algorithm<Options, Target>, options: Partial<Options>) {
    this.algorithm = algorithm;
    const given = checkOptions<Partial<Options>>(
      algorithm.name,
      algorithm.rules as Rules<Partial<Options>>,
      options,
    );
    this.options = freezeOptions({ ...algorithm.defaults, ...given });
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

  /** A tree's nodes, the root first. */
  tree(index: number): TreeNode[] {
    const tree = this.fitted.predictor.trees[index];
    if (Number.isInteger(index) && tree) return inspectTree(tree, this.features);
    throw new EnsembleError(
      'INVALID_OPTION',
      `The model has trees 0 to ${this.nTrees - 1}; received ${show(index)}.`,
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
    const { encoder, outputs, predictor } = this.fitted;
    const { options, algorithm } = this;
    return writeModel({
      estimator: algorithm.name,
      options,
      features: encoder.features,
      outputs,
      model: predictor.toJSON(),
    });
  }

  /** Frees the model's copies on tfjs backends. It stays usable. */
  dispose(): void {
    this.state?.predictor.dispose();
  }

  /** @internal */
  [restore]({ features, outputs, model }: SavedModel<unknown>): void {
    if ((this.task === 'classification') !== Boolean(outputs.classes)) {
      throw invalidModel('outputs', `those of a ${this.task} model`, outputs);
    }
    const predictor = this.algorithm.read(model, features);
    if (predictor.width !== outputs.width) {
      throw invalidModel('the number of outputs', `the model's ${predictor.width}`, outputs.width);
    }
    this.state = { encoder: new Encoder(features), outputs, predictor };
  }

  protected abstract readTarget(y: Values, rows: RowSelection): Target;
  protected abstract outputsOf(target: Target): Outputs;

  protected get fitted(): Fitted {
    if (this.state) return this.state;
    throw new EnsembleError(
      'NOT_FITTED',
      `This ${this.algorithm.name} is not fitted. Await fit(x, y) first.`,
    );
  }

  /** A fit that fails leaves the estimator as it was. */
  protected async train(x: Input, y: unknown, given: FitOptions): Promise<this> {
    const options = checkOptions('fit', FIT_RULES, given);
    const session = new FitSession(this.options, options);
    options.signal?.throwIfAborted();
    await backendReady();
    const data = await readDataset({ x, y, ...options }, this.options, (values, rows) =>
      this.readTarget(values, rows),
    );
    const predictor = await this.algorithm.train(data, this.options, session);
    this.dispose();
    this.state = {
      encoder: data.encoder,
      outputs: this.outputsOf(data.target),
      predictor,
      info: session.info,
    };
    return this;
  }

  protected valuesSync(method: string, x: Input, options: PredictSyncOptions): Matrix {
    const request = this.request(checkOptions(method, SYNC_RULES, options));
    return this.fitted.predictor.predictSync(this.encodeSync(x, request), request);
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
