import { drawnPlace } from './random-cut';
import { element, FeatureInfo } from './training';
import { searchFeature } from './whole-tree-search';
import {
  drawBelow,
  ForestJob,
  ITEM_BYTES,
  Item,
  NodeRecord,
  Pending,
  SET_BYTES,
  Search,
  TERM_AT,
  TreeState,
} from './whole-tree-state';

/** What a node costs besides its rows, in visits to cells. */
const NODE_COST: u32 = 100;

/** Sums the node, numbers its classes from 0, and writes their shares. True if it has several. */
function sumClasses(job: ForestJob, state: TreeState, node: Search, values: usize): bool {
  let width: u32 = 0;
  let weight: f64 = 0;
  for (let at = node.begin, end = node.end; at < end; at += ITEM_BYTES) {
    const item = changetype<Item>(at);
    const known = state.columnOf + (item.label << 2);
    if (load<u32>(known) === 0) {
      store<u32>(state.classOf + (width << 2), item.label);
      store<f64>(state.totals + (width << 3), 0);
      store<u32>(known, ++width);
    }
    item.column = load<u32>(known) - 1;
    const total = state.totals + (item.column << 3);
    store<f64>(total, load<f64>(total) + <f64>item.weight);
    weight += <f64>item.weight;
  }
  for (let k: u32 = 0; k < job.leafWidth; k++) store<f64>(values + (k << 3), 0);
  for (let column: u32 = 0; column < width; column++) {
    const label = load<u32>(state.classOf + (column << 2));
    store<f64>(values + (label << 3), load<f64>(state.totals + (column << 3)) / weight);
    store<u32>(state.columnOf + (label << 2), 0);
  }
  node.width = width;
  node.weight = weight;
  return width > 1;
}

/**
 * Sums the node and writes its means. True if its targets differ. Sums are of offsets from the
 * first row, which keeps their digits and makes the mean of equal targets exact.
 */
function sumNumbers(job: ForestJob, state: TreeState, node: Search, values: usize): bool {
  const width = job.leafWidth;
  let differs = false;
  for (let k: u32 = 0; k < width; k++) {
    const targets = job.targets + (k << 3);
    const origin = load<f64>(targets + ((changetype<Item>(node.begin).row * width) << 3));
    let total: f64 = 0;
    let weight: f64 = 0;
    for (let at = node.begin, end = node.end; at < end; at += ITEM_BYTES) {
      const item = changetype<Item>(at);
      const term = <f64>item.weight * (load<f64>(targets + ((item.row * width) << 3)) - origin);
      if (k === 0) store<f64>(at, term, TERM_AT);
      if (term !== 0) differs = true;
      total += term;
      weight += <f64>item.weight;
    }
    store<f64>(state.origins + (k << 3), origin);
    store<f64>(state.totals + (k << 3), total);
    store<f64>(values + (k << 3), origin + total / weight);
    node.weight = weight;
  }
  node.width = width;
  return differs;
}

/** Tries `featuresPerSplit` features, then more until one can split. Returns how many it tried. */
function searchNode(job: ForestJob, state: TreeState, node: Search): u32 {
  let tried: u32 = 0;
  for (; tried < state.featureCount && (tried < job.featuresPerSplit || node.score < 0); tried++) {
    const own = state.features + (tried << 2);
    const other = job.shuffle ? own + (drawBelow(state, state.featureCount - tried) << 2) : own;
    const feature = load<u32>(other);
    store<u32>(other, load<u32>(own));
    store<u32>(own, feature);
    searchFeature(job, state, feature);
  }
  return tried;
}

/** Of the edges that separate the two sides, the middle one or the one at the random draw. */
function threshold(job: ForestJob, state: TreeState, node: Search): f64 {
  if (node.position + 1 === node.length) return Infinity;
  const order = state.bestOrder;
  const lastLeft = <u32>load<u8>(order + node.position);
  const firstRight = <u32>load<u8>(order + node.position + 1);
  let cutAfter = (lastLeft + firstRight - 1) >> 1;
  if (node.draw) {
    const places = job.binPositions + (node.feature << 10);
    const drawn = drawnPlace(places, load<u8>(order), load<u8>(order + node.length - 1), node.draw);
    cutAfter = lastLeft;
    while (cutAfter + 1 < firstRight && load<f32>(places + ((cutAfter + 1) << 2)) <= drawn)
      cutAfter++;
  }
  return load<f64>(job.edges + (node.feature << 11) + ((cutAfter - 1) << 3));
}

