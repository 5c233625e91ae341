// Detects a CSV file's delimiter, and its header row below any title lines.
import { readDate } from './date-text.js';
import { readNumber } from './number-text.js';

export type Row = readonly string[];

/** The earlier delimiter wins a tie. A comma comes late because it often appears inside cells. */
const DELIMITERS = ['\t', ';', ',', '|'];

/** Counts a row's cells, leaving out trailing blank cells. */
export function usedLength(row: Row): number {
  let length = row.length;
  while (length > 0 && row[length - 1].trim() === '') length--;
  return length;
}

function isValue(cell: string): boolean {
  return (readNumber(cell.trim()) ?? readDate(cell.trim())) !== undefined;
}

/** Returns the commonest length of non-blank rows (the longest on a tie), and its share of them. */
function usualLength(rows: readonly Row[]): { length: number; share: number } {
  const filled = rows.filter((row) => usedLength(row) > 0);
  const counts = new Map<number, number>();
  for (const { length } of filled) counts.set(length, (counts.get(length) ?? 0) + 1);
  const [[length, count] = [0, 0]] = [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0]);
  return { length, share: count / filled.length };
}

/**
 * Returns the delimiter that gives the most rows an equal length above 1, or else a comma. `usual` is
 * that of a model's training file, which is tried too.
 */
export function findDelimiter(
  split: (delimiter: string) => readonly Row[],
  hasHeader: boolean,
  usual?: string,
): string {
  let best = { delimiter: ',', share: 0 };
  const isUnusual = usual !== undefined && !DELIMITERS.includes(usual);
  for (const delimiter of isUnusual ? [...DELIMITERS, usual] : DELIMITERS) {
    const rows = split(delimiter);
    const { length, share } = usualLength(rows);
    // Decimal commas also split data rows evenly, but they do not split the header.
    const header = rows[findHeader(rows)];
    const score = !hasHeader || (header?.length > 1 && !looksLikeData(header)) ? share : share / 4;
    if (length > 1 && score > best.share) best = { delimiter, share: score };
  }
  return best.delimiter;
}

/** Returns a row's numbers, if they are at least half of it. */
function mostlyNumbers(row: Row): number[] | undefined {
  const numbers = row.flatMap((cell) => {
    const readings = readNumber(cell.trim());
    return readings ? [readings.dot || readings.comma] : [];
  });
  return numbers.length * 2 >= usedLength(row) ? numbers : undefined;
}

/** Whether at least half a row is numbers. Ascending numbers, such as years, count as a header. */
export function looksLikeData(row: Row): boolean {
  return Boolean(mostlyNumbers(row)?.some((value, at, all) => at > 0 && !(value > all[at - 1])));
}

/** Whether a header could also be data. Whole numbers that count up, as years and pandas's names do, could not. */
export function mayBeData(row: Row): boolean {
  const countsUp = (value: number, at: number, [first]: number[]): boolean =>
    Number.isInteger(value) && value === first + at;
  return mostlyNumbers(row)?.every(countsUp) === false;
}

/** Returns the index of the header among the file's first rows, or -1 if all are blank. */
export function findHeader(rows: readonly Row[]): number {
  const { length } = usualLength(rows);
  const used = Math.max(...rows.map((row) => (row.length === length ? usedLength(row) : 0)));
  const full = rows.findIndex((row) => row.length === length && usedLength(row) === used);
  // The first full row is surely the header only if it is all words, with values below. Otherwise
  // a shorter row above may be the header, and skipping that would turn a data row into names.
  const isNamed = full >= 0 && !rows[full].some(isValue);
  if (isNamed && rows.slice(full + 1).some((row) => row.some(isValue))) {
    const wide = rows.findIndex((row) => usedLength(row) >= used && row.length <= length + 1);
    return wide === full - 1 && usedLength(rows[wide]) === used ? wide : full;
  }
  // A row of one cell is a title, unless it heads a single column that decimal commas seem to split.
  const first = rows.findIndex((row) => usedLength(row) > 0);
  const divided = rows.findIndex((row) => usedLength(row) > 1);
  const isOneColumn = divided === first + 1 && rows[divided].every(isValue);
  return used <= 1 || isOneColumn ? first : divided;
}
