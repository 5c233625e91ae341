import { allocateTable, binAt, copyBins, type HostTable } from '../../data/binned-table.js';
import { MISSING_BIN } from '../../data/bins.js';
import { Dataset } from '../../data/dataset.js';
import { Encoder } from '../../data/encoder.js';
import { joinColumns } from '../../data/subset.js';
import type { AnyTarget } from '../../data/targets.js';
import type { Matrix } from '../../data/types.js';
import { loadBinning } from '../../engine/select.js';
import { keepSplits } from '../../tree/keep-splits.js';
import type { Tree } from '../../tree/tree.js';
import type { FitSession } from '../session.js';
import { type Lookup, widened, withLookups } from './lookup-predictor.js';

export interface Extension {
  readonly lookups: readonly Lookup[];
  /** [lookups][rows] */
  readonly columns: readonly Float32Array[];
  /** By feature, [categories] 1 for each that becomes missing. */
  readonly rare: ReadonlyMap<number, Uint8Array>;
}

function extendValues(x: Matrix, { columns, rare }: Extension): Matrix {
  const wide = widened(x, columns.length);
  const { data, shape } = wide;
  for (const [index, column] of columns.entries())
    for (let row = 0; row < shape[0]; row++)
      data[row * shape[1] + x.shape[1] + index] = column[row];
  for (const [feature, isRare] of rare)
    for (let at = feature; at < data.length; at += shape[1]) if (isRare[data[at]]) data[at] = NaN;
  return wide;
}

/** Bins the new columns of a stream. No split of `trees` may fall inside a bin, since they will be replayed. */
async function binColumns(
  { encoder, weights, rows }: Dataset<AnyTarget>,
  { lookups, columns }: Extension,
  trees: readonly Tree[],
  { options: { maxBins, seed }, signal }: FitSession,
): Promise<HostTable> {
  const { findSampleBins, binMatrix } = await loadBinning();
  const options = { maxBins, seed, signal, threads: 1 };
  const features = lookups.map(({ name }) => ({ name, type: 'number' as const }));
  const x = joinColumns(columns.map((data) => ({ data, shape: [rows, 1] })));
  const bins = await findSampleBins({ x, weights, encoder: new Encoder(features) }, options);
  const first = encoder.features.length;
  const shifted = trees.map((tree) => ({
    ...tree,
    feature: tree.feature.map((column) => column - first),
  }));
  return binMatrix(x, keepSplits(bins, shifted, features, maxBins), options);
}

function extendBins(
  given: HostTable,
  added: HostTable | undefined,
  rare: Extension['rare'],
): HostTable {
  const { rows, features, share } = given;
  const table = allocateTable(rows, [...features, ...(added?.features ?? [])]);
  const { bins, stride } = table;
  for (let row = 0; row < rows; row++) {
    copyBins(given, bins.subarray(row * stride), row, row + 1);
    for (let j = 0; added && j < added.features.length; j++)
      bins[row * stride + features.length + j] = binAt(added, (share?.start ?? 0) + row, j);
  }
  for (const [feature, isRare] of rare)
    for (let at = feature; at < bins.length; at += stride)
      if (isRare[bins[at] - 1]) bins[at] = MISSING_BIN;
  return { ...table, share };
}

/** Returns the dataset with a feature for each lookup, and with its rare categories missing. */
export async function extendDataset(
  data: Dataset<AnyTarget>,
  extension: Extension,
  replayed: readonly Tree[],
  session: FitSession,
): Promise<Dataset<AnyTarget>> {
  const encoder = new Encoder(withLookups(data.encoder.features, extension.lookups));
  const { streamedTable } = data;
  if (!streamedTable) return Dataset.of(data, encoder, { x: extendValues(data.x, extension) });
  const added =
    extension.columns.length > 0 ? await binColumns(data, extension, replayed, session) : undefined;
  return Dataset.of(data, encoder, { table: extendBins(streamedTable, added, extension.rare) });
}
