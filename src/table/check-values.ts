// Checks that a column's numbers mean what the model, or the column's type, takes them to mean.
import { invalidData, quoteName, show } from '../core/errors.js';
import type { Column, ColumnFormat } from './column.js';
import type { ReadContext } from './context.js';
import type { ColumnSummary } from './types.js';

/** The epoch milliseconds of April 1970 and of the year 5138. Other units fall outside them. */
const LATEST_DATE = { least: 1e10, most: 1e14 };
/** Bare numbers up to this are taken for the fractions that percentages stand for. */
const LARGEST_SHARE = 1;

/** The `types` option vouches that numbers are epoch milliseconds, so there a doubt is only a note. */
function checkTimestamps(
  { name, evidence }: Column,
  largest: number,
  context: ReadContext,
): string[] {
  const { number } = evidence.first;
  const areMilliseconds = largest >= LATEST_DATE.least && largest <= LATEST_DATE.most;
  if (!number || (areMilliseconds && !context.countsDays)) return [];
  const doubt =
    `Column ${show(name)} must hold dates, but has numbers such as ${number.text}, which do not ` +
    'look like epoch milliseconds. Write them as dates.';
  if (context.known(name) || context.countsDays) throw invalidData(doubt);
  return [doubt];
}

/** Throws if the column is in another unit than in the model's training file. */
function checkUnit(
  { name, evidence }: Column,
  { unit }: ColumnFormat,
  largest: number,
  context: ReadContext,
): void {
  const trained = context.known(name)?.notation;
  const { number } = evidence.first;
  if (!trained || !number || trained.unit === unit) return;
  const refuse = (then: string, now: string): never => {
    throw invalidData(
      `Column ${show(name)} held ${then} in the model's training file, but here holds ${now}, such ` +
        `as ${show(number.text)}. Write it as it was in training.`,
    );
  };
  if (unit === 'time') refuse('plain numbers', 'times');
  // Numbers that are not text are exact: pandas writes a duration to JSON in milliseconds.
  const isText = evidence.units.size > 0;
  if (trained.unit === 'time' && (isText || context.countsDays)) refuse('times', 'plain numbers');
  if (trained.unit === '%' && isText && largest > LARGEST_SHARE)
    refuse('percentages', 'numbers with no % sign');
}

/** Throws for values in the wrong unit, and returns a note on any that are in doubt. */
export function checkValues(
  column: Column,
  { type, min = 0, max = 0, whole }: ColumnSummary,
  format: ColumnFormat,
  context: ReadContext,
): string[] {
  const largest = Math.max(Math.abs(min), Math.abs(max));
  if (type === 'date') return checkTimestamps(column, largest, context);
  if (type !== 'number') return [];
  checkUnit(column, format, largest, context);
  if (!whole || largest <= Number.MAX_SAFE_INTEGER || column.declared) return [];
  return [
    `Column ${quoteName(column.name)} has whole numbers too long to be kept exactly. If they are ids, ` +
      'read it as a category.',
  ];
}
