import { constants } from 'node:buffer';
import { readFile, stat } from 'node:fs/promises';
import { EnsembleError, rethrowFrom, show } from '../core/errors.js';
import { checkLimit } from '../core/limits.js';
import { checkOptions } from '../core/options.js';
import type { Label, Task } from '../data/types.js';
import type { AnyClassifier } from '../ensemble/classifier.js';
import { type AnyModel, fromJSON, LOAD_RULES } from '../ensemble/from-json.js';
import { loadModel } from '../ensemble/load-model.js';
import type { AnyRanker } from '../ensemble/ranker.js';
import type { AnyRegressor, RegressionValue } from '../ensemble/regressor.js';
import { tooLargeForJson } from '../format/json.js';
import type { ModelJSON } from '../format/model.js';
import { binaryReader, binaryWriter, isBinaryModel } from './binary-file.js';
import { checkPath } from './check-path.js';
import { writeAtomically } from './write-atomically.js';

/** The largest file that Node's `readFile` accepts. */
const MAX_FILE_BYTES = 2 ** 31 - 1;

function tooLarge(what: string): EnsembleError {
  return tooLargeForJson(
    `${what} is over ${constants.MAX_STRING_LENGTH} bytes, the most text that Node can hold`,
  );
}

function textOf(json: ModelJSON): string {
  try {
    const text = JSON.stringify(json);
    if (Buffer.byteLength(text) <= constants.MAX_STRING_LENGTH) return text;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  throw tooLarge("The model's JSON");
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
  else await writeAtomically(path, textOf(model.toJSON()));
}

/** Builds a model from the bytes of a JSON or binary model file. */
export async function parseModelFile(
  bytes: Buffer,
  options: { task?: Task } = {},
): Promise<AnyModel> {
  if (isBinaryModel(bytes)) return loadModel(binaryReader(bytes), options);
  if (bytes.length > constants.MAX_STRING_LENGTH) throw tooLarge('The file');
  return fromJSON(new TextDecoder().decode(bytes), options);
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
export function loadModelFile(path: string, options?: { task?: Task }): Promise<AnyModel>;
export async function loadModelFile(
  path: string,
  options: { task?: Task } = {},
): Promise<AnyModel> {
  checkOptions('loadModelFile', LOAD_RULES, options);
  checkPath('loadModelFile', path);
  checkLimit(`${path} has`, (await stat(path)).size, 'bytes', MAX_FILE_BYTES);
  return parseModelFile(await readFile(path), options).catch(rethrowFrom(path));
}
