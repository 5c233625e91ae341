// Finds the rows that are sums of other rows, such as a spreadsheet's total and subtotals.

/** A row whose cell in one column is the sum of `terms` other cells that are not 0. */
export interface Sum {
  readonly row: number;
  readonly terms: number;
  /** Whether the row is where sums are written: first, last, or closing each block of rows. */
  readonly isInPlace: boolean;
}

/** The cells that a spreadsheet shows are rounded, so their sum may differ this much from its total. */
const ROUNDING = 1e-4;
/** A sum of so many terms is no coincidence. */
const MANY_TERMS = 8;
const MAX_SUBTOTALS = 100_000;

function isSumOf(value: number, sum: number): boolean {
  const tolerance = Number.isInteger(value) && Number.isInteger(sum) ? 0 : ROUNDING;
  return Math.abs(value - sum) <= tolerance * Math.abs(value) && Number.isFinite(value);
}

/** Follows the cells of one number column, in constant memory but for its subtotals. */
export class SumFinder {
  private terms = 0;
  private total = 0;
  /** The first, the last and the largest cell that is not 0. Only these can be the total. */
  private first = { row: -1, value: 0 };
  private last = { row: -1, value: 0 };
  private largest = { row: -1, value: 0 };
  /** The cells since the last subtotal. */
  private block = { sum: 0, terms: 0 };
  private readonly subtotals: (Sum & { value: number })[] = [];

  /** `rows` is the number of rows before the first cell. */
  constructor(private rows: number) {}

  add(values: Float64Array): void {
    let { terms, total } = this;
    let { sum, terms: blockTerms } = this.block;
    let [last, largest, most] = [-1, -1, Math.abs(this.largest.value)];
    for (let at = 0; at < values.length; at++) {
      const value = values[at];
      const size = Math.abs(value);
      if (!(size > 0)) continue;
      if (terms++ === 0) this.first = { row: this.rows + at, value };
      total += value;
      last = at;
      if (size > most) {
        most = size;
        largest = at;
      }
      const closesBlock = Math.abs(value - sum) <= ROUNDING * size && isSumOf(value, sum);
      if (closesBlock && this.subtotals.length < MAX_SUBTOTALS) {
        this.subtotals.push({ row: this.rows + at, value, terms: blockTerms, isInPlace: true });
        sum = blockTerms = 0;
      } else {
        sum += value;
        blockTerms++;
      }
    }
    if (last >= 0) this.last = { row: this.rows + last, value: values[last] };
    if (largest >= 0) this.largest = { row: this.rows + largest, value: values[largest] };
    Object.assign(this, { terms, total, block: { sum, terms: blockTerms } });
    this.rows += values.length;
  }

  sums(): Sum[] {
    const { first, last, largest, total, rows } = this;
    const terms = this.terms - 1;
    const grand = [last, first, largest].find(({ value }) => isSumOf(value, total - value));
    if (grand && terms >= 2)
      return [{ row: grand.row, terms, isInPlace: grand.row === 0 || grand.row === rows - 1 }];
    return this.closingRows();
  }

  /** The subtotals, if every block of the column ends in one, and then any total of those. */
  private closingRows(): Sum[] {
    const { subtotals, block, last } = this;
    // A block of one row is only a repeated value, and blocks of one sum are a cycle such as 1, 2, 3.
    const longer = new Set(subtotals.filter(({ terms }) => terms > 1).map(({ value }) => value))
      .size;
    if (longer < 2 || 2 * longer < subtotals.length) return [];
    const sum = subtotals.reduce((all, { value }) => all + value, 0);
    const hasTotal = block.terms === 1 && isSumOf(last.value, sum);
    if (block.terms > 0 && !hasTotal) return [];
    const terms = subtotals.reduce((all, each) => all + each.terms, 0);
    const closing = [...subtotals.map(({ row }) => row), ...(hasTotal ? [last.row] : [])];
    return closing.map((row) => ({ row, terms, isInPlace: last.row === this.rows - 1 }));
  }
}

/**
 * Returns the rows that are sums beyond doubt, ascending, each with a column that shows it. `columns`
 * maps the name of every number column to its sums. Small whole numbers add up by chance, so one
 * short sum needs a label such as "Total", or other columns that agree.
 */
export function findSumRows(
  columns: ReadonlyMap<string, readonly Sum[]>,
  isLabelled: (row: number) => boolean,
): { row: number; column: string }[] {
  const byRow = new Map<number, (Sum & { column: string })[]>();
  for (const [column, sums] of columns) {
    for (const sum of sums) byRow.set(sum.row, [...(byRow.get(sum.row) ?? []), { ...sum, column }]);
  }
  return [...byRow]
    .filter(([row, sums]) => {
      const agreeing = sums.filter(({ terms }) => terms > 2).length;
      return (
        isLabelled(row) ||
        sums.some(({ isInPlace, terms }) => isInPlace && terms >= MANY_TERMS) ||
        (agreeing > 1 && 2 * agreeing >= columns.size)
      );
    })
    .map(([row, [{ column }]]) => ({ row, column }))
    .sort((a, b) => a.row - b.row);
}
