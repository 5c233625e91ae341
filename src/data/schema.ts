// Infers each feature's type and categories from the training input.

import { EnsembleError, invalidData, show } from '../core/errors.js';
import { checkLimit, MAX_CATEGORIES, MAX_FEATURES } from '../core/limits.js';
import { spans } from '../core/math.js';
import { checkpoint } from '../core/pause.js';
import { isCodeBelow, SMALL_CODES } from './category-codes.js';
import { compareLabels, isDate, toCategory } from './cells.js';
import { withDerived } from './choose-derived.js';
import { timeOf } from './derived.js';
import { inputRow, type RowSelection } from './rows.js';
import type { Source, SourceColumn } from './source.js';
import type { Feature, Label } from './types.js';

const ROWS_PER_SLICE = 2 ** 15;
/** So many cells of a date column show whether it has times of day. */
const SAMPLED_TIMES = 10_000;

export interface SchemaOptions {
  readonly categoricalFeatures?: readonly (string | number)[];
  readonly maxBins: number;
  readonly derive?: 'auto' | 'none';
  /** Whether the estimator trains on sparse rows as they are. */
  readonly keepsSparse?: boolean;
}

/** Returns the indices of the columns that `option` lists, by name or by index. */
export function findColumns(
  option: string,
  names: string[],
  wanted: readonly (string | number)[],
): Set<number> {
  return new Set(
    wanted.map((column) => {
      const index = typeof column === 'number' ? column : names.indexOf(column);
      if (index >= 0 && index < names.length) return index;
      throw new EnsembleError(
        'INVALID_OPTION',
        `Option ${option} names ${show(column)}, which is none of the ${names.length} ` +
          'columns of x.',
      );
    }),
  );
}

function inferType(column: SourceColumn, rows: RowSelection): Feature['type'] {
  if (column.numeric) return 'number';
  let type: Feature['type'] = 'number';
  for (let position = 0; position < rows.count; position++) {
    const cell = column.read(inputRow(rows, position));
    if (typeof cell === 'number') continue;
    if (typeof cell === 'string' || typeof cell === 'boolean') return 'category';
    if (isDate(cell)) type = 'date';
  }
  return type;
}

/** Counts one occurrence of a category. `name` and `row` are for the error if there are too many. */
export function countCategory(
  counts: Map<Label, number>,
  value: Label,
  name: string,
  row: number,
): void {
  counts.set(value, (counts.get(value) ?? 0) + 1);
  if (counts.size <= MAX_CATEGORIES) return;
  throw new EnsembleError(
    'LIMIT_EXCEEDED',
    `Column ${show(name)} has over ${MAX_CATEGORIES} categories by row ${row}. If it is an id, drop it.`,
  );
}

/**
 * Counts a float column's cells for as long as they are small codes that have been seen before.
 * Returns the position of the first other cell, or `end`.
 */
function countSeenCodes(
  { floats, step = 1 }: SourceColumn,
  { indices }: RowSelection,
  start: number,
  end: number,
  counts: Int32Array,
): number {
  if (!floats) return start;
  for (let position = start; position < end; position++) {
    const cell = floats[(indices ? indices[position] : position) * step];
    if (Number.isNaN(cell)) continue;
    if (cell >>> 0 !== cell || cell >= SMALL_CODES || counts[cell] === 0) return position;
    counts[cell]++;
  }
  return end;
}

export async function countCategories(
  name: string,
  column: SourceColumn,
  rows: RowSelection,
  signal?: AbortSignal,
): Promise<Map<Label, number>> {
  const counts = new Map<Label, number>();
  // Categories in a typed array are mostly small codes. After its first sight, one is counted with no hashing.
  const smallCounts = new Int32Array(column.numeric ? SMALL_CODES : 0);
  for (const [start, end] of spans(rows.count, ROWS_PER_SLICE)) {
    await checkpoint(signal);
    for (let position = start; position < end; position++) {
      position = countSeenCodes(column, rows, position, end, smallCounts);
      if (position === end) break;
      const row = inputRow(rows, position);
      const cell = column.read(row);
      if (isCodeBelow(cell, smallCounts.length) && smallCounts[cell]++ > 0) continue;
      const value = toCategory(cell);
      if (value !== undefined && !Number.isNaN(value)) countCategory(counts, value, name, row);
    }
  }
  for (let code = 0; code < smallCounts.length; code++)
    if (smallCounts[code] > 1) counts.set(code, smallCounts[code]);
  return counts;
}

function warnIfIdentifier(name: string, levels: number, rows: number): void {
  if (levels <= 100 || levels <= rows / 2) return;
  console.warn(
    `tfjs-ensemble: column ${show(name)} has ${levels} categories in ${rows} rows. If it is an ` +
      'id, drop it; if it holds numbers or dates as text, set option derive to "auto".',
  );
}

/** Orders the categories so that the one with index `code` belongs in bin `min(code + 1, maxBins)`. */
export function categoryFeature(
  name: string,
  counts: Map<Label, number>,
  { maxBins, derive }: SchemaOptions,
  rows: number,
): Feature {
  // Under `derive`, such a column may well be dates or numbers, which are then put to use.
  if (derive !== 'auto') warnIfIdentifier(name, counts.size, rows);
  const categories =
    counts.size <= maxBins
      ? [...counts.keys()].sort(compareLabels)
      : [...counts].sort((a, b) => b[1] - a[1]).map(([value]) => value);
  return { name, type: 'category', categories };
}

/** Adds up several counts of categories, and keeps the order in which the categories first appear. */
export function sumCounts(parts: readonly ReadonlyMap<Label, number>[]): Map<Label, number> {
  const counts = new Map<Label, number>();
  for (const part of parts)
    for (const [value, count] of part) counts.set(value, (counts.get(value) ?? 0) + count);
  checkLimit('A column has', counts.size, 'categories', MAX_CATEGORIES);
  return counts;
}

export function checkColumnCount(count: number): void {
  if (count === 0) throw invalidData('x has no columns.');
  checkLimit('x has', count, 'columns', MAX_FEATURES);
}

export async function inferFeatures(
  source: Source,
  rows: RowSelection,
  options: SchemaOptions,
  signal?: AbortSignal,
): Promise<Feature[]> {
  const names = source.names(rows);
  if (source.sparse && names.length > 0) return names.map((name) => ({ name, type: 'number' }));
  checkColumnCount(names.length);
  const marked = findColumns('categoricalFeatures', names, options.categoricalFeatures ?? []);
  const columns = source.positional ?? names.flatMap((name) => source.column(name) ?? []);
  const features: Feature[] = [];
  for (const [index, name] of names.entries()) {
    await checkpoint(signal);
    const type = marked.has(index) ? 'category' : inferType(columns[index], rows);
    if (type === 'category') {
      const counts = await countCategories(name, columns[index], rows, signal);
      features.push(categoryFeature(name, counts, options, rows.count));
    } else features.push({ name, type });
  }
  if (options.derive !== 'auto') return features;
  const step = Math.ceil(rows.count / SAMPLED_TIMES);
  return withDerived(features, (column) =>
    spans(rows.count, step).map(([position]) =>
      timeOf(columns[column].read(inputRow(rows, position))),
    ),
  );
}
