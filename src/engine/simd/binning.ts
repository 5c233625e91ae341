import { spans } from '../../core/math.js';
import { checkpoint } from '../../core/pause.js';
import { randomStream } from '../../core/random.js';
import { allocateTable, type BinnedTable } from '../../data/binned-table.js';
import { BINS, categoryBins, type FeatureBins, SAMPLE_ROWS } from '../../data/bins.js';
import type { BinningInput } from '../../data/dataset.js';
import type { Matrix } from '../../data/types.js';
import { packEdgeTables } from './edge-table.js';
import { LAYOUTS } from './generated.js';
import { ALL_KERNELS } from './generated-training.js';
import { type RowKernel, rowJobs } from './row-jobs.js';
import { ThreadPool } from './thread-pool.js';

/** The sample passes through WebAssembly memory in pieces of this many values. */
const CELLS_PER_PIECE = 2 ** 21;
const CELLS_PER_TASK = 2 ** 13;

export interface BinningOptions {
  readonly maxBins: number;
  readonly seed: number;
  readonly threads: number;
  readonly signal?: AbortSignal;
  /** Whether the table may be released by the first trainer that copies it. */
  readonly singleUse?: boolean;
}

type AssignOptions = Omit<BinningOptions, 'maxBins' | 'seed'>;

/** One row from each of equal stretches, so that sorted and periodic data are sampled fairly. */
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

/** Into [columns, rows], a few rows at a time, so that both sides stay in the cache. */
function copySample(x: Matrix, rows: Int32Array, columns: Int32Array, target: Float64Array): void {
  const { data } = x;
  const width = x.shape[1];
  for (let first = 0; first < rows.length; first += 64) {
    const end = Math.min(first + 64, rows.length);
    for (let j = 0; j < columns.length; j++) {
      const column = columns[j];
      for (let i = first, to = j * rows.length; i < end; i++)
        target[to + i] = data[rows[i] * width + column];
    }
  }
}

async function findBins(
  pool: ThreadPool,
  { x, weights, encoder }: BinningInput,
  { maxBins, seed, signal }: BinningOptions,
): Promise<FeatureBins[]> {
  const { heap } = pool;
  const bins = encoder.features.map(({ categories = [] }) =>
    categoryBins(categories.length, maxBins),
  );
  const numeric = encoder.features.flatMap(({ type }, index) => (type === 'category' ? [] : index));
  const rows = sampleRows(x.shape[0], seed);
  const perPiece = Math.max(Math.floor(CELLS_PER_PIECE / rows.length), pool.threads);
  const width = Math.min(perPiece, numeric.length);
  const scratchBytes = 32 * rows.length + 3 * 2 ** 13;
  const job = {
    weights: heap.allocate(4 * rows.length),
    rows: rows.length,
    maxBins,
    edges: heap.allocate(8 * BINS * width),
    scratch: heap.allocate(scratchBytes * pool.threads),
    scratchBytes,
  };
  for (let i = 0; i < rows.length; i++) heap.f32[job.weights / 4 + i] = weights?.[rows[i]] ?? 1;
  const pieces = spans(numeric.length, perPiece).map((span) =>
    Int32Array.from(numeric.slice(...span)),
  );
  // One piece is copied while workers sort another.
  const samples = pieces.slice(0, 2).map(() => heap.allocate(8 * rows.length * width));
  const send = (piece: number): void => {
    if (pieces[piece])
      copySample(x, rows, pieces[piece], heap.f64.subarray(samples[piece % 2] / 8));
  };

  send(0);
  for (const [piece, columns] of pieces.entries()) {
    await checkpoint(signal);
    const address = heap.records(LAYOUTS.EdgesJob, [{ ...job, sample: samples[piece % 2] }]);
    await pool.run('findEdges', address, columns.length, () => send(piece + 1));
    for (const [index, column] of columns.entries()) {
      const at = job.edges / 8 + index * BINS;
      bins[column] = { categorical: false, edges: heap.f64.slice(at + 1, at + 1 + heap.f64[at]) };
    }
  }
  return bins;
}

async function assignBins(
  pool: ThreadPool,
  x: Matrix,
  features: readonly FeatureBins[],
  { signal, singleUse = false }: AssignOptions,
): Promise<BinnedTable> {
  const { heap } = pool;
  const [rows, width] = x.shape;
  const table = allocateTable(rows, features, singleUse);
  const { stride, bins } = table;
  const edgeTables = heap.upload(packEdgeTables(features.map(({ edges }) => edges)));
  const kernel: RowKernel = {
    name: 'assignBins',
    rowsPerTask: Math.max(Math.ceil(CELLS_PER_TASK / width), 64),
    writeJob: (piece) => heap.records(LAYOUTS.AssignJob, [{ ...piece, edgeTables, stride }]),
  };
  for (const job of rowJobs(pool, kernel, x, bins)) {
    await checkpoint(signal);
    await pool.run(...job);
  }
  return table;
}

async function withPool<Result>(
  threads: number,
  use: (pool: ThreadPool) => Promise<Result>,
): Promise<Result> {
  const pool = ThreadPool.lease(threads, ALL_KERNELS);
  try {
    return await use(pool);
  } finally {
    pool.release();
  }
}

/** Edges at weighted quantiles. */
export function findSampleBins(
  sample: BinningInput,
  options: BinningOptions,
): Promise<FeatureBins[]> {
  return withPool(options.threads, (pool) => findBins(pool, sample, options));
}

export function binMatrix(
  x: Matrix,
  features: readonly FeatureBins[],
  options: AssignOptions,
): Promise<BinnedTable> {
  return withPool(options.threads, (pool) => assignBins(pool, x, features, options));
}

/** Every engine trains on the result. */
export async function binDataset(
  data: BinningInput,
  options: BinningOptions,
): Promise<BinnedTable> {
  return binMatrix(data.x, await findSampleBins(data, options), options);
}
