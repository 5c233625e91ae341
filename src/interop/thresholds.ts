// Another library's comparisons as ours, which is `x <= threshold` in float64.
import { floorToFloat32 } from '../engine/float32.js';

const double = new Float64Array(1);
const doubleBits = new BigInt64Array(double.buffer);

/** The t for which float64 `x <= t` exactly when `x < bound`. Nothing is below -Infinity. */
export function float64Below(bound: number): number {
  if (!(bound > -Infinity)) return bound;
  double[0] = bound === 0 ? -0 : bound;
  doubleBits[0] += doubleBits[0] < 0n ? 1n : -1n;
  return double[0];
}

/** The t for which float64 `x <= t` exactly when `Math.fround(x) <= bound`. */
export function float32AtMost(bound: number): number {
  const low = floorToFloat32(bound);
  if (!(low < Infinity)) return low;
  const next = -floorToFloat32(float64Below(-low));
  // Overflow rounds as if the infinities stood at ±2¹²⁸.
  const middle = (Math.max(low, -(2 ** 128)) + Math.min(next, 2 ** 128)) / 2;
  return Math.fround(middle) <= low ? middle : float64Below(middle);
}

/** The t for which float64 `x <= t` exactly when `Math.fround(x) < bound`, if that is above -Infinity. */
export function float32Below(bound: number): number {
  return float32AtMost(float64Below(bound));
}
