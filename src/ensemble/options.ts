// The options that every estimator and every call shares.

import type { Tensor } from '@tensorflow/tfjs-core';
import { type Cluster, clusterRule } from '../core/cluster.js';
import { EnsembleError } from '../core/errors.js';
import {
  abortSignal,
  callback,
  either,
  integer,
  isRecord,
  nonNegative,
  oneOf,
  perRow,
  type Rules,
  rule,
  seedRule,
} from '../core/options.js';
import { BINS } from '../data/bins.js';
import type { EncodeOptions } from '../data/encoder.js';
import type { Input, Label, Target, Task, Time } from '../data/types.js';
import type { ClassWeight } from '../data/weights.js';
import { ENGINE_CHOICES, type EngineChoice, SYNC_ENGINE_CHOICES } from '../engine/select.js';
import { type Estimator, isEstimator } from './estimator.js';

/** The options that every estimator takes. */
export interface CommonOptions {
  /** The seed of every random draw. Default 0. */
  readonly seed?: number;
  /**
   * The engine to train and predict on. The default, `'auto'`, chooses by the active tfjs backend.
   */
  readonly engine?: EngineChoice;
  /** CPU threads, the calling one included. At most one runs per core. Default: that, within any CPU quota. */
  readonly threads?: number;
  /** Names or indices of number columns that hold categories. */
  readonly categoricalFeatures?: readonly (string | number)[];
  /** Bins per feature, besides the one for missing values. Default 255. */
  readonly maxBins?: number;
  /**
   * `'auto'` adds features computed from the given ones: calendar parts, numbers held in text, and counts
   * and target statistics of categories. Default `'none'`.
   */
  readonly derive?: 'auto' | 'none';
}

export interface ClassifierOptions {
  /** Multiplies each row's weight. `'balanced'` gives every class the same total. */
  readonly classWeight?: ClassWeight;
}

/** One finished round of a fit, as `onProgress` receives it and `trainingInfo.history` keeps it. */
export interface Progress {
  /** The number of rounds finished, counted from 1. */
  readonly iteration: number;
  /** The number of rounds planned. Early stopping may end the fit sooner. */
  readonly total: number;
  /** Gradient boosting: the loss on the training rows, as the default `metric` would give it. */
  readonly train?: number;
  /** The score on the validation rows, if any: a booster's `metric`, or else accuracy or R². */
  readonly validation?: number;
  /** An automatic ensemble: the name of the member that has just finished a fold. */
  readonly member?: string;
  /** An automatic ensemble: that fold, counted from 1. */
  readonly fold?: number;
  /** An automatic ensemble: the blend's out-of-fold score so far, once a member has finished every fold. */
  readonly best?: number;
  /** The time since `fit` was called. */
  readonly seconds: number;
}

/** The options of one call of `fit`. */
export interface FitOptions {
  /** A weight per row. Weights are scaled to a mean of 1, and rows of weight 0 are ignored. */
  readonly sampleWeight?: Target<number> | undefined;
  /** An id per row. Every split inside the fit keeps a group whole, and a ranker's groups are its queries. */
  readonly group?: Target<Label | bigint> | undefined;
  /** A time per row. Every split inside the fit validates on later rows. */
  readonly time?: Target<Time> | undefined;
  /** Gradient boosting: a value per row, or per row and raw output, that is added to the raw output. */
  readonly offset?: Target<number> | undefined;
  /** Aborts the fit, which leaves the estimator as it was. */
  readonly signal?: AbortSignal | undefined;
  /** Rows to score after each round. */
  readonly validation?:
    | {
        readonly x: Input;
        readonly y: Target<Label | bigint>;
        readonly sampleWeight?: Target<number> | undefined;
        readonly group?: Target<Label | bigint> | undefined;
        readonly offset?: Target<number> | undefined;
      }
    | undefined;
  /** A fitted model of the same class to continue, up to a total of `nEstimators`. */
  readonly initModel?: Estimator | undefined;
  /**
   * Awaited after each round. While it runs, an estimator that takes `initModel` acts as the model
   * so far, so it can predict or be saved.
   */
  readonly onProgress?: ((progress: Progress) => unknown) | undefined;
}

/** The options of `fitDataset`. Weights, groups, times and offsets come with each batch instead. */
export type FitDatasetOptions = Omit<FitOptions, 'sampleWeight' | 'group' | 'time' | 'offset'> & {
  /** From `joinCluster`. Each rank's source gives its own rows, and every rank ends with the model of all. */
  readonly cluster?: Cluster | undefined;
};

