import { EnsembleError, show } from '../../core/errors.js';
import { MAX_FEATURES } from '../../core/limits.js';
import { abortSignal, isRecord, oneOf, type Rules, rule } from '../../core/options.js';
import type { ReadContext, TableOptions } from './types.js';

const texts = rule(
  'an array of strings',
  (value) => Array.isArray(value) && value.every((text) => typeof text === 'string'),
);
const columnType = oneOf('number', 'date', 'category');

export const TABLE_RULES: Rules<TableOptions> = {
  columns: texts,
  drop: texts,
  types: rule(
    `an object whose values are ${columnType.expects}`,
    (value) =>
      isRecord(value) && !(value instanceof Map) && Object.values(value).every(columnType.accepts),
  ),
  missing: texts,
  delimiter: rule(
    'one character that is no quote, line break or part of a number',
    (value) => typeof value === 'string' && /^[^"\r\n\d.-]$/.test(value),
  ),
  decimal: oneOf('.', ','),
  dateOrder: oneOf('dmy', 'mdy'),
  signal: abortSignal,
};

/** The names that pandas and R give to the column of row numbers that they write. */
const INDEX_NAME = /^(?:Unnamed: 0|__index_level_\d+__|)$/;
const NAMES_SHOWN = 20;

export function listNames(names: readonly string[]): string {
  const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : '';
  return `${names.slice(0, NAMES_SHOWN).map(show).join(', ')}${more}`;
}

/** Creates the context for one pass over a file. */
export function createContext(
  path: string,
  options: TableOptions,
  onProgress: (fractionRead: number) => void,
): ReadContext {
  const { columns, drop = [], types = {} } = options;
  const [chosen, dropped] = [columns && new Set(columns), new Set(drop)];
  const seen = new Set<string>();
  const notes = new Set<string>();
  let wanted = 0;
  return {
    path,
    options,
    notes,
    onProgress,
    unnamed: new Set(),
    typedText: new Set(),
    dotsMayGroupDigits: false,
    wants(name) {
      seen.add(name);
      if (dropped.has(name) || (chosen && !chosen.has(name))) return false;
      if (!chosen && INDEX_NAME.test(name) && !Object.hasOwn(types, name)) {
        notes.add(`The unnamed index column was skipped. To read it, give ${show(name)} a type.`);
        return false;
      }
      if (++wanted <= MAX_FEATURES) return true;
      throw new EnsembleError(
        'LIMIT_EXCEEDED',
        `The file has over ${MAX_FEATURES} columns, which is the limit.`,
      );
    },
    checkNames() {
      for (const [option, names] of Object.entries({ columns, drop, types: Object.keys(types) })) {
        const absent = names?.find((name) => !seen.has(name));
        if (absent === undefined) continue;
        throw new EnsembleError(
          'INVALID_OPTION',
          `The file has no column ${show(absent)}${option === 'columns' ? '' : `, which the ${option} option names`}. ` +
            `It has ${listNames([...seen])}.`,
        );
      }
    },
  };
}
