// Saves a model through `tf.io` handlers, and loads one through them or from a file.
import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError, show } from '../core/errors.js';
import { isRecord } from '../core/options.js';
import { fromBinary } from './binary.js';
import { bytesOf, decodeModelFile, isManifest, type ModelFile } from './model-bytes.js';
import { type Saved, unreadableModel } from './values.js';

/** A URL such as `indexeddb://name`, or a `tf.io` handler. */
export type ModelLocation = string | tf.io.IOHandler;

function noHandler(method: string, received: unknown): EnsembleError {
  return new EnsembleError(
    'INVALID_OPTION',
    `Expected a tf.io handler with ${method}, or a URL that has one here; received ${show(received)}. ` +
      'In Node, file:// needs tfjs-node; saveModelFile and loadModelFile do not.',
  );
}

export async function saveTo(target: ModelLocation, saved: Saved): Promise<tf.io.SaveResult> {
  const handler = typeof target === 'string' ? tf.io.getSaveHandlers(target)[0] : target;
  if (typeof handler?.save !== 'function') throw noHandler('save', target);
  const { toArtifacts } = await import('./write-binary.js');
  return handler.save(await toArtifacts(saved));
}

function loaderOf(url: string): tf.io.IOHandler | undefined {
  const isRelative = url !== '' && !url.includes('://') && 'location' in globalThis;
  return isRelative ? tf.io.http(url) : tf.io.getLoadHandlers(url)[0];
}

function rethrowUnreadable(cause: unknown): never {
  if (cause instanceof Error && cause.name === 'AbortError') throw cause;
  throw unreadableModel('No model could be read', cause);
}

/** Returns the model's JSON, which has yet to be validated. */
export async function loadFrom(source: ModelLocation | ModelFile): Promise<unknown> {
  const url = isRecord(source) && typeof source.href === 'string' ? source.href : source;
  const bytes = await bytesOf(url).catch(rethrowUnreadable);
  if (bytes && !(typeof url === 'string' && isManifest(bytes))) return decodeModelFile(bytes);
  const handler = typeof url === 'string' ? loaderOf(url) : (url as tf.io.IOHandler);
  if (typeof handler?.load !== 'function') throw noHandler('load', source);
  let artifacts: tf.io.ModelArtifacts;
  let weights: ArrayBuffer;
  try {
    artifacts = await handler.load();
    weights = tf.io.CompositeArrayBuffer.join(artifacts?.weightData);
  } catch (cause) {
    rethrowUnreadable(cause);
  }
  return fromBinary(artifacts?.modelTopology, new Uint8Array(weights));
}
