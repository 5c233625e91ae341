// Compressed sparse rows, in which an absent entry is 0.
import { invalidData, show } from '../core/errors.js';
import { checkLimit, MAX_DENSE_CELLS, MAX_FEATURES, MAX_SPARSE_FEATURES } from '../core/limits.js';
import { isRecord } from '../core/options.js';
import { isFloat32, isList } from './matrix.js';
import type { Matrix } from './types.js';

/** Checked sparse rows. They stand in for a coded `Matrix` only where a caller has asked to keep them. */
export interface SparseMatrix extends Matrix {
  /** [rows + 1] where each row's entries start in `indices` and `data`. */
  readonly indptr: Int32Array;
  readonly indices: Int32Array;
}

export function isSparse(x: unknown): x is SparseMatrix {
  return isRecord(x) && 'indptr' in x;
}

function readIndices(given: unknown, name: string, limit: number): Int32Array {
  if (!isList(given)) throw invalidData(`x.${name} must be an array; received ${show(given)}.`);
  const list = new Int32Array(given.length);
  for (let at = 0; at < list.length; at++) {
    const value = typeof given[at] === 'bigint' ? Number(given[at]) : given[at];
    list[at] = value as number;
    if (list[at] !== value || list[at] < 0 || list[at] > limit)
      throw invalidData(
        `x.${name}[${at}] must be an integer from 0 to ${limit}; received ${show(value)}.`,
      );
  }
  return list;
}

export function readSparse(x: SparseMatrix): SparseMatrix {
  const { shape, data: given } = x;
  if (!(Array.isArray(shape) && shape.length === 2 && shape.every((size) => size >>> 0 === size)))
    throw invalidData(`x.shape must be [rows, columns]; received ${show(shape)}.`);
  const [rows, width] = shape;
  checkLimit('Sparse x has', width, 'columns', MAX_SPARSE_FEATURES);
  const indices = readIndices(x.indices, 'indices', width - 1);
  const indptr = readIndices(x.indptr, 'indptr', indices.length);
  const isNumbers =
    ArrayBuffer.isView(given) ||
    (isList(given) && Array.from(given).every((value) => typeof value === 'number'));
  if (!isNumbers || given.length !== indices.length)
    throw invalidData(`x.data must hold a number for each of the ${indices.length} indices.`);
  if (indptr.length !== rows + 1 || indptr[0] !== 0 || indptr[rows] !== indices.length)
    throw invalidData(`x.indptr must have ${rows + 1} entries, from 0 to ${indices.length}.`);
  const lastRow = new Int32Array(width);
  for (let row = 1; row <= rows; row++) {
    if (indptr[row] < indptr[row - 1]) throw invalidData(`x.indptr falls at index ${row}.`);
    for (let at = indptr[row - 1]; at < indptr[row]; at++) {
      if (lastRow[indices[at]] === row)
        throw invalidData(`Row ${row - 1} of x has column ${indices[at]} twice.`);
      lastRow[indices[at]] = row;
    }
  }
  const data =
    isFloat32(given) || given instanceof Float64Array ? given : Float64Array.from(given, Number);
  return { indptr, indices, data, shape: [rows, width] };
}

export function toDense({
  indptr,
  indices,
  data: entries,
  shape: [rows, width],
}: SparseMatrix): Matrix {
  const subject =
    'Only trees, forests, boosting and linear models on numbers keep x sparse. Made dense, it has';
  checkLimit(subject, width, 'columns', MAX_FEATURES);
  checkLimit(subject, rows * width, 'cells', MAX_DENSE_CELLS);
  const data = new (isFloat32(entries) ? Float32Array : Float64Array)(rows * width);
  for (let row = 0; row < rows; row++)
    for (let at = indptr[row]; at < indptr[row + 1]; at++)
      data[row * width + indices[at]] = entries[at];
  return { data, shape: [rows, width] };
}
