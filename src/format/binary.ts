// A model's JSON as `tf.io` artifacts. docs/model-format.md describes the layout.
import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError, messageOf } from '../core/errors.js';
import { isRecord } from '../core/options.js';
import type { ModelJSON } from './model.js';
import { invalidModel, readChoice, readRecord } from './values.js';

const LAYOUT = 'tfjs-ensemble/binary-1';
/** Narrowest first. A type's index is saved. */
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

const isNumber = (item: unknown): boolean =>
  typeof item === 'number' || (isRecord(item) && /^-?Infinity$/.test(String(item.number)));

const isNumbers = (value: unknown): value is (number | { number: string })[] =>
  Array.isArray(value) && value.length > 0 && value.every(isNumber);

/** 32-bit FNV-1a. A changed threshold or leaf would pass every other check. */
function checksumOf(bytes: Uint8Array): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < bytes.length; i++) hash = Math.imul(hash ^ bytes[i], 0x01000193);
  return hash >>> 0;
}

function narrowestType(numbers: readonly number[]): number {
  return TYPES.findIndex((Type) => {
    const cell = new Type(1);
    return numbers.every((number) => {
      cell[0] = number;
      return Object.is(cell[0], number);
    });
  });
}

export function toArtifacts(json: ModelJSON): tf.io.ModelArtifacts {
  const arrays: ArrayBuffer[] = [];
  const outline = JSON.stringify(json, (_, value: unknown) => {
    if (!isNumbers(value)) return value;
    const numbers = value.map((item) => (typeof item === 'number' ? item : Number(item.number)));
    const type = narrowestType(numbers);
    arrays.push(new TYPES[type](numbers).buffer);
    return [type, numbers.length];
  });
  const text = new TextEncoder().encode(outline).slice().buffer;
  const weightData = tf.io.CompositeArrayBuffer.join([text, ...arrays]);
  return {
    format: LAYOUT,
    modelTopology: {
      layout: LAYOUT,
      estimator: json.estimator,
      outlineBytes: text.byteLength,
      bytes: weightData.byteLength,
      checksum: checksumOf(new Uint8Array(weightData)),
    },
    // tfjs has no float64 and no bytes, but a bool takes one byte.
    weightSpecs: [{ name: 'model', shape: [weightData.byteLength], dtype: 'bool' }],
    weightData,
  };
}

/** The result is for `fromJSON`, which checks it. */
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
    return JSON.parse(new TextDecoder().decode(take(Number(header.outlineBytes))), (_, value) => {
      if (!isNumbers(value)) return value;
      const [type, length] = value as number[];
      return Array.from(new TYPES[type](take(length * TYPES[type].BYTES_PER_ELEMENT)));
    });
  } catch (cause) {
    if (cause instanceof EnsembleError) throw cause;
    throw new EnsembleError('INVALID_MODEL', `The saved model is damaged: ${messageOf(cause)}`, {
      cause,
    });
  }
}
