// A streamed dataset has bins in place of values.
/// <reference lib="es2024.arraybuffer" />
import { EnsembleError } from '../core/errors.js';
import { BINS, type BinnedTable, type FeatureBins, rowStride } from './bins.js';
import type { Dataset } from './dataset.js';
import { subsetMatrix } from './subset.js';
import type { Matrix } from './types.js';

export function valuesNotKept(): EnsembleError {
  return new EnsembleError(
    'INVALID_OPTION',
    'fitDataset keeps only the bin of each value, which is enough for trees. Linear models, ' +
      "estimators of your own and stacking's passthrough need fit(x, y).",
  );
}

/** An empty table. With `singleUse` it has `release`, which does not wait for the collector. */
export function allocateTable(
  rows: number,
  features: readonly FeatureBins[],
  singleUse: boolean,
): BinnedTable {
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

export function streamedDataset<Target>(
  { encoder, rows, target, weights, kept, inputRows }: Omit<Dataset<Target>, 'x'>,
  table: BinnedTable,
): Dataset<Target> {
  return {
    encoder,
    rows,
    target,
    weights,
    kept,
    inputRows,
    table,
    get x(): never {
      throw valuesNotKept();
    },
  };
}

export function isStreamed({ table, origin }: Dataset<unknown>): boolean {
  return origin ? isStreamed(origin.data) : Boolean(table);
}

/** Subsets of a table's rows as datasets of their own, after which it is released. */
export function detach<Target>(parts: Dataset<Target>[], whole: BinnedTable): Dataset<Target>[] {
  const { features, stride, bins, release } = whole;
  const detached = parts.map((part) => {
    const table = allocateTable(part.rows, features, Boolean(release));
    for (let position = 0; position < part.rows; position++) {
      const start = (part.kept.indices?.[position] ?? position) * stride;
      for (let i = 0; i < stride; i++) table.bins[position * stride + i] = bins[start + i];
    }
    return streamedDataset(part, table);
  });
  release?.();
  return detached;
}

/** Each bin as its upper edge, or its category. */
function decode({ features, stride, bins }: BinnedTable, rows: Int32Array): Matrix {
  const width = features.length;
  const values = new Float64Array(width * BINS);
  for (const [index, { edges, categorical }] of features.entries())
    values.set([NaN, ...edges, categorical ? edges.length : Infinity], index * BINS);
  const data = new Float64Array(rows.length * width);
  for (let i = 0; i < rows.length; i++) {
    for (let j = 0; j < width; j++)
      data[i * width + j] = values[j * BINS + bins[rows[i] * stride + j]];
  }
  return { data, shape: [rows.length, width] };
}

/** Coded rows which reach the same leaves as these rows do, in any tree that splits at the bins' edges. */
export function rowsForTrees(data: Dataset<unknown>, rows: Int32Array): Matrix {
  const { table, origin } = data;
  if (table) return decode(table, rows);
  if (!origin || !isStreamed(data)) return subsetMatrix(data.x, { rows });
  const outer = rows.map((row) => origin.rows?.[row] ?? row);
  return subsetMatrix(rowsForTrees(origin.data, outer), { columns: origin.columns });
}