/** Fills `sides` and the record's test. What the node never saw follows the heavier child. */
function describeSplit(job: ForestJob, state: TreeState, node: Search, record: NodeRecord): void {
  const info = element<FeatureInfo>(job.featureInfo, node.feature);
  const sides = state.sides;
  const leftIsHeavier = u32(2 * node.leftWeight >= node.weight);
  if (info.categorical) memory.fill(sides, <u8>leftIsHeavier, info.binCount);
  else store<u8>(sides, node.hasMissing ? node.missingLeft : leftIsHeavier);
  for (let position: u32 = 0; position < node.length; position++) {
    store<u8>(sides + load<u8>(state.bestOrder + position), u32(position <= node.position));
  }

  let squares: f64 = 0;
  for (let k: u32 = 0; k < node.width; k++) {
    const total = load<f64>(state.totals + (k << 3));
    squares += total * total;
  }
  record.feature = node.feature;
  record.gain = max(node.score - squares / node.weight, 0);
  record.missingLeft = load<u8>(sides);
  record.threshold = info.categorical ? 0 : threshold(job, state, node);
  if (!info.categorical) return;
  const set = changetype<usize>(record) + offsetof<NodeRecord>();
  memory.fill(set, 0, SET_BYTES);
  for (let code: u32 = 0; code + 1 < info.binCount; code++) {
    const byte = set + (code >> 3);
    store<u8>(byte, <u32>load<u8>(byte) | ((<u32>load<u8>(sides + code + 1)) << (code & 7)));
  }
}

/** Keeps the items in order, for the cache. Returns where the right side begins. */
function partitionItems(job: ForestJob, state: TreeState, node: Search): usize {
  const bins = job.binsByFeature + node.feature * job.pitch;
  const sides = state.sides;
  let left = node.begin;
  let right = state.spare;
  for (let at = node.begin, end = node.end; at < end; at += ITEM_BYTES) {
    const item = v128.load(at);
    const step = <u32>load<u8>(sides + load<u8>(bins + changetype<Item>(at).row)) * ITEM_BYTES;
    v128.store(left, item);
    v128.store(right, item);
    left += step;
    right += ITEM_BYTES - step;
  }
  for (let from = state.spare, to = left; from < right; from += ITEM_BYTES, to += ITEM_BYTES) {
    v128.store(to, v128.load(from));
  }
  return left;
}

function push(state: TreeState, begin: usize, end: usize, id: u32, depth: u32): void {
  const pending = element<Pending>(state.stack, state.pending++);
  pending.begin = begin;
  pending.end = end;
  pending.id = id;
  pending.depth = depth;
}

export function growTree(job: ForestJob, task: u32, _thread: u32): void {
  const state = element<TreeState>(job.trees, task);
  const node = changetype<Search>(state.search);
  state.recordCount = 0;
  for (
    let work: u64 = 0;
    state.pending > 0 && work < job.budget && state.recordCount < job.recordCapacity;
  ) {
    const pending = element<Pending>(state.stack, --state.pending);
    const depth = pending.depth;
    const rows = <u32>(pending.end - pending.begin) / ITEM_BYTES;
    node.begin = pending.begin;
    node.end = pending.end;
    node.count = <f64>rows;
    node.score = -1;

    const record = changetype<NodeRecord>(state.records + state.recordCount++ * job.recordBytes);
    const values = changetype<usize>(record) + offsetof<NodeRecord>() + SET_BYTES;
    const isMixed = job.targets
      ? sumNumbers(job, state, node, values)
      : sumClasses(job, state, node, values);
    record.id = pending.id;
    record.feature = -1;
    record.count = node.count;
    record.weight = node.weight;
    const canSplit = isMixed && depth < job.maxDepth && rows >> 1 >= job.minSamplesLeaf;
    work += NODE_COST + <u64>rows * (canSplit ? 2 + searchNode(job, state, node) : 1);
    if (node.score < 0) continue;

    describeSplit(job, state, node, record);
    const middle = partitionItems(job, state, node);
    const left = state.nodeCount;
    record.left = left;
    state.nodeCount += 2;
    const leftIsSmaller = middle - node.begin < node.end - middle;
    if (leftIsSmaller) push(state, middle, node.end, left + 1, depth + 1);
    push(state, node.begin, middle, left, depth + 1);
    if (!leftIsSmaller) push(state, middle, node.end, left + 1, depth + 1);
  }
}
