// Helpers shared by the XGBoost, LightGBM and CatBoost readers.
import { EnsembleError, messageOf, show } from '../../core/errors.js';
import { isRecord } from '../../core/options.js';
import type { Task } from '../../data/types.js';
import { invalidModel, readArray, readInteger, readRecord } from '../../format/values.js';
import type { LinkName } from '../../loss/link.js';

/** The contents of a model file, as text or as bytes. */
export type ModelFile = string | Uint8Array | ArrayBuffer;

export type Fields = Record<string, unknown>;

export interface Objective {
  readonly task: Task;
  readonly link: LinkName;
}

/** Map entries that give each of the space-separated `names` the same `objective`. */
export function named<T extends Objective>(names: string, objective: T): [string, T][] {
  return names.split(' ').map((name) => [name, objective]);
}

export function unsupported(what: string, fix = ''): EnsembleError {
  return new EnsembleError('INVALID_MODEL', `${what} cannot be imported. ${fix}`.trim());
}

export function bytesOf(file: unknown): Uint8Array {
  if (file instanceof ArrayBuffer) return new Uint8Array(file);
  if (ArrayBuffer.isView(file))
    return new Uint8Array(file.buffer, file.byteOffset, file.byteLength);
  throw new EnsembleError(
    'INVALID_MODEL',
    `A model file must be given as its text or its bytes; received ${show(file)}.`,
  );
}

/** The file's text. `trim` also removes a byte-order mark. */
export function textOf(file: ModelFile): string {
  return (typeof file === 'string' ? file : new TextDecoder().decode(bytesOf(file))).trim();
}

/**
 * Captures NaN and ±Infinity, which XGBoost and Python write in JSON, and whole numbers of 16 digits or
 * more. It skips over strings.
 */
const STRING_OR_ODD_NUMBER =
  /"[^"\\]*(?:\\.[^"\\]*)*"?|(NaN|-?Infinity)|(?<![\d.eE+-])(-?\d{16,})(?![\d.eE])/g;

/**
 * Parses JSON, turning NaN and ±Infinity into the tags that `readNumbers` decodes. With `keepsIds`,
 * a long whole number becomes a `LongInteger`. An error message names the text as `what`, and ends
 * with the advice in `fix`.
 */
export function parseJson(text: string, what: string, fix: string, keepsIds = false): unknown {
  const tag = (all: string, word?: string, digits?: string): string => {
    if (word) return `{"number":"${word}"}`;
    return digits && keepsIds ? JSON.stringify(exactInteger(BigInt(digits))) : all;
  };
  try {
    return JSON.parse(text.replace(STRING_OR_ODD_NUMBER, tag));
  } catch (cause) {
    const message = `${what} is not whole JSON: ${messageOf(cause)}. ${fix}`;
    throw new EnsembleError('INVALID_MODEL', message, { cause });
  }
}

/** A whole number that float64 may round. */
interface LongInteger {
  readonly digits: string;
}

export function exactInteger(value: bigint): number | LongInteger {
  return Number.isSafeInteger(Number(value)) ? Number(value) : { digits: String(value) };
}

/** Makes the long ids in a list of categories numbers or, if rounding would merge two, text. */
export function withIds(categories: readonly unknown[]): unknown[] {
  const convert = (as: (digits: string) => unknown): unknown[] =>
    categories.map((each) =>
      isRecord(each) && typeof each.digits === 'string' ? as(each.digits) : each,
    );
  const rounded = convert(Number);
  return new Set(rounded).size === rounded.length ? rounded : convert(String);
}

/** Reads an integer that the file may hold as a string of digits. */
export function readCount(text: unknown, path: string, min: number, max = 2 ** 31): number {
  const isDigits = typeof text === 'string' && /^\d+$/.test(text);
  return readInteger(isDigits ? Number(text) : text, path, min, max);
}

export function readString(json: unknown, path: string): string {
  if (typeof json === 'string') return json;
  throw invalidModel(path, 'a string', json);
}

export function readRecords(json: unknown, path: string): Fields[] {
  return readArray(json, path).map((item, index) => readRecord(item, `${path}[${index}]`));
}
