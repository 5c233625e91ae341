import type { Cell, Feature, Label } from '../../data/types.js';

export type ColumnType = Feature['type'];
export type DecimalMark = '.' | ',';
export type DateOrder = 'dmy' | 'mdy';

export interface TableOptions {
  /** Read only these columns, in this order. */
  readonly columns?: readonly string[];
  readonly drop?: readonly string[];
  /** Columns to read as a given type, whatever they look like. */
  readonly types?: Readonly<Record<string, ColumnType>>;
  /** Texts that mean missing. In a category column they replace the usual `NA`, `null` and `?`. */
  readonly missing?: readonly string[];
  readonly delimiter?: string;
  readonly decimal?: DecimalMark;
  readonly dateOrder?: DateOrder;
  readonly signal?: AbortSignal;
}

export interface ColumnSummary {
  name: string;
  type: ColumnType;
  missing: number;
  /** Dates are in epoch milliseconds. */
  min?: number;
  max?: number;
  /** Whether all numbers are integers. */
  whole?: boolean;
  /** Exact for categories. For numbers and dates, undefined above 256. */
  distinct?: number;
  /** The first few distinct values. Dates are ISO text. */
  examples: Label[];
}

/** Valid until the next is asked for. */
export interface TableBatch {
  readonly firstRow: number;
  readonly rows: number;
  /** A Float64Array with NaN for missing, or an array of dates or categories with null. */
  readonly columns: Record<string, ArrayLike<Cell>>;
}

export interface Table {
  readonly rows: number;
  readonly schema: ColumnSummary[];
  /** What was skipped or inferred, as sentences. */
  readonly notes: string[];
  batches(batchRows?: number): AsyncIterable<TableBatch>;
  /** Where a row, counted from 0, is in the file: 'line 17' or 'row 16'. */
  locate(row: number): string;
  close(): Promise<void>;
}

/** One column of a chunk whose every cell is empty or a number with no sign of grouping. */
export interface PlainNumbers {
  readonly values: Float64Array;
  readonly mark?: DecimalMark;
  /** Whether some cell shows that the mark is a decimal one, as 1.5 does and 1.500 does not. */
  readonly provesMark: boolean;
}

/** Some consecutive rows, as every format gives them. Valid until the next is asked for. */
export interface Chunk {
  readonly rows: number;
  /** The wanted columns so far. A later chunk may add to the end. */
  readonly names: readonly string[];
  /** The line that each row starts on, in a format that has lines. */
  lineOf?(row: number): number;
  cells(column: number): ArrayLike<unknown>;
  /** A quicker way to the same cells. */
  plain?(column: number): PlainNumbers | undefined;
}

/** What a format is given for one read of a file. */
export interface Reading {
  readonly path: string;
  readonly options: TableOptions;
  readonly notes: Set<string>;
  /** Columns with no name in the file, which are left out if they are also empty. */
  readonly unnamed: Set<string>;
  /** Columns that the file itself declares to be text, which are never taken for numbers. */
  readonly typedText: Set<string>;
  /** Set by a format: 1.234 is as likely to be a whole number as a fraction. */
  dotsMayGroup: boolean;
  /** To be called once for each column that the file has. */
  wants(name: string): boolean;
  /** To be called as soon as `wants` has seen every column. */
  checkNames(): void;
  onProgress(fractionRead: number): void;
}
