// Writes the binary form of a saved model, as `tf.io` artifacts. This file is loaded on demand.
import type * as tf from '@tensorflow/tfjs-core';
import { checkLimit } from '../core/limits.js';
import { sum } from '../core/math.js';
import { checkpoint } from '../core/pause.js';
import { textCodecs } from '../core/runtime.js';
import { checksumOf, isNumbers, LAYOUT, TYPES } from './binary.js';
import { isTreeArray, readRecord, type Saved } from './values.js';

/** 2 GiB, the most that Node reads from a file at once, less 64 KiB for the header. */
const MAX_BYTES = 2 ** 31 - 2 ** 16;
const FLOAT32 = 6;

/** The index of the first of `TYPES` that holds all of `numbers` exactly. */
function narrowestType(numbers: ArrayLike<number>): number {
  let [low, high, areIntegers] = [0, 0, true];
  let areFloat32 = true;
  for (let i = 0; i < numbers.length && (areIntegers || areFloat32); i++) {
    const value = numbers[i];
    if (value < low) low = value;
    if (value > high) high = value;
    areIntegers &&= Number.isInteger(value) && !Object.is(value, -0);
    areFloat32 &&= Math.fround(value) === value;
  }
  const holds = (Type: (typeof TYPES)[number]): boolean =>
    new Type([low, high]).every((end, at) => end === [low, high][at]);
  const integerType = areIntegers ? TYPES.slice(0, FLOAT32).findIndex(holds) : -1;
  return integerType >= 0 ? integerType : FLOAT32 + Number(!areFloat32);
}

function numbersIn(value: unknown): ArrayLike<number> | undefined {
  if (isTreeArray(value)) return value;
  if (!isNumbers(value)) return undefined;
  return value.map((item) => (typeof item === 'number' ? item : Number(item.number)));
}

interface Stored {
  readonly Type: (typeof TYPES)[number];
  readonly numbers: ArrayLike<number>;
}

/** Returns the outline: the model's JSON with each array of numbers replaced by [type, length]. */
async function outlineOf(value: unknown, arrays: Stored[]): Promise<unknown> {
  if (typeof value !== 'object' || value === null) return value;
  const numbers = numbersIn(value);
  if (numbers?.length === 0) return [];
  if (numbers) {
    await checkpoint();
    const type = narrowestType(numbers);
    arrays.push({ Type: TYPES[type], numbers });
    return [type, numbers.length];
  }
  const entries = Object.entries(value);
  for (const entry of entries)
    if (typeof entry[1] === 'object') entry[1] = await outlineOf(entry[1], arrays);
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}

export async function toArtifacts(saved: Saved): Promise<tf.io.ModelArtifacts> {
  const arrays: Stored[] = [];
  const outline = JSON.stringify(await outlineOf(saved, arrays));
  const text = new (textCodecs().TextEncoder)().encode(outline);
  const size =
    text.length + sum(arrays.map(({ Type, numbers }) => Type.BYTES_PER_ELEMENT * numbers.length));
  checkLimit('The saved model would take', size, 'bytes', MAX_BYTES);
  const bytes = new Uint8Array(size);
  bytes.set(text);
  let end = text.length;
  for (const { Type, numbers } of arrays) {
    await checkpoint();
    const part = new Uint8Array(new Type(numbers).buffer);
    bytes.set(part, end);
    end += part.length;
  }
  const weightData = bytes.buffer;
  return {
    format: LAYOUT,
    modelTopology: {
      layout: LAYOUT,
      estimator: readRecord(saved, 'the top level').estimator,
      outlineBytes: text.byteLength,
      bytes: weightData.byteLength,
      checksum: await checksumOf(bytes),
    },
    // tfjs has no float64 or byte dtype, so the bytes are declared as bools, which take one byte
    // each.
    weightSpecs: [{ name: 'model', shape: [weightData.byteLength], dtype: 'bool' }],
    weightData,
  };
}
