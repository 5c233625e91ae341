import { spans } from '../../core/math.js';
import { checkpoint } from '../../core/pause.js';
import { type BinnedTable, copyBins } from '../../data/binned-table.js';
import { rowStride } from '../../data/bins.js';
import type { CheckedQueue } from './checked-queue.js';
import type { Gpu } from './gpu.js';

const PIECE_BYTES = 2 ** 22;

/** A buffer that is to hold the bins of `rows` rows from `start`, at `rowStride` bytes a row. */
export interface BinsTarget {
  readonly start: number;
  readonly rows: number;
  readonly bins: GPUBuffer;
}

/** Fills the buffers with the table's bins, and then frees the host's if nothing else needs them. */
export async function writeBins(
  gpu: Gpu,
  queue: CheckedQueue,
  table: BinnedTable,
  targets: readonly BinsTarget[],
): Promise<void> {
  const stride = rowStride(table.features.length);
  const pieceRows = Math.min(Math.ceil(PIECE_BYTES / stride), table.rows);
  // WebGPU refuses a buffer that can shrink, as a booster's bins can, so every piece is copied.
  const piece = new Uint8Array(pieceRows * stride);
  for (const { start, rows, bins } of targets) {
    for (const [first, end] of spans(rows, pieceRows)) {
      await checkpoint();
      copyBins(table, piece, start + first, start + end);
      queue.checked(() =>
        gpu.device.queue.writeBuffer(bins, first * stride, piece, 0, (end - first) * stride),
      );
    }
  }
  table.release?.();
}
