// Converts other libraries' split conditions to this library's: `x <= threshold` in float64.
import { floorToFloat32 } from '../engine/float32.js';

const double = new Float64Array(1);
const doubleBits = new BigInt64Array(double.buffer);

/** The next float64 below `bound`, so `x <= result` means `x < bound`. -Infinity is unchanged. */
export function float64Below(bound: number): number {
  if (!(bound > -Infinity)) return bound;
  double[0] = bound === 0 ? -0 : bound;
  doubleBits[0] += doubleBits[0] < 0n ? 1n : -1n;
  return double[0];
}

/** The threshold t for which `x <= t` in float64 exactly when `Math.fround(x) <= bound`. */
export function float32AtMost(bound: number): number {
  const low = floorToFloat32(bound);
  if (!(low < Infinity)) return low;
  const next = -floorToFloat32(float64Below(-low));
  // Rounding switches from `low` to `next` at their midpoint, with the infinities at ±2¹²⁸.
  const middle = (Math.max(low, -(2 ** 128)) + Math.min(next, 2 ** 128)) / 2;
  return Math.fround(middle) <= low ? middle : float64Below(middle);
}

/** The threshold t for which `x <= t` exactly when `Math.fround(x) < bound`. Needs bound > -∞. */
export function float32Below(bound: number): number {
  return float32AtMost(float64Below(bound));
}
