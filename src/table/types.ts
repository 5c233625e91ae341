import type { DateOrder, DecimalMark, Notation, Origin } from '../data/reading.js';
import type { Cell, Feature, Label } from '../data/types.js';
import type { SkippedRows } from './skipped-rows.js';

export type ColumnType = Feature['type'];

/** The options of `readTable`: which columns to read, and how to parse their cells. */
export interface TableOptions {
  /** The columns to read, in this order. Default: every column but an unnamed index. */
  readonly columns?: readonly string[];
  /** The columns to leave out. Default: none. */
  readonly drop?: readonly string[];
  /** The types of columns, by name. Default: each type is inferred from the column's cells. */
  readonly types?: Readonly<Record<string, ColumnType>>;
  /**
   * Texts that mean missing. They add to the defaults, such as `NA`, `null` and `?`, in a number or
   * date column, and replace the defaults in a category column.
   */
  readonly missing?: readonly string[];
  /** The character between CSV cells. Default: detected among tab, `;`, `,` and `|`. */
  readonly delimiter?: string;
  /** The decimal mark. Default: inferred from the cells. */
  readonly decimal?: DecimalMark;
  /** Whether the day or the month is first in `01/02/2024`. Default: inferred from the cells. */
  readonly dateOrder?: DateOrder;
  /**
   * A fitted model. Its features are read as they were in training, and get its names and
   * categories where the file spells them in another way. Default: none.
   */
  readonly like?: { readonly features: readonly Feature[] };
  /** A WHATWG label, such as `'windows-1252'`. A byte order mark overrides it. Default: UTF-8. */
  readonly encoding?: string;
  /** For a file with no header, the names of its columns, or `false` for f0, f1, … */
  readonly header?: false | readonly string[];
  /** A workbook's sheet, by name or by number from 1. Default: the only one that holds data. */
  readonly sheet?: string | number;
  /** What to do with a row that cannot be read or is a total. Default: `'error'`. */
  readonly badRows?: 'error' | 'skip';
  /** Aborts the read. Default: none. */
  readonly signal?: AbortSignal;
}

export interface OpenOptions extends TableOptions {
  /** The column to predict. It is found as a feature is, and under `like` holds the model's classes. */
  readonly target?: string;
  /** The column of group ids, which are read as text. */
  readonly group?: string;
  /** Further names, such as the group's, whose columns may be spelled in another way. */
  readonly sought?: readonly string[];
  /** Receives the fraction of the file read, which starts again from 0 on a later pass. */
  onProgress?(fractionRead: number): void;
}

export interface ColumnSummary {
  name: string;
  type: ColumnType;
  /** Present if the numbers were percentages, now divided by 100, or times, now milliseconds. */
  unit?: Notation['unit'];
  /** The number of missing cells. */
  missing: number;
  /** For dates, `min` and `max` are in epoch milliseconds. */
  min?: number;
  max?: number;
  /** Whether all numbers are integers. */
  whole?: boolean;
  /** Present if 20 or more numbers or dates rise, or fall, from each row to the next. */
  sorted?: boolean;
  /** The number of distinct values. For numbers and dates, it is undefined above 256. */
  distinct?: number;
  /** The first five distinct values. Dates are ISO text. */
  examples: Label[];
}

/** Consecutive rows. Buffers are reused, so a batch is valid only until the next is requested. */
export interface TableBatch {
  readonly firstRow: number;
  readonly rows: number;
  /** Numbers are in a Float64Array, with NaN for missing. Other columns are arrays, with null. */
  readonly columns: Record<string, ArrayLike<Cell>>;
}

export interface Table {
  readonly rows: number;
  readonly schema: ColumnSummary[];
  /** Sentences for the user about what was skipped or inferred. */
  readonly notes: string[];
  readonly skipped: SkippedRows;
  readonly origin: Origin;
  /** The column that pandas wrote from an index with a name. */
  readonly namedIndex?: string;
  /** Returns the file's name for a feature of `like`, the target or a name that was sought. */
  nameOf(expected: string): string;
  /** The first 100,000 distinct texts of a category column, as the file spells them. */
  spellings(name: string): readonly string[];
  batches(batchRows?: number): AsyncIterable<TableBatch>;
  /** Describes where a row, counted from 0, is in the file: 'line 17' or 'row 16'. */
  locate(row: number): string;
  close(): Promise<void>;
}

/** One column of a chunk in which every cell is empty, `NA` or a number with no digit grouping. */
export interface PlainNumbers {
  readonly values: Float64Array;
  readonly mark?: DecimalMark;
  /** Whether some cell proves that `mark` is the decimal mark, as 1.5 does and 1.500 does not. */
  readonly provesMark: boolean;
}

/** Consecutive rows from a format's reader. A chunk is valid only until the next is requested. */
export interface Chunk {
  readonly rows: number;
  /** The columns to read that have appeared so far. A later chunk may append more. */
  readonly names: readonly string[];
  /** The line that each row starts on, in a format that has lines. */
  lineOf?(row: number): number;
  cells(column: number): ArrayLike<unknown>;
  /** The column already parsed as numbers, if the CSV fast path could parse it. */
  plain?(column: number): PlainNumbers | undefined;
}
