// One feature's best split of a node. Only occupied bins are scanned and cleared, and a cell has
// only the classes that the node has, so a node of a few rows costs a few steps, not 256.
import { drawnPosition } from './random-cut';
import { element, FeatureInfo } from './training';
import {
  drawBelow,
  ForestJob,
  ITEM_BYTES,
  Item,
  Search,
  TERM_AT,
  TreeState,
} from './whole-tree-state';

const WEIGHT_AT: u32 = 8;
const SUMS_AT: u32 = 16;
/** Equal splits, as small nodes are full of, must tie though their sums were rounded differently. */
const CLEARLY_MORE: f64 = 1 + 1e-11;

function fillCells(job: ForestJob, state: TreeState, node: Search, bins: usize): void {
  const cells = state.cells;
  const seen = state.seen;
  const cellBytes = SUMS_AT + (node.width << 3);
  const isNumbers = job.targets !== 0;
  for (let at = node.begin, end = node.end; at < end; at += ITEM_BYTES) {
    const item = changetype<Item>(at);
    const bin = <u32>load<u8>(bins + item.row);
    const weight = <f64>item.weight;
    const cell = cells + bin * cellBytes;
    store<u8>(seen + bin, 0xff);
    v128.store(cell, f64x2.add(v128.load(cell), f64x2(1, weight)));
    const sum = isNumbers ? cell : cell + (item.column << 3);
    store<f64>(
      sum,
      load<f64>(sum, SUMS_AT) + (isNumbers ? load<f64>(at, TERM_AT) : weight),
      SUMS_AT,
    );
  }
  for (let k: u32 = 1; isNumbers && k < node.width; k++) {
    const origin = load<f64>(state.origins + (k << 3));
    for (let at = node.begin, end = node.end; at < end; at += ITEM_BYTES) {
      const item = changetype<Item>(at);
      const sum = cells + <u32>load<u8>(bins + item.row) * cellBytes + (k << 3);
      const target = load<f64>(job.targets + ((item.row * node.width + k) << 3));
      store<f64>(sum, load<f64>(sum, SUMS_AT) + <f64>item.weight * (target - origin), SUMS_AT);
    }
  }
}

/** Moves the flags of `seen` into `order`, and returns how many there were. */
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

/** By the mean of the column with the node's largest sum. */
function sortCategories(state: TreeState, width: u32, length: u32): void {
  let lead: u32 = 0;
  for (let k: u32 = 1; k < width; k++) {
    if (abs(load<f64>(state.totals + (k << 3))) > abs(load<f64>(state.totals + (lead << 3))))
      lead = k;
  }
  const order = state.order;
  const keys = state.keys;
  for (let position: u32 = 0; position < length; position++) {
    const bin = <u32>load<u8>(order + position);
    const cell = state.cells + bin * (SUMS_AT + (width << 3));
    const key = load<f64>(cell + (lead << 3), SUMS_AT) / load<f64>(cell, WEIGHT_AT);
    let at = position;
    for (; at > 0 && load<f64>(keys + ((at - 1) << 3)) > key; at--) {
      store<f64>(keys + (at << 3), load<f64>(keys + ((at - 1) << 3)));
      store<u8>(order + at, load<u8>(order + at - 1));
    }
    store<f64>(keys + (at << 3), key);
    store<u8>(order + at, bin);
  }
}

/** Tries the cuts after positions `first` to `end` − 1 of `order`. True if one is the node's best. */
function scanCuts(
  job: ForestJob,
  state: TreeState,
  order: usize,
  first: u32,
  end: u32,
  missingLeft: bool,
): bool {
  const node = changetype<Search>(state.search);
  const cells = state.cells;
  const totals = state.totals;
  const prefixes = state.prefixes;
  const sumBytes = node.width << 3;
  const minCount = <f64>job.minSamplesLeaf;
  const maxCount = node.count - minCount;
  const totalWeight = node.weight;
  let count = missingLeft ? load<f64>(cells) : 0;
  let weight = missingLeft ? load<f64>(cells, WEIGHT_AT) : 0;
  for (let k: u32 = 0; k < sumBytes; k += 8) {
    store<f64>(prefixes + k, missingLeft ? load<f64>(cells + k, SUMS_AT) : 0);
  }
  const before = node.score;
  let best = before;
  for (let position: u32 = 0; position < end; position++) {
    const cell = cells + <u32>load<u8>(order + position) * (SUMS_AT + sumBytes);
    count += load<f64>(cell);
    weight += load<f64>(cell, WEIGHT_AT);
    if (count > maxCount || weight >= totalWeight) break;
    let leftSquares: f64 = 0;
    let rightSquares: f64 = 0;
    for (let k: u32 = 0; k < sumBytes; k += 8) {
      const left = load<f64>(prefixes + k) + load<f64>(cell + k, SUMS_AT);
      const right = load<f64>(totals + k) - left;
      store<f64>(prefixes + k, left);
      leftSquares += left * left;
      rightSquares += right * right;
    }
    const score = leftSquares / weight + rightSquares / (totalWeight - weight);
    if (score > best * CLEARLY_MORE && count >= minCount && position >= first) {
      best = score;
      node.position = position;
      node.leftWeight = weight;
    }
  }
  if (best === before) return false;
  node.score = best;
  node.missingLeft = u32(missingLeft);
  return true;
}

export function searchFeature(job: ForestJob, state: TreeState, feature: u32): void {
  const node = changetype<Search>(state.search);
  const info = element<FeatureInfo>(job.featureInfo, feature);
  fillCells(job, state, node, job.binsByFeature + feature * job.pitch);
  const occupied = listOccupied(state, info.binCount);
  if (info.categorical) sortCategories(state, node.width, occupied);

  const hasMissing = u32(!info.categorical && load<u8>(state.order) === 0);
  const order = state.order + hasMissing;
  const length = occupied - hasMissing;
  const draw = job.binPositions ? 1 + drawBelow(state, 255) : 0;
  const places = info.categorical ? 0 : job.binPositions + (feature << 10);
  const first = draw ? drawnPosition(order, length, places, draw) : 0;
  const end = draw ? min(length, first + 1) : length;
  let isBest = scanCuts(job, state, order, first, end, false);
  if (hasMissing && scanCuts(job, state, order, first, end, true)) isBest = true;
  if (isBest) {
    node.feature = feature;
    node.length = length;
    node.hasMissing = hasMissing;
    node.draw = draw;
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
