// The top-level fields that every saved estimator has. docs/model-format.md describes them.

import { EnsembleError, messageOf } from '../core/errors.js';
import { isRecord } from '../core/options.js';
import { type CodedFeature, DERIVATIONS } from '../data/derived.js';
import type { FeatureProfile } from '../data/profile.js';
import type { Reading } from '../data/reading.js';
import { type AnyTarget, isClassTarget, targetWidth } from '../data/target-kinds.js';
import type { Label } from '../data/types.js';
import {
  decodeValue,
  encodeValue,
  invalidModel,
  type Json,
  readArray,
  readChoice,
  readInteger,
  readNumbers,
  readRecord,
  type Saved,
} from './values.js';

export const FORMAT = 'tfjs-ensemble';
/** Version 2 adds compact and sparse trees, and derived features. A model with none is saved as 1, which older releases read. */
export const COMPACT_VERSION = 2;
const VERSION = COMPACT_VERSION;

function versionOf(part: unknown): number {
  if (!isRecord(part)) return 1;
  if (typeof part.version === 'number' && part.format === FORMAT) return part.version;
  if (part.blocks || part.valueStart || part.lookups) return COMPACT_VERSION;
  const inner = [part.model, part.columns, part.final, part.members, part.trees].flat();
  return inner.reduce<number>((most, each) => Math.max(most, versionOf(each)), 1);
}

/** A fitted model as plain JSON, which `toJSON` returns and `fromJSON` reads. */
export interface ModelJSON {
  /** Always `'tfjs-ensemble'`. */
  format: typeof FORMAT;
  /** The version of the file format, not of the package. */
  version: number;
  /** The estimator's class name, such as `'RandomForestClassifier'`. */
  estimator: string;
  [key: string]: Json;
}

/** What a model predicts: one of `classes`, or `width` numbers. */
export interface Outputs {
  readonly classes?: readonly Label[];
  /** The number of columns in the `'value'` output. */
  readonly width: number;
  /** Whether a regressor predicts an array for each row, even an array of one number. */
  readonly multiOutput: boolean;
}

export function outputsOf(target: AnyTarget): Outputs {
  const width = targetWidth(target);
  return isClassTarget(target)
    ? { classes: target.classes, width, multiOutput: false }
    : { width, multiOutput: target.multiOutput };
}

/** Statistics of a fit that are saved with the model. */
export interface Summary {
  readonly oobScore?: number;
  readonly estimatorWeights?: readonly number[];
  readonly estimatorErrors?: readonly number[];
  readonly stepSizes?: readonly number[];
}

/** What a model records of its origin. It holds no clock time, so that a seed gives the same file. */
export interface Metadata {
  /** The version of the library that fitted it. */
  readonly version: string;
  /** The number of rows that it was fitted on, with any that early stopping held out. */
  readonly rows: number;
  /** The training values of each of `features`, for `drift`. Members, and fits on sparse rows or a GPU tensor, have none. */
  readonly features?: readonly FeatureProfile[];
}

export interface SavedModel<Body> {
  readonly metadata?: Metadata;
  readonly estimator: string;
  readonly options: object;
  readonly features: readonly CodedFeature[];
  readonly reading?: Reading;
  readonly outputs: Outputs;
  readonly summary: Summary;
  /** The part whose layout depends on the estimator: its trees, members or coefficients. */
  readonly model: Body;
}

const copyOf = <Copy>(json: unknown): Copy => JSON.parse(JSON.stringify(json));

function encodeFields(record: object): Json {
  return Object.fromEntries(
    Object.entries(record).map(([name, value]) => [name, encodeValue(value)]),
  );
}

export function writeModel({
  estimator,
  options,
  features,
  reading,
  metadata,
  outputs,
  summary,
  model,
}: SavedModel<Saved>): Saved {
  const { classes, width, multiOutput } = outputs;
  return {
    format: FORMAT,
    version:
      features.some(({ derived, inText }) => derived ?? inText) || 'derive' in options
        ? VERSION
        : versionOf(model),
    estimator,
    options: encodeFields(options),
    features: features.map(
      ({ name, type, categories, lastIsOther, zeroIsMissing, inText, derived }) => ({
        name,
        type,
        ...(categories && { categories: encodeValue(categories) }),
        ...(lastIsOther && { lastIsOther }),
        ...(zeroIsMissing && { zeroIsMissing }),
        ...(inText && { inText }),
        ...(derived && { derived: { ...derived, from: [...derived.from] } }),
      }),
    ),
    ...(reading && { reading: copyOf<Json>(reading) }),
    ...(metadata && { metadata: copyOf<Json>(metadata) }),
    outputs: classes ? { classes: encodeValue(classes) } : { width, multiOutput },
    summary: encodeFields(summary),
    model,
  };
}

