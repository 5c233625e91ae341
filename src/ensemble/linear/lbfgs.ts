// Limited-memory BFGS (Liu and Nocedal, 1989), with a preconditioner as its first estimate of the
// inverse hessian.
/** The number of recent steps that estimate the hessian. */
const MEMORY = 12;
const MAX_STEPS = 300;
const STEPS_PER_PRECONDITIONER = 6;
const MAX_TRIALS = 20;
/** The strong Wolfe curvature condition: a step must cut the slope's size to this fraction. */
const WOLFE_CURVATURE = 0.8;

/** Multiplies a vector by an approximation of the inverse hessian. */
export type Preconditioner = (vector: Float64Array) => Float64Array;

interface Problem {
  gradient(point: Float64Array): Promise<Float64Array>;
  /** Returns one for the point whose gradient was taken last. */
  preconditioner(): Promise<Preconditioner>;
  /** The search stops once gᵀH⁻¹g, about twice the decrease that remains, is at most this. */
  readonly tolerance: number;
}

/** One step's change in the point, s, and in the gradient, y. */
interface Step {
  readonly s: Float64Array;
  readonly y: Float64Array;
  /** sᵀy */
  readonly curvature: number;
}

function dot(a: Float64Array, b: Float64Array): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

/** Returns a + factor · b, in `sums`. */
function addScaled(
  a: Float64Array,
  factor: number,
  b: Float64Array,
  sums: Float64Array = new Float64Array(a.length),
): Float64Array {
  for (let i = 0; i < a.length; i++) sums[i] = a[i] + factor * b[i];
  return sums;
}

/** Returns H⁻¹·gradient, for the hessian H that the recent steps imply (Nocedal, 1980). */
function twoLoopRecursion(
  gradient: Float64Array,
  steps: readonly Step[],
  precondition: Preconditioner,
): Float64Array {
  let vector: Float64Array = gradient.slice();
  const alphas: number[] = [];
  for (let i = steps.length - 1; i >= 0; i--) {
    // α = sᵀq / sᵀy, then q ← q − α·y
    alphas[i] = dot(steps[i].s, vector) / steps[i].curvature;
    addScaled(vector, -alphas[i], steps[i].y, vector);
  }
  const last = steps.at(-1);
  // H₀ = γ·P, where P is the preconditioner and γ = sᵀy / yᵀPy for the last step.
  const gamma = last ? last.curvature / dot(last.y, precondition(last.y)) : 1;
  vector = addScaled(new Float64Array(vector.length), gamma, precondition(vector));
  for (const [i, { s, y, curvature }] of steps.entries()) {
    // r ← r + (α − yᵀr / sᵀy)·s
    addScaled(vector, alphas[i] - dot(y, vector) / curvature, s, vector);
  }
  return vector;
}

/**
 * Minimises a smooth convex function by L-BFGS. The line search looks only at slopes, which are
 * still right when the function's values no longer differ.
 */
export async function minimize(start: Float64Array, problem: Problem): Promise<Float64Array> {
  let point = start;
  let gradient = await problem.gradient(point);
  let precondition = await problem.preconditioner();
  const steps: Step[] = [];
  for (let step = 1; step <= MAX_STEPS; step++) {
    if (step % STEPS_PER_PRECONDITIONER === 0) precondition = await problem.preconditioner();
    const direction = twoLoopRecursion(gradient, steps, precondition);
    const slope = dot(gradient, direction);
    if (!(slope > problem.tolerance)) break;

    let [tooShort, tooLong, length] = [0, Infinity, 1];
    for (let trial = 1; ; trial++) {
      const next = addScaled(point, -length, direction);
      const nextGradient = await problem.gradient(next);
      const slopeRatio = dot(nextGradient, direction) / slope;
      if (Math.abs(slopeRatio) <= WOLFE_CURVATURE) {
        const [s, y] = [addScaled(next, -1, point), addScaled(nextGradient, -1, gradient)];
        steps.push({ s, y, curvature: dot(s, y) });
        [point, gradient] = [next, nextGradient];
        break;
      }
      // A convex function always has an acceptable step, so only rounding error can hide it.
      if (trial === MAX_TRIALS) return point;
      if (slopeRatio > 0) tooShort = length;
      else tooLong = length;
      length = tooLong === Infinity ? 3 * length : (tooShort + tooLong) / 2;
    }
    if (steps.length > MEMORY) steps.shift();
  }
  return point;
}
