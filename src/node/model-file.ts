import { readFile, stat } from 'node:fs/promises';
import type { io } from '@tensorflow/tfjs-core';
import { EnsembleError, rethrowFrom, show } from '../core/errors.js';
import { checkLimit } from '../core/limits.js';
import { checkOptions } from '../core/options.js';
import type { Label, Task } from '../data/types.js';
import { BaseEstimator } from '../ensemble/base.js';
import type { AnyClassifier } from '../ensemble/classifier.js';
import { loadModel } from '../ensemble/load-model.js';
import type { AnyRanker } from '../ensemble/ranker.js';
import { type AnyModel, LOAD_RULES } from '../ensemble/rebuild.js';
import { isOwnEstimator } from '../ensemble/registry.js';
import type { AnyRegressor, RegressionValue } from '../ensemble/regressor.js';
import { writeEstimator } from '../ensemble/saved-estimator.js';
import { tooLargeForJson } from '../format/json.js';
import { jsonPieces } from '../format/json-text.js';
import type { Saved } from '../format/values.js';
import { checkPath } from './check-path.js';
import { writeAtomically } from './write-atomically.js';

/** The largest file that Node's `readFile` accepts. */
const MAX_FILE_BYTES = 2 ** 31 - 1;
/** Text is written in pieces of this length. The event loop runs between them. */
const CHARACTERS_PER_WRITE = 2 ** 18;

function* jsonBytes(saved: Saved): Generator<Uint8Array> {
  let [text, written] = ['', 0];
  const flush = (): Uint8Array => {
    const bytes = Buffer.from(text);
    [text, written] = ['', written + bytes.length];
    if (written <= MAX_FILE_BYTES) return bytes;
    throw tooLargeForJson(`The model's JSON is over ${MAX_FILE_BYTES} bytes, the most that loads`);
  };
  for (const piece of jsonPieces(saved)) {
    text += piece;
    if (text.length >= CHARACTERS_PER_WRITE) yield flush();
  }
  yield flush();
}

/** A binary file holds a model's `tf.io` artifacts: the topology as a line of JSON, then the weights. */
function binaryWriter(path: string): io.IOHandler {
  return {
    async save({ modelTopology, weightData = [] }) {
      const parts = [weightData].flat().map((part) => new Uint8Array(part));
      await writeAtomically(path, [`${JSON.stringify(modelTopology)}\n`, ...parts]);
      return { modelArtifactsInfo: { dateSaved: new Date(), modelTopologyType: 'JSON' } };
    },
  };
}

/**
 * Saves a model to a file. The write is atomic: after any failure, `path` holds either the old file
 * or the whole new file.
 *
 * @param model A fitted model.
 * @param path The file to write. It holds JSON, or the smaller binary form if it ends in `.bin`.
 * @example
 * ```js
 * await saveModelFile(model, 'model.json');
 * await saveModelFile(model, 'model.bin');
 * ```
 */
export async function saveModelFile(
  model: Pick<AnyModel, 'toJSON' | 'save'>,
  path: string,
): Promise<void> {
  if (typeof model?.toJSON !== 'function') {
    throw new EnsembleError(
      'INVALID_OPTION',
      `saveModelFile takes a fitted model, then a path; received ${show(model)} first.`,
    );
  }
  checkPath('saveModelFile', path);
  if (/\.bin$/i.test(path)) await model.save(binaryWriter(path));
  else if (isOwnEstimator(model) && model.toJSON === BaseEstimator.prototype.toJSON)
    await writeAtomically(path, jsonBytes(writeEstimator(model)));
  else await writeAtomically(path, JSON.stringify(model));
}

/**
 * Loads a model from a file that `saveModelFile` wrote.
 *
 * @param path A JSON or binary model file. The contents tell which, whatever the ending.
 * @param options `task` is the task that the model must have, and narrows the result's type. By
 * default any task is accepted.
 * @example
 * ```js
 * await saveModelFile(model, 'model.json');
 * const loaded = await loadModelFile('model.json', { task: 'classification' });
 * await loaded.predict([{ age: 55, job: 'pilot' }]);
 * ```
 */
export function loadModelFile<L extends Label = Label>(
  path: string,
  options: { task: 'classification' },
): Promise<AnyClassifier<L>>;
/**
 * Loads a regressor from a file that `saveModelFile` wrote.
 *
 * @param path A JSON or binary model file.
 * @param options `task` checks that the model is a regressor.
 */
export function loadModelFile<Y extends RegressionValue = number>(
  path: string,
  options: { task: 'regression' },
): Promise<AnyRegressor<Y>>;
/**
 * Loads a ranker from a file that `saveModelFile` wrote.
 *
 * @param path A JSON or binary model file.
 * @param options `task` checks that the model is a ranker.
 */
export function loadModelFile(path: string, options: { task: 'ranking' }): Promise<AnyRanker>;
/**
 * Loads any model from a file that `saveModelFile` wrote.
 *
 * @param path A JSON or binary model file.
 * @param options `task`, if given, is the task that the model must have.
 */
export function loadModelFile<L extends Label = Label>(
  path: string,
  options?: { task?: Task },
): Promise<AnyModel<L>>;
export async function loadModelFile(
  path: string,
  options: { task?: Task } = {},
): Promise<AnyModel> {
  checkOptions('loadModelFile', LOAD_RULES, options);
  checkPath('loadModelFile', path);
  checkLimit(`${path} has`, (await stat(path)).size, 'bytes', MAX_FILE_BYTES);
  return loadModel(await readFile(path), options).catch(rethrowFrom(path));
}
