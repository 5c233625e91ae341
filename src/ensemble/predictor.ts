import type { Tensor2D } from '@tensorflow/tfjs-core';
import type { Matrix } from '../data/types.js';
import type { EngineName } from '../engine/engine.js';
import type { EngineChoice } from '../engine/select.js';
import type { Json } from '../format/values.js';
import type { Tree } from '../tree/tree.js';
import type { OutputOption, PredictOptions } from './options.js';

export interface Prediction extends Matrix {
  /** What ran. */
  readonly engine: EngineName;
  readonly backend: string;
}

export interface Request extends PredictOptions, OutputOption {
  /** The estimator's own `engine`, which is used where it can run if the call names none. */
  readonly preferred: EngineChoice;
  readonly threads?: number;
}

/** What `fit` learned: a function of coded rows. */
export interface Predictor {
  /** Columns of the `'value'` output. */
  readonly width: number;
  readonly trees: readonly Tree[];
  predict(x: Matrix, request: Request): Promise<Prediction>;
  predictSync(x: Matrix, request: Request): Matrix;
  /** Call inside `tf.tidy`. */
  predictTensor(x: Tensor2D, request: Request): Tensor2D;
  toJSON(): Json;
  dispose(): void;
}
