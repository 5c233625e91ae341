// Prediction for the engines that run on a tfjs backend: it uploads host rows in pieces, runs the
// engine's kernel and reads the results back. Several pieces are in flight, so those steps overlap.
import * as tf from '@tensorflow/tfjs-core';
import { spans } from '../core/math.js';
import { checkpoint } from '../core/pause.js';
import { isFloat32 } from '../data/matrix.js';
import { pinBackend } from './backend.js';
import { download } from './device-health.js';
import { type Engine, outputWidth, type Traversal } from './engine.js';
import { deviceValues, toRanks } from './float32.js';
import type { ResidentForest } from './resident-forest.js';

/** The most cells in a piece's input or output, which is far below any device's limits. */
export const CELLS_PER_PIECE = 2 ** 22;
/** How many pieces may be submitted and not yet read. They share the delay of a slow readback. */
export const PIECES_IN_FLIGHT = 4;

interface DeviceKernel {
  /** Whether the kernel compares all float32 values exactly. Stock ops may flush denormals to zero. */
  readonly exactOnFloat32: boolean;
  /** Returns leaves, or sums in the units of `deviceValues`. If `ranked`, `x` comes from `toRanks`. */
  run(forest: ResidentForest, x: tf.Tensor2D, request: Traversal, ranked: boolean): tf.Tensor2D;
  /** Runs `work`, and throws if the device reported a fault in it. */
  watch?<Result>(work: () => Promise<Result>): Promise<Result>;
}

/**
 * Starts the pieces in order, with up to `PIECES_IN_FLIGHT` unfinished. After a failure or an abort it
 * starts no more, but waits for those that have started, since each holds a tensor until it is read.
 */
async function overlap<Piece>(
  pieces: readonly Piece[],
  start: (piece: Piece) => Promise<void>,
  signal?: AbortSignal,
): Promise<void> {
  const inFlight: Promise<void>[] = [];
  try {
    for (const piece of pieces) {
      if (inFlight.length === PIECES_IN_FLIGHT) await inFlight.shift();
      await checkpoint(signal);
      const done = start(piece);
      // A piece may fail before its turn to be awaited, which must not count as unhandled.
      done.catch(() => {});
      inFlight.push(done);
    }
    while (inFlight.length > 0) {
      await inFlight.shift();
      signal?.throwIfAborted();
    }
  } finally {
    await Promise.allSettled(inFlight);
  }
}

export function predictWith(kernel: DeviceKernel): Pick<Engine, 'traverse' | 'traverseTensor'> {
  const scaleOf = (forest: ResidentForest, { leaves }: Traversal): number =>
    leaves ? 1 : forest.onHost(deviceValues).scale;
  const { watch = (work) => work() } = kernel;
  return {
    async traverse(forest, { data, shape: [rows, features] }, request) {
      const checkBackend = pinBackend();
      const width = outputWidth(forest, request);
      const scale = scaleOf(forest, request);
      const out = new Float64Array(rows * width);
      // All that precedes the readback is synchronous, so a piece is submitted when this returns.
      const predictPiece = async (start: number, end: number): Promise<void> => {
        const cells = data.subarray(start * features, end * features);
        const direct = kernel.exactOnFloat32 && isFloat32(cells);
        const values = await watch(async () => {
          const result = tf.tidy(() => {
            const x = tf.tensor2d(direct ? cells : toRanks(forest, cells), [end - start, features]);
            return kernel.run(forest, x, request, !direct);
          });
          return download(result);
        });
        for (let i = 0; i < values.length; i++) out[start * width + i] = values[i] * scale;
      };
      await overlap(
        spans(rows, Math.ceil(CELLS_PER_PIECE / Math.max(features, width))),
        (piece) => {
          checkBackend();
          return predictPiece(...piece);
        },
        request.signal,
      );
      return { data: out, shape: [rows, width] };
    },

    traverseTensor(forest, x, request) {
      return tf.mul(kernel.run(forest, x, request, false), scaleOf(forest, request));
    },
  };
}
