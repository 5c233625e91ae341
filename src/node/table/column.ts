// One column's cells as float64: a number, epoch milliseconds or a category's index. NaN is missing.
import { EnsembleError, invalidData, show } from '../../core/errors.js';
import { isDate } from '../../data/cells.js';
import { detach, Evidence, type Kind } from './evidence.js';
import { PLAIN_DECIMAL, PLAIN_INTEGER } from './number-text.js';
import type {
  Chunk,
  ColumnType,
  DateOrder,
  DecimalMark,
  PlainNumbers,
  TableOptions,
} from './types.js';

/** How a column is read. It is a guess until the whole file has been seen. */
export interface Plan {
  type?: ColumnType;
  decimal?: DecimalMark;
  dateOrder?: DateOrder;
}

interface Level {
  readonly code: number;
  readonly kind: Kind;
}

/** A little under what a `Map` can hold. It is more than a model takes, since a file may have ids. */
const MAX_LEVELS = 16_000_000;
const CELLS_PER_GUESS = 256;
/** "None" is left out, since it is often a real category. */
const NO_CATEGORY = /^(?:NA|<NA>|#?[Nn]\/[Aa]|NaN|nan|null|NULL|Null|\?|\\N)$/;
const BOOLEAN = /^(?:true|false)$/i;

export class Column {
  readonly evidence: Evidence;
  /** What the types option says. */
  readonly declared?: ColumnType;
  readonly categories: (string | boolean)[] = [];
  /** Whether a word such as None was stored as missing before the type could be guessed. */
  lostCategories = false;
  private readonly levels = new Map<unknown, Level>();
  private readonly missing: ReadonlySet<string>;
  private readonly missingNumbers: ReadonlySet<number>;

  constructor(
    readonly name: string,
    readonly plan: Plan,
    private readonly options: TableOptions,
    private readonly locate: (row: number) => string,
  ) {
    const { types = {} } = options;
    this.declared = Object.hasOwn(types, name) ? types[name] : undefined;
    plan.type ??= this.declared;
    const missing = (options.missing ?? []).map((text) => text.trim());
    this.missing = new Set(missing);
    this.missingNumbers = new Set(missing.filter((text) => PLAIN_DECIMAL.test(text)).map(Number));
    this.evidence = new Evidence(this.missing);
  }

  read(chunk: Chunk, index: number, firstRow: number, out: Float64Array): void {
    const plain = this.plan.type === 'number' ? chunk.plain?.(index) : undefined;
    if (plain && this.teachesNothing(plain)) this.copyNumbers(plain.values, firstRow, out);
    else this.readCells(chunk.cells(index), firstRow, out);
    if (this.plan.type !== 'number' || this.missingNumbers.size === 0) return;
    for (let row = 0; row < out.length; row++)
      if (this.missingNumbers.has(out[row])) out[row] = NaN;
  }

  /** Whether examining these cells one by one would add no evidence. */
  private teachesNothing({ mark, provesMark }: PlainNumbers): boolean {
    const { decimal, units } = this.evidence;
    if (!units.has('')) return false;
    if (!mark) return true;
    if (mark !== this.plan.decimal) return false;
    return decimal.proofs.has(mark) || (!provesMark && decimal.ambiguous !== undefined);
  }

  private copyNumbers(values: ArrayLike<number>, firstRow: number, out: Float64Array): void {
    out.set(values);
    let count = 0;
    for (let row = 0; row < out.length; row++) {
      if (!Number.isNaN(out[row]) && count++ === 0)
        this.evidence.sight('number', out[row], firstRow + row);
    }
    this.evidence.counts.number += count;
  }

  private readCells(cells: ArrayLike<unknown>, firstRow: number, out: Float64Array): void {
    if (!this.plan.type) this.guess(cells, firstRow);
    if (this.plan.type === 'category') {
      for (let row = 0; row < out.length; row++) out[row] = this.toCode(cells[row], firstRow + row);
    } else if (cells instanceof Float64Array || cells instanceof Float32Array) {
      this.copyNumbers(cells, firstRow, out);
    } else this.readValues(cells, firstRow, out);
  }

  private readValues(cells: ArrayLike<unknown>, firstRow: number, out: Float64Array): void {
    const { decimal, units, counts, first } = this.evidence;
    // Once a kind of cell has been examined, more of the same need only be counted.
    const knowsDots = this.plan.decimal === '.' && decimal.proofs.has('.');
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

  /** A wrong guess costs a second read of the file, and nothing else. */
  private guess(cells: ArrayLike<unknown>, firstRow: number): void {
    const trial = new Column(this.name, {}, this.options, this.locate);
    const { counts } = trial.evidence;
    for (let row = 0; row < cells.length && row - counts.missing < CELLS_PER_GUESS; row++)
      trial.toValue(cells[row], firstRow + row);
    const { number, code, date, word } = counts;
    if (code > 0 || word > number + date) this.plan.type = 'category';
    else if (number + date > 0) this.plan.type = date > number ? 'date' : 'number';
    else {
      const isCategory = (cell: unknown): boolean =>
        typeof cell === 'string' && !this.isNoCategory(cell.trim());
      this.lostCategories ||= Array.from(cells).some(isCategory);
    }
  }

  private kindOfTyped(cell: unknown, row: number): Kind {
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
    const { evidence, plan } = this;
    const text = typeof cell === 'string' ? cell.trim() : undefined;
    if (this.declared === 'number') {
      if (typeof cell === 'boolean') return Number(cell);
      if (text && BOOLEAN.test(text)) return Number(text.toLowerCase() === 'true');
    }
    const kind = text === undefined ? this.kindOfTyped(cell, row) : evidence.examine(text, row);
    evidence.counts[kind]++;
    if (text === undefined) evidence.sight(kind, cell, row);
    if (kind === 'missing' || kind === 'word') return NaN;
    if (text === undefined) return Number(cell);
    const [first, second] = evidence.readings;
    if (first === second) return first;
    if (kind === 'date') {
      plan.dateOrder ??= Number.isNaN(first) ? 'mdy' : 'dmy';
      return plan.dateOrder === 'dmy' ? first : second;
    }
    plan.decimal ??= Number.isNaN(first) ? ',' : '.';
    return plan.decimal === '.' ? first : second;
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
    const key = typeof cell === 'string' ? detach(cell) : cell;
    let level: Level;
    if (typeof key !== 'string') {
      const kind = this.kindOfTyped(key, row);
      this.evidence.sight(kind, key, row);
      const text = String(key);
      level =
        kind === 'missing'
          ? { code: NaN, kind }
          : (this.levels.get(text) ?? this.addLevel(text, row));
    } else {
      // Every spelling of a category shares the level of its usual one.
      const text = BOOLEAN.test(key.trim()) ? key.trim().toLowerCase() : key.trim();
      level =
        text === key
          ? this.newLevel(text, row)
          : (this.levels.get(text) ?? this.addLevel(text, row));
    }
    this.levels.set(key, level);
    return level;
  }

  private isNoCategory(text: string): boolean {
    return text === '' || (this.options.missing ? this.missing.has(text) : NO_CATEGORY.test(text));
  }

  private newLevel(text: string, row: number): Level {
    const kind = this.declared === 'category' ? 'word' : this.evidence.examine(text, row);
    if (this.isNoCategory(text)) return { code: NaN, kind };
    return { code: this.categories.push(BOOLEAN.test(text) ? text === 'true' : text) - 1, kind };
  }
}
