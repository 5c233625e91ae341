// Finds one feature's best split of a node. Only occupied bins are scanned and cleared, and a cell has
// only the classes that the node has, so a node of a few rows costs a few steps, not 256.
import { drawnPosition } from './random-cut';
import { element, FeatureInfo } from './training';
import {
  BaggedRow,
  ForestJob,
  NodeSearch,
  ROW_BYTES,
  TERM_AT,
  TreeState,
} from './whole-tree-state';

const WEIGHT_AT: u32 = 8;
const SUMS_AT: u32 = 16;
/** A split must beat the best score by this factor, so that equal splits tie despite rounding. */
const MIN_IMPROVEMENT: f64 = 1 + 1e-11;

/** Builds one feature's histogram of the node in `state.cells`, and flags the occupied bins in `seen`. */
function fillCells(job: ForestJob, state: TreeState, node: NodeSearch, bins: usize): void {
  const cells = state.cells;
  const seen = state.seen;
  const cellBytes = SUMS_AT + (node.width << 3);
  const isRegression = job.targets !== 0;
  // The bins are gathered first. A cell's address then never waits for a cache miss, which would hold up
  // the loads of later cells.
  const gathered = state.spare;
  for (let at = node.begin, end = node.end, to = gathered; at < end; at += ROW_BYTES)
    store<u8>(to++, load<u8>(bins + changetype<BaggedRow>(at).row));
  for (let at = node.begin, end = node.end, from = gathered; at < end; at += ROW_BYTES) {
    const bagged = changetype<BaggedRow>(at);
    const bin = <u32>load<u8>(from++);
    const weight = <f64>bagged.weight;
    const cell = cells + bin * cellBytes;
    store<u8>(seen + bin, 0xff);
    v128.store(cell, f64x2.add(v128.load(cell), f64x2(1, weight)));
    const sum = isRegression ? cell : cell + (bagged.column << 3);
    store<f64>(
      sum,
      load<f64>(sum, SUMS_AT) + (isRegression ? load<f64>(at, TERM_AT) : weight),
      SUMS_AT,
    );
  }
  for (let k: u32 = 1; isRegression && k < node.width; k++) {
    const origin = load<f64>(state.origins + (k << 3));
    for (let at = node.begin, end = node.end; at < end; at += ROW_BYTES) {
      const bagged = changetype<BaggedRow>(at);
      const sum = cells + <u32>load<u8>(bins + bagged.row) * cellBytes + (k << 3);
      const target = load<f64>(job.targets + ((bagged.row * node.width + k) << 3));
      store<f64>(sum, load<f64>(sum, SUMS_AT) + <f64>bagged.weight * (target - origin), SUMS_AT);
    }
  }
}

/** Moves the flags of `seen` into `order`, and returns the number of occupied bins. */
function listOccupied(state: TreeState, binCount: u32): u32 {
  let next = state.order;
  for (let first: u32 = 0; first < binCount; first += 32) {
    const flags = state.seen + first;
    let bits = i8x16.bitmask(v128.load(flags)) | (i8x16.bitmask(v128.load(flags, 16)) << 16);
    v128.store(flags, i8x16.splat(0));
    v128.store(flags, i8x16.splat(0), 16);
    for (; bits !== 0; bits &= bits - 1) store<u8>(next++, first + ctz(bits));
  }
  return <u32>(next - state.order);
}

/** Sorts as the splitters do, by (G − H·Ḡ)/H, where G is minus a cell's sum: the highest mean is first. */
function sortCategories(state: TreeState, node: NodeSearch, length: u32): void {
  const width = node.width;
  const lead = node.leadColumn;
  const mean = load<f64>(state.totals + (lead << 3)) / node.weight;
  const order = state.order;
  const keys = state.keys;
  for (let position: u32 = 0; position < length; position++) {
    const bin = <u32>load<u8>(order + position);
    const cell = state.cells + bin * (SUMS_AT + (width << 3));
    const weight = load<f64>(cell, WEIGHT_AT);
    const key = (weight * mean - load<f64>(cell + (lead << 3), SUMS_AT)) / weight;
    let at = position;
    for (; at > 0 && load<f64>(keys + ((at - 1) << 3)) > key; at--) {
      store<f64>(keys + (at << 3), load<f64>(keys + ((at - 1) << 3)));
      store<u8>(order + at, load<u8>(order + at - 1));
    }
    store<f64>(keys + (at << 3), key);
    store<u8>(order + at, bin);
  }
}

