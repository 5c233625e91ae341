import { EnsembleError } from '../core/errors.js';
import { sum } from '../core/math.js';
import { node } from '../core/runtime.js';
import { encodeValue, isTreeArray, type Json, type Saved } from './values.js';

/** This many numbers take 1 GiB as arrays, and about the longest string that JavaScript allows. */
const MAX_NUMBERS = 2 ** 27;

/** What a number takes of the heap, in an array and then in the text of `JSON.stringify`. */
const HEAP_BYTES_PER_NUMBER = 24;

export function tooLargeForJson(finding: string): EnsembleError {
  return new EnsembleError(
    'LIMIT_EXCEEDED',
    `${finding}. The binary form holds more: use model.save, or in Node a file whose name ends in .bin.`,
  );
}

function countNumbers(saved: Saved): number {
  if (isTreeArray(saved)) return saved.length;
  return saved && typeof saved === 'object' ? sum(Object.values(saved).map(countNumbers)) : 0;
}

function convert(saved: Saved): Json {
  // A list of only numbers holds them unboxed.
  if (isTreeArray(saved))
    return saved.includes(Infinity) || saved.includes(-Infinity)
      ? Array.from(saved, encodeValue)
      : [...saved];
  if (Array.isArray(saved)) return saved.map(convert);
  if (!saved || typeof saved !== 'object') return saved;
  return Object.fromEntries(Object.entries(saved).map(([key, value]) => [key, convert(value)]));
}

/** Converts the trees' typed arrays to plain arrays, if the model is small enough for JSON. */
export function toJson(saved: Saved): Json {
  const count = countNumbers(saved);
  // Node ends the process if its heap overflows.
  const room =
    count > 2 ** 16 && node?.getBuiltinModule('node:v8').getHeapStatistics().total_available_size;
  const limit = Math.floor(Math.min(MAX_NUMBERS, (room || Infinity) / HEAP_BYTES_PER_NUMBER));
  if (count <= limit) return convert(saved);
  throw tooLargeForJson(
    `The model's trees hold ${count} numbers, but the limit for JSON in memory is now ${limit}`,
  );
}
