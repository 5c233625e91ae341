import {
  abortSignal,
  callback,
  either,
  integer,
  isRecord,
  oneOf,
  type Rules,
  rule,
} from '../core/options.js';
import { isOwnEstimator } from '../ensemble/registry.js';
import type { OpenOptions, TableOptions } from './types.js';

export const columnName = rule('the name of a column', (value) => typeof value === 'string');
export const texts = rule(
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
  like: rule('a fitted model of this library', isOwnEstimator),
  encoding: rule('the name of an encoding', (value) => typeof value === 'string'),
  header: either(oneOf(false), texts),
  sheet: either(
    rule('the name of a sheet', (value) => typeof value === 'string'),
    integer(1),
  ),
  badRows: oneOf('error', 'skip'),
  signal: abortSignal,
};

export const OPEN_RULES: Rules<OpenOptions> = {
  ...TABLE_RULES,
  target: columnName,
  group: columnName,
  sought: texts,
  onProgress: callback,
};
