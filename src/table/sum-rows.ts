// Decides which rows are sums of other rows, such as a spreadsheet's total and subtotals.
import { groupBy } from './spelling.js';

/** A row whose cell in one column may be the sum of other cells. */
export interface Sum {
  readonly row: number;
  /** Roughly how often an ordinary column has such a cell. At 1, only a label can tell. */
  readonly chance: number;
  /** The row whose label speaks for this one, if it is one of a series. */
  readonly labelRow?: number;
  /** Whether the cell is the mean instead, as is often written beside a total. */
  readonly isMean?: boolean;
}

/** A row is named if an ordinary file would show as much this rarely. */
const DOUBT = 5e-4;

/** The chance that any of so many columns agree as well as the best of these do. */
function jointChance(sums: readonly Sum[], columns: number): number {
  return sums
    .map(({ chance }) => chance)
    .sort((a, b) => a - b)
    .reduce((all, chance, at) => all * Math.min((chance * (columns - at)) / (at + 1), 1), 1);
}

/**
 * Returns the rows that are sums beyond doubt, ascending, each with a column that shows it, and then
 * any means beside them. `columns` maps the name of every number column to its sums.
 */
export function findSumRows(
  columns: ReadonlyMap<string, readonly Sum[]>,
  isLabelled: (row: number, asMean: boolean) => boolean,
): { row: number; column: string }[] {
  const all = [...columns].flatMap(([column, sums]) => sums.map((sum) => ({ ...sum, column })));
  const named = (areMeans: boolean): { row: number; column: string }[] => {
    const some = all.filter(({ isMean = false }) => isMean === areMeans);
    return [...groupBy(some, ({ row }) => String(row)).values()]
      .filter(
        (sums) =>
          sums.some(({ row, labelRow = row }) => isLabelled(labelRow, areMeans)) ||
          jointChance(sums, columns.size) <= DOUBT,
      )
      .map(([{ row, column }]) => ({ row, column }))
      .sort((a, b) => a.row - b.row);
  };
  const sums = named(false);
  if (sums.length === 0) return [];
  return [...sums, ...named(true).filter((mean) => sums.every(({ row }) => row !== mean.row))];
}
