const MEMORY = 12;
const MAX_STEPS = 300;
const STEPS_PER_PRECONDITIONER = 6;
const MAX_TRIALS = 20;
/** A step is good once the slope along it has flattened to this share. */
const FLATTENED = 0.8;

/** Multiplies by roughly the inverse hessian. */
export type Preconditioner = (vector: Float64Array) => Float64Array;

interface Problem {
  gradient(point: Float64Array): Promise<Float64Array>;
  preconditioner(point: Float64Array): Promise<Preconditioner>;
  /** Stop when about this little of the objective is left to gain. */
  readonly tolerance: number;
}

interface Step {
  readonly moved: Float64Array;
  readonly change: Float64Array;
}

function dot(a: Float64Array, b: Float64Array): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

const plus = (a: Float64Array, factor: number, b: Float64Array): Float64Array =>
  a.map((value, i) => value + factor * b[i]);

/** The inverse hessian, as the recent steps suggest it, times `gradient`. */
function newtonStep(
  gradient: Float64Array,
  steps: readonly Step[],
  precondition: Preconditioner,
): Float64Array {
  let vector = gradient;
  const shares: number[] = [];
  for (let i = steps.length - 1; i >= 0; i--) {
    shares[i] = dot(steps[i].moved, vector) / dot(steps[i].moved, steps[i].change);
    vector = plus(vector, -shares[i], steps[i].change);
  }
  const last = steps.at(-1);
  const size = last
    ? dot(last.moved, last.change) / dot(last.change, precondition(last.change))
    : 1;
  vector = precondition(vector).map((value) => value * size);
  for (const [i, { moved, change }] of steps.entries()) {
    vector = plus(vector, shares[i] - dot(change, vector) / dot(moved, change), moved);
  }
  return vector;
}

/**
 * Minimises a smooth convex function by L-BFGS. The line search looks only at slopes, which float32
 * still gets right when the function's values no longer differ.
 */
export async function minimize(start: Float64Array, problem: Problem): Promise<Float64Array> {
  let point = start;
  let gradient = await problem.gradient(point);
  let precondition = await problem.preconditioner(point);
  const steps: Step[] = [];
  for (let step = 1; step <= MAX_STEPS; step++) {
    if (step % STEPS_PER_PRECONDITIONER === 0) precondition = await problem.preconditioner(point);
    const direction = newtonStep(gradient, steps, precondition);
    const slope = dot(gradient, direction);
    if (!(slope > problem.tolerance)) break;

    let [tooShort, tooLong, length] = [0, Infinity, 1];
    for (let trial = 1; ; trial++) {
      const next = plus(point, -length, direction);
      const nextGradient = await problem.gradient(next);
      const remaining = dot(nextGradient, direction) / slope;
      if (Math.abs(remaining) <= FLATTENED) {
        steps.push({ moved: plus(next, -1, point), change: plus(nextGradient, -1, gradient) });
        [point, gradient] = [next, nextGradient];
        break;
      }
      // Only rounding error keeps a convex function from having a flat stretch.
      if (trial === MAX_TRIALS) return point;
      if (remaining > 0) tooShort = length;
      else tooLong = length;
      length = tooLong === Infinity ? 3 * length : (tooShort + tooLong) / 2;
    }
    if (steps.length > MEMORY) steps.shift();
  }
  return point;
}
