// A planner's nodes: their sums, values and gains. The formulas are those of tree/gain.ts, in float32.
import { NOISE, UNBOUNDED } from '../../../tree/gain.js';
import { ROOT_PATH } from '../../../tree/node-features.js';
import { FEATURE_KINDS } from './common.js';
import { PURITY } from './structs.js';

export const NODES = /* wgsl */ `${FEATURE_KINDS}
// One word of the bit set of all the numbers below a limit.
fn bitsBelow(limit: u32, word: u32) -> u32 {
  return extractBits(NONE, 0u, max(limit, 32u * word) - 32u * word);
}

// The lowest bin on the right of the node's split, other than the missing bin, or 256 if there is none.
fn lowestRightBin(node: u32) -> u32 {
  for (var word = 0u; word < 8u; word++) {
    let bits = nodes[node].sides[8u + word] & ~bitsBelow(1u, word);
    if (bits != 0u) {
      return 32u * word + firstTrailingBit(bits);
    }
  }
  return 256u;
}

fn canSplit(node: u32) -> bool {
  return nodes[node].depth < fit.maxDepth && nodes[node].sums.count >= 2u * fit.minSamplesLeaf;
}

fn hasOneClass(node: u32) -> bool {
  if (fit.purity != ${PURITY.bySums}u) {
    return false;
  }
  var classes = 0u;
  for (var column = 0u; column < leafWidth(); column++) {
    classes += u32(any(nodes[node].sums.gradients[column] != vec2u()));
  }
  return classes <= 1u;
}

// Each vec3 below holds the left side of the node's split, the right side, and the whole node.
fn bothSides(left: vec2u, whole: vec2u) -> vec3f {
  return vec3f(wideToFloat(left), wideToFloat(subtractWide(whole, left)), wideToFloat(whole));
}

fn gradientsOf(node: u32, column: u32) -> vec3f {
  return bothSides(nodes[node].leftSums.gradients[column], nodes[node].sums.gradients[column]) * units.x;
}

fn hessiansOf(node: u32) -> vec3f {
  return bothSides(nodes[node].leftSums.hessian, nodes[node].sums.hessian) * units.y;
}

// The values w within the node's bounds that minimise 2Gw + 2α|w| + (H+λ)w².
fn newtonSteps(node: u32, gradients: vec3f, hessians: vec3f) -> vec3f {
  let shrunk = gradients - clamp(gradients, vec3(-fit.l1), vec3(fit.l1));
  let steps = select(vec3f(), -shrunk / max(hessians + fit.l2, vec3(fit.minHessian)), hessians > vec3f());
  return clamp(steps, nodes[node].bounds.xxx, nodes[node].bounds.yyy);
}

// Σₖ G_L²/(H_L+λ) + G_R²/(H_R+λ) − G²/(H+λ), arranged so that no large terms cancel.
fn splitGain(node: u32) -> f32 {
  let weights = hessiansOf(node) + fit.l2;
  var between = 0.0;
  var unsplit = 0.0;
  for (var column = 0u; column < leafWidth(); column++) {
    let gradients = gradientsOf(node, column);
    let means = gradients / weights;
    between += (means.x - means.y) * (means.x - means.y);
    unsplit += gradients.z * means.z;
  }
  let both = weights.x + weights.y;
  let gain = weights.x * (weights.y / both) * between - fit.l2 * unsplit / both;
  return select(gain, 0.0, abs(gain) <= ${NOISE} * unsplit);
}

// How much the split lowers the sum that newtonSteps minimises. A second leaf pays both penalties once more.
fn constrainedGain(node: u32) -> f32 {
  let gradients = gradientsOf(node, 0u);
  let hessians = hessiansOf(node);
  let values = newtonSteps(node, gradients, hessians);
  let unsplit = values.z;
  let falls = (unsplit - values) * (2.0 * gradients + (hessians + fit.l2) * (unsplit + values))
    + 2.0 * fit.l1 * (abs(unsplit) - abs(values));
  let gain = falls.x + falls.y - fit.l2 * unsplit * unsplit - 2.0 * fit.l1 * abs(unsplit);
  return select(gain, 0.0, abs(gain) <= ${NOISE} * hessians.z * unsplit * unsplit);
}

fn createNode(node: u32, parent: u32, depth: u32, path: u32, bounds: vec2f) {
  nodes[node].parent = parent;
  nodes[node].depth = depth;
  nodes[node].path = path;
  nodes[node].bounds = bounds;
  nodes[node].slot = NONE;
  nodes[node].rank = NONE;
  nodes[node].left = NONE;
}

// The root's sums come from its search. Until then, its count is only a guide to sharing out work.
fn createRoot(slot: u32) {
  createNode(rootNode(), NONE, 0u, ${ROOT_PATH}u, vec2f(${UNBOUNDED}));
  nodes[rootNode()].slot = slot;
  nodes[rootNode()].sums.count = fit.allRows;
}

// The childPath of tree/node-features.ts.
fn childPath(path: u32, side: u32) -> u32 {
  let mixed = (path ^ (path >> 15u)) * 0x2c1b3c6du + side + 1u;
  return (mixed ^ (mixed >> 13u)) * 0x297a2d39u;
}

fn createChildren(parent: u32, left: u32) {
  // Every value below a monotone split stays on its side of the midpoint of the children's values.
  // A split that sends only missing values right orders no two numbers.
  let direction = select(0.0, monotoneDirection(nodes[parent].feature), lowestRightBin(parent) < 256u);
  let values = newtonSteps(parent, gradientsOf(parent, 0u), hessiansOf(parent));
  for (var side = 0u; side < 2u; side++) {
    var bounds = nodes[parent].bounds;
    if (direction != 0.0) {
      bounds[select(side, 1u - side, direction > 0.0)] = (values.x + values.y) / 2.0;
    }
    createNode(left + side, parent, nodes[parent].depth + 1u, childPath(nodes[parent].path, side), bounds);
  }
  nodes[parent].left = left;
  let whole = &nodes[parent].sums;
  let part = &nodes[parent].leftSums;
  for (var column = 0u; column < leafWidth(); column++) {
    nodes[left].sums.gradients[column] = (*part).gradients[column];
    nodes[left + 1u].sums.gradients[column] = subtractWide((*whole).gradients[column], (*part).gradients[column]);
  }
  nodes[left].sums.hessian = (*part).hessian;
  nodes[left + 1u].sums.hessian = subtractWide((*whole).hessian, (*part).hessian);
  nodes[left].sums.count = (*part).count;
  nodes[left + 1u].sums.count = (*whole).count - (*part).count;
}

fn writeRecord(record: u32, node: u32) {
  let rank = nodes[node].rank;
  records[record].feature = select(nodes[node].feature, NONE, rank == NONE);
  records[record].left = 2u * rank + 1u;
  records[record].sides = nodes[node].sides;
  records[record].cutDraw = nodes[node].cutDraw;
  records[record].bounds = nodes[node].bounds;
  records[record].sums.hessian = nodes[node].sums.hessian;
  records[record].sums.count = nodes[node].sums.count;
  for (var column = 0u; column < leafWidth(); column++) {
    records[record].sums.gradients[column] = nodes[node].sums.gradients[column];
    let value = newtonSteps(node, gradientsOf(node, column).zzz, hessiansOf(node).zzz).z;
    records[record].values[column] = fit.learningRate * clamp(value, -fit.maxStep, fit.maxStep);
  }
}
`;
