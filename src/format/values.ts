// Encodes options, labels and categories as JSON, which has no Infinity, NaN or Map. The `read`
// functions validate a saved value, and name it by its `path` in errors.
import { EnsembleError, isRefusedAllocation, messageOf, show } from '../core/errors.js';
import { isRecord } from '../core/options.js';

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

type TreeArray = Uint8Array | Int32Array | Uint32Array | Float64Array;
/** JSON whose tree arrays are still typed arrays. Plain arrays could fill the JavaScript heap. */
export type Saved = Json | TreeArray | Saved[] | { [key: string]: Saved };

export function invalidModel(path: string, expected: string, received: unknown): EnsembleError {
  return new EnsembleError(
    'INVALID_MODEL',
    `In the saved model, ${path} must be ${expected}; received ${show(received)}.`,
  );
}

/** Wraps an error from reading a model. A lack of memory is not reported as a damaged file. */
export function unreadableModel(finding: string, cause: unknown): EnsembleError {
  if (!isRefusedAllocation(cause))
    return new EnsembleError('INVALID_MODEL', `${finding}: ${messageOf(cause)}`, { cause });
  const message = `There is not enough memory to load the model (${messageOf(cause)}).`;
  return new EnsembleError('OUT_OF_MEMORY', message, { cause });
}

export function isTreeArray(value: unknown): value is TreeArray {
  return ArrayBuffer.isView(value);
}

/** An unfitted estimator in another estimator's options. `name` is null for a user's own class. */
export class SavedEstimator {
  readonly name: string | null;
  readonly options: object;

  constructor(name: string | null, options: object) {
    this.name = name;
    this.options = options;
  }
}

/**
 * Encodes a value as JSON. Every object in the result is a tag (`number`, `map`, `record` or
 * `estimator`), so a user's keys and strings cannot be mistaken for tags.
 */
export function encodeValue(value: unknown): Json {
  if (typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'number') return Number.isFinite(value) ? value : { number: String(value) };
  if (Array.isArray(value)) return value.map(encodeValue);
  if (ArrayBuffer.isView(value)) return encodeValue(Object.values(value));
  if (value instanceof SavedEstimator)
    return { estimator: value.name, options: encodeValue(value.options) };
  if (value instanceof Map) return { map: encodeValue([...value]) };
  return isRecord(value) ? { record: encodeValue(Object.entries(value)) } : null;
}

/** Allows ensembles nested 20 deep, but stops a file from overflowing the call stack. */
const MAX_DEPTH = 100;

export function decodeValue(json: unknown, path: string, depth = 0): unknown {
  if (depth > MAX_DEPTH) throw invalidModel(path, `nested at most ${MAX_DEPTH} deep`, json);
  if (Array.isArray(json)) return json.map((item) => decodeValue(item, path, depth + 1));
  if (!isRecord(json)) return json;
  if (json.number === 'Infinity' || json.number === '-Infinity' || json.number === 'NaN')
    return Number(json.number);
  if (typeof json.estimator === 'string' || json.estimator === null) {
    return new SavedEstimator(
      json.estimator,
      readRecord(decodeValue(json.options, path, depth + 1), path),
    );
  }
  const entries = decodeValue(json.map ?? json.record, path, depth + 1);
  if (
    !Array.isArray(entries) ||
    !entries.every((entry) => Array.isArray(entry) && entry.length === 2)
  ) {
    throw invalidModel(path, 'a value, or a tagged number, map, record or estimator', json);
  }
  return json.map ? new Map(entries) : Object.fromEntries(entries);
}

export function readRecord(json: unknown, path: string): Record<string, unknown> {
  if (isRecord(json) && !ArrayBuffer.isView(json)) return json;
  throw invalidModel(path, 'an object', json);
}

export function readArray(json: unknown, path: string, length?: number): unknown[] {
  const list = isTreeArray(json) ? Array.from(json) : json;
  if (Array.isArray(list) && (length === undefined || list.length === length)) return list;
  throw invalidModel(path, length === undefined ? 'an array' : `an array of ${length}`, json);
}

export function readInteger(json: unknown, path: string, min: number, max: number): number {
  if (typeof json === 'number' && Number.isInteger(json) && json >= min && json <= max) return json;
  throw invalidModel(path, `an integer from ${min} to ${max}`, json);
}

export function readChoice<Choice>(
  json: unknown,
  path: string,
  choices: readonly Choice[],
): Choice {
  for (const choice of choices) if (choice === json) return choice;
  throw invalidModel(path, choices.map(show).join(' or '), json);
}

/** Reads an array of numbers that each satisfy `accepts`, which `expected` describes in errors. */
export function readNumbers(
  json: unknown,
  path: string,
  length: number | undefined,
  expected = 'a finite number',
  accepts: (value: number, index: number) => boolean = Number.isFinite,
): number[] {
  return Array.from(readArray(json, path, length), (item, index) => {
    const value = typeof item === 'number' ? item : decodeValue(item, path);
    if (typeof value === 'number' && accepts(value, index)) return value;
    throw invalidModel(`${path}[${index}]`, expected, item);
  });
}