export interface PredictTensorOptions extends EncodeOptions {
  /**
   * The engine to run on; it throws if unavailable. Default: the estimator's, where that can run.
   */
  readonly engine?: EngineChoice;
  /** Uses only this many of the first rounds or members. Default: all. */
  readonly iterations?: number;
  /** Gradient boosting: a number per row, or per row and raw output, to add to the raw output. Default 0. */
  readonly offset?: ArrayLike<number> | readonly ArrayLike<number>[] | Tensor;
}

export interface PredictSyncOptions extends PredictTensorOptions {
  /** A synchronous call runs on the CPU, so it accepts only `'auto'` and `'simd'`. */
  readonly engine?: (typeof SYNC_ENGINE_CHOICES)[number];
}

/** The options of an asynchronous prediction. */
export interface PredictOptions extends PredictTensorOptions {
  /** Aborts the prediction. */
  readonly signal?: AbortSignal | undefined;
}

export interface OutputOption {
  /** `'value'` (the default), `'raw'` (before the link), or `'leaf'` (a node index per tree). */
  readonly output?: 'value' | 'raw' | 'leaf';
}

const MAX_THREADS = 256;
const engine = oneOf(...ENGINE_CHOICES);
const output = oneOf('value', 'raw', 'leaf');

export const COMMON_DEFAULTS = { seed: 0, engine: 'auto', maxBins: BINS - 1 } as const;

/** The common options, with their defaults filled in. */
export type SessionOptions = CommonOptions &
  Required<Pick<CommonOptions, keyof typeof COMMON_DEFAULTS>>;

export const COMMON_RULES: Rules<CommonOptions> = {
  seed: seedRule,
  engine,
  threads: integer(1, MAX_THREADS),
  categoricalFeatures: rule(
    'an array of column names or indices',
    (value) =>
      Array.isArray(value) &&
      value.every((item) => typeof item === 'string' || Number.isInteger(item)),
  ),
  maxBins: integer(2, BINS - 1),
  derive: oneOf('auto', 'none'),
};

export const CLASSIFIER_RULES: Rules<ClassifierOptions> = {
  classWeight: either(
    oneOf('balanced'),
    rule('a Map or a record from classes to weights of at least 0', (value) => {
      if (!isRecord(value)) return false;
      return (value instanceof Map ? [...value.values()] : Object.values(value)).every(
        nonNegative.accepts,
      );
    }),
  ),
};

const ANY_FIT_RULES: Rules<Omit<FitDatasetOptions, 'cluster'>> = {
  signal: abortSignal,
  validation: rule(
    '{ x, y, sampleWeight?, group?, offset? }',
    (value) =>
      isRecord(value) &&
      'x' in value &&
      'y' in value &&
      Object.keys(value).every((key) =>
        ['x', 'y', 'sampleWeight', 'group', 'offset'].includes(key),
      ),
  ),
  initModel: rule('a fitted model', isEstimator),
  onProgress: callback,
};

export const FIT_DATASET_RULES: Rules<FitDatasetOptions> = {
  ...ANY_FIT_RULES,
  cluster: clusterRule,
};

export const FIT_RULES: Rules<FitOptions> = {
  sampleWeight: perRow,
  group: perRow,
  time: perRow,
  offset: perRow,
  ...ANY_FIT_RULES,
};

export const ENCODE_RULES: Rules<EncodeOptions> = {
  absentFeatures: oneOf('error', 'missing'),
  unknownCategories: oneOf('missing', 'error'),
};
const CALL_RULES: Rules<PredictTensorOptions> = {
  ...ENCODE_RULES,
  engine,
  iterations: integer(1),
  offset: perRow,
};
export const SYNC_RULES: Rules<PredictSyncOptions> = {
  ...CALL_RULES,
  engine: oneOf(...SYNC_ENGINE_CHOICES),
};
export const PREDICT_RULES: Rules<PredictOptions> = { ...CALL_RULES, signal: abortSignal };
export const MATRIX_RULES: Rules<PredictOptions & OutputOption> = { ...PREDICT_RULES, output };
export const TENSOR_RULES: Rules<PredictTensorOptions & OutputOption> = {
  ...CALL_RULES,
  output,
  unknownCategories: rule(
    '"missing", since a tensor is not read back. Give "error" to encode',
    (value) => value === 'missing',
  ),
};

export function checkGroup(task: Task, group: unknown): void {
  if (task === 'ranking' && group === undefined)
    throw new EnsembleError(
      'INVALID_OPTION',
      'A ranker needs option group: a query id for each row.',
    );
}

export function checkOffset(
  { name, boosts }: { name: string; boosts?: boolean },
  offset: unknown,
): void {
  if (offset && !boosts)
    throw new EnsembleError(
      'INVALID_OPTION',
      `Only gradient boosting takes an offset, and this is a ${name}.`,
    );
}
