// Fills the device's buffers of bins: from values, which the device bins, or from a stream's own bins.
import { spans } from '../../core/math.js';
import {
  type BinnedTable,
  copyBins,
  type HostTable,
  onHost,
  type ValueTable,
} from '../../data/binned-table.js';
import { rowStride } from '../../data/bins.js';
import { DeviceValues } from '../../data/device-values.js';
import { packSteps } from './bin-steps.js';
import { Buffers } from './buffers.js';
import type { CheckedQueue } from './checked-queue.js';
import type { Gpu } from './gpu.js';
import { type FeedContext, PieceFeed } from './piece-feed.js';
import { assignBins } from './shaders/pieces.js';
import { PIECE_BYTES, Throttle } from './throttle.js';

/** A buffer that is to hold the bins of `rows` rows from `start`, at `rowStride` bytes a row. */
export interface BinsTarget {
  readonly start: number;
  readonly rows: number;
  readonly bins: GPUBuffer;
}

async function binValues(
  context: FeedContext,
  { values, view = {}, features }: ValueTable,
  targets: readonly BinsTarget[],
): Promise<void> {
  const x = values instanceof DeviceValues ? values.select(view) : values;
  const isTensor = x instanceof DeviceValues;
  const feed = isTensor
    ? new PieceFeed(context, x.matrix, x.subset)
    : new PieceFeed(context, x, view);
  const shader = assignBins(feed.isFloat64);
  const words = packSteps(features, feed.isFloat64, isTensor ? x.features : undefined);
  const steps = await context.gpu.watch(() => context.buffers.upload('bin edges', words));
  for (const { start, rows, bins } of targets)
    await feed.run(shader, [steps, bins], start, start + rows);
}

/** Frees the host's bins afterwards, if nothing else needs them. */
async function uploadBins(
  { gpu, queue, buffers, signal }: FeedContext,
  table: HostTable,
  targets: readonly BinsTarget[],
): Promise<void> {
  const throttle = new Throttle(gpu, queue, signal);
  const stride = rowStride(table.features.length);
  const pieceRows = Math.min(Math.ceil(PIECE_BYTES / stride), table.rows);
  // WebGPU refuses a buffer that can shrink, as a booster's bins can, so every piece is copied.
  const piece = new Uint8Array(pieceRows * stride);
  for (const { start, rows, bins } of targets) {
    for (const [first, end] of spans(rows, pieceRows)) {
      await throttle.nextPiece();
      copyBins(table, piece, start + first, start + end);
      // A write starts only with a submission.
      queue.send(() =>
        buffers.write(bins, piece.subarray(0, (end - first) * stride), first * stride),
      );
    }
  }
  table.release?.();
}

/** Submits the work that fills the buffers with the table's bins. It does not wait for the last of it. */
export async function writeBins(
  gpu: Gpu,
  queue: CheckedQueue,
  table: BinnedTable,
  targets: readonly BinsTarget[],
): Promise<void> {
  const context = { gpu, queue, buffers: new Buffers(gpu), signal: table.signal };
  try {
    await ('values' in table
      ? binValues(context, table, targets)
      : uploadBins(context, onHost(table), targets));
  } finally {
    // The device keeps a destroyed buffer until the work submitted on it is done.
    context.buffers.dispose();
  }
}
