import type { Tensor } from '@tensorflow/tfjs-core';

/** A matrix of numbers in row-major order. NaN marks a missing value. */
export interface Matrix {
  readonly data: Float32Array | Float64Array;
  readonly shape: readonly [rows: number, columns: number];
}

/** A `Matrix` as TypeScript infers it from a literal. The length of `shape` is checked on reading. */
export interface MatrixLike {
  readonly data: Float32Array | Float64Array;
  readonly shape: readonly number[];
}

/** Compressed sparse rows, as in SciPy's `csr_matrix`. An absent entry is 0, and NaN is missing. */
export interface SparseRows {
  /** [rows + 1] where each row's entries start in `indices` and `data`. */
  readonly indptr: ArrayLike<number | bigint>;
  /** Each entry's column. */
  readonly indices: ArrayLike<number | bigint>;
  readonly data: ArrayLike<number>;
  /** [rows, columns] */
  readonly shape: readonly number[];
}

/** A class label, or a category of a feature. */
export type Label = number | string | boolean;
/** One value of the input. Strings and booleans are categories; null, undefined and NaN are missing. */
export type Cell = Label | bigint | Date | null | undefined;

/** Input given column by column, such as `{ columns: { age: [31, 58], job: ['clerk', 'pilot'] } }`. */
export interface Columns {
  /** The columns by name. Each is an array or typed array of cells. */
  readonly columns: object;
}

export interface ArrowType {
  readonly typeId: number;
  readonly dictionary?: ArrowType;
  readonly precision?: number;
  readonly scale?: number;
  readonly unit?: number;
}

/** The part of an Apache Arrow `Vector` that this library uses. */
export interface ArrowVector<Value = unknown> extends Iterable<Value | null> {
  readonly length: number;
  readonly type: ArrowType;
}

/** The part of an Apache Arrow `Table` or `RecordBatch` that this library uses. */
export interface ArrowTable {
  readonly numRows: number;
  readonly schema: { readonly fields: readonly { readonly name: string }[] };
  getChildAt(index: number): unknown;
}

/**
 * The features x: rows as arrays or records, named columns, an Arrow table, a `Matrix`, sparse rows
 * or a 2-D tensor.
 */
export type Input =
  | readonly ArrayLike<Cell>[]
  | readonly object[]
  | Columns
  | ArrowTable
  | MatrixLike
  | SparseRows
  | Tensor;

/** Per-row data, such as y or sample weights: one value, or one row of numbers, for each row of x. */
export type Target<Value> =
  ArrayLike<Value> | readonly ArrayLike<number>[] | ArrowVector<Value> | MatrixLike | Tensor;

/** A row's time: a number, a `Date` or ISO text. */
export type Time = number | bigint | string | Date;

/** A batch of rows for `fitDataset`. `xs` and `ys` may be records with one tensor per column. */
export interface Batch {
  readonly xs: Input | Readonly<Record<string, Tensor>>;
  readonly ys: Target<Label | bigint> | Readonly<Record<string, Tensor>>;
  readonly sampleWeight?: Target<number>;
  readonly group?: Target<Label | bigint>;
  readonly time?: Target<Time>;
  readonly offset?: Target<number>;
}

/** The part of a `tf.data.Dataset` that this library uses. Its `batch` erases the element type. */
export interface TensorDataset {
  readonly size?: number | null;
  iterator(): Promise<{ next(): Promise<IteratorResult<unknown>> }>;
}

/** A batched `tf.data.Dataset`, or a function that starts a new read each time it is called. */
export type BatchSource = TensorDataset | (() => AsyncIterable<Batch> | Iterable<Batch>);

/** One input column of a fitted model. */
export interface Feature {
  readonly name: string;
  readonly type: 'number' | 'date' | 'category';
  /** The categories, ascending or, if there are more than `maxBins`, from the most frequent down. A continued fit adds its new ones after those. */
  readonly categories?: readonly Label[];
  /**
   * In an imported model, the last category stands for all unseen ones, which are then not missing.
   * If the categories are numbers, they are the codes 0, 1, …
   */
  readonly lastIsOther?: true;
  /** In an imported model, a number of magnitude at most 1e-35 is missing. */
  readonly zeroIsMissing?: true;
}

/** What a model predicts: a class, a number, or a score that orders the rows of a query. */
export type Task = 'classification' | 'regression' | 'ranking';

/** Labels, numbers, or rows of numbers, as the library hands them to a user's own code. */
// biome-ignore lint/suspicious/noExplicitAny: the element type depends on the task, which the user knows.
export type PlainTarget = any[];
