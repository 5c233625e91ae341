// Reads the binary form of a saved model. docs/model-format.md gives the layout.
import { EnsembleError } from '../core/errors.js';
import { spans } from '../core/math.js';
import { isRecord } from '../core/options.js';
import { checkpoint } from '../core/pause.js';
import { textCodecs } from '../core/runtime.js';
import { allocate } from './slabs.js';
import { invalidModel, readChoice, readRecord, unreadableModel } from './values.js';

export const LAYOUT = 'tfjs-ensemble/binary-1';
const BYTES_PER_SLICE = 2 ** 21;
/** Array types, narrowest first. Files store an index into this list, so its order is fixed. */
export const TYPES = [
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

export const isNumbers = (value: unknown): value is (number | { number: string })[] =>
  Array.isArray(value) && value.length > 0 && value.every(isNumber);

function hashBytes(start: number, bytes: Uint8Array): number {
  let hash = start;
  for (let i = 0; i < bytes.length; i++) hash = Math.imul(hash ^ bytes[i], 0x01000193);
  return hash;
}

/** The 32-bit FNV-1a hash. A corrupted threshold or leaf value would pass every other check. */
export async function checksumOf(bytes: Uint8Array): Promise<number> {
  let hash = 0x811c9dc5 | 0;
  for (const span of spans(bytes.length, BYTES_PER_SLICE)) {
    await checkpoint();
    hash = hashBytes(hash, bytes.subarray(...span));
  }
  return hash >>> 0;
}

/** Decodes the binary form to the model's JSON, which `fromJSON` must still validate. */
export async function fromBinary(topology: unknown, bytes: Uint8Array): Promise<unknown> {
  const header = readRecord(topology, 'modelTopology');
  readChoice(header.layout, 'modelTopology.layout', [LAYOUT]);
  if (bytes.length !== header.bytes)
    throw invalidModel('the size of the binary part', `${header.bytes} bytes`, bytes.length);
  readChoice(await checksumOf(bytes), "the binary part's checksum", [header.checksum]);
  let end = Number(header.outlineBytes);
  const readArray = ([type, length]: unknown[]): InstanceType<(typeof TYPES)[number]> => {
    const Type = TYPES[type as number];
    const start = end;
    end += (length as number) * Type.BYTES_PER_ELEMENT;
    if (!(end <= bytes.length)) throw new Error('an array runs past the end');
    const array = allocate<InstanceType<typeof Type>>(Type, length as number);
    new Uint8Array(array.buffer, array.byteOffset).set(bytes.subarray(start, end));
    return array;
  };
  /** Replaces each [type, length] with its array, in the outline's order. */
  const fill = async (holder: Record<string, unknown>): Promise<void> => {
    // A tree's arrays stay typed, since plain ones could fill the JavaScript heap.
    const isTree = 'missingLeft' in holder;
    for (const key of Object.keys(holder)) {
      const value = holder[key];
      if (isNumbers(value)) holder[key] = isTree ? readArray(value) : [...readArray(value)];
      else if (typeof value === 'object' && value !== null && !isTree)
        await fill(value as typeof holder);
    }
    await checkpoint();
  };
  try {
    const outline = JSON.parse(new (textCodecs().TextDecoder)().decode(bytes.subarray(0, end)));
    await fill(outline);
    return outline;
  } catch (cause) {
    if (cause instanceof EnsembleError) throw cause;
    throw unreadableModel('The saved model is damaged', cause);
  }
}
