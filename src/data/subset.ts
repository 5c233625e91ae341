import { indices } from '../core/math.js';
import { isFloat32 } from './matrix.js';
import type { Subset } from './rows.js';
import { isSparse, toDense } from './sparse.js';
import { takeSparseRows } from './sparse-columns.js';
import { type AnyTarget, isClassTarget, type NumericTarget } from './targets.js';
import type { Matrix } from './types.js';

function copyCells(
  from: Matrix['data'],
  fromStride: number,
  to: Matrix['data'],
  toStride: number,
  rows: Int32Array,
  columns: ArrayLike<number>,
): void {
  for (let i = 0; i < rows.length; i++) {
    for (let j = 0; j < columns.length; j++)
      to[i * toStride + j] = from[rows[i] * fromStride + columns[j]];
  }
}

export function subsetMatrix(x: Matrix, subset: Subset): Matrix {
  if (!subset.rows && !subset.columns) return x;
  if (isSparse(x) && subset.rows && !subset.columns) return takeSparseRows(x, subset.rows);
  if (isSparse(x)) return subsetMatrix(toDense(x), subset);
  const { rows = indices(x.shape[0]), columns = indices(x.shape[1]) } = subset;
  const data = new (isFloat32(x.data) ? Float32Array : Float64Array)(rows.length * columns.length);
  copyCells(x.data, x.shape[1], data, columns.length, rows, columns);
  return { data, shape: [rows.length, columns.length] };
}

/** Keeps every class, even one with no rows left, so that predictions' columns stay aligned. */
export function subsetTarget<Target extends AnyTarget>(target: Target, rows?: Int32Array): Target {
  if (!rows) return target;
  const take = <Cells extends Int32Array | Float64Array>(cells: Cells): Cells => {
    const taken = new (cells.constructor as new (length: number) => Cells)(rows.length);
    for (let at = 0; at < rows.length; at++) taken[at] = cells[rows[at]];
    return taken;
  };
  const { groups, times, offsets } = target;
  const context = {
    groups: groups && take(groups),
    times: times && take(times),
    offsets: offsets?.map(take),
  };
  if (isClassTarget(target)) return { ...target, ...context, labels: take(target.labels) };
  const { queries, columns } = target;
  // A list of quantiles repeats one column, and is known by that.
  const taken = new Map([...new Set(columns)].map((column) => [column, take(column)]));
  return {
    ...target,
    ...context,
    queries: queries && take(queries),
    columns: columns.map((column) => taken.get(column)),
  };
}

/** Concatenates the columns of matrices that have the same number of rows. */
export function joinColumns(parts: readonly Matrix[]): Matrix {
  const rows = parts[0].shape[0];
  const width = parts.reduce((total, { shape }) => total + shape[1], 0);
  const data = new Float64Array(rows * width);
  let first = 0;
  for (const part of parts) {
    copyCells(
      part.data,
      part.shape[1],
      data.subarray(first),
      width,
      indices(rows),
      indices(part.shape[1]),
    );
    first += part.shape[1];
  }
  return { data, shape: [rows, width] };
}

export function targetMatrix({ columns }: NumericTarget): Matrix {
  return joinColumns(columns.map((data) => ({ data, shape: [data.length, 1] })));
}
