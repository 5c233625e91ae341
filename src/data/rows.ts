import { invalidData } from '../core/errors.js';

/** The rows of an input that take part in a job. Messages quote the input's own row numbers. */
export interface RowSelection {
  readonly count: number;
  /** The selected row numbers, ascending. Undefined when every row takes part. */
  readonly indices?: Int32Array;
}

export function inputRow({ indices }: RowSelection, position: number): number {
  return indices ? indices[position] : position;
}

/** Keeps the rows for which `keep` is true. It is given each row's position in the selection. */
export function filterRows(rows: RowSelection, keep: (position: number) => boolean): RowSelection {
  const indices = new Int32Array(rows.count);
  let count = 0;
  for (let position = 0; position < rows.count; position++) {
    if (keep(position)) indices[count++] = inputRow(rows, position);
  }
  return count === rows.count ? rows : { count, indices: indices.subarray(0, count) };
}

/** Some of a table's rows and columns. Undefined stands for all of them. */
export interface Subset {
  readonly rows?: Int32Array;
  readonly columns?: readonly number[];
}

/** Restates `inner`, a subset of `outer`, in the rows and columns of the whole table. */
export function nestSubset({ rows, columns }: Subset, inner: Subset): Subset {
  return {
    rows: rows && inner.rows ? inner.rows.map((row) => rows[row]) : (inner.rows ?? rows),
    columns: inner.columns?.map((column) => columns?.[column] ?? column) ?? columns,
  };
}

/** The rows whose weight is above 0. */
export function weightedRows(weights: Float64Array): RowSelection {
  const rows = filterRows({ count: weights.length }, (row) => weights[row] > 0);
  if (rows.count > 0) return rows;
  throw invalidData('Every row has weight 0.');
}
