// Fits a linear model's coefficients by L-BFGS (Liu and Nocedal, 1989), preconditioned with the
// Cholesky factor of the hessian. The sums over rows run as tfjs ops.
import * as tf from '@tensorflow/tfjs-core';
import { spans } from '../../core/math.js';
import { checkpoint } from '../../core/pause.js';
import type { Dataset } from '../../data/dataset.js';
import { pinBackend } from '../../engine/backend.js';
import { sliceColumns } from '../../engine/columns.js';
import type { Loss, Objective } from '../../loss/loss.js';
import { type Design, designRows, inputCount } from './design.js';
import { minimize, type Preconditioner } from './lbfgs.js';

/** Float32 sums stay accurate over this many rows; the pieces are added in float64. */
const ROWS_PER_PIECE = 4096;
/** Keeps the preconditioner invertible when inputs are collinear, as one-hot ones are. */
const JITTER = 1e-5;
/**
 * The stopping tolerance per row, for the squared error (with targets in ±1) and for the log loss.
 */
const TOLERANCE = { quadratic: 1e-14, other: 1e-7 };

/**
 * A block of rows: `x` is [rows, inputs + 1], `y` is [columns or 1, rows] and `weights` is [1,
 * rows].
 */
type Piece = Record<'x' | 'y' | 'weights', tf.Tensor2D>;

/**
 * Factors the [size, size] `matrix` as LLᵀ. The returned function solves `matrix` · v = b for each
 * block b of `size` values, by forward and then back substitution.
 */
function choleskySolver(matrix: Float64Array, size: number): Preconditioner {
  const lower = matrix.slice();
  for (let i = 0; i < size; i++) {
    for (let j = 0; j <= i; j++) {
      let value = lower[i * size + j];
      for (let k = 0; k < j; k++) value -= lower[i * size + k] * lower[j * size + k];
      lower[i * size + j] =
        i === j
          ? Math.sqrt(Math.max(value, JITTER * matrix[i * size + i]))
          : value / lower[j * size + j];
    }
  }
  return (vector) => {
    const result = vector.slice();
    for (const span of spans(result.length, size)) {
      const v = result.subarray(...span);
      for (let i = 0; i < size; i++) {
        for (let k = 0; k < i; k++) v[i] -= lower[i * size + k] * v[k];
        v[i] /= lower[i * size + i];
      }
      for (let i = size - 1; i >= 0; i--) {
        v[i] /= lower[i * size + i];
        for (let k = 0; k < i; k++) v[k] -= lower[i * size + k] * v[i];
      }
    }
    return result;
  };
}

/**
 * Returns the coefficients β that minimise Σ w·loss + ½·l2·‖β‖², as [columns, inputs + 1]. The
 * intercept comes last, and is not penalised.
 */
export async function solve(
  data: Dataset<unknown>,
  design: Design,
  objective: Objective,
  l2: number,
  signal?: AbortSignal,
): Promise<Float64Array> {
  const { loss, initialScores } = objective;
  const size = inputCount(design) + 1;
  const checkBackend = pinBackend();
  const pieces: Piece[] = [];
  const sumPieces = async (
    length: number,
    term: (piece: Piece) => tf.Tensor,
  ): Promise<Float64Array> => {
    const total = new Float64Array(length);
    for (const piece of pieces) {
      await checkpoint(signal);
      checkBackend();
      const result = tf.tidy(() => term(piece));
      const values = await result.data().finally(() => result.dispose());
      for (let i = 0; i < length; i++) total[i] += values[i];
    }
    return total;
  };

  try {
    for (const [start, end] of spans(data.rows, ROWS_PER_PIECE)) {
      const rows = end - start;
      const targets = sliceColumns(objective.targets, data.rows, start, end);
      pieces.push({
        x: designRows(design, data.x, start, end),
        y: tf.tensor2d(targets, [targets.length / rows, rows]),
        weights: tf.tensor2d(data.weights?.slice(start, end) ?? new Float32Array(rows).fill(1), [
          1,
          rows,
        ]),
      });
    }
    const derivativesAt = (
      point: Float64Array,
      { x, y }: Piece,
    ): ReturnType<Loss['derivatives']> => {
      const coefficients = tf.tensor2d(new Float32Array(point), [initialScores.length, size]);
      return loss.derivatives(y, tf.matMul(coefficients, x, false, true));
    };
    const start = new Float64Array(initialScores.length * size);
    for (const [column, score] of initialScores.entries()) start[(column + 1) * size - 1] = score;
    return await minimize(start, {
      // H = Xᵀ·diag(w·h)·X + l2·I. All outputs share it, with h the mean of their hessians, which
      // is exact for the squared error.
      async preconditioner(point) {
        const gram = await sumPieces(size * size, (piece) => {
          const curvature = tf.mul(tf.mean(derivativesAt(point, piece).hessian, 0), piece.weights);
          return tf.matMul(tf.mul(tf.transpose(piece.x), curvature), piece.x);
        });
        return choleskySolver(
          gram.map((value, i) =>
            i % (size + 1) === 0 ? value * (1 + JITTER) + l2 + JITTER : value,
          ),
          size,
        );
      },
      tolerance: data.rows * (loss.unitHessian ? TOLERANCE.quadratic : TOLERANCE.other),
      // ∇ = Xᵀ(w·g) + l2·β
      async gradient(point) {
        const total = await sumPieces(point.length, (piece) =>
          tf.matMul(tf.mul(derivativesAt(point, piece).gradient, piece.weights), piece.x),
        );
        return total.map((value, i) => (i % size === size - 1 ? value : value + l2 * point[i]));
      },
    });
  } finally {
    tf.dispose(pieces);
  }
}
