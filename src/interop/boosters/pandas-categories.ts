// LightGBM's file lists the categories of each pandas category column, in order, but not which columns
// those were. They are usually its categorical features. But an ordered column, or one that
// `categorical_feature` leaves out, trains as a number on its codes, and a column of plain integers can
// be categorical with no list.
import { EnsembleError, show } from '../../core/errors.js';
import type { Feature, Label } from '../../data/types.js';
import type { ImportOptions } from '../imported.js';

export const LISTS_KEY = 'pandas_categorical';

interface Column {
  readonly index: number;
  readonly name: string;
  readonly isCategorical: boolean;
  /** The largest code that training saw: -1 if the column was unused, and Infinity if it held no codes. */
  readonly largestCode: number;
  readonly given?: readonly Label[];
}

/** `info` is a numeric feature's [min:max], a categorical feature's codes, or "none" if it is unused. */
function largestCodeOf(info: string): number {
  if (info === 'none') return -1;
  const isRange = info.startsWith('[');
  const values = (isRange ? info.slice(1, -1) : info).split(':').map(Number);
  const areCodes = values.every((value) => Number.isInteger(value) && value >= (isRange ? 0 : -1));
  return areCodes ? values.reduce((a, b) => Math.max(a, b)) : Infinity;
}

const fits = (column: Column, list: readonly Label[]): boolean => column.largestCode < list.length;

function canHold(columns: readonly Column[], lists: readonly Label[][]): boolean {
  let placed = 0;
  for (const column of columns) if (placed < lists.length && fits(column, lists[placed])) placed++;
  return placed === lists.length;
}

/**
 * Finds a numeric column that list `at` suits as well as `paired`. Only a list of numbers can go wrong in
 * silence, since a numeric column refuses text.
 */
function findRival(
  columns: readonly Column[],
  lists: readonly Label[][],
  at: number,
  paired: Column,
): Column | undefined {
  const list = lists[at];
  if (paired.given || list.every((label, code) => typeof label !== 'number' || label === code))
    return undefined;
  return columns.find(
    (column) =>
      !column.isCategorical &&
      fits(column, list) &&
      column.largestCode >= Math.max(paired.largestCode, 0) &&
      canHold(columns.slice(0, column.index), lists.slice(0, at)) &&
      canHold(columns.slice(column.index + 1), lists.slice(at + 1)),
  );
}

function askForCategories(finding: string): EnsembleError {
  return new EnsembleError(
    'INVALID_OPTION',
    `${finding}. Give the categories of each pandas category column in option categories, or {} to pass codes.`,
  );
}

/** Returns the features with the lists as their categories, or throws if the pairing is in doubt. */
export function withPandasCategories(
  features: readonly Partial<Feature>[],
  infos: readonly string[],
  allLists: readonly Label[][],
  { categories, featureNames }: ImportOptions,
): Partial<Feature>[] {
  const columns = features.map(({ name: own = '', type }, index): Column => {
    const name = featureNames?.[index] ?? own;
    const given = categories && Object.hasOwn(categories, name) ? categories[name] : undefined;
    const largestCode = largestCodeOf(infos[index]);
    return { index, name, given, largestCode, isCategorical: type === 'category' };
  });
  // A list that the caller gives to a numeric column is that column's.
  const lists = [...allLists];
  for (const { given, isCategorical } of columns) {
    const at = isCategorical ? -1 : lists.findIndex((list) => String(list) === String(given));
    if (given && at >= 0) lists.splice(at, 1);
  }
  const paired = columns.filter(({ isCategorical }) => isCategorical);
  const result = [...features];
  if (lists.length === 0) return result;
  if (lists.length !== paired.length || paired.some((column, at) => !fits(column, lists[at]))) {
    if (categories) return result;
    throw askForCategories(
      `The file's ${lists.length} lists in ${LISTS_KEY} do not pair with its ${paired.length} ` +
        'categorical features, as when a pandas column is ordered',
    );
  }
  const open = columns.map((column) =>
    column.given && !column.isCategorical ? { ...column, largestCode: Infinity } : column,
  );
  for (const [at, column] of paired.entries()) {
    const rival = findRival(open, lists, at, column);
    if (rival && categories && Object.keys(categories).length === 0) return [...features];
    if (rival) {
      throw askForCategories(
        `The list that starts with ${show(lists[at][0])} in ${LISTS_KEY} could be of ` +
          `${show(column.name)} or of ${show(rival.name)}`,
      );
    }
    result[column.index] = { ...features[column.index], categories: lists[at] };
  }
  return result;
}
