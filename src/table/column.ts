// Converts one column's cells to float64: a number, epoch milliseconds or a category's index, with
// NaN for missing.

import { invalidData, show } from '../core/errors.js';
import { isDate } from '../data/cells.js';
import type { DateOrder, DecimalMark, Notation } from '../data/reading.js';
import type { ReadContext } from './context.js';
import { type CellKind, Evidence } from './evidence.js';
import { KnownCategories } from './known-categories.js';
import { BOOLEAN, Levels } from './levels.js';
import { PLAIN_DECIMAL, PLAIN_INTEGER } from './number-text.js';
import { withRemedies } from './remedies.js';
import type { Chunk, ColumnType, PlainNumbers } from './types.js';

/** A column's type and notation. They are guesses until the whole file has been read. */
export interface ColumnFormat {
  type?: ColumnType;
  decimal?: DecimalMark;
  dateOrder?: DateOrder;
  unit?: Notation['unit'];
  /** Whether some cells do not suit the type, so that their rows must be skipped. */
  hasStrays?: boolean;
}

const CELLS_PER_GUESS = 256;
/** pandas leaves out the clock if all of a column's durations are whole days. */
const WHOLE_DAYS = /^(-?\d+ days)$/;

export class Column {
  readonly evidence: Evidence;
  /** The type that the options or the model give this column. */
  readonly declared?: ColumnType;
  readonly levels: Levels;
  /** Whether a word such as None was stored as missing before the type could be guessed. */
  lostCategories = false;
  private readonly missingNumbers: ReadonlySet<number>;
  private readonly heldTimes: boolean;

  /** The column adds to `badRows` the rows of the cells that do not suit its format. */
  constructor(
    readonly name: string,
    readonly format: ColumnFormat,
    private readonly context: ReadContext,
    private readonly locate: (row: number) => string,
    private readonly badRows?: Set<number>,
  ) {
    const { options } = context;
    this.declared = context.declaredType(name);
    format.type ??= this.declared;
    const missing = new Set(options.missing?.map((text) => text.trim()));
    this.missingNumbers = new Set(
      [...missing].filter((text) => PLAIN_DECIMAL.test(text)).map(Number),
    );
    this.evidence = new Evidence(missing);
    const { categories, notation } = context.known(name) ?? {};
    this.heldTimes = notation?.unit === 'time';
    this.levels = new Levels({
      name,
      locate,
      missing: options.missing && missing,
      known: categories && new KnownCategories(categories, options.decimal ?? notation?.decimal),
      hasEmptyText: context.delimiter === undefined,
      examine: (text, row) => {
        if (this.declared !== 'category') return this.evidence.examine(text, row);
        this.evidence.recordWord(text, row);
        return 'word';
      },
    });
  }

  /** Writes column `index` of the chunk to `out`, [chunk.rows]. */
  read(chunk: Chunk, index: number, firstRow: number, out: Float64Array): void {
    const plain = this.format.type === 'number' ? chunk.plain?.(index) : undefined;
    if (plain && this.addsNoEvidence(plain)) this.copyNumbers(plain.values, firstRow, out);
    else this.readCells(chunk.cells(index), firstRow, out);
    if (this.format.type !== 'number' || this.missingNumbers.size === 0) return;
    for (let row = 0; row < out.length; row++)
      if (this.missingNumbers.has(out[row])) out[row] = NaN;
  }

  /** Whether examining these cells one by one would add no evidence. */
  private addsNoEvidence({ mark, provesMark }: PlainNumbers): boolean {
    const { decimal, units } = this.evidence;
    if (!units.has('')) return false;
    if (!mark) return true;
    if (mark !== this.format.decimal) return false;
    return decimal.proofs.has(mark) || (!provesMark && decimal.ambiguous !== undefined);
  }

  private copyNumbers(values: ArrayLike<number>, firstRow: number, out: Float64Array): void {
    out.set(values);
    let count = 0;
    for (let row = 0; row < out.length; row++) {
      if (!Number.isNaN(out[row]) && count++ === 0)
        this.evidence.recordFirst('number', out[row], firstRow + row);
    }
    this.evidence.counts.number += count;
  }

  private readCells(cells: ArrayLike<unknown>, firstRow: number, out: Float64Array): void {
    if (!this.format.type) this.guess(cells, firstRow);
    if (this.format.type === 'category') {
      for (let row = 0; row < out.length; row++) out[row] = this.toCode(cells[row], firstRow + row);
    } else if (cells instanceof Float64Array || cells instanceof Float32Array) {
      this.copyNumbers(cells, firstRow, out);
    } else this.readValues(cells, firstRow, out);
  }

