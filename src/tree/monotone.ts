// Monotone constraints: a split on a constrained feature divides its node's range of values in two.
import { BINS } from '../data/bins.js';
import { type BinSet, lowestValueBin } from './bin-set.js';
import type { GrowthPolicy } from './contract.js';
import type { Bounds } from './gain.js';

/**
 * Returns 1 if a split's right side must not be below its left, −1 if not above, and otherwise 0.
 * A split that sends only missing values right orders no two numbers, so it is free.
 */
export function splitDirection(
  { monotone }: GrowthPolicy,
  feature: number,
  rightBins: BinSet,
): number {
  return monotone?.[feature] && lowestValueBin(rightBins) < BINS ? monotone[feature] : 0;
}

/** The bounds of the left and the right child, which meet at `middle` if the split has a direction. */
export function divideBounds(bounds: Bounds, direction: number, middle: number): Bounds[] {
  if (direction === 0) return [bounds, bounds];
  const halves: Bounds[] = [
    [bounds[0], middle],
    [middle, bounds[1]],
  ];
  return direction > 0 ? halves : halves.reverse();
}
