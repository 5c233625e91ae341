// What the grower decides about one node: its features, whether to accept its split, and its children.
import { gainOf, hessianOf, newtonStep } from './gain';
import {
  allocate,
  childOf,
  countOf,
  detachSlot,
  Grower,
  GrowingNode,
  NO_SLOT,
  nodeAt,
  nodeBytes,
  parkSlot,
  releaseSlot,
  sideSumsOf,
  sidesOf,
  sumsBytes,
  sumsOf,
  treeAt,
} from './grower-state';
import { childPath, drawBelow, shuffleStep } from './node-draws';
import { SearchedNode } from './search';
import { Cell, element, FeatureInfo } from './training';

const ROOT_PATH: u32 = 1;
const UNBOUNDED = 1e30;
/** Targets are within ±1 when nodes are split until pure, so a gain below this share of H may be rounding error. */
const DOUBTFUL_GAIN = 1e-9;

function createNode(grower: Grower, tree: u32, path: u32): GrowingNode {
  const node = nodeAt(allocate(grower, nodeBytes(grower)));
  node.tree = tree;
  node.path = path;
  node.left = 0;
  node.slot = NO_SLOT;
  node.feature = -1;
  node.isKept = 0;
  return node;
}

/** The root's sums come from its search. */
export function createRoot(grower: Grower, tree: u32): GrowingNode {
  const training = grower.training;
  const root = createNode(grower, tree, ROOT_PATH);
  root.parent = 0;
  root.depth = 0;
  root.low = -UNBOUNDED;
  root.high = UNBOUNDED;
  root.begin = training.order + 8 * tree * training.pitch;
  root.end = root.begin + 4 * training.rows;
  return root;
}

/** @inline */
function hasBin(set: usize, bin: u32): bool {
  return ((<u32>load<u8>(set + (bin >> 3)) >> (bin & 7)) & 1) !== 0;
}

/** The lowest bin on the right of the node's split, other than the missing bin, or 256 if there is none. */
function lowestRightBin(node: GrowingNode): u32 {
  for (let word: u32 = 0; word < 8; word++) {
    const bits = load<u32>(sidesOf(node) + (word << 2), 32) & ~u32(word === 0);
    if (bits !== 0) return 32 * word + ctz(bits);
  }
  return 256;
}

/** Every value below a monotone split stays on its side of the midpoint of the children's values. */
function divideBounds(grower: Grower, parent: GrowingNode): void {
  const training = grower.training;
  const direction = training.monotone ? <i32>load<i8>(training.monotone + parent.feature) : 0;
  // A split that sends only missing values right orders no two numbers.
  if (direction === 0 || lowestRightBin(parent) === 256) return;
  const left = newtonStep(training, parent, sideSumsOf(grower, parent, 0), 0);
  const right = newtonStep(training, parent, sideSumsOf(grower, parent, 1), 0);
  childOf(grower, parent, u32(direction < 0)).high = (left + right) / 2;
  childOf(grower, parent, u32(direction > 0)).low = (left + right) / 2;
}

export function createChildren(grower: Grower, parent: GrowingNode): void {
  parent.left = grower.top;
  for (let side: u32 = 0; side < 2; side++) {
    const child = createNode(grower, parent.tree, childPath(parent.path, side));
    child.parent = changetype<usize>(parent);
    child.depth = parent.depth + 1;
    child.low = parent.low;
    child.high = parent.high;
    memory.copy(sumsOf(child), sideSumsOf(grower, parent, side), sumsBytes(grower));
  }
  divideBounds(grower, parent);
}

export function canSplit(grower: Grower, node: GrowingNode): bool {
  return node.depth < grower.maxDepth && countOf(node) >= 2 * grower.training.minSamplesLeaf;
}

/** Sets the entry of each feature that shares an interaction group with every split above the node. */
function markInteracting(grower: Grower, node: GrowingNode, entries: usize): void {
  const features = grower.training.features;
  for (let group: u32 = 0; group < grower.groups; group++) {
    const members = grower.interactionGroups + group * features;
    let above = node.parent;
    while (above && load<u8>(members + nodeAt(above).feature)) above = nodeAt(above).parent;
    if (above) continue;
    for (let feature: u32 = 0; feature < features; feature++) {
      if (load<u8>(members + feature)) store<u32>(entries + (feature << 2), 1);
    }
  }
}

