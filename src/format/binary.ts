// The binary form of a saved model, as `tf.io` artifacts. docs/model-format.md gives the layout.
import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError } from '../core/errors.js';
import { checkLimit } from '../core/limits.js';
import { sum } from '../core/math.js';
import { isRecord } from '../core/options.js';
import {
  invalidModel,
  isTreeArray,
  readChoice,
  readRecord,
  type Saved,
  unreadableModel,
} from './values.js';

const LAYOUT = 'tfjs-ensemble/binary-1';
/** 2 GiB, the most that Node reads from a file at once, less 64 KiB for the header. */
const MAX_BYTES = 2 ** 31 - 2 ** 16;
/** Array types, narrowest first. Files store an index into this list, so its order is fixed. */
const TYPES = [
  Int8Array,
  Uint8Array,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float64Array,
];
const FLOAT32 = 6;

const isNumber = (item: unknown): boolean =>
  typeof item === 'number' || (isRecord(item) && /^-?Infinity$/.test(String(item.number)));

const isNumbers = (value: unknown): value is (number | { number: string })[] =>
  Array.isArray(value) && value.length > 0 && value.every(isNumber);

const isTree = (holder: object): boolean => 'missingLeft' in holder;

/** The 32-bit FNV-1a hash. A corrupted threshold or leaf value would pass every other check. */
function checksumOf(bytes: Uint8Array): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < bytes.length; i++) hash = Math.imul(hash ^ bytes[i], 0x01000193);
  return hash >>> 0;
}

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

export function toArtifacts(saved: Saved): tf.io.ModelArtifacts {
  const arrays: { Type: (typeof TYPES)[number]; numbers: ArrayLike<number> }[] = [];
  // The outline is the model's JSON with each array of numbers replaced by [type, length].
  const outline = JSON.stringify(saved, (_, value: unknown) => {
    const numbers = numbersIn(value);
    if (!numbers) return value;
    if (numbers.length === 0) return [];
    const type = narrowestType(numbers);
    arrays.push({ Type: TYPES[type], numbers });
    return [type, numbers.length];
  });
  const text = new TextEncoder().encode(outline);
  const size =
    text.length + sum(arrays.map(({ Type, numbers }) => Type.BYTES_PER_ELEMENT * numbers.length));
  checkLimit('The saved model would take', size, 'bytes', MAX_BYTES);
  const bytes = new Uint8Array(size);
  bytes.set(text);
  let end = text.length;
  for (const { Type, numbers } of arrays) {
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
      checksum: checksumOf(bytes),
    },
    // tfjs has no float64 or byte dtype, so the bytes are declared as bools, which take one byte
    // each.
    weightSpecs: [{ name: 'model', shape: [weightData.byteLength], dtype: 'bool' }],
    weightData,
  };
}

/** Decodes the binary form to the model's JSON, which `fromJSON` must still validate. */
export function fromArtifacts(artifacts: tf.io.ModelArtifacts): unknown {
  const header = readRecord(artifacts?.modelTopology, 'modelTopology');
  readChoice(header.layout, 'modelTopology.layout', [LAYOUT]);
  try {
    const data = tf.io.CompositeArrayBuffer.join(artifacts.weightData);
    if (data.byteLength !== header.bytes)
      throw invalidModel('the size of the binary part', `${header.bytes} bytes`, data.byteLength);
    readChoice(checksumOf(new Uint8Array(data)), "the binary part's checksum", [header.checksum]);
    let end = 0;
    const take = (bytes: number): ArrayBuffer => {
      end += bytes;
      return data.slice(end - bytes, end);
    };
    const outline = new TextDecoder().decode(take(Number(header.outlineBytes)));
    return JSON.parse(outline, function (_, value) {
      if (!isNumbers(value)) return value;
      const [type, length] = value as number[];
      const numbers = new TYPES[type](take(length * TYPES[type].BYTES_PER_ELEMENT));
      return isTree(this) ? numbers : Array.from(numbers);
    });
  } catch (cause) {
    if (cause instanceof EnsembleError) throw cause;
    throw unreadableModel('The saved model is damaged', cause);
  }
}
