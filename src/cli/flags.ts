// The flags that several commands share.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { BACKENDS, type BackendName } from '../node/backends.js';
import type { TableOptions } from '../table/types.js';

export const FORMATS = ['xgboost', 'lightgbm', 'catboost', 'onnx'] as const;
export const MODELS = [
  'boosting',
  'auto',
  'forest',
  'extra-trees',
  'tree',
  'bagging',
  'adaboost',
  'voting',
  'stacking',
  'linear',
] as const;

export type ModelName = (typeof MODELS)[number];
export type ReadingFlags = Omit<TableOptions, 'signal' | 'like'>;

export interface CommonFlags {
  readonly json?: boolean;
  readonly backend?: BackendName;
}

export interface ModelFlags extends CommonFlags {
  readonly from?: (typeof FORMATS)[number];
}

/** The names of the columns that are not features. */
export interface Roles {
  readonly target: string;
  readonly weight?: string;
  readonly group?: string;
  /** Unlike the others, this column may be a feature too. */
  readonly time?: string;
}

/** Splits at each comma that is not escaped with a backslash. */
export function splitList(text: string): string[] {
  return text.split(/(?<!\\),/).map((item) => item.replaceAll('\\,', ',').trim());
}

/** Parses a list flag. Repeating the flag appends to the list. */
export function list(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...splitList(text)];
}

/** Splits `name=value` at the last `=`. Returns undefined if the text has no `=`. */
export function splitPair(text: string): [string, string] | undefined {
  const at = text.lastIndexOf('=');
  return at < 0 ? undefined : [text.slice(0, at).trim(), text.slice(at + 1).trim()];
}

function parseTypes(text: string, earlier: object = {}): object {
  const pairs = splitList(text).map((item) => {
    const pair = splitPair(item);
    if (pair && ['number', 'date', 'category'].includes(pair[1])) return pair;
    throw new InvalidArgumentError('Each item must be a column, =, and number, date or category.');
  });
  return { ...earlier, ...Object.fromEntries(pairs) };
}

export const choice = (flags: string, help: string, choices: readonly string[]): Option =>
  new Option(flags, help).choices(choices);

export const backendFlag = (): Option =>
  choice('--backend <name>', 'the tfjs backend to load; see doctor', BACKENDS);

export const fromFlag = (): Option =>
  choice('--from <format>', "another library's format (default: told from the file)", FORMATS);

export function addReadingFlags(command: Command): Command {
  return command
    .optionsGroup('Reading the file:')
    .option('--drop <columns>', 'columns to leave out, as a,b', list)
    .option('--types <pairs>', 'column types, as zip=category,day=date,n=number', parseTypes)
    .option('--missing <words>', 'text that stands for a missing value, as -999,none', list)
    .option('--delimiter <character>', 'between cells (default: told from the file)', (text) =>
      text === '\\t' ? '\t' : text,
    )
    .addOption(choice('--decimal <mark>', 'the decimal mark', ['.', ',']))
    .addOption(choice('--date-order <order>', 'of dates such as 01/02/2024', ['dmy', 'mdy']))
    .option('--encoding <label>', 'of text, such as windows-1252 (default: UTF-8)')
    .option('--header <names>', 'names for the columns of a file that has none, as a,b', list)
    .option('--no-header', 'the file has no names: call its columns f0, f1, …')
    .option('--sheet <name>', "a workbook's sheet, by name or by number from 1")
    .addOption(
      choice('--bad-rows <action>', 'for a row that is unreadable or a total (default: error)', [
        'error',
        'skip',
      ]),
    );
}
