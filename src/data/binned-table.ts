/// <reference lib="es2024.arraybuffer" />
import type { Share } from '../core/cluster.js';
import { EnsembleError } from '../core/errors.js';
import { BINS, type FeatureBins, rowStride } from './bins.js';
import type { FeatureValues } from './device-values.js';
import { nestSubset, type Subset } from './rows.js';
import type { SparseMatrix } from './sparse.js';
import type { Matrix } from './types.js';

interface TableShape {
  readonly rows: number;
  readonly features: readonly FeatureBins[];
  /** The stored rows and columns that a view selects. Undefined if the table is not a view. */
  readonly view?: Subset;
  /** On a cluster, which of all the ranks' rows these are. */
  readonly share?: Share;
  /** Stops an engine that is loading the table. */
  readonly signal?: AbortSignal;
}

/** A table whose bins are on the host, at one byte per cell. */
export interface HostTable extends TableShape {
  /** The stored cells, at `stride` bytes per row. Engines read them with `binAt` or `copyBins`. */
  readonly bins: Uint8Array;
  readonly stride: number;
  /** Frees `bins`. Only a single-use table has it, and its trainer calls it after copying the bins. */
  readonly release?: () => void;
}

/** A table that has edges but no bins yet. Only an engine with `binsValues` is given one. */
export interface ValueTable extends TableShape {
  readonly values: FeatureValues;
}

/** Sparse rows and their edges. Only `simd` is given one, and bins the entries as it loads them. */
export interface SparseTable extends TableShape {
  readonly sparse: SparseMatrix;
}

/** The training features and their bin edges, or a view of some of their rows and columns. */
export type BinnedTable = HostTable | ValueTable | SparseTable;

/** Throws if the table's bins are not on the host. */
export function onHost(table: BinnedTable): HostTable {
  if ('bins' in table) return table;
  throw new EnsembleError('ENGINE_FAILED', 'This table is binned on a device, not on the host.');
}

/** Allocates a table. With `singleUse`, `release` frees it without waiting for garbage collection. */
export function allocateTable(
  rows: number,
  features: readonly FeatureBins[],
  singleUse = false,
): HostTable {
  const stride = rowStride(features.length);
  const bytes = rows * stride;
  let buffer: ArrayBuffer;
  try {
    buffer = new ArrayBuffer(bytes, singleUse ? { maxByteLength: bytes } : undefined);
  } catch (cause) {
    throw new EnsembleError(
      'OUT_OF_MEMORY',
      `The bins of ${rows} rows need ${bytes} bytes, which could not be allocated.`,
      { cause },
    );
  }
  const release = buffer.resizable ? () => buffer.resize(0) : undefined;
  return { rows, features, stride, bins: new Uint8Array(buffer, 0, bytes), release };
}

/** Counts the ascending `rows` that are below `row`. */
function countBelow(rows: Int32Array, row: number): number {
  let [low, high] = [0, rows.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (rows[middle] < row) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * Returns a view of some of a table's rows and columns. No cell is copied. On a cluster, `subset` counts
 * all the ranks' rows, in ascending order, and the view has those that this rank holds.
 */
export function viewTable<Table extends BinnedTable>(table: Table, subset: Subset): Table {
  const { rows, columns } = subset;
  if (!rows && !columns) return table;
  const { share } = table;
  if (share && rows) {
    const [start, end] = [countBelow(rows, share.start), countBelow(rows, share.end)];
    const own = { columns, rows: rows.subarray(start, end).map((row) => row - share.start) };
    const view = viewTable({ ...table, share: undefined }, own);
    return { ...view, share: { ...share, start, end, rows: rows.length } };
  }
  return {
    ...table,
    rows: rows?.length ?? table.rows,
    features: columns?.map((column) => table.features[column]) ?? table.features,
    view: nestSubset(table.view ?? {}, subset),
  };
}

export function binAt(table: BinnedTable, row: number, feature: number): number {
  const { bins, stride, view } = onHost(table);
  return bins[(view?.rows?.[row] ?? row) * stride + (view?.columns?.[feature] ?? feature)];
}

/** Writes rows [start, end) to `target`, at `rowStride(features)` bytes per row, and returns `target`. */
export function copyBins(
  table: BinnedTable,
  target: Uint8Array,
  start = 0,
  end = table.rows,
): Uint8Array {
  const { bins, stride, view: { rows, columns } = {} } = onHost(table);
  if (columns) {
    const width = rowStride(columns.length);
    for (let row = start, at = 0; row < end; row++, at += width) {
      const from = (rows ? rows[row] : row) * stride;
      for (let j = 0; j < width; j++)
        target[at + j] = j < columns.length ? bins[from + columns[j]] : 0;
    }
  } else if (rows) {
    const words = stride / 4;
    const from = new Uint32Array(bins.buffer, bins.byteOffset, bins.length / 4);
    const to = new Uint32Array(target.buffer, target.byteOffset, (end - start) * words);
    for (let row = start, at = 0; row < end; row++) {
      for (let word = 0; word < words; word++) to[at++] = from[rows[row] * words + word];
    }
  } else target.set(bins.subarray(start * stride, end * stride));
  return target;
}

/**
 * Returns rows [start, end) in the layout of `copyBins`. It copies them only if the table is a
 * view.
 */
export function denseBins(table: HostTable, start = 0, end = table.rows): Uint8Array {
  const { bins, stride, view, features } = table;
  if (!view) return bins.subarray(start * stride, end * stride);
  return copyBins(table, allocateTable(end - start, features).bins, start, end);
}

/**
 * Returns a coded matrix in which each bin is replaced by its upper edge, or by its category's
 * code.
 */
export function decodeBins(table: HostTable): Matrix {
  const { rows, features } = table;
  const width = features.length;
  const values = new Float64Array(width * BINS);
  for (const [index, { edges, categorical }] of features.entries())
    values.set([NaN, ...edges, categorical ? edges.length : Infinity], index * BINS);
  const [bins, stride] = [denseBins(table), rowStride(width)];
  const data = new Float64Array(rows * width);
  for (let row = 0; row < rows; row++) {
    for (let j = 0; j < width; j++)
      data[row * width + j] = values[j * BINS + bins[row * stride + j]];
  }
  return { data, shape: [rows, width] };
}
