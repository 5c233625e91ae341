// The options that every estimator and every call shares.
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
import type { Input, Label, Target, Task } from '../data/types.js';
import type { ClassWeight } from '../data/weights.js';
import { ENGINE_CHOICES, type EngineChoice, SYNC_ENGINE_CHOICES } from '../engine/select.js';
import { type Estimator, isEstimator } from './estimator.js';

export interface CommonOptions {
  /** Default 0. */
  readonly seed?: number;
  /** Default `'auto'`, which chooses by the active tfjs backend. */
  readonly engine?: EngineChoice;
  /** CPU threads, the calling one included. Default: one per core. */
  readonly threads?: number;
  /** Names or indices of number columns that hold categories. */
  readonly categoricalFeatures?: readonly (string | number)[];
  /** Bins per feature, besides the one for missing values. Default 255. */
  readonly maxBins?: number;
}

export interface ClassifierOptions {
  /** Multiplies each row's weight. `'balanced'` gives every class the same total. */
  readonly classWeight?: ClassWeight;
}

export interface Progress {
  /** Rounds finished, from 1. */
  readonly iteration: number;
  readonly total: number;
  /** Gradient boosting: the loss on the training rows, as the default `metric` would give it. */
  readonly train?: number;
  /** On the validation rows, if there are any: a booster's `metric`, or else accuracy or R². */
  readonly validation?: number;
  /** Since `fit` was called. */
  readonly seconds: number;
}

export interface FitOptions {
  /** Relative: they are scaled to mean 1. Rows of weight 0 are ignored. */
  readonly sampleWeight?: Target<number> | undefined;
  /** Ranking: each row's query id. A query's rows need not be adjacent. */
  readonly group?: Target<Label | bigint> | undefined;
  readonly signal?: AbortSignal | undefined;
  /** Rows to score after each round. */
  readonly validation?:
    | {
        readonly x: Input;
        readonly y: Target<Label | bigint>;
        readonly sampleWeight?: Target<number> | undefined;
        readonly group?: Target<Label | bigint> | undefined;
      }
    | undefined;
  /** A fitted model of the same class to continue, up to a total of `nEstimators`. */
  readonly initModel?: Estimator | undefined;
  /** Awaited after each round. Meanwhile one that takes `initModel` is the model so far, and can be saved. */
  readonly onProgress?: ((progress: Progress) => unknown) | undefined;
}

/** Weights and queries come with each batch. */
export type FitDatasetOptions = Omit<FitOptions, 'sampleWeight' | 'group'>;

export interface PredictTensorOptions extends EncodeOptions {
  readonly engine?: EngineChoice;
  /** Uses only the first rounds. */
  readonly iterations?: number;
}

export interface PredictSyncOptions extends PredictTensorOptions {
  readonly engine?: (typeof SYNC_ENGINE_CHOICES)[number];
}

export interface PredictOptions extends PredictTensorOptions {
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

/** The options of a model whose class is not known: any option may be read, or given to `clone`. */
export type AnyOptions = SessionOptions & Readonly<Record<string, unknown>>;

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

export const FIT_DATASET_RULES: Rules<FitDatasetOptions> = {
  signal: abortSignal,
  validation: rule(
    '{ x, y, sampleWeight?, group? }',
    (value) =>
      isRecord(value) &&
      'x' in value &&
      'y' in value &&
      Object.keys(value).every((key) => ['x', 'y', 'sampleWeight', 'group'].includes(key)),
  ),
  initModel: rule('a fitted model', isEstimator),
  onProgress: callback,
};

export const FIT_RULES: Rules<FitOptions> = {
  sampleWeight: perRow,
  group: perRow,
  ...FIT_DATASET_RULES,
};

export const ENCODE_RULES: Rules<EncodeOptions> = { absentFeatures: oneOf('error', 'missing') };
const CALL_RULES: Rules<PredictTensorOptions> = { ...ENCODE_RULES, engine, iterations: integer(1) };
export const SYNC_RULES: Rules<PredictSyncOptions> = {
  ...CALL_RULES,
  engine: oneOf(...SYNC_ENGINE_CHOICES),
};
export const PREDICT_RULES: Rules<PredictOptions> = { ...CALL_RULES, signal: abortSignal };
export const MATRIX_RULES: Rules<PredictOptions & OutputOption> = { ...PREDICT_RULES, output };
export const TENSOR_RULES: Rules<PredictTensorOptions & OutputOption> = { ...CALL_RULES, output };

export function checkGroup(task: Task, group: unknown): void {
  if ((task === 'ranking') === (group !== undefined)) return;
  throw new EnsembleError(
    'INVALID_OPTION',
    task === 'ranking'
      ? 'A ranker needs option group: a query id for each row.'
      : 'Only a ranker takes option group.',
  );
}
