import type { Tensor } from '@tensorflow/tfjs-core';

/** Row-major numbers. NaN is missing. */
export interface Matrix {
  readonly data: Float32Array | Float64Array;
  readonly shape: readonly [rows: number, columns: number];
}

export type Label = number | string | boolean;
export type Cell = Label | bigint | Date | null | undefined;

export interface Columns {
  readonly columns: { readonly [name: string]: ArrayLike<Cell> };
}

/** Rows as arrays or records, named columns, a `Matrix`, or a rank-2 tensor. */
export type Input = readonly ArrayLike<Cell>[] | readonly object[] | Columns | Matrix | Tensor;

/** One value per row, or one row of numbers per row. */
export type Target<Value> = ArrayLike<Value> | readonly ArrayLike<number>[] | Matrix | Tensor;

export interface Feature {
  readonly name: string;
  readonly type: 'number' | 'date' | 'category';
  /** Ascending. If there are more than `maxBins`, those with a bin of their own come first. */
  readonly categories?: readonly Label[];
}

export type Task = 'classification' | 'regression' | 'ranking';
