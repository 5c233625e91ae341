import { checkpoint } from '../../core/pause.js';
import { unlessAborted } from '../../core/unless-aborted.js';
import type { CheckedQueue } from './checked-queue.js';
import type { Gpu } from './gpu.js';

/** The bytes that are uploaded at a time. */
export const PIECE_BYTES = 2 ** 22;
/** The host runs at most twice this many pieces ahead of the device. */
const PIECES_PER_FENCE = 16;

/** Bounds the uploads in flight, since the driver keeps a copy of each until the device has taken it. */
export class Throttle {
  private readonly gpu: Gpu;
  private readonly queue: CheckedQueue;
  private readonly signal?: AbortSignal;
  private pieces = 0;
  private fence?: Promise<unknown>;

  constructor(gpu: Gpu, queue: CheckedQueue, signal?: AbortSignal) {
    this.gpu = gpu;
    this.queue = queue;
    this.signal = signal;
  }

  /** Call it before sending each piece. It also yields to the event loop, and throws after an abort. */
  async nextPiece(): Promise<void> {
    if (this.pieces > 0 && this.pieces % PIECES_PER_FENCE === 0) {
      // Waiting for the fence before the latest leaves the device a run of pieces to work on.
      const earlier = this.fence;
      const done = this.gpu.device.queue.onSubmittedWorkDone();
      this.fence = done;
      done.catch(() => {});
      if (earlier)
        await unlessAborted(
          this.queue.collect(() => earlier),
          this.signal,
        );
    }
    this.pieces++;
    await checkpoint(this.signal);
  }
}
