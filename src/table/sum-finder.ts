// Follows a number column for a cell that is the total of the others, and weighs it against chance.
import { ClosingSubtotals, FEW_TERMS_CHANCE, MANY_TERMS, OpeningSubtotals } from './subtotals.js';
import type { Sum } from './sum-rows.js';

/** A cell that is neither missing nor 0. */
interface Cell {
  readonly row: number;
  readonly value: number;
}

/** The cells that a total may be of. */
interface Terms {
  readonly count: number;
  readonly sum: number;
  readonly largest: number;
  /** Those at the start and the end of the column. */
  readonly sample: readonly Cell[];
}

const HEAD_CELLS = 32;
/** A total may share the foot of a table with a few other rows, such as a mean or a note. */
const TAIL_CELLS = 6;
const MAX_DECIMALS = 6;
/** The relative error of a cell that has more decimals, which may have been a float32. */
const PRECISION = 1e-6;
/** A total stands out if it is this many times its largest term. */
const OUTSTANDING = 3;
/** Cells of up to this many places are taken to be exact. */
const SMALL_COUNT = 50;
/** A labelled total may be off by this share, as when rows were edited after it was pasted. */
const STALE = 0.25;

const divisorOf = (a: number, b: number): number => (b === 0 ? a : divisorOf(b, a % b));

/** Returns the last decimal place of the cells, and the step of which all are multiples. */
function gridOf(cells: readonly Cell[]): { place: number; step: number } {
  for (let scale = 1; scale <= 10 ** MAX_DECIMALS; scale *= 10) {
    const scaled = cells.map(({ value }) => Math.abs(value) * scale);
    if (scaled.every((size) => Math.abs(size - Math.round(size)) <= 1e-13 * size))
      return { place: 1 / scale, step: scaled.map(Math.round).reduce(divisorOf, 0) / scale };
  }
  return { place: 0, step: 0 };
}

/**
 * Returns the chance that an ordinary cell is as near to the sum of the terms, or undefined if it is
 * not near. `places` counts the rows where such a cell was looked for.
 */
function chanceOf(value: number, terms: Terms, places: number): number | undefined {
  const { count, sum, largest, sample } = terms;
  const [size, gap] = [Math.abs(value), Math.abs(value - sum)];
  const standsOut = size >= OUTSTANDING * largest;
  if (count < 2 || !(gap <= STALE * size) || size === Infinity) return undefined;
  const { place, step } = gridOf(sample);
  const error = place > 0 ? 1e-12 * size : PRECISION * size;
  // Each term is rounded by up to half a place. Small counts are not rounded at all.
  const rounding = largest > SMALL_COUNT * place ? place * Math.sqrt(count) : 0;
  if (gap > error + rounding) return standsOut ? 1 : undefined;
  const isExact = gap <= error;
  // A value that comes again, or that doubles the one before, follows a pattern of the data.
  const isPattern = sample.some((cell) => cell.value === value || 2 * cell.value === value);
  const nearness = (2 * gap + step + error) / Math.max(size, largest);
  const chance = places * nearness * Math.min(largest / size, 1) ** 2;
  // Cells of both signs cancel, and meet an ordinary cell so often that even a label proves nothing.
  const isOrdinary = size <= (count < MANY_TERMS ? 1 : 1 + STALE) * largest;
  if (isOrdinary && (isPattern || nearness > FEW_TERMS_CHANCE)) return undefined;
  if (count < 3 || (isPattern && !standsOut)) return isExact ? 1 : undefined;
  if (count < MANY_TERMS) return Math.min(Math.max(chance, FEW_TERMS_CHANCE), 1);
  return isExact && standsOut && places === 1 ? 0 : Math.min(chance, 1);
}

/** Takes constant memory, but for the subtotals that it finds. */
export class SumFinder {
  private readonly head: Cell[] = [];
  private tail: Cell[] = [];
  /** The cells before the tail: the largest, and the size of the next largest. */
  private body = { count: 0, sum: 0, top: { row: -1, value: 0 }, second: 0 };
  /** The number of cells that are 0, which a mean counts. */
  private zeros = 0;
  private readonly subtotals = [new ClosingSubtotals(), new OpeningSubtotals()];

