import { EnsembleError } from '../../core/errors.js';
import { sum } from '../../core/math.js';
import type { HostLoss } from '../../loss/loss.js';
import type { LossTotals } from '../../tree/contract.js';

/** The search ends when the slope is this share of the first, or the bracket this share of its ends. */
const TOLERANCE = 1e-5;
const GROWTH = 4;
const MAX_TRIALS = 80;
/** A loss is a sum of float32 terms, so a rise below this share of it may be rounding. */
const ROUNDING = 1e-6;

/** The γ ≥ 0 that minimises a loss along a line: where its slope changes sign. */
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
    // The Illinois rule: an end that stays put counts for less, so that both close in.
    if (moved === movedLast) other.slope /= 2;
    movedLast = moved;

    const share = low.slope / (low.slope - high.slope);
    if (high.size === Infinity) size *= GROWTH;
    else
      size =
        low.size +
        (high.size - low.size) *
          (share > 0.01 && share < 0.99 ? share : low.size > 0 ? 0.5 : 1 / GROWTH);
  }
  if (high.size < Infinity) return low.size;
  throw new EnsembleError(
    'INVALID_OPTION',
    'The loss has no minimum: it keeps falling as predictions grow.',
  );
}

/** The loss and its slope at `size` along `direction`, which is flat [columns, rows] as `scores` is. */
export async function measureAlong(
  host: HostLoss,
  scores: Float32Array,
  direction: Float32Array,
  size: number,
  weights?: Float32Array,
): Promise<LossTotals> {
  const trial = scores.map((score, i) => score + size * direction[i]);
  const { gradient } = await host.derivatives(trial);
  let slope = 0;
  for (let i = 0; i < trial.length; i++)
    slope += gradient[i] * direction[i] * (weights ? weights[i % weights.length] : 1);
  return { totals: await host.totals(trial), slope };
}
