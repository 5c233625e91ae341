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

/** The most that `readFile` takes. */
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
 * Writes the model's JSON or, if `path` ends in `.bin`, its smaller binary form. Whatever goes wrong,
 * `path` holds the old file or the whole new one.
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

/** From the contents of a file in either form. */
export async function parseModelFile(
  bytes: Buffer,
  options: { task?: Task } = {},
): Promise<AnyModel> {
  if (isBinaryModel(bytes)) return loadModel(binaryReader(bytes), options);
  if (bytes.length > constants.MAX_STRING_LENGTH) throw tooLarge('The file');
  return fromJSON(new TextDecoder().decode(bytes), options);
}

/** Reads what `saveModelFile` wrote. `task` checks the result and narrows its type. */
export function loadModelFile<L extends Label = Label>(
  path: string,
  options: { task: 'classification' },
): Promise<AnyClassifier<L>>;
export function loadModelFile<Y extends RegressionValue = number>(
  path: string,
  options: { task: 'regression' },
): Promise<AnyRegressor<Y>>;
export function loadModelFile(path: string, options: { task: 'ranking' }): Promise<AnyRanker>;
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
