// Follows a number column for cells that sum the block of rows above them, or the block below.
import type { Sum } from './sum-rows.js';

interface Subtotal {
  readonly row: number;
  readonly value: number;
  readonly terms: number;
  /** The sum of the terms' sizes. */
  readonly gross: number;
}

/** The cells that a spreadsheet shows are rounded, so their sum may differ this much from its total. */
const ROUNDING = 1e-4;
/** A sum of so many terms is seldom a coincidence. */
export const MANY_TERMS = 8;
/** The chance of a sum of fewer terms. A second column must agree with it. */
export const FEW_TERMS_CHANCE = 0.01;
const MAX_SUBTOTALS = 100_000;

function isSumOf(value: number, sum: number): boolean {
  const gap = Math.abs(value - sum);
  if (!(gap <= ROUNDING * Math.abs(value)) || !Number.isFinite(value)) return false;
  return gap === 0 || !(Number.isInteger(value) && Number.isInteger(sum));
}

/** `rest` is the cells after the last block, and `last` is the row of the final one. */
function judge(
  found: readonly Subtotal[],
  rest: { sum: number; terms: number },
  last: number,
): Sum[] {
  const sumOf = (get: (each: Subtotal) => number): number =>
    found.reduce((all, each) => all + get(each), 0);
  // A block of one row is only a repeated value, and blocks of one sum are a cycle such as 1, 2, 3.
  const longer = new Set(found.filter(({ terms }) => terms > 1).map(({ value }) => value)).size;
  if (longer === 0 || 2 * longer < found.length) return [];
  const hasTotal =
    rest.terms === 1 &&
    isSumOf(
      rest.sum,
      sumOf(({ value }) => value),
    );
  const isWhole = longer > 1 && (rest.terms === 0 || hasTotal);
  // Cells of both signs cancel, so their running sum keeps meeting a cell by chance.
  const cancels = sumOf(({ gross }) => gross) > 1.5 * sumOf(({ value }) => Math.abs(value));
  if (cancels && !isWhole) return [];
  const terms = sumOf((each) => each.terms);
  const isSeries = !cancels && (isWhole || longer > 3);
  const [first] = found;
  // Other blocks prove nothing, even with a label, if the first is one cell or mostly empty rows.
  if (!isSeries && (first.terms < 2 || first.row > 2 * first.terms)) return [];
  const chance = !isSeries ? 1 : terms < MANY_TERMS ? FEW_TERMS_CHANCE : 0;
  const rows = [...found.map(({ row }) => row), ...(hasTotal ? [last] : [])];
  return rows.map((row) => ({ row, chance, labelRow: rows[0] }));
}

/** Finds subtotals that each close a block. */
export class ClosingSubtotals {
  private block = { sum: 0, terms: 0, gross: 0 };
  private readonly found: Subtotal[] = [];

  add(values: Float64Array, firstRow: number): void {
    let { sum, terms, gross } = this.block;
    for (let at = 0; at < values.length; at++) {
      const value = values[at];
      const size = Math.abs(value);
      if (!(size > 0)) continue;
      if (isSumOf(value, sum) && this.found.length < MAX_SUBTOTALS) {
        this.found.push({ row: firstRow + at, value, terms, gross });
        sum = terms = gross = 0;
      } else {
        sum += value;
        gross += size;
        terms++;
      }
    }
    this.block = { sum, terms, gross };
  }

  sums(lastRow: number): Sum[] {
    return judge(this.found, this.block, lastRow);
  }
}

/** Finds subtotals that each open a block, as a pivot table writes them. */
export class OpeningSubtotals {
  private block?: { row: number; value: number; sum: number; terms: number; gross: number };
  private readonly found: Subtotal[] = [];
  /** An ordinary column soon runs far past its first cell, and then costs nothing more. */
  private isOver = false;

  add(values: Float64Array, firstRow: number): void {
    for (let at = 0; at < values.length && !this.isOver; at++) {
      const { block } = this;
      const value = values[at];
      if (!(Math.abs(value) > 0)) continue;
      if (!block) {
        this.block = { row: firstRow + at, value, sum: 0, terms: 0, gross: 0 };
        continue;
      }
      block.sum += value;
      block.gross += Math.abs(value);
      block.terms++;
      if (isSumOf(block.value, block.sum)) {
        this.found.push(block);
        this.block = undefined;
      }
      this.isOver = block.gross > 4 * Math.abs(block.value) || this.found.length > MAX_SUBTOTALS;
    }
  }

  sums(lastRow: number): Sum[] {
    const { block, found, isOver } = this;
    // A lone block is the whole column, whose total is weighed elsewhere.
    if (isOver || block?.terms || found.length < 2) return [];
    return judge(found, { sum: block?.value ?? 0, terms: block ? 1 : 0 }, lastRow);
  }
}
