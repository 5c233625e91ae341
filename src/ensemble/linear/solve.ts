// Fits a linear model's coefficients by L-BFGS (Liu and Nocedal, 1989), in float64 on the calling thread.
import { spans } from '../../core/math.js';
import { checkpoint } from '../../core/pause.js';
import type { Objective } from '../../loss/loss.js';
import type { DesignRows } from './fit-design.js';
import { minimize, type Preconditioner } from './lbfgs.js';
import { precondition } from './precondition.js';

/** A pass pauses for the event loop after this many entries × outputs. */
const WORK_PER_SLICE = 2 ** 19;
/** The stopping tolerance per row, for the squared error (with targets in ±1) and for the log loss. */
const TOLERANCE = { quadratic: 1e-14, other: 1e-8 };
/** The same where only the predictions matter, and not the coefficients' last digits. */
const ROUGH_TOLERANCE = { quadratic: 1e-7, other: 1e-5 };
/** With more inputs, factoring the hessian again costs more than the steps that it saves. */
const MAX_REFACTORED = 512;

/** Replaces a row's raw scores by the loss's gradients, and returns the mean of its hessians. */
type Differentiate = (scores: Float64Array, row: number) => number;

function squaredError(targets: Float32Array, rows: number): Differentiate {
  return (scores, row) => {
    for (let k = 0; k < scores.length; k++) scores[k] -= targets[k * rows + row];
    return 1;
  };
}

function logistic(labels: Float32Array): Differentiate {
  return (scores, row) => {
    const p = 1 / (1 + Math.exp(-scores[0]));
    scores[0] = p - labels[row];
    return p * (1 - p);
  };
}

function softmax(labels: Float32Array): Differentiate {
  return (scores, row) => {
    let [top, total, hessian] = [-Infinity, 0, 0];
    for (let k = 0; k < scores.length; k++) top = Math.max(top, scores[k]);
    for (let k = 0; k < scores.length; k++) {
      scores[k] = Math.exp(scores[k] - top);
      total += scores[k];
    }
    for (let k = 0; k < scores.length; k++) {
      scores[k] /= total;
      hessian += scores[k] * (1 - scores[k]);
    }
    scores[labels[row]] -= 1;
    return hessian / scores.length;
  };
}

interface Problem {
  readonly design: DesignRows;
  /** The number of inputs, and 1 for the intercept. */
  readonly size: number;
  readonly differentiate: Differentiate;
  readonly weights?: Float32Array;
  /** [rows] each row's weight times its hessian, at the last point whose gradient was taken. */
  readonly curvatures: Float64Array;
}

/** Adds Xᵀ(w·g) over a span of rows to `total`. That and `point` are [outputs, size]. */
function addGradient(
  { design: { starts, inputs, values }, size, differentiate, weights, curvatures }: Problem,
  point: Float64Array,
  total: Float64Array,
  [first, end]: [number, number],
): void {
  const scores = new Float64Array(point.length / size);
  for (let row = first; row < end; row++) {
    const from = starts[row];
    const to = starts[row + 1];
    for (let k = 0, base = 0; k < scores.length; k++, base += size) {
      let score = point[base + size - 1];
      for (let at = from; at < to; at++) score += point[base + inputs[at]] * values[at];
      scores[k] = score;
    }
    const weight = weights ? weights[row] : 1;
    curvatures[row] = weight * differentiate(scores, row);
    for (let k = 0, base = 0; k < scores.length; k++, base += size) {
      const gradient = weight * scores[k];
      for (let at = from; at < to; at++) total[base + inputs[at]] += gradient * values[at];
      total[base + size - 1] += gradient;
    }
  }
}

/**
 * Returns the coefficients β that minimise Σ w·loss + ½·l2·‖β‖², as [outputs, inputs + 1]. The
 * intercept comes last, and is not penalised.
 */
export async function solve(
  design: DesignRows,
  inputs: number,
  { loss, targets, initialScores }: Objective,
  {
    l2,
    weights,
    signal,
    isRough,
  }: { l2: number; weights?: Float32Array; signal?: AbortSignal; isRough?: boolean },
): Promise<Float64Array> {
  const [rows, size, outputs] = [design.starts.length - 1, inputs + 1, initialScores.length];
  const isQuadratic = loss.unitHessian;
  const differentiate = isQuadratic
    ? squaredError(targets, rows)
    : (loss.kernel === 'binaryLogLoss' ? logistic : softmax)(targets);
  const problem = { design, size, differentiate, weights, curvatures: new Float64Array(rows) };
  const slices = spans(
    rows,
    Math.ceil(WORK_PER_SLICE / (outputs * (design.starts[rows] / rows + 1))),
  );
  const start = new Float64Array(outputs * size);
  for (const [output, score] of initialScores.entries()) start[(output + 1) * size - 1] = score;
  let preconditioner: Preconditioner | undefined;
  return minimize(start, {
    tolerance: rows * (isRough ? ROUGH_TOLERANCE : TOLERANCE)[isQuadratic ? 'quadratic' : 'other'],
    async preconditioner() {
      if (!preconditioner || (!isQuadratic && size <= MAX_REFACTORED))
        preconditioner = await precondition(design, size, problem.curvatures, l2, signal);
      return preconditioner;
    },
    // ∇ = Xᵀ(w·g) + l2·β
    async gradient(point) {
      const total = point.map((value, i) => (i % size === size - 1 ? 0 : l2 * value));
      for (const slice of slices) {
        await checkpoint(signal);
        addGradient(problem, point, total, slice);
      }
      return total;
    },
  });
}
