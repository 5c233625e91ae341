import { constants } from 'node:buffer';
import { readFile, stat } from 'node:fs/promises';
import { EnsembleError, rethrowFrom, show } from '../core/errors.js';
import { checkOptions } from '../core/options.js';
import type { Label, Task } from '../data/types.js';
import type { AnyClassifier } from '../ensemble/classifier.js';
import { type AnyModel, fromJSON, LOAD_RULES } from '../ensemble/from-json.js';
import type { AnyRanker } from '../ensemble/ranker.js';
import type { AnyRegressor, RegressionValue } from '../ensemble/regressor.js';
import type { ModelJSON } from '../format/model.js';
import { checkPath } from './check-path.js';
import { writeAtomically } from './write-atomically.js';

function tooLarge(what: string): EnsembleError {
  return new EnsembleError(
    'LIMIT_EXCEEDED',
    `${what} is over ${constants.MAX_STRING_LENGTH} bytes, the most text that Node can hold. ` +
      'model.save and loadModel use a smaller binary form, which has no such limit.',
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

/** Writes the model's JSON. Whatever goes wrong, `path` holds the old file or the whole new one. */
export async function saveModelFile(model: { toJSON(): ModelJSON }, path: string): Promise<void> {
  if (typeof model?.toJSON !== 'function') {
    throw new EnsembleError(
      'INVALID_OPTION',
      `saveModelFile takes a fitted model, then a path; received ${show(model)} first.`,
    );
  }
  checkPath('saveModelFile', path);
  await writeAtomically(path, textOf(model.toJSON()));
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
  if ((await stat(path)).size > constants.MAX_STRING_LENGTH) throw tooLarge(path);
  const text = await readFile(path, 'utf8');
  try {
    return fromJSON(text, options);
  } catch (error) {
    return rethrowFrom(path)(error);
  }
}