  private readValues(cells: ArrayLike<unknown>, firstRow: number, out: Float64Array): void {
    const { decimal, units, counts, first } = this.evidence;
    const { type } = this.format;
    // Once a plain number or a Date has been examined, further such cells add only to the counts.
    const knowsDots = this.format.decimal === '.' && decimal.proofs.has('.');
    const plain = knowsDots ? PLAIN_DECIMAL : PLAIN_INTEGER;
    const knowsText = units.has('') && first.number !== undefined;
    for (let row = 0; row < out.length; row++) {
      const cell = cells[row];
      const isNumber =
        typeof cell === 'string'
          ? knowsText && plain.test(cell)
          : (typeof cell === 'number' || typeof cell === 'bigint') && first.number !== undefined;
      if (isNumber && (type === 'number' || !this.badRows)) {
        out[row] = Number(cell);
        if (!Number.isNaN(out[row])) counts.number++;
      } else if (first.date && cell instanceof Date && type === 'date') {
        out[row] = cell.getTime();
        counts.date++;
      } else out[row] = this.toValue(cell, firstRow + row);
    }
  }

  /** Guesses the type from the first cells. A wrong guess only costs a second pass over the file. */
  private guess(cells: ArrayLike<unknown>, firstRow: number): void {
    const trial = new Column(this.name, {}, this.context, this.locate);
    const { counts } = trial.evidence;
    for (let row = 0; row < cells.length && row - counts.missing < CELLS_PER_GUESS; row++)
      trial.toValue(cells[row], firstRow + row);
    const { number, code, date, word } = counts;
    if (code > 0 || word > number + date) this.format.type = 'category';
    else if (number + date > 0) this.format.type = date > number ? 'date' : 'number';
    else {
      const isCategory = (cell: unknown): boolean =>
        typeof cell === 'string' && !this.levels.isMissing(cell.trim());
      this.lostCategories ||= Array.from(cells).some(isCategory);
    }
  }

  private kindOfTyped(cell: unknown, row: number): CellKind {
    if (cell === null || cell === undefined || Number.isNaN(cell)) return 'missing';
    if (typeof cell === 'number' || typeof cell === 'bigint') return 'number';
    if (typeof cell === 'boolean') return 'word';
    if (isDate(cell)) return Number.isNaN(cell.getTime()) ? 'missing' : 'date';
    throw withRemedies(
      invalidData(
        `Column ${show(this.name)} holds ${show(cell)} at ${this.locate(row)}, but a cell must be ` +
          'one value. Flatten the column, or leave it out with the drop option.',
      ),
      [{ drop: [this.name] }],
    );
  }

  private toValue(cell: unknown, row: number): number {
    const { evidence, format } = this;
    const trimmed = typeof cell === 'string' ? cell.trim() : undefined;
    const text = this.heldTimes ? trimmed?.replace(WHOLE_DAYS, '$1 00:00:00') : trimmed;
    if (this.declared === 'number') {
      if (typeof cell === 'boolean') return Number(cell);
      if (text && BOOLEAN.test(text)) return Number(text.toLowerCase() === 'true');
    }
    const kind = text === undefined ? this.kindOfTyped(cell, row) : evidence.examine(text, row);
    evidence.counts[kind]++;
    if (text === undefined) evidence.recordFirst(kind, cell, row);
    if (this.badRows && !this.suits(kind, text !== undefined)) this.badRows.add(row);
    if (kind === 'missing' || kind === 'word') return NaN;
    if (text === undefined) return Number(cell);
    const [first, second] = evidence.readings;
    if (first === second) return first;
    if (kind === 'date') {
      format.dateOrder ??= Number.isNaN(first) ? 'mdy' : 'dmy';
      return format.dateOrder === 'dmy' ? first : second;
    }
    format.decimal ??= Number.isNaN(first) ? ',' : '.';
    return format.decimal === '.' ? first : second;
  }

  private suits(kind: CellKind, isText: boolean): boolean {
    if (kind === 'missing' || kind === 'word') return kind === 'missing';
    if (this.format.type !== 'date') return kind !== 'date';
    return kind === 'date' || (this.declared === 'date' && !isText);
  }

  private toCode(cell: unknown, row: number): number {
    const { evidence } = this;
    if (typeof cell !== 'string' && this.kindOfTyped(cell, row) === 'missing') {
      evidence.counts.missing++;
      return NaN;
    }
    const text = typeof cell === 'string' ? cell : isDate(cell) ? cell.toJSON() : String(cell);
    const { kind, code } = this.levels.of(text, row);
    evidence.counts[kind]++;
    return code;
  }
}
