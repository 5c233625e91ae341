// Where the table is in a CSV file: its delimiter, and the header below any title.
import { readDate } from './date-text.js';
import { readNumber } from './number-text.js';

export type Row = readonly string[];

/** On a tie the earlier wins, since a comma is the likeliest to be part of a cell. */
const DELIMITERS = ['\t', ';', ',', '|'];

/** The number of cells up to the last that is not blank. */
export function usedLength(row: Row): number {
  let length = row.length;
  while (length > 0 && row[length - 1].trim() === '') length--;
  return length;
}

function isValue(cell: string): boolean {
  return (readNumber(cell.trim()) ?? readDate(cell.trim())) !== undefined;
}

/** The commonest length of the rows that are not blank, or the greatest of those that tie. */
function usualLength(rows: readonly Row[]): { length: number; share: number } {
  const filled = rows.filter((row) => usedLength(row) > 0);
  const counts = new Map<number, number>();
  for (const { length } of filled) counts.set(length, (counts.get(length) ?? 0) + 1);
  const [[length, count] = [0, 0]] = [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0]);
  return { length, share: count / filled.length };
}

/** The delimiter that divides the most rows alike, or a comma if none does. */
export function findDelimiter(split: (delimiter: string) => readonly Row[]): string {
  let best = { delimiter: ',', share: 0 };
  for (const delimiter of DELIMITERS) {
    const rows = split(delimiter);
    const { length, share } = usualLength(rows);
    // Decimal commas divide rows evenly too, but no header above them.
    const header = rows[findHeader(rows)];
    const score = header?.length > 1 && !looksLikeData(header) ? share : share / 4;
    if (length > 1 && score > best.share) best = { delimiter, share: score };
  }
  return best.delimiter;
}

/** Whether a row has the numbers of a data row, and not years or wavelengths, which ascend. */
export function looksLikeData(row: Row): boolean {
  const numbers = row.flatMap((cell) => {
    const readings = readNumber(cell.trim());
    return readings ? [readings.dot || readings.comma] : [];
  });
  const ascends = numbers.every((value, at) => at === 0 || value > numbers[at - 1]);
  return numbers.length * 2 >= usedLength(row) && !ascends;
}

/** The index of the header among the file's first rows, or -1 if all are blank. */
export function findHeader(rows: readonly Row[]): number {
  const { length } = usualLength(rows);
  const used = Math.max(...rows.map((row) => (row.length === length ? usedLength(row) : 0)));
  const full = rows.findIndex((row) => row.length === length && usedLength(row) === used);
  // Only words above values are surely a header. Otherwise it may be the header that is too short,
  // and to skip it would turn the first row of data into names.
  const isNamed = full >= 0 && !rows[full].some(isValue);
  if (isNamed && rows.slice(full + 1).some((row) => row.some(isValue))) {
    const wide = rows.findIndex((row) => usedLength(row) >= used && row.length <= length + 1);
    return wide === full - 1 && usedLength(rows[wide]) === used ? wide : full;
  }
  // A title has one cell. So has the header of one column, whose decimal commas seem to divide it.
  const first = rows.findIndex((row) => usedLength(row) > 0);
  const divided = rows.findIndex((row) => usedLength(row) > 1);
  const isOneColumn = divided === first + 1 && rows[divided].every(isValue);
  return used <= 1 || isOneColumn ? first : divided;
}
