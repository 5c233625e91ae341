import { indices } from '../core/math.js';
import { type BinnedTable, rowStride } from './bins.js';
import { type Dataset, type Subset, weighted } from './dataset.js';
import { Encoder } from './encoder.js';
import { isFloat32 } from './matrix.js';
import { type AnyTarget, isClassTarget, type NumericTarget } from './targets.js';
import type { Matrix } from './types.js';
import { type ClassWeight, classFactors, normalizeWeights } from './weights.js';

type Cells = Matrix['data'] | Uint8Array;

function copyCells(
  from: Cells,
  fromStride: number,
  to: Cells,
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
  const { rows = indices(x.shape[0]), columns = indices(x.shape[1]) } = subset;
  const data = new (isFloat32(x.data) ? Float32Array : Float64Array)(rows.length * columns.length);
  copyCells(x.data, x.shape[1], data, columns.length, rows, columns);
  return { data, shape: [rows.length, columns.length] };
}

export function subsetTable(table: BinnedTable, subset: Subset): BinnedTable {
  if (!subset.rows && !subset.columns) return table;
  const { rows = indices(table.rows), columns = indices(table.features.length) } = subset;
  const stride = rowStride(columns.length);
  const bins = new Uint8Array(rows.length * stride);
  copyCells(table.bins, table.stride, bins, stride, rows, columns);
  return {
    rows: rows.length,
    features: Array.from(columns, (column) => table.features[column]),
    stride,
    bins,
  };
}

/** Keeps every class, even one with no rows left, so that predictions' columns stay aligned. */
export function subsetTarget<Target extends AnyTarget>(target: Target, rows?: Int32Array): Target {
  if (!rows) return target;
  if (isClassTarget(target)) return { ...target, labels: rows.map((row) => target.labels[row]) };
  const { queries } = target;
  return {
    ...target,
    queries: queries && rows.map((row) => queries[row]),
    columns: target.columns.map((values) => Float64Array.from(rows, (row) => values[row])),
  };
}

/** Some of a dataset's columns, and the rows that have a weight above 0 in `weights`. */
export function subsetDataset<Target extends AnyTarget>(
  data: Dataset<Target>,
  weights?: Float64Array,
  columns?: readonly number[],
): Dataset<Target> {
  const kept = weights ? weighted(weights) : { count: data.rows };
  const subset = { rows: kept.indices, columns };
  let x: Matrix | undefined;
  return {
    encoder: columns
      ? new Encoder(columns.map((column) => data.encoder.features[column]))
      : data.encoder,
    rows: kept.count,
    get x() {
      x ??= subsetMatrix(data.x, subset);
      return x;
    },
    target: subsetTarget(data.target, kept.indices),
    weights: weights ? normalizeWeights(weights, kept) : data.weights,
    kept,
    inputRows: data.rows,
    origin: { ...subset, data },
  };
}

/** Matrices of the same rows, side by side. */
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

/** A dataset's weights, to be multiplied and passed to `subsetDataset`. */
export function copyWeights({ rows, weights }: Dataset<unknown>): Float64Array {
  return weights ? Float64Array.from(weights) : new Float64Array(rows).fill(1);
}

export function withClassWeight<Target extends AnyTarget>(
  data: Dataset<Target>,
  classWeight?: ClassWeight,
): Dataset<Target> {
  const { target } = data;
  if (!classWeight || !isClassTarget(target)) return data;
  const weights = copyWeights(data);
  const factors = classFactors(classWeight, target, { count: data.rows }, weights);
  return subsetDataset(
    data,
    weights.map((weight, row) => weight * factors[target.labels[row]]),
  );
}

export function targetMatrix({ columns }: NumericTarget): Matrix {
  return joinColumns(columns.map((data) => ({ data, shape: [data.length, 1] })));
}
