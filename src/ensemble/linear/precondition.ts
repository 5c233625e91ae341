// Approximates the hessian H = Xᵀ·diag(c)·X + l2·I of a linear model, where c is each row's curvature.
import { spans } from '../../core/math.js';
import { checkpoint } from '../../core/pause.js';
import type { DesignRows } from './fit-design.js';
import type { Preconditioner } from './lbfgs.js';

/** Keeps the matrix invertible when inputs are collinear, as one-hot ones are. */
const JITTER = 1e-5;
/** With more inputs, only the diagonal is used. */
export const MAX_FACTORED = 2048;
/** Rows are sampled so that the products of their inputs number about this many. */
const PRODUCTS = 2 ** 22;
const MIN_ROWS_PER_INPUT = 8;

/**
 * Factors the lower half of the [size, size] `matrix` as LLᵀ. The returned function solves `matrix` · v = b for each
 * block b of `size` values, by forward and then back substitution.
 */
async function choleskySolver(
  matrix: Float64Array,
  size: number,
  signal?: AbortSignal,
): Promise<Preconditioner> {
  const lower = matrix.slice();
  for (let i = 0; i < size; i++) {
    await checkpoint(signal);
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

/** Adds c·x·xᵀ for one row, with the intercept's 1, to the lower half of `gram`. */
function addRow(
  gram: Float64Array,
  size: number,
  { starts, inputs, values }: DesignRows,
  row: number,
  c: number,
): void {
  for (let a = starts[row], last = (size - 1) * size; a < starts[row + 1]; a++) {
    const scaled = c * values[a];
    gram[last + inputs[a]] += scaled;
    for (let b = starts[row]; b <= a; b++) {
      const [i, j] = [inputs[a], inputs[b]];
      gram[i > j ? i * size + j : j * size + i] += scaled * values[b];
    }
  }
  gram[size * size - 1] += c;
}

/** `size` counts the inputs and the intercept. All outputs share the result. */
export async function precondition(
  design: DesignRows,
  size: number,
  curvatures: Float64Array,
  l2: number,
  signal?: AbortSignal,
): Promise<Preconditioner> {
  const { starts, inputs, values } = design;
  const rows = curvatures.length;
  const diagonal = new Float64Array(size);
  for (let row = 0; row < rows; row++) {
    for (let at = starts[row]; at < starts[row + 1]; at++)
      diagonal[inputs[at]] += curvatures[row] * values[at] * values[at];
    diagonal[size - 1] += curvatures[row];
  }
  const padded = (value: number): number => value * (1 + JITTER) + l2 + JITTER;
  if (size > MAX_FACTORED)
    return (vector) => vector.map((value, i) => value / padded(diagonal[i % size]));

  const sampled = Math.min(
    Math.ceil(Math.max(PRODUCTS / (starts[rows] / rows + 1) ** 2, MIN_ROWS_PER_INPUT * size)),
    rows,
  );
  const gram = new Float64Array(size * size);
  for (let draw = 0; draw < sampled; draw++) {
    if (draw % 256 === 0) await checkpoint(signal);
    const row = Math.floor((draw * rows) / sampled);
    addRow(gram, size, design, row, (curvatures[row] * rows) / sampled);
  }
  // The sample may have missed a rare category, whose whole curvature is known.
  for (let i = 0; i < size; i++) {
    const own = gram[i * size + i];
    gram[i * size + i] = padded(own < diagonal[i] / 2 ? diagonal[i] : own);
  }
  return choleskySolver(gram, size, signal);
}
