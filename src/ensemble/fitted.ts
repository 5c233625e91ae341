import type { Encoder } from '../data/encoder.js';
import type { Matrix } from '../data/types.js';
import type { EngineName, Kernels } from '../engine/engine.js';
import type { Metadata, Outputs, Summary } from '../format/model.js';
import type { Progress } from './options.js';
import type { Predictor } from './predictor.js';

/**
 * Where a fit ran and how it went. An ensemble of other estimators reports its first member's
 * engine.
 */
export interface TrainingInfo {
  /** `'custom'` if all the work was done by estimators of your own, and `'none'` if nothing was trained. */
  readonly engine: EngineName | 'custom' | 'none';
  /** Present on `simd`: `'native'` if any tree used its addon, otherwise `'wasm'`, and `'js'` for a linear model. */
  readonly kernels?: Kernels;
  /** The name of the active tfjs backend. */
  readonly backend: string;
  /** CPU threads, which bin the data for every engine and train on `simd`. */
  readonly threads: number;
  /** The duration of the fit. */
  readonly seconds: number;
  /** Present if any features were computed from the given ones: their names, such as `weekday(signup)`. */
  readonly derived?: readonly string[];
  /** An entry for each finished round, as `onProgress` received it. */
  readonly history: readonly Progress[];
}

/** The result of an algorithm's training. */
export interface Trained {
  readonly predictor: Predictor;
  readonly summary?: Summary;
  /** [input rows, outputs] out-of-bag predictions. They are as large as the data, so they are not saved. */
  readonly outOfBag?: Matrix;
}

/** A read-only fitted model: all that predicting, explaining, exporting and saving need. */
export interface Fitted extends Trained {
  readonly encoder: Encoder;
  readonly outputs: Outputs;
  readonly info?: TrainingInfo;
  /** Absent if the model was imported, or comes from one that version 0.1.0 saved. */
  readonly metadata?: Metadata;
}
