import { constants } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import { open, readFile, realpath, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { EnsembleError, rethrowFrom, show } from '../core/errors.js';
import { checkOptions } from '../core/options.js';
import type { Label, Task } from '../data/types.js';
import type { AnyClassifier } from '../ensemble/classifier.js';
import { type AnyModel, fromJSON, LOAD_RULES } from '../ensemble/from-json.js';
import type { AnyRanker } from '../ensemble/ranker.js';
import type { AnyRegressor, RegressionValue } from '../ensemble/regressor.js';
import type { ModelJSON } from '../format/model.js';

function tooLarge(what: string): EnsembleError {
  return new EnsembleError(
    'LIMIT_EXCEEDED',
    `${what} is over ${constants.MAX_STRING_LENGTH} bytes, the most text that Node can hold. ` +
      'model.save and loadModel use a smaller binary form, which has no such limit.',
  );
}

function checkPath(owner: string, path: unknown): void {
  if (typeof path === 'string' && path !== '') return;
  throw new EnsembleError('INVALID_OPTION', `${owner} needs a path; received ${show(path)}.`);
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
  const text = textOf(model.toJSON());
  // A file that is replaced keeps its permissions, and a link to it stays a link.
  const existing = await stat(path).catch(() => undefined);
  if (existing && !existing.isFile())
    throw new EnsembleError('INVALID_OPTION', `${path} exists and is not a file.`);
  const target = existing ? await realpath(path) : path;
  const temporary = join(dirname(target), `.${randomUUID()}.tmp`);
  const file = await open(temporary, 'wx', existing?.mode);
  try {
    try {
      if (existing) await file.chmod(existing.mode);
      await file.writeFile(text);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(temporary, target);
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  }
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
