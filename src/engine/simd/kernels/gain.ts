// Leaf values and split gains, as src/tree/gain.ts defines them. Sums are Cell [leafWidth] in the
// fixed-point units of the node's tree, whose scales are powers of two, so converting them loses nothing.
import { Grower, GrowingNode, sideSumsOf, sumsOf } from './grower-state';
import { Cell, element, Training } from './training';

/** Below this share of a node's own G²/H, a gain is rounding error. */
const NOISE = 1e-12;

/** @inline */
export function gradientOf(training: Training, node: GrowingNode, sums: usize, column: u32): f64 {
  return element<Cell>(sums, column).gradient / <f64>load<f32>(training.scales + (node.tree << 3));
}

/** @inline */
export function hessianOf(training: Training, node: GrowingNode, sums: usize): f64 {
  return changetype<Cell>(sums).hessian / <f64>load<f32>(training.scales + (node.tree << 3), 4);
}

/** @inline */
export function clamp(value: f64, low: f64, high: f64): f64 {
  return min(max(value, low), high);
}

/** The w within the node's bounds that minimises 2Gw + 2α|w| + (H+λ)w². */
export function newtonStep(training: Training, node: GrowingNode, sums: usize, column: u32): f64 {
  const gradient = gradientOf(training, node, sums, column);
  const shrunk = gradient - clamp(gradient, -training.l1, training.l1);
  const weight = max(hessianOf(training, node, sums) + training.l2, training.minHessian);
  return clamp(changetype<Cell>(sums).count > 0 ? -shrunk / weight : 0, node.low, node.high);
}

/** Σₖ G_L²/(H_L+λ) + G_R²/(H_R+λ) − G²/(H+λ), arranged so that no large terms cancel. */
function splitGain(training: Training, node: GrowingNode, left: usize, right: usize): f64 {
  const l2 = training.l2;
  const a = hessianOf(training, node, left) + l2;
  const b = hessianOf(training, node, right) + l2;
  let between: f64 = 0;
  let squares: f64 = 0;
  for (let column: u32 = 0; column < training.leafWidth; column++) {
    const leftGradient = gradientOf(training, node, left, column);
    const rightGradient = gradientOf(training, node, right, column);
    const difference = leftGradient / a - rightGradient / b;
    between += difference * difference;
    squares += (leftGradient + rightGradient) * (leftGradient + rightGradient);
  }
  const unsplit = squares / (a + b - l2);
  const gain = a * (b / (a + b)) * between - (l2 * unsplit) / (a + b);
  return abs(gain) <= NOISE * unsplit ? 0 : gain;
}

/** How much the sum that `newtonStep` minimises falls on one side, when that takes its own value. */
function decrease(training: Training, node: GrowingNode, side: usize, unsplit: f64): f64 {
  const value = newtonStep(training, node, side, 0);
  const weight = hessianOf(training, node, side) + training.l2;
  return (
    (unsplit - value) * (2 * gradientOf(training, node, side, 0) + weight * (unsplit + value)) +
    2 * training.l1 * (abs(unsplit) - abs(value))
  );
}

function constrainedGain(training: Training, node: GrowingNode, left: usize, right: usize): f64 {
  const unsplit = newtonStep(training, node, sumsOf(node), 0);
  // A second leaf pays both penalties once more.
  const gain =
    decrease(training, node, left, unsplit) +
    decrease(training, node, right, unsplit) -
    training.l2 * unsplit * unsplit -
    2 * training.l1 * abs(unsplit);
  const noise = NOISE * hessianOf(training, node, sumsOf(node)) * unsplit * unsplit;
  return abs(gain) <= noise ? 0 : gain;
}

/** The gain of the node's best split. */
export function gainOf(grower: Grower, node: GrowingNode): f64 {
  const left = sideSumsOf(grower, node, 0);
  const right = sideSumsOf(grower, node, 1);
  return grower.training.monotone
    ? constrainedGain(grower.training, node, left, right)
    : splitGain(grower.training, node, left, right);
}
