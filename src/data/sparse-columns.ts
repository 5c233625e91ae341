// Rearranges sparse rows for training.
import { sum } from '../core/math.js';
import type { SparseMatrix } from './sparse.js';

export function takeSparseRows(x: SparseMatrix, rows: Int32Array): SparseMatrix {
  const indptr = new Int32Array(rows.length + 1);
  for (const [at, row] of rows.entries())
    indptr[at + 1] = indptr[at] + x.indptr[row + 1] - x.indptr[row];
  const size = indptr[rows.length];
  const [indices, data] = [
    new Int32Array(size),
    new (x.data.constructor as Float64ArrayConstructor)(size),
  ];
  for (const [at, row] of rows.entries()) {
    indices.set(x.indices.subarray(x.indptr[row], x.indptr[row + 1]), indptr[at]);
    data.set(x.data.subarray(x.indptr[row], x.indptr[row + 1]), indptr[at]);
  }
  return { indptr, indices, data, shape: [rows.length, x.shape[1]] };
}

/** The entries of sparse rows, column by column, with each column's rows ascending. */
export interface ByColumn {
  /** [columns + 1] */
  readonly starts: Int32Array;
  readonly rows: Int32Array;
  /** Where each entry is in the row-major arrays. */
  readonly entries: Int32Array;
}

export function byColumn({ indptr, indices, shape: [height, width] }: SparseMatrix): ByColumn {
  const starts = new Int32Array(width + 1);
  for (let at = 0; at < indices.length; at++) starts[indices[at] + 1]++;
  for (let column = 0; column < width; column++) starts[column + 1] += starts[column];
  const next = starts.slice();
  const [rows, entries] = [new Int32Array(indices.length), new Int32Array(indices.length)];
  for (let row = 0; row < height; row++) {
    for (let at = indptr[row]; at < indptr[row + 1]; at++) {
      const to = next[indices[at]]++;
      rows[to] = row;
      entries[to] = at;
    }
  }
  return { starts, rows, entries };
}

/** A column's values with their rows' weights. One last 0 stands for all the absent entries, if any. */
export interface WeightedColumn {
  readonly values: Float64Array;
  readonly weights: Float32Array;
}

/** Returns a reader of columns. A result lasts until the next call. */
export function sparseColumnReader(
  x: SparseMatrix,
  { starts, rows, entries }: ByColumn,
  rowWeights?: Float32Array,
): (column: number) => WeightedColumn {
  const [height] = x.shape;
  const [values, weights] = [new Float64Array(height), new Float32Array(height)];
  const total = rowWeights ? sum(rowWeights) : height;
  return (column) => {
    let [count, absent] = [0, total];
    for (let at = starts[column]; at < starts[column + 1]; at++, count++) {
      values[count] = x.data[entries[at]];
      weights[count] = rowWeights ? rowWeights[rows[at]] : 1;
      absent -= weights[count];
    }
    if (count < height) {
      values[count] = 0;
      weights[count++] = Math.max(absent, Number.EPSILON);
    }
    return { values: values.subarray(0, count), weights: weights.subarray(0, count) };
  };
}
