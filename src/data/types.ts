import type { Tensor } from '@tensorflow/tfjs-core';

/** Row-major numbers. NaN is missing. */
export interface Matrix {
  readonly data: Float32Array | Float64Array;
  readonly shape: readonly [rows: number, columns: number];
}

/** A `Matrix` as TypeScript infers it from a literal. The length of `shape` is checked on reading. */
export interface MatrixLike {
  readonly data: Float32Array | Float64Array;
  readonly shape: readonly number[];
}

export type Label = number | string | boolean;
export type Cell = Label | bigint | Date | null | undefined;

export interface Columns {
  /** Each member is an array or typed array of cells. */
  readonly columns: object;
}

export interface ArrowType {
  readonly typeId: number;
  readonly dictionary?: ArrowType;
  readonly precision?: number;
  readonly scale?: number;
}

/** What is used of an Apache Arrow `Vector`. */
export interface ArrowVector<Value = unknown> extends Iterable<Value | null> {
  readonly length: number;
  readonly type: ArrowType;
}

/** What is used of an Apache Arrow `Table` or `RecordBatch`. */
export interface ArrowTable {
  readonly numRows: number;
  readonly schema: { readonly fields: readonly { readonly name: string }[] };
  getChildAt(index: number): unknown;
}

/** Rows as arrays or records, named columns, an Arrow table, a `Matrix`, or a rank-2 tensor. */
export type Input =
  readonly ArrayLike<Cell>[] | readonly object[] | Columns | ArrowTable | MatrixLike | Tensor;

/** One value per row, or one row of numbers per row. */
export type Target<Value> =
  ArrayLike<Value> | readonly ArrayLike<number>[] | ArrowVector<Value> | MatrixLike | Tensor;

/** Some rows of a stream. A record of tensors holds one for each column. */
export interface Batch {
  readonly xs: Input | Readonly<Record<string, Tensor>>;
  readonly ys: Target<Label | bigint> | Readonly<Record<string, Tensor>>;
  readonly sampleWeight?: Target<number>;
  readonly group?: Target<Label | bigint>;
}

/** What is used of a `tf.data.Dataset`, whose `batch` forgets the type of its elements. */
export interface TensorDataset {
  readonly size?: number | null;
  iterator(): Promise<{ next(): Promise<IteratorResult<unknown>> }>;
}

/** A batched `tf.data.Dataset`, or a function that starts a new read each time it is called. */
export type BatchSource = TensorDataset | (() => AsyncIterable<Batch> | Iterable<Batch>);

export interface Feature {
  readonly name: string;
  readonly type: 'number' | 'date' | 'category';
  /** Ascending or, if there are more than `maxBins`, from the commonest down. */
  readonly categories?: readonly Label[];
  /**
   * In an imported model, the last category stands for all unseen ones, which are then not missing.
   * If the categories are numbers, they are the codes 0, 1, …
   */
  readonly lastIsOther?: true;
  /** In an imported model, a number of size at most 1e-35 is missing. */
  readonly zeroIsMissing?: true;
}

export type Task = 'classification' | 'regression' | 'ranking';

/** Labels, numbers, or rows of numbers, as the library hands them to a user's own code. */
// biome-ignore lint/suspicious/noExplicitAny: which it is follows from the task, which that code knows.
export type PlainTarget = any[];
