// Estimates whether a job on host input is worth sending to a GPU. The speed of the GPU's kernels is
// unknown, so the estimate counts only its overheads, on a slow platform. docs/performance.md has
// the measurements, and docs/engines.md the sizes that follow.
import { CELLS_PER_PIECE, PIECES_IN_FLIGHT } from './device-engine.js';

/**
 * The overheads may be this share of `simd`'s time. A GPU that computes no faster than the CPU then
 * takes 1.5 times as long, and one that computes twice as fast breaks even.
 */
const MAX_OVERHEAD = 0.5;

/** Seconds of one core on `simd`. */
const SIMD = {
  /** For one cell of the table in one tree of a fit, by what drives the fit. */
  trainCell: { device: 4e-9, host: 4e-9, forest: 10e-9 },
  /** For one cell of a prediction's input or output. */
  predictCell: 10e-9,
  /** Times √leaves, for one row in one tree. That fits trees of 31 leaves, of 255 and full ones. */
  walk: 2e-9,
};

/** Seconds of overhead on a GPU. */
const DEVICE = {
  /** Until the first tree of a fit, as measured on an H200. */
  startFit: 1.1,
  /** To compile the prediction kernel. */
  startPrediction: 0.2,
  /** Firefox's, which is the slowest known. */
  readback: 0.1,
  /** To move a byte, at 2 GB/s. */
  byte: 0.5e-9,
  /** For the calling thread to convert a node of the model, or to rank a cell (see `toRanks`). */
  packNode: 100e-9,
  rankCell: 50e-9,
};

/** How often the `webgpu` trainer waits for a readback in a round, by what drives it. */
const WAITS_PER_ROUND = {
  /** The device runs several rounds of boosting in a submission. */
  device: 0.25,
  /** Each tree of a forest is read once. */
  forest: 1,
  /** The host takes part in each round: a line search, a leaf refit, or AdaBoost's weights. */
  host: 8,
};

export type Driver = keyof typeof WAITS_PER_ROUND;

export interface FitWork {
  /** Rows × features. */
  readonly cells: number;
  readonly treesPerRound: number;
  readonly rounds: number;
  readonly driver: Driver;
}

export interface PredictionWork {
  readonly rows: number;
  readonly features: number;
  /** The number of columns in the result. */
  readonly width: number;
  /** The number of trees that each row walks. */
  readonly trees: number;
  /** The mean number of leaves in a tree. */
  readonly leaves: number;
  readonly isFloat32: boolean;
}

/** Estimates how long one core takes on `simd`. */
export function simdSeconds(work: FitWork | PredictionWork): number {
  if ('rounds' in work)
    return work.cells * work.treesPerRound * work.rounds * SIMD.trainCell[work.driver];
  const { rows, features, width, trees, leaves } = work;
  return rows * ((features + width) * SIMD.predictCell + trees * Math.sqrt(leaves) * SIMD.walk);
}

export function fitRepaysDevice(work: FitWork, threads: number): boolean {
  const { cells, rounds, driver } = work;
  const simd = simdSeconds(work) / threads;
  const waits = Math.ceil(rounds * WAITS_PER_ROUND[driver]);
  // The device bins the values, which are counted as float32.
  const overhead = DEVICE.startFit + 4 * cells * DEVICE.byte + waits * DEVICE.readback;
  return overhead <= MAX_OVERHEAD * simd;
}

/** `ranked` says whether the host must replace each value by its rank before the upload. */
export function predictionRepaysDevice(
  work: PredictionWork,
  ranked: boolean,
  threads: number,
): boolean {
  const { rows, features, width, trees, leaves } = work;
  const cells = rows * (features + width);
  const simd = simdSeconds(work) / threads;
  // The readbacks of the pieces in flight overlap.
  const waits = Math.ceil((rows * Math.max(features, width)) / CELLS_PER_PIECE / PIECES_IN_FLIGHT);
  const overhead =
    DEVICE.startPrediction +
    2 * leaves * trees * DEVICE.packNode +
    (ranked ? rows * features * DEVICE.rankCell : 0) +
    4 * cells * DEVICE.byte +
    waits * DEVICE.readback;
  return overhead <= MAX_OVERHEAD * simd;
}
