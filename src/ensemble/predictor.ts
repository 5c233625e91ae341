import type { Tensor2D } from '@tensorflow/tfjs-core';
import { EnsembleError } from '../core/errors.js';
import type { Matrix } from '../data/types.js';
import type { Engine, EngineName, Traversed } from '../engine/engine.js';
import { type EngineChoice, type Job, selectEngine, whyUnavailable } from '../engine/select.js';
import type { Saved } from '../format/values.js';
import type { Tree } from '../tree/tree.js';
import type { Estimator } from './estimator.js';
import type { OutputOption, PredictOptions } from './options.js';

/** The result of `predictMatrix`: a row-major [rows, outputs] matrix, and where it was computed. */
export interface Prediction extends Traversed {
  /** The engine that ran. An ensemble of other estimators reports its first member's. */
  readonly engine: EngineName | 'custom';
  /** The name of the active tfjs backend. */
  readonly backend: string;
}

/** The checked options of one prediction call, plus the estimator's own settings. */
export interface Request extends PredictOptions, OutputOption {
  /** The estimator's own `engine`, which is used where it can run if the call names none. */
  readonly preferred: EngineChoice;
  readonly threads?: number;
}

/**
 * What `dispose` frees. The default is `'all'`; `'caches'` spares a user's own members, which may
 * not survive being disposed.
 */
export type DisposeScope = 'caches' | 'all';

export interface Part {
  readonly predictor: Predictor;
  /** For each of the part's features, the ensemble's feature, or a negative number if it is none. */
  readonly columns?: readonly number[];
}

/** What `fit` learned: a function of coded rows. */
export interface Predictor {
  /** The number of columns in the `'value'` output. */
  readonly width: number;
  readonly trees: readonly Tree[];
  /** The fitted members, unless they are stored as a forest. */
  readonly estimators?: readonly Estimator[];
  /** Whether `predict` and `predictSync` take a `SparseMatrix`. */
  readonly takesSparse?: boolean;
  /** The predictors that it runs, each with the features that it passes on, if not all. */
  readonly parts?: readonly Part[];
  predict(x: Matrix, request: Request): Promise<Prediction>;
  predictSync(x: Matrix, request: Request): Matrix;
  /** The caller must wrap this in `tf.tidy`. */
  predictTensor(x: Tensor2D, request: Request): Tensor2D;
  /** Returns the `model` field of the saved form. */
  write(): Saved;
  dispose(scope?: DisposeScope): void;
}

export function engineFor({ engine, preferred }: Request, job: Job): Engine {
  // A model trained on one machine's GPU must still predict on another's CPU.
  const fallback = preferred === 'auto' || whyUnavailable(preferred, job) ? 'auto' : preferred;
  return selectEngine(engine ?? fallback, job);
}

/** How many of a model's rounds a request uses. */
export function roundsFor({ iterations }: Request, rounds: number): number {
  if (iterations === undefined || iterations <= rounds) return iterations ?? rounds;
  throw new EnsembleError(
    'INVALID_OPTION',
    `Option iterations must be at most the model's ${rounds} rounds; received ${iterations}.`,
  );
}

export function refuseLeaves({ output }: Request): void {
  if (output !== 'leaf') return;
  throw new EnsembleError(
    'INVALID_OPTION',
    "Output 'leaf' needs a model that has trees of its own.",
  );
}
