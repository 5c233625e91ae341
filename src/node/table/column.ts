// Converts one column's cells to float64: a number, epoch milliseconds or a category's index, with
// NaN for missing.
import { EnsembleError, invalidData, show } from '../../core/errors.js';
import { isDate } from '../../data/cells.js';
import { type CellKind, copyString, Evidence } from './evidence.js';
import { PLAIN_DECIMAL, PLAIN_INTEGER } from './number-text.js';
import type {
  Chunk,
  ColumnType,
  DateOrder,
  DecimalMark,
  PlainNumbers,
  TableOptions,
} from './types.js';

/** A column's type and notation. They are guesses until the whole file has been read. */
export interface ColumnFormat {
  type?: ColumnType;
  decimal?: DecimalMark;
  dateOrder?: DateOrder;
}

/** One distinct cell of a category column. `code` indexes `categories`, or is NaN for missing. */
interface Level {
  readonly code: number;
  readonly kind: CellKind;
}

/** Just under a `Map`'s 2²⁴ entries. A model takes fewer categories, but a file may have ids. */
const MAX_LEVELS = 16_000_000;
const CELLS_PER_GUESS = 256;
/** Texts that mean missing in a category column. "None" is absent, as it is often a category. */
const MISSING_CATEGORY = /^(?:NA|<NA>|#?[Nn]\/[Aa]|NaN|nan|null|NULL|Null|\?|\\N)$/;
const BOOLEAN = /^(?:true|false)$/i;

export class Column {
  readonly evidence: Evidence;
  /** The type that the `types` option gives this column. */
  readonly declared?: ColumnType;
  readonly categories: (string | boolean)[] = [];
  /** Whether a word such as None was stored as missing before the type could be guessed. */
  lostCategories = false;
  private readonly levels = new Map<unknown, Level>();
  private readonly missing: ReadonlySet<string>;
  private readonly missingNumbers: ReadonlySet<number>;

  constructor(
    readonly name: string,
    readonly format: ColumnFormat,
    private readonly options: TableOptions,
    private readonly locate: (row: number) => string,
  ) {
    const { types = {} } = options;
    this.declared = Object.hasOwn(types, name) ? types[name] : undefined;
    format.type ??= this.declared;
    const missing = (options.missing ?? []).map((text) => text.trim());
    this.missing = new Set(missing);
    this.missingNumbers = new Set(missing.filter((text) => PLAIN_DECIMAL.test(text)).map(Number));
    this.evidence = new Evidence(this.missing);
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
      if (isNumber) {
        out[row] = Number(cell);
        if (!Number.isNaN(out[row])) counts.number++;
      } else if (first.date && cell instanceof Date) {
        out[row] = cell.getTime();
        counts.date++;
      } else out[row] = this.toValue(cell, firstRow + row);
    }
  }

  /** Guesses the type from the first cells. A wrong guess only costs a second pass over the file. */
  private guess(cells: ArrayLike<unknown>, firstRow: number): void {
    const trial = new Column(this.name, {}, this.options, this.locate);
    const { counts } = trial.evidence;
    for (let row = 0; row < cells.length && row - counts.missing < CELLS_PER_GUESS; row++)
      trial.toValue(cells[row], firstRow + row);
    const { number, code, date, word } = counts;
    if (code > 0 || word > number + date) this.format.type = 'category';
    else if (number + date > 0) this.format.type = date > number ? 'date' : 'number';
    else {
      const isCategory = (cell: unknown): boolean =>
        typeof cell === 'string' && !this.isMissingCategory(cell.trim());
      this.lostCategories ||= Array.from(cells).some(isCategory);
    }
  }

  private kindOfTyped(cell: unknown, row: number): CellKind {
    if (cell === null || cell === undefined || Number.isNaN(cell)) return 'missing';
    if (typeof cell === 'number' || typeof cell === 'bigint') return 'number';
    if (typeof cell === 'boolean') return 'word';
    if (isDate(cell)) return Number.isNaN(cell.getTime()) ? 'missing' : 'date';
    throw invalidData(
      `Column ${show(this.name)} holds ${show(cell)} at ${this.locate(row)}, but a cell must be ` +
        'one value. Flatten the column, or leave it out with the drop option.',
    );
  }

  private toValue(cell: unknown, row: number): number {
    const { evidence, format } = this;
    const text = typeof cell === 'string' ? cell.trim() : undefined;
    if (this.declared === 'number') {
      if (typeof cell === 'boolean') return Number(cell);
      if (text && BOOLEAN.test(text)) return Number(text.toLowerCase() === 'true');
    }
    const kind = text === undefined ? this.kindOfTyped(cell, row) : evidence.examine(text, row);
    evidence.counts[kind]++;
    if (text === undefined) evidence.recordFirst(kind, cell, row);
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

  private toCode(cell: unknown, row: number): number {
    const key = isDate(cell) ? cell.toJSON() : cell;
    const level = this.levels.get(key) ?? this.addLevel(key, row);
    this.evidence.counts[level.kind]++;
    return level.code;
  }

  private addLevel(cell: unknown, row: number): Level {
    if (this.levels.size >= MAX_LEVELS) {
      throw new EnsembleError(
        'LIMIT_EXCEEDED',
        `Column ${show(this.name)} has over ${MAX_LEVELS} categories by ${this.locate(row)}. ` +
          'If it is an id, leave it out with the drop option.',
      );
    }
    const key = typeof cell === 'string' ? copyString(cell) : cell;
    let level: Level;
    if (typeof key !== 'string') {
      const kind = this.kindOfTyped(key, row);
      this.evidence.recordFirst(kind, key, row);
      const text = String(key);
      level =
        kind === 'missing'
          ? { code: NaN, kind }
          : (this.levels.get(text) ?? this.addLevel(text, row));
    } else {
      // Spellings such as ' a' and 'TRUE' share the level of the normal spelling, 'a' and 'true'.
      const text = BOOLEAN.test(key.trim()) ? key.trim().toLowerCase() : key.trim();
      level =
        text === key
          ? this.newLevel(text, row)
          : (this.levels.get(text) ?? this.addLevel(text, row));
    }
    this.levels.set(key, level);
    return level;
  }

  private isMissingCategory(text: string): boolean {
    return (
      text === '' || (this.options.missing ? this.missing.has(text) : MISSING_CATEGORY.test(text))
    );
  }

  private newLevel(text: string, row: number): Level {
    const kind = this.declared === 'category' ? 'word' : this.evidence.examine(text, row);
    if (this.isMissingCategory(text)) return { code: NaN, kind };
    return { code: this.categories.push(BOOLEAN.test(text) ? text === 'true' : text) - 1, kind };
  }
}