/** Tries the cuts after positions `first` to `end` − 1 of `order`. Returns whether one is the node's best. */
function scanCuts(
  job: ForestJob,
  state: TreeState,
  order: usize,
  first: u32,
  end: u32,
  missingLeft: bool,
): bool {
  const node = changetype<NodeSearch>(state.search);
  const cells = state.cells;
  const totals = state.totals;
  const prefixes = state.prefixes;
  const sumBytes = node.width << 3;
  const minCount = <f64>job.minSamplesLeaf;
  const maxCount = node.count - minCount;
  const totalWeight = node.weight;
  let count = missingLeft ? load<f64>(cells) : 0;
  let weight = missingLeft ? load<f64>(cells, WEIGHT_AT) : 0;
  // The first two sums, which are all that most nodes have, stay in one vector.
  const lanes = i64x2(-1, node.width > 1 ? -1 : 0);
  const totalPair = v128.and(lanes, v128.load(totals));
  let leftPair = missingLeft ? v128.and(lanes, v128.load(cells, SUMS_AT)) : f64x2.splat(0);
  for (let k: u32 = 16; k < sumBytes; k += 8) {
    store<f64>(prefixes + k, missingLeft ? load<f64>(cells + k, SUMS_AT) : 0);
  }
  const before = node.score;
  let best = before;
  let bestPosition: u32 = 0;
  for (let position: u32 = 0; position < end; position++) {
    const cell = cells + <u32>load<u8>(order + position) * (SUMS_AT + sumBytes);
    count += load<f64>(cell);
    weight += load<f64>(cell, WEIGHT_AT);
    if (count > maxCount || weight >= totalWeight) break;
    leftPair = f64x2.add(leftPair, v128.and(lanes, v128.load(cell, SUMS_AT)));
    const rightPair = f64x2.sub(totalPair, leftPair);
    const column0 = v128.shuffle<f64>(leftPair, rightPair, 0, 2);
    const column1 = v128.shuffle<f64>(leftPair, rightPair, 1, 3);
    // The lanes are Σₖ G_Lₖ² and Σₖ G_Rₖ².
    let squares = f64x2.add(f64x2.mul(column0, column0), f64x2.mul(column1, column1));
    for (let k: u32 = 16; k < sumBytes; k += 8) {
      const left = load<f64>(prefixes + k) + load<f64>(cell + k, SUMS_AT);
      store<f64>(prefixes + k, left);
      const sides = f64x2(left, load<f64>(totals + k) - left);
      squares = f64x2.add(squares, f64x2.mul(sides, sides));
    }
    // score = Σₖ G_Lₖ²/W_L + G_Rₖ²/W_R
    const terms = f64x2.div(squares, f64x2(weight, totalWeight - weight));
    const score = f64x2.extract_lane(terms, 0) + f64x2.extract_lane(terms, 1);
    if (score > best * MIN_IMPROVEMENT && count >= minCount && position >= first) {
      best = score;
      bestPosition = position;
    }
  }
  if (best === before) return false;
  node.score = best;
  node.position = bestPosition;
  node.missingLeft = u32(missingLeft);
  return true;
}

/** Updates the node's best split. `draw` is the position of the feature's random cut, or 0 to try every cut. */
export function searchFeature(job: ForestJob, state: TreeState, feature: u32, draw: u32): void {
  const node = changetype<NodeSearch>(state.search);
  const info = element<FeatureInfo>(job.featureInfo, feature);
  fillCells(job, state, node, job.binsByFeature + feature * job.pitch);
  const occupied = listOccupied(state, info.binCount);
  if (info.categorical) sortCategories(state, node, occupied);

  const hasMissing = u32(!info.categorical && load<u8>(state.order) === 0);
  const order = state.order + hasMissing;
  const length = occupied - hasMissing;
  const binPositions = info.categorical ? 0 : job.binPositions + (feature << 10);
  const first = draw ? drawnPosition(order, length, binPositions, draw) : 0;
  const end = draw ? min(length, first + 1) : length;
  let isBest = scanCuts(job, state, order, first, end, false);
  if (hasMissing && scanCuts(job, state, order, first, end, true)) isBest = true;
  if (isBest) {
    node.feature = feature;
    node.length = length;
    node.hasMissing = hasMissing;
    node.cutDraw = draw;
    for (let at: u32 = 0; at < length; at += 16)
      v128.store(state.bestOrder + at, v128.load(order + at));
  }

  const cellBytes = SUMS_AT + (node.width << 3);
  for (let position: u32 = 0; position < occupied; position++) {
    const cell = state.cells + <u32>load<u8>(state.order + position) * cellBytes;
    // An odd width clears the next cell's count as well, which is harmless here.
    for (let at: u32 = 0; at < cellBytes; at += 16) v128.store(cell + at, f64x2.splat(0));
  }
}
