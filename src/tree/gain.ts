// Leaf values and split gains of the regularised second-order objective (Chen and Guestrin, 2016).
import { clamp } from '../core/math.js';
import { type GrowthPolicy, isConstrained, type SplitRules } from './contract.js';

/** The sums over a node's rows. */
export interface Sums {
  readonly count: number;
  readonly hessian: number;
  /** [leafWidth] */
  readonly gradients: readonly number[];
}

export type Bounds = readonly [low: number, high: number];
/** The ends are finite, so that shaders can hold them. */
export const UNBOUNDED: Bounds = [-1e30, 1e30];

/** Below this share of a node's own G²/H, a gain is rounding error. */
export const NOISE = 1e-12;
/** Under `'untilPure'` targets are within ±1, so a gain below this share of H may be rounding error. */
export const DOUBTFUL_GAIN = 1e-9;

export function addSums(a: Sums, b: Sums): Sums {
  return {
    count: a.count + b.count,
    hessian: a.hessian + b.hessian,
    gradients: a.gradients.map((gradient, column) => gradient + b.gradients[column]),
  };
}

/** The w within `bounds` that minimises 2Gw + 2α|w| + (H+λ)w². Unconstrained, it is −G/(H+λ). */
export function newtonStep(
  { count, gradients, hessian }: Sums,
  { l1 = 0, l2, minHessian }: SplitRules,
  bounds: Bounds,
  column = 0,
): number {
  const shrunk = gradients[column] - clamp(gradients[column], -l1, l1);
  return clamp(count > 0 ? -shrunk / Math.max(hessian + l2, minHessian) : 0, bounds[0], bounds[1]);
}

/** Σₖ G_L²/(H_L+λ) + G_R²/(H_R+λ) − G²/(H+λ), arranged so that no large terms cancel. */
function splitGain(left: Sums, right: Sums, l2: number): number {
  const a = left.hessian + l2;
  const b = right.hessian + l2;
  let between = 0;
  let squares = 0;
  for (let column = 0; column < left.gradients.length; column++) {
    between += (left.gradients[column] / a - right.gradients[column] / b) ** 2;
    squares += (left.gradients[column] + right.gradients[column]) ** 2;
  }
  const unsplit = squares / (a + b - l2);
  const gain = a * (b / (a + b)) * between - (l2 * unsplit) / (a + b);
  return Math.abs(gain) <= NOISE * unsplit ? 0 : gain;
}

/** How much a split lowers the sum that `newtonStep` minimises, for a `leafWidth` of 1. */
function constrainedGain(left: Sums, right: Sums, rules: SplitRules, bounds: Bounds): number {
  const { l1 = 0, l2 } = rules;
  const unsplit = newtonStep(addSums(left, right), rules, bounds);
  const decrease = (side: Sums): number => {
    const value = newtonStep(side, rules, bounds);
    return (
      (unsplit - value) * (2 * side.gradients[0] + (side.hessian + l2) * (unsplit + value)) +
      2 * l1 * (Math.abs(unsplit) - Math.abs(value))
    );
  };
  // A second leaf pays both penalties once more.
  const gain =
    decrease(left) + decrease(right) - l2 * unsplit * unsplit - 2 * l1 * Math.abs(unsplit);
  return Math.abs(gain) <= NOISE * (left.hessian + right.hessian) * unsplit * unsplit ? 0 : gain;
}

export function gainOf(left: Sums, right: Sums, policy: GrowthPolicy, bounds: Bounds): number {
  return isConstrained(policy)
    ? constrainedGain(left, right, policy.rules, bounds)
    : splitGain(left, right, policy.rules.l2);
}

/** A node's value: its Newton step, clipped, times the learning rate. */
export function nodeValue(
  sums: Sums,
  policy: GrowthPolicy,
  bounds: Bounds,
  column: number,
): number {
  const { rules, learningRate, maxStep } = policy;
  return learningRate * clamp(newtonStep(sums, rules, bounds, column), -maxStep, maxStep);
}
