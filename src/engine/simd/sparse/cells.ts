// A sparse table's entries as histogram cells, by row and by column.
import type { SparseTable } from '../../../data/binned-table.js';
import { binCount, MISSING_BIN } from '../../../data/bins.js';
import { byColumn, takeSparseRows } from '../../../data/sparse-columns.js';
import { rank } from '../../float32.js';

/**
 * Only entries outside their feature's zero bin are listed. A feature with too few of those to fill a
 * leaf has no entries and no cells.
 */
export interface SparseCells {
  /** [features + 1] each feature's first cell. A bin's cell is that plus the bin. */
  readonly firstCell: Int32Array;
  /** [features] the bin of the value 0. */
  readonly zeroBin: Uint8Array;
  /** [rows + 1] where each row starts in `rowFeatures` and `rowCells`. */
  readonly rowStarts: Int32Array;
  readonly rowFeatures: Int32Array;
  readonly rowCells: Int32Array;
  /** [features + 1] where each feature starts in `columnRows` and `columnBins`. */
  readonly columnStarts: Int32Array;
  readonly columnRows: Int32Array;
  readonly columnBins: Uint8Array;
}

export function listCells(
  { sparse, features, view, rows }: SparseTable,
  minSamplesLeaf: number,
): SparseCells {
  const x = view?.rows ? takeSparseRows(sparse, view.rows) : sparse;
  const columns = byColumn(x);
  const width = features.length;
  const [firstCell, columnStarts] = [new Int32Array(width + 1), new Int32Array(width + 1)];
  const zeroBin = new Uint8Array(width);
  const rowStarts = new Int32Array(rows + 1);
  const columnRows = new Int32Array(x.indices.length);
  const columnBins = new Uint8Array(x.indices.length);
  const usable: number[] = [];
  for (const [feature, bins] of features.entries()) {
    zeroBin[feature] = 1 + rank(bins.edges, 0);
    const start = columnStarts[feature];
    let end = start;
    for (let at = columns.starts[feature]; at < columns.starts[feature + 1]; at++) {
      const value = x.data[columns.entries[at]];
      columnRows[end] = columns.rows[at];
      columnBins[end] = Number.isNaN(value) ? MISSING_BIN : 1 + rank(bins.edges, value);
      if (columnBins[end] !== zeroBin[feature]) end++;
    }
    const isUsable = end - start >= minSamplesLeaf;
    if (isUsable) usable.push(feature);
    columnStarts[feature + 1] = isUsable ? end : start;
    firstCell[feature + 1] = firstCell[feature] + (isUsable ? binCount(bins) : 0);
  }

  const size = columnStarts[width];
  for (let at = 0; at < size; at++) rowStarts[columnRows[at] + 1]++;
  for (let row = 0; row < rows; row++) rowStarts[row + 1] += rowStarts[row];
  const next = rowStarts.slice();
  const [rowFeatures, rowCells] = [new Int32Array(size), new Int32Array(size)];
  for (const feature of usable) {
    for (let at = columnStarts[feature]; at < columnStarts[feature + 1]; at++) {
      const to = next[columnRows[at]]++;
      rowFeatures[to] = feature;
      rowCells[to] = firstCell[feature] + columnBins[at];
    }
  }
  return {
    ...{ firstCell, zeroBin },
    ...{ rowStarts, rowFeatures, rowCells, columnStarts, columnRows, columnBins },
  };
}
