// Finds each feature's edges on a sample of rows, for every engine. For those that do not bin values
// themselves, it then codes each value as the byte of its bin (Ke et al., 2017).

import { spans } from '../../core/math.js';
import { checkpoint } from '../../core/pause.js';
import { randomStream } from '../../core/random.js';
import { allocateTable, type BinnedTable, type HostTable } from '../../data/binned-table.js';
import { BINS, categoryBins, type FeatureBins, SAMPLE_ROWS } from '../../data/bins.js';
import type { BinningInput } from '../../data/dataset.js';
import { DeviceValues, downloadValues } from '../../data/device-values.js';
import { isSparse } from '../../data/sparse.js';
import type { Matrix } from '../../data/types.js';
import type { BinningOptions } from './binning-options.js';
import { packEdgeTables } from './edge-table.js';
import { ALL_KERNELS, LAYOUTS } from './generated-training.js';
import { type RowKernel, rowJobs } from './row-jobs.js';
import { runJobs } from './run-jobs.js';
import { Workspace } from './workspace.js';

/** The sample passes through WebAssembly memory in chunks of this many values. */
const CELLS_PER_CHUNK = 2 ** 21;
const CELLS_PER_TASK = 2 ** 13;

type HostInput = BinningInput & { readonly x: Matrix };

/** Draws one row from each of equal-sized strata, so that sorted and periodic data are sampled fairly. */
function sampleRows(rows: number, seed: number): Int32Array {
  const length = Math.min(rows, SAMPLE_ROWS);
  const random = randomStream(seed, 'bins');
  const sample = new Int32Array(length);
  for (let i = 0; i < length; i++) {
    const start = Math.floor((i * rows) / length);
    sample[i] = start + Math.floor(random() * (Math.floor(((i + 1) * rows) / length) - start));
  }
  return sample;
}

function copyColumn(
  { data, shape }: Matrix,
  rows: Int32Array,
  column: number,
  target: Float64Array,
  first: number,
): void {
  const width = shape[1];
  const end = Math.min(first + 64, rows.length);
  for (let i = first; i < end; i++) target[i] = data[rows[i] * width + column];
}

/** Transposes the sample into `target`, [columns, rows], 64 rows at a time so as to stay in the cache. */
function copySample(x: Matrix, rows: Int32Array, columns: Int32Array, target: Float64Array): void {
  const targets = Array.from(columns, (_, j) => target.subarray(j * rows.length));
  for (let first = 0; first < rows.length; first += 64)
    for (let j = 0; j < columns.length; j++) copyColumn(x, rows, columns[j], targets[j], first);
}

async function findBins(
  workspace: Workspace,
  { x, weights, encoder }: HostInput,
  { maxBins, seed, signal }: BinningOptions,
): Promise<FeatureBins[]> {
  const { heap } = workspace;
  const bins = encoder.features.map(({ categories = [] }) =>
    categoryBins(categories.length, maxBins),
  );
  const numeric = encoder.features.flatMap(({ type }, index) => (type === 'category' ? [] : index));
  const rows = sampleRows(x.shape[0], seed);
  const perChunk = Math.max(Math.floor(CELLS_PER_CHUNK / rows.length), workspace.threads);
  const width = Math.min(perChunk, numeric.length);
  // kernels/sort.ts gives the layout of the scratch.
  const scratchBytes = 32 * rows.length + 3 * 2 ** 13;
  const job = {
    weights: heap.allocate(4 * rows.length),
    rows: rows.length,
    maxBins,
    edges: heap.allocate(8 * BINS * width),
    scratch: heap.allocate(scratchBytes * workspace.threads),
    scratchBytes,
  };
  const sampleWeights = heap.f32.subarray(job.weights / 4).fill(1, 0, rows.length);
  for (let i = 0; weights && i < rows.length; i++) sampleWeights[i] = weights[rows[i]];
  const chunks = spans(numeric.length, perChunk).map((span) =>
    Int32Array.from(numeric.slice(...span)),
  );
  // One chunk is copied while workers sort another.
  const samples = chunks.slice(0, 2).map(() => heap.allocate(8 * rows.length * width));
  const send = (chunk: number): void => {
    if (chunks[chunk])
      copySample(x, rows, chunks[chunk], heap.f64.subarray(samples[chunk % 2] / 8));
  };

  send(0);
  for (const [chunk, columns] of chunks.entries()) {
    await checkpoint(signal);
    const address = heap.records(LAYOUTS.EdgesJob, [{ ...job, sample: samples[chunk % 2] }]);
    await workspace.run('findEdges', address, columns.length, () => send(chunk + 1));
    for (const [index, column] of columns.entries()) {
      const at = job.edges / 8 + index * BINS;
      bins[column] = { categorical: false, edges: heap.f64.slice(at + 1, at + 1 + heap.f64[at]) };
    }
  }
  return bins;
}

/** Of values on a device, reads only the sampled rows. Sampling those again takes them all, in order. */
async function readSample(
  { x, weights, encoder }: BinningInput,
  { seed, signal }: BinningOptions,
): Promise<HostInput> {
  if (!(x instanceof DeviceValues)) return { x, weights, encoder };
  const rows = sampleRows(x.shape[0], seed);
  return {
    x: await x.select({ rows }).download(signal),
    weights: weights && Float32Array.from(rows, (row) => weights[row]),
    encoder,
  };
}

/** Returns each feature's bins. A numeric feature's edges are its weighted quantiles. */
export async function findSampleBins(
  data: BinningInput,
  options: BinningOptions,
): Promise<FeatureBins[]> {
  const sample = await readSample(data, options);
  const workspace = Workspace.lease(options.threads, ALL_KERNELS);
  try {
    return await findBins(workspace, sample, options);
  } finally {
    workspace.release();
  }
}

/** Replaces each value of `x` with its bin. */
export async function binMatrix(
  x: Matrix,
  features: readonly FeatureBins[],
  options: Omit<BinningOptions, 'maxBins' | 'seed'>,
): Promise<HostTable> {
  const [rows, width] = x.shape;
  const table = allocateTable(rows, features, options.singleUse ?? false);
  const { stride, bins } = table;
  await runJobs(ALL_KERNELS, options, (workspace) => {
    const edgeTables = workspace.heap.upload(packEdgeTables(features.map(({ edges }) => edges)));
    const kernel: RowKernel = {
      name: 'assignBins',
      rowsPerTask: Math.max(Math.ceil(CELLS_PER_TASK / width), 64),
      writeJob: (chunk) =>
        workspace.heap.records(LAYOUTS.AssignJob, [{ ...chunk, edgeTables, stride }]),
    };
    return rowJobs(workspace, kernel, x, bins);
  });
  return table;
}

export async function binDataset(
  data: BinningInput,
  options: BinningOptions,
): Promise<BinnedTable> {
  const { weights, encoder } = data;
  if (isSparse(data.x))
    return (await import('./sparse/binning.js')).binSparse(data.x, weights, options);
  const x = await downloadValues(data.x, options.signal);
  return binMatrix(x, await findSampleBins({ x, weights, encoder }, options), options);
}