export function readLabels(json: unknown, path: string): Label[] {
  const labels = Array.from(readArray(json, path), (item, index) => {
    const label = decodeValue(item, path);
    if (Number.isNaN(label)) throw invalidModel(`${path}[${index}]`, 'a label', label);
    if (typeof label === 'string' || typeof label === 'number' || typeof label === 'boolean')
      return label;
    throw invalidModel(`${path}[${index}]`, 'a number, string or boolean', item);
  });
  if (new Set(labels).size < labels.length) throw invalidModel(path, 'free of repeats', json);
  return labels;
}

/** A derived feature comes after all the given ones, and is computed from those alone. */
function readDerivation(list: readonly unknown[], index: number): Pick<CodedFeature, 'derived'> {
  const path = `features[${index}].derived`;
  const isGiven = (at: number): boolean => isRecord(list[at]) && !list[at].derived;
  const { derived } = readRecord(list[index], path);
  if (!derived && (index === 0 || isGiven(index - 1))) return {};
  const { kind, from } = readRecord(derived, path);
  return {
    derived: {
      kind: readChoice(kind, `${path}.kind`, Object.keys(DERIVATIONS)),
      from: readNumbers(from, `${path}.from`, kind === 'days' ? 2 : 1, 'a given feature', isGiven),
    },
  };
}

function readFeature(json: unknown, index: number): CodedFeature {
  const path = `features[${index}]`;
  const saved = readRecord(json, path);
  const { name, type } = saved;
  const has = (flag: string): true | undefined =>
    readChoice(saved[flag], `${path}.${flag}`, [true, undefined] as const);
  if (typeof name !== 'string') throw invalidModel(`${path}.name`, 'a string', name);
  if (type === 'category') {
    const categories = readLabels(saved.categories, `${path}.categories`);
    return { name, type, categories, ...(has('lastIsOther') && { lastIsOther: true }) };
  }
  return {
    name,
    type: readChoice(type, `${path}.type`, ['number', 'date', 'category'] as const),
    ...(has('zeroIsMissing') && { zeroIsMissing: true }),
    ...(has('inText') && { inText: true }),
  };
}

function readOutputs(json: unknown): Outputs {
  const saved = readRecord(json, 'outputs');
  if (saved.classes !== undefined) {
    const classes = readLabels(saved.classes, 'outputs.classes');
    return { classes, width: classes.length, multiOutput: false };
  }
  const multiOutput = readChoice(saved.multiOutput, 'outputs.multiOutput', [false, true]);
  const width = readInteger(
    saved.width,
    'outputs.width',
    1,
    multiOutput ? Number.MAX_SAFE_INTEGER : 1,
  );
  return { width, multiOutput };
}

function readSummary(json: unknown = {}): Summary {
  const { oobScore, estimatorWeights, estimatorErrors, stepSizes } = readRecord(json, 'summary');
  return {
    ...(stepSizes !== undefined && {
      stepSizes: readNumbers(stepSizes, 'summary.stepSizes', undefined),
    }),
    ...(oobScore !== undefined && {
      oobScore: readNumbers([oobScore], 'summary.oobScore', 1, 'a number', () => true)[0],
    }),
    ...(estimatorWeights !== undefined && {
      estimatorWeights: readNumbers(estimatorWeights, 'summary.estimatorWeights', undefined),
      estimatorErrors: readNumbers(estimatorErrors, 'summary.estimatorErrors', undefined),
    }),
  };
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    const message = `The saved model is not whole JSON, and may have been cut short: ${messageOf(cause)}`;
    throw new EnsembleError('INVALID_MODEL', message, { cause });
  }
}

/** Validates the top-level fields of a saved model, given as an object or as JSON text. */
export function readModel(json: unknown, estimators: readonly string[]): SavedModel<unknown> {
  const saved = readRecord(typeof json === 'string' ? parseJson(json) : json, 'the top level');
  readChoice(saved.format, 'format', [FORMAT]);
  if (typeof saved.version === 'number' && saved.version > VERSION) {
    throw new EnsembleError(
      'INVALID_MODEL',
      `The saved model has format version ${saved.version}, which is newer than the ${VERSION} ` +
        'that this release reads. Upgrade tfjs-ensemble.',
    );
  }
  readChoice(saved.version, 'version', [1, VERSION]);
  const options = Object.entries(readRecord(saved.options, 'options'));
  const list = readArray(saved.features, 'features');
  const features = Array.from(list, (each, index) => ({
    ...readFeature(each, index),
    ...readDerivation(list, index),
  }));
  if (new Set(features.map(({ name }) => name)).size < features.length)
    throw invalidModel('features', 'free of repeated names', saved.features);
  if (features.length === 0)
    throw invalidModel('features', 'an array of at least 1', saved.features);
  return {
    estimator: readChoice(saved.estimator, 'estimator', estimators),
    options: Object.fromEntries(
      options.map(([name, value]) => [name, decodeValue(value, `options.${name}`)]),
    ),
    features,
    reading: saved.reading === undefined ? undefined : copyOf(saved.reading),
    metadata:
      saved.metadata === undefined ? undefined : copyOf(readRecord(saved.metadata, 'metadata')),
    outputs: readOutputs(saved.outputs),
    summary: readSummary(saved.summary),
    model: saved.model,
  };
}