/** The `drawNodeFeatures` of src/tree/node-features.ts. Returns the entries, or 0 to allow every feature. */
export function drawFeatures(grower: Grower, node: GrowingNode): usize {
  const training = grower.training;
  const tree = treeAt(grower, node.tree);
  const wanted = grower.isRetry ? training.features : grower.featuresPerNode;
  const hasChoices = grower.groups | grower.randomTies | <u32>training.binPositions;
  if (min(wanted, tree.featureCount) === training.features && !hasChoices) return 0;

  const bytes = training.features << 2;
  const entries = allocate(grower, bytes);
  const pool = grower.featurePool;
  memory.fill(entries, 0, bytes);
  markInteracting(grower, node, entries);
  let size: u32 = 0;
  for (let index: u32 = 0; index < tree.featureCount; index++) {
    const feature = load<u32>(tree.features + (index << 2));
    if (!grower.groups || load<u32>(entries + (feature << 2)))
      store<u32>(pool + (size++ << 2), feature);
  }
  memory.fill(entries, 0, bytes);
  const seed = tree.seed ^ node.path;
  const drawn = min(wanted, size);
  for (let index: u32 = 0; index < drawn; index++) {
    shuffleStep(pool, size, seed, index);
    const priority = grower.randomTies ? (drawn - index) << 8 : 0;
    const entry = priority + 1 + drawBelow(seed, drawn + index, 255);
    store<u32>(entries + (load<u32>(pool + (index << 2)) << 2), entry);
  }
  return entries;
}

/** Whether the node's rows all have one target. For classes the sums tell, and for numbers only the rows do. */
function isPure(grower: Grower, node: GrowingNode): bool {
  if (grower.minGains) return false;
  const training = grower.training;
  if (!grower.exactTargets) {
    let classes = 0;
    for (let column: u32 = 0; column < training.leafWidth; column++)
      classes += i32(element<Cell>(sumsOf(node), column).gradient !== 0);
    return classes <= 1;
  }
  const pairs = training.pairs + ((node.tree * training.leafWidth * training.pitch) << 3);
  for (let column: u32 = 0; column < training.leafWidth; column++) {
    const targets = grower.exactTargets + ((column * training.rows) << 3);
    let first: f64 = NaN;
    for (let at = node.begin; at < node.end; at += 4) {
      const row = load<u32>(at);
      if (load<u32>(pairs + (row << 3), 4) === 0) continue;
      const target = load<f64>(targets + (row << 3));
      if (!isNaN(first) && target !== first) return false;
      first = target;
    }
  }
  return true;
}

/** Whether a node that its draw of features could not split should try them all. */
export function needsRetry(grower: Grower, node: GrowingNode): bool {
  if (!grower.retryFeatures || grower.isRetry) return false;
  const hasMore = grower.featuresPerNode < treeAt(grower, node.tree).featureCount;
  return hasMore && canSplit(grower, node) && !isPure(grower, node);
}

/**
 * Gives the empty bins their sides, so that rows outside the round's sample go where the finished tree
 * will send them. Under row weights, the side with more hessian counts as the heavier.
 */
function assignEmptyBins(grower: Grower, node: GrowingNode): void {
  const info = element<FeatureInfo>(grower.training.featureInfo, node.feature);
  const left = changetype<Cell>(sideSumsOf(grower, node, 0));
  const right = changetype<Cell>(sideSumsOf(grower, node, 1));
  const leftIsHeavier = grower.training.weights
    ? left.hessian >= right.hessian
    : left.count >= right.count;
  const sides = sidesOf(node);
  const firstRight = lowestRightBin(node);
  let lastLeft = info.binCount - 1;
  while (lastLeft > 0 && !hasBin(sides, lastLeft)) lastLeft--;
  const cutAfter = firstRight === 256 ? firstRight : (lastLeft + firstRight - 1) >> 1;
  for (let bin: u32 = 0; bin < info.binCount; bin++) {
    if (hasBin(sides, bin) || hasBin(sides + 32, bin)) continue;
    const isLeft = info.categorical || bin === 0 ? leftIsHeavier : bin <= cutAfter;
    const at = sides + (isLeft ? 0 : 32) + (bin >> 3);
    store<u8>(at, <u32>load<u8>(at) | (1 << (bin & 7)));
  }
}

/** A search leaves the sums of a split's two sides, which together are the root's. */
export function sumRoot(grower: Grower, root: GrowingNode): void {
  for (let at: u32 = 0; at < sumsBytes(grower); at += 8) {
    const left = load<f64>(sideSumsOf(grower, root, 0) + at);
    store<f64>(sumsOf(root) + at, left + load<f64>(sideSumsOf(grower, root, 1) + at));
  }
}

function isAccepted(grower: Grower, node: GrowingNode): bool {
  if (grower.minGains) return node.gain > load<f64>(grower.minGains + (node.tree << 3));
  const doubtful = DOUBTFUL_GAIN * hessianOf(grower.training, node, sumsOf(node));
  return node.gain > doubtful || !isPure(grower, node);
}

/** Gives the node its best split if the policy accepts it, and otherwise frees its histogram. */
export function consider(grower: Grower, node: GrowingNode, searched: SearchedNode): void {
  if (searched.feature >= 0) node.gain = gainOf(grower, node);
  if (searched.feature < 0 || !isAccepted(grower, node)) {
    releaseSlot(grower, detachSlot(grower, node));
    return;
  }
  node.feature = searched.feature;
  node.cutDraw = searched.allowed ? <u32>load<u8>(searched.allowed + (node.feature << 2)) : 0;
  if (grower.isSampled) assignEmptyBins(grower, node);
  parkSlot(grower, node);
}
