// Leaf values and gains under an L1 penalty and monotone constraints, for a `leafWidth` of 1.
import { clamp } from '../core/math.js';
import { BINS } from '../data/bins.js';
import { lowestValueBin } from './bin-set.js';
import type { Bounds, Split, SplitRules, Sums, TrainingTask } from './contract.js';
import { addSums, NOISE } from './growing-node.js';

/** The w within `bounds` that minimises 2Gw + 2α|w| + (H+λ)w². */
export function newtonValue(
  { count, gradients: [gradient], hessian }: Sums,
  { l1 = 0, l2, minHessian }: SplitRules,
  bounds: Bounds,
): number {
  const shrunk = gradient - clamp(gradient, -l1, l1);
  return clamp(count > 0 ? -shrunk / Math.max(hessian + l2, minHessian) : 0, ...bounds);
}

/** How much a split lowers that sum, arranged so that nothing large cancels. */
export function constrainedGain({ left, right }: Split, rules: SplitRules, bounds: Bounds): number {
  const { l1 = 0, l2 } = rules;
  const whole = newtonValue(addSums(left, right), rules, bounds);
  const fall = (side: Sums): number => {
    const own = newtonValue(side, rules, bounds);
    return (
      (whole - own) * (2 * side.gradients[0] + (side.hessian + l2) * (whole + own)) +
      2 * l1 * (Math.abs(whole) - Math.abs(own))
    );
  };
  // A second leaf pays both penalties once more.
  const gain = fall(left) + fall(right) - l2 * whole * whole - 2 * l1 * Math.abs(whole);
  return Math.abs(gain) <= NOISE * (left.hessian + right.hessian) * whole * whole ? 0 : gain;
}

/** 1 if the split's right side must not be below its left, −1 if not above, or else 0. */
export function directionOf({ feature, rightBins }: Split, { monotone }: TrainingTask): number {
  return monotone?.[feature] && lowestValueBin(rightBins) < BINS ? monotone[feature] : 0;
}

/** The left and right child's, which meet at `middle` if the split has a direction. */
export function divideBounds(bounds: Bounds, direction: number, middle: number): Bounds[] {
  if (direction === 0) return [bounds, bounds];
  const halves: Bounds[] = [
    [bounds[0], middle],
    [middle, bounds[1]],
  ];
  return direction > 0 ? halves : halves.reverse();
}

/** Every value below a monotone split stays on its side of the middle of the two children's. */
export function childBounds(split: Split, bounds: Bounds, task: TrainingTask): Bounds[] {
  if (!task.monotone) return [bounds, bounds];
  const middle =
    (newtonValue(split.left, task.rules, bounds) + newtonValue(split.right, task.rules, bounds)) /
    2;
  return divideBounds(bounds, directionOf(split, task), middle);
}
