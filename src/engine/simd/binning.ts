import { spans } from '../../core/math.js';
import { checkpoint } from '../../core/pause.js';
import { randomStream } from '../../core/random.js';
import {
  BINS,
  type BinnedTable,
  categoryBins,
  type FeatureBins,
  rowStride,
  SAMPLE_ROWS,
} from '../../data/bins.js';
import type { Dataset } from '../../data/dataset.js';
import type { Matrix } from '../../data/types.js';
import { LAYOUTS } from './generated.js';
import { ALL_KERNELS } from './generated-training.js';
import { Team } from './team.js';

export { checkTrainingFits } from './training-memory.js';

/** Raw values pass through WebAssembly memory in pieces of this many. */
const CELLS_PER_PIECE = 2 ** 21;
const CELLS_PER_TASK = 2 ** 13;

type Sample = Pick<Dataset<unknown>, 'x' | 'weights' | 'encoder'>;

export interface BinningOptions {
  readonly maxBins: number;
  readonly seed: number;
  readonly threads: number;
  readonly signal?: AbortSignal;
}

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

/** Into [rows, width], where `width` is at least the number of columns. */
function copySample(
  x: Matrix,
  rows: Int32Array,
  columns: Int32Array,
  target: Float64Array,
  width: number,
): void {
  const { data, shape } = x;
  for (let i = 0; i < rows.length; i++) {
    const start = rows[i] * shape[1];
    for (let j = 0; j < columns.length; j++) target[i * width + j] = data[start + columns[j]];
  }
}

async function findBins(
  team: Team,
  { x, weights, encoder }: Sample,
  { maxBins, seed, signal }: BinningOptions,
): Promise<FeatureBins[]> {
  const { heap } = team;
  const bins = encoder.features.map(({ categories = [] }) =>
    categoryBins(categories.length, maxBins),
  );
  const numeric = encoder.features.flatMap(({ type }, index) => (type === 'category' ? [] : index));
  const rows = sampleRows(x.shape[0], seed);
  const perPiece = Math.max(Math.floor(CELLS_PER_PIECE / rows.length), team.threads);
  const width = Math.min(perPiece, numeric.length);
  const scratchBytes = 32 * rows.length + 2 ** 13;
  const job = {
    sample: heap.allocate(8 * rows.length * width),
    weights: heap.allocate(4 * rows.length),
    rows: rows.length,
    features: width,
    maxBins,
    edges: heap.allocate(8 * BINS * width),
    scratch: heap.allocate(scratchBytes * team.threads),
    scratchBytes,
  };
  const address = heap.records(LAYOUTS.EdgesJob, [job]);
  for (let i = 0; i < rows.length; i++) heap.f32[job.weights / 4 + i] = weights?.[rows[i]] ?? 1;

  for (const span of spans(numeric.length, perPiece)) {
    await checkpoint(signal);
    const columns = Int32Array.from(numeric.slice(...span));
    copySample(x, rows, columns, heap.f64.subarray(job.sample / 8), width);
    await team.run('findEdges', address, columns.length);
    for (const [index, column] of columns.entries()) {
      const at = job.edges / 8 + index * BINS;
      bins[column] = { categorical: false, edges: heap.f64.slice(at + 1, at + 1 + heap.f64[at]) };
    }
  }
  return bins;
}

async function assignBins(
  team: Team,
  { data, shape: [rows, width] }: Matrix,
  features: readonly FeatureBins[],
  signal?: AbortSignal,
): Promise<BinnedTable> {
  const { heap } = team;
  const stride = rowStride(width);
  const padded = new Float64Array(width * BINS).fill(Infinity);
  for (const [index, { edges }] of features.entries()) padded.set(edges, index * BINS);
  const rowsPerPiece = Math.min(Math.ceil(CELLS_PER_PIECE / width), rows);
  const job = {
    x: heap.allocate(rowsPerPiece * width * data.BYTES_PER_ELEMENT),
    isFloat64: Number(data.BYTES_PER_ELEMENT === 8),
    features: width,
    edges: heap.upload(padded),
    bins: heap.allocate(rowsPerPiece * stride),
    stride,
    rowsPerTask: Math.max(Math.ceil(CELLS_PER_TASK / width), 128),
  };
  const bins = new Uint8Array(rows * stride);
  for (const [start, end] of spans(rows, rowsPerPiece)) {
    await checkpoint(signal);
    heap.write(job.x, data.subarray(start * width, end * width));
    const address = heap.records(LAYOUTS.AssignJob, [{ ...job, rows: end - start }]);
    await team.run('assignBins', address, Math.ceil((end - start) / job.rowsPerTask));
    bins.set(heap.u8.subarray(job.bins, job.bins + (end - start) * stride), start * stride);
  }
  return { rows, features, stride, bins };
}

async function withTeam<Result>(
  threads: number,
  use: (team: Team) => Promise<Result>,
): Promise<Result> {
  const team = Team.lease(threads, ALL_KERNELS);
  try {
    return await use(team);
  } finally {
    team.release();
  }
}

/** Edges at weighted quantiles. */
export function findSampleBins(sample: Sample, options: BinningOptions): Promise<FeatureBins[]> {
  return withTeam(options.threads, (team) => findBins(team, sample, options));
}

export function binMatrix(
  x: Matrix,
  features: readonly FeatureBins[],
  { threads, signal }: Pick<BinningOptions, 'threads' | 'signal'>,
): Promise<BinnedTable> {
  return withTeam(threads, (team) => assignBins(team, x, features, signal));
}

/** Every engine trains on the result. */
export async function binDataset(
  data: Dataset<unknown>,
  options: BinningOptions,
): Promise<BinnedTable> {
  return binMatrix(data.x, await findSampleBins(data, options), options);
}
