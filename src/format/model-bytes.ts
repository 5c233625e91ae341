// Reads a saved model from the bytes of a file, or from wherever they are.
import type * as tf from '@tensorflow/tfjs-core';
import { EnsembleError } from '../core/errors.js';
import { isRecord } from '../core/options.js';
import { node, textCodecs } from '../core/runtime.js';
import { fromBinary } from './binary.js';
import { unreadableModel } from './values.js';

/** A file's contents, or the URL of one. */
export type ModelFile = string | URL | Blob | Response | ArrayBuffer | ArrayBufferView;

const BINARY_START = '{"layout":"tfjs-ensemble/';
/** What `model.save` writes as `model.json` is only a header, and its weights are in another file. */
const MANIFEST = /^\W*\{\s*"(modelTopology|weightsManifest|format":\s*"tfjs-ensemble\/binary)/;
const NEWLINE = 10;

function textOf(bytes: Uint8Array, end: number): string {
  return new (textCodecs().TextDecoder)().decode(bytes.subarray(0, end));
}

export const isManifest = (bytes: Uint8Array): boolean => MANIFEST.test(textOf(bytes, 64));

/** Decodes a JSON or binary model file. A binary one is a line of JSON, and then the weight data. */
export async function decodeModelFile(bytes: Uint8Array): Promise<unknown> {
  if (isManifest(bytes)) {
    throw new EnsembleError(
      'INVALID_MODEL',
      'This is the model.json of model.save, without its weights. Give its URL, or use tf.io.browserFiles.',
    );
  }
  if (textOf(bytes, BINARY_START.length) !== BINARY_START)
    return (await import('./json-text.js')).parseJsonBytes(bytes);
  const start = bytes.indexOf(NEWLINE) + 1;
  let header: unknown;
  try {
    header = JSON.parse(textOf(bytes, start));
  } catch (cause) {
    throw unreadableModel('The file is damaged or cut short in its header', cause);
  }
  return fromBinary(header, bytes.subarray(start));
}

function readBlob(blob: Blob): Promise<ArrayBuffer> {
  const reader = new FileReader();
  reader.readAsArrayBuffer(blob);
  return new Promise((resolve, reject) => {
    reader.onload = () => resolve(reader.result as ArrayBuffer);
    reader.onerror = () => reject(reader.error);
  });
}

/** Returns the bytes of a file, or undefined if `source` is not one, as with `indexeddb://name`. */
export async function bytesOf(
  source: ModelFile | tf.io.IOHandler,
): Promise<Uint8Array | undefined> {
  if (ArrayBuffer.isView(source))
    return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  // These are known by their shapes, since a test's or a frame's classes are not this realm's.
  if (isRecord(source) && 'byteLength' in source)
    return new Uint8Array(source as unknown as ArrayBuffer);
  if (isRecord(source) && 'arrayBuffer' in source) {
    const body = source as unknown as Response;
    if (body.ok === false) throw new Error(`${body.url} gave status ${body.status}`);
    return new Uint8Array(await body.arrayBuffer());
  }
  // jsdom's Blob has no arrayBuffer method.
  if (typeof FileReader === 'function' && source instanceof Blob)
    return bytesOf(await readBlob(source));
  if (typeof source !== 'string') return undefined;
  const url = source;
  if (node && url.startsWith('file://')) {
    // tfjs-node's URLs may be relative, as in file://models/model.json.
    const path = url.startsWith('file:///')
      ? node.getBuiltinModule('node:url').fileURLToPath(url)
      : url.slice(7);
    return bytesOf(await node.getBuiltinModule('node:fs/promises').readFile(path));
  }
  const isRelative = url !== '' && !url.includes('://') && 'location' in globalThis;
  return isRelative || /^(https?|blob|data):/.test(url) ? bytesOf(await fetch(url)) : undefined;
}
