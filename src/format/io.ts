// Saves and loads the binary form of a model through `tf.io` handlers.
import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError, show } from '../core/errors.js';
import { fromArtifacts, toArtifacts } from './binary.js';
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
  return handler.save(toArtifacts(saved));
}

function loaderOf(url: string): tf.io.IOHandler | undefined {
  const isRelative = url !== '' && !url.includes('://') && 'location' in globalThis;
  return isRelative ? tf.io.http(url) : tf.io.getLoadHandlers(url)[0];
}

export async function loadFrom(source: ModelLocation): Promise<unknown> {
  const handler = typeof source === 'string' ? loaderOf(source) : source;
  if (typeof handler?.load !== 'function') throw noHandler('load', source);
  let artifacts: tf.io.ModelArtifacts;
  try {
    artifacts = await handler.load();
  } catch (cause) {
    if (cause instanceof Error && cause.name === 'AbortError') throw cause;
    throw unreadableModel('No model could be read', cause);
  }
  return fromArtifacts(artifacts);
}
