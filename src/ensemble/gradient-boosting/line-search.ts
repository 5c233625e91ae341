import { EnsembleError } from '../../core/errors.js';
import { sum } from '../../core/math.js';
import type { HostLoss } from '../../loss/loss.js';
import type { LossTotals } from '../../tree/contract.js';

/**
 * The search ends when the slope, relative to the first, or the bracket's relative width is this
 * small.
 */
const TOLERANCE = 1e-5;
/** The step size grows by this factor until it brackets the minimum. */
const GROWTH = 4;
const MAX_TRIALS = 80;
/** A loss is a sum of float32 terms, so a rise below this share of it may be rounding. */
const ROUNDING = 1e-6;

/**
 * Returns the step size γ ≥ 0 that minimises a loss along a line. It brackets the root of the
 * slope, and then closes in by the Illinois variant of regula falsi (Dowell and Jarratt, 1971).
 */
export async function lineSearch(measure: (size: number) => Promise<LossTotals>): Promise<number> {
  const start = await measure(0);
  if (!(start.slope < 0)) return 0;
  const ceiling = sum(start.totals) + ROUNDING * sum(start.totals.map(Math.abs));
  const low = { size: 0, slope: start.slope };
  const high = { size: Infinity, slope: NaN };
  let movedLast: typeof low | undefined;
  for (let trial = 0, size = 1; trial < MAX_TRIALS; trial++) {
    const { totals, slope } = await measure(size);
    // A loss that has risen, or overflowed, is past its minimum whatever its slope says.
    const isLower = sum(totals) <= ceiling;
    if (isLower && Math.abs(slope) <= TOLERANCE * -start.slope) return size;
    const [moved, other] = isLower && slope < 0 ? [low, high] : [high, low];
    Object.assign(moved, { size, slope: isLower || slope > 0 ? slope : NaN });
    if (low.size >= (1 - TOLERANCE) * high.size) return low.size;
    // The Illinois rule: halve the slope of an end that stays put twice, so that both ends move.
    if (moved === movedLast) other.slope /= 2;
    movedLast = moved;

    // The secant crosses 0 at this fraction of the bracket. Near an end, use a fixed fraction.
    const secant = low.slope / (low.slope - high.slope);
    const fallback = low.size > 0 ? 0.5 : 1 / GROWTH;
    const fraction = secant > 0.01 && secant < 0.99 ? secant : fallback;
    size = high.size === Infinity ? size * GROWTH : low.size + (high.size - low.size) * fraction;
  }
  if (high.size < Infinity) return low.size;
  throw new EnsembleError(
    'INVALID_OPTION',
    'The loss has no minimum: it keeps falling as predictions grow.',
  );
}

/** Returns the loss and its slope at scores + size · direction. Both arrays are [columns, rows]. */
export async function measureAlong(
  host: HostLoss,
  scores: Float32Array,
  direction: Float32Array,
  size: number,
  weights?: Float32Array,
): Promise<LossTotals> {
  const trial = scores.map((score, i) => score + size * direction[i]);
  const { gradient } = await host.derivatives(trial);
  // dL/dγ = Σ w·g·direction
  let slope = 0;
  for (let i = 0; i < trial.length; i++)
    slope += gradient[i] * direction[i] * (weights ? weights[i % weights.length] : 1);
  return { totals: await host.totals(trial), slope };
}
