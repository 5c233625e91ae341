// Finds the bin edges of sparse rows. They are those of the dense form, while that is not sampled.
import { checkpoint } from '../../../core/pause.js';
import type { SparseTable } from '../../../data/binned-table.js';
import { BINS, type FeatureBins } from '../../../data/bins.js';
import type { SparseMatrix } from '../../../data/sparse.js';
import { byColumn, sparseColumnReader, type WeightedColumn } from '../../../data/sparse-columns.js';
import type { BinningOptions } from '../binning-options.js';
import { ALL_KERNELS, LAYOUTS } from '../generated-training.js';
import { Workspace } from '../workspace.js';

const NO_EDGES: FeatureBins = { categorical: false, edges: new Float64Array(0) };

/** Gives each distinct value a bin, as kernels/edges.ts would, but without the set-up of its sort. */
function edgesBetween(values: Float64Array): Float64Array {
  const sorted = values.sort();
  let count = 0;
  for (let at = 1; at < sorted.length; at++) {
    const [low, high] = [sorted[at - 1], sorted[at]];
    const middle = low / 2 + high / 2;
    if (low < high) sorted[count++] = middle >= low && middle < high ? middle : low;
  }
  return sorted.slice(0, count);
}

function quantileEdges(
  workspace: Workspace,
  { values, weights }: WeightedColumn,
  maxBins: number,
): Float64Array {
  const { heap } = workspace;
  const { top } = heap;
  // kernels/sort.ts gives the layout of the scratch.
  const scratchBytes = 32 * values.length + 3 * 2 ** 13;
  const job = {
    sample: heap.upload(values),
    weights: heap.upload(weights),
    rows: values.length,
    maxBins,
    edges: heap.allocate(8 * BINS),
    scratch: heap.allocate(scratchBytes),
    scratchBytes,
  };
  workspace.call('findEdges', heap.records(LAYOUTS.EdgesJob, [job]));
  heap.top = top;
  const at = job.edges / 8;
  return heap.f64.slice(at + 1, at + 1 + heap.f64[at]);
}

export async function binSparse(
  x: SparseMatrix,
  weights: Float32Array | undefined,
  { maxBins, signal }: BinningOptions,
): Promise<SparseTable> {
  const read = sparseColumnReader(x, byColumn(x), weights);
  const features: FeatureBins[] = [];
  const workspace = Workspace.lease(1, ALL_KERNELS);
  try {
    for (let feature = 0; feature < x.shape[1]; feature++) {
      if (feature % 256 === 0) await checkpoint(signal);
      const column = read(feature);
      const { length } = column.values;
      const edges =
        length <= 1
          ? undefined
          : length <= maxBins
            ? edgesBetween(column.values)
            : quantileEdges(workspace, column, maxBins);
      features.push(edges ? { categorical: false, edges } : NO_EDGES);
    }
  } finally {
    workspace.release();
  }
  return { rows: x.shape[0], features, sparse: x };
}
