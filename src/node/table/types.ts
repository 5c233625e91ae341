import type { Cell, Feature, Label } from '../../data/types.js';

export type ColumnType = Feature['type'];
export type DecimalMark = '.' | ',';
export type DateOrder = 'dmy' | 'mdy';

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
  /** Aborts the read. Default: none. */
  readonly signal?: AbortSignal;
}

export interface ColumnSummary {
  name: string;
  type: ColumnType;
  /** The number of missing cells. */
  missing: number;
  /** For dates, `min` and `max` are in epoch milliseconds. */
  min?: number;
  max?: number;
  /** Whether all numbers are integers. */
  whole?: boolean;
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

/** The state that a format's reader shares with its caller during one pass over a file. */
export interface ReadContext {
  readonly path: string;
  readonly options: TableOptions;
  readonly notes: Set<string>;
  /** Columns with no name in the file, which are left out if they are also empty. */
  readonly unnamed: Set<string>;
  /** Columns that the file itself declares to be text, which are never taken for numbers. */
  readonly typedText: Set<string>;
  /** Whether 1.234 may well mean 1234. The CSV reader sets this when the delimiter is `;`. */
  dotsMayGroupDigits: boolean;
  /** Whether to read a column. A reader calls this once for each column of the file. */
  wants(name: string): boolean;
  /** Throws if an option names an absent column. A reader calls this after its last `wants`. */
  checkNames(): void;
  onProgress(fractionRead: number): void;
}