  /** `rows` is the number of rows before the first cell. */
  constructor(private rows: number) {}

  add(values: Float64Array): void {
    const { head, rows } = this;
    for (const finder of this.subtotals) finder.add(values, rows);
    for (let at = 0; at < values.length && head.length < HEAD_CELLS; at++)
      if (Math.abs(values[at]) > 0) head.push({ row: rows + at, value: values[at] });
    const last: Cell[] = [];
    let end = values.length;
    while (end > 0 && last.length < TAIL_CELLS) {
      const value = values[--end];
      if (value === 0) this.zeros++;
      else if (!Number.isNaN(value)) last.unshift({ row: rows + end, value });
    }
    const tail = [...this.tail, ...last];
    this.tail = tail.splice(-TAIL_CELLS);
    for (const { row, value } of tail) this.addToBody(Float64Array.of(value), row);
    this.addToBody(values.subarray(0, end), rows);
    this.rows += values.length;
  }

  private addToBody(values: Float64Array, firstRow: number): void {
    let { count, sum, top, second } = this.body;
    let [most, mostAt, zeros] = [Math.abs(top.value), -1, 0];
    for (let at = 0; at < values.length; at++) {
      const size = Math.abs(values[at]);
      if (size === 0) zeros++;
      if (!(size > 0)) continue;
      count++;
      sum += values[at];
      if (size <= second) continue;
      second = Math.min(size, most);
      if (size > most) {
        most = size;
        mostAt = at;
      }
    }
    if (mostAt >= 0) top = { row: firstRow + mostAt, value: values[mostAt] };
    this.body = { count, sum, top, second };
    this.zeros += zeros;
  }

  /** The body and the first `length` cells of the tail, without `except`. */
  private terms(length: number, except?: Cell): Terms {
    const { body, head, tail } = this;
    const end = tail[length]?.row ?? Infinity;
    const isTerm = ({ row }: Cell): boolean => row < end && row !== except?.row;
    const late = tail.slice(0, length);
    const largest = except?.row === body.top.row ? body.second : Math.abs(body.top.value);
    return {
      count: body.count + length - (except ? 1 : 0),
      sum: late.reduce((sum, { value }) => sum + value, body.sum) - (except?.value ?? 0),
      largest: Math.max(largest, ...late.filter(isTerm).map(({ value }) => Math.abs(value))),
      sample: [...head, ...late].filter(isTerm),
    };
  }

  /** Returns the likeliest sum for each row that may be one, and the means at the foot. */
  sums(): Sum[] {
    const { head, tail, body, rows } = this;
    if (tail.length === 0) return [];
    const best = new Map<number, Sum>();
    const keep = (sum: Sum): void => {
      if (sum.chance < (best.get(sum.row)?.chance ?? Infinity)) best.set(sum.row, sum);
    };
    const weigh = ({ row, value }: Cell, terms: Terms, places: number): void => {
      // The few cells of a sparse column add up too easily.
      if (terms.count < Math.min(MANY_TERMS, (rows - 1) / 2)) return;
      const chance = chanceOf(value, terms, places);
      if (chance !== undefined) keep({ row, chance });
    };
    for (const cell of [head[0], ...tail, ...(body.count > 0 ? [body.top] : [])]) {
      const isAtEnd = cell.row === 0 || cell.row === rows - 1;
      weigh(cell, this.terms(tail.length, cell), isAtEnd ? 1 : rows);
    }
    const means = new Set<number>();
    for (const [length, first] of tail.entries()) {
      if (length === 0 || first.row < rows - 2 * TAIL_CELLS) continue;
      const terms = this.terms(length);
      const mean = terms.sum / (terms.count + this.zeros);
      for (const cell of tail.slice(length)) {
        weigh(cell, terms, Math.min(TAIL_CELLS ** 2, rows));
        if (Math.abs(cell.value - mean) <= gridOf([cell]).place + PRECISION * Math.abs(mean))
          means.add(cell.row);
      }
    }
    for (const finder of this.subtotals) finder.sums(tail[tail.length - 1].row).forEach(keep);
    return [...best.values(), ...[...means].map((row) => ({ row, chance: 1, isMean: true }))];
  }
}
