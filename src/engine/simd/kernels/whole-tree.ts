// Grows a whole CART tree (Breiman et al., 1984) in one task, by the rules of src/tree/grower.ts. With no
// limit on leaves the order of growth does not matter, so the tree grows depth first and keeps no
// histogram. whole-tree-state.ts gives the memory layout.
import { childPath, drawBelow, shuffleStep } from './node-draws';
import { element } from './training';
import { searchFeature } from './whole-tree-search';
import {
  BaggedRow,
  ForestJob,
  NodeRecord,
  NodeSearch,
  PendingNode,
  ROW_BYTES,
  SIDES_BYTES,
  TERM_AT,
  TreeState,
} from './whole-tree-state';

/** What a node costs besides its rows, in visits to cells. */
const NODE_COST: u32 = 100;

/** Sums the node, numbers its classes from 0, and writes their shares. Returns whether it has several. */
function sumClasses(job: ForestJob, state: TreeState, node: NodeSearch, values: usize): bool {
  let width: u32 = 0;
  let weight: f64 = 0;
  for (let at = node.begin, end = node.end; at < end; at += ROW_BYTES) {
    const bagged = changetype<BaggedRow>(at);
    const known = state.columnOf + (bagged.label << 2);
    if (load<u32>(known) === 0) {
      store<u32>(state.classOf + (width << 2), bagged.label);
      store<f64>(state.totals + (width << 3), 0);
      store<u32>(known, ++width);
    }
    bagged.column = load<u32>(known) - 1;
    const total = state.totals + (bagged.column << 3);
    store<f64>(total, load<f64>(total) + <f64>bagged.weight);
    weight += <f64>bagged.weight;
  }
  for (let k: u32 = 0; k < job.leafWidth; k++) store<f64>(values + (k << 3), 0);
  // The heaviest class leads, and the lowest of equally heavy classes.
  let heaviest: f64 = 0;
  let leadLabel: u32 = 0;
  for (let column: u32 = 0; column < width; column++) {
    const label = load<u32>(state.classOf + (column << 2));
    const total = load<f64>(state.totals + (column << 3));
    store<f64>(values + (label << 3), total / weight);
    store<u32>(state.columnOf + (label << 2), 0);
    if (total < heaviest || (total === heaviest && label > leadLabel)) continue;
    heaviest = total;
    leadLabel = label;
    node.leadColumn = column;
  }
  node.width = width;
  node.weight = weight;
  return width > 1;
}

/**
 * Sums the node, writes its means, and returns whether its targets differ. The sums are of offsets
 * from the first row, which keeps their digits and makes the mean of equal targets exact.
 */
function sumTargets(job: ForestJob, state: TreeState, node: NodeSearch, values: usize): bool {
  const width = job.leafWidth;
  let differs = false;
  let farthest: f64 = -1;
  for (let k: u32 = 0; k < width; k++) {
    const targets = job.targets + (k << 3);
    const origin = load<f64>(targets + ((changetype<BaggedRow>(node.begin).row * width) << 3));
    let total: f64 = 0;
    let weight: f64 = 0;
    for (let at = node.begin, end = node.end; at < end; at += ROW_BYTES) {
      const bagged = changetype<BaggedRow>(at);
      const term = <f64>bagged.weight * (load<f64>(targets + ((bagged.row * width) << 3)) - origin);
      if (k === 0) store<f64>(at, term, TERM_AT);
      if (term !== 0) differs = true;
      total += term;
      weight += <f64>bagged.weight;
    }
    store<f64>(state.origins + (k << 3), origin);
    store<f64>(state.totals + (k << 3), total);
    store<f64>(values + (k << 3), origin + total / weight);
    node.weight = weight;
    // The output whose mean is farthest from its mean over the table leads.
    const distance = abs(origin - load<f64>(job.means + (k << 3)) + total / weight);
    if (distance > farthest) node.leadColumn = k;
    farthest = max(farthest, distance);
  }
  node.width = width;
  return differs;
}

/** Draws `count` features and searches them from number `first` on. A tie stays with the earlier draw. */
function searchDrawn(job: ForestJob, state: TreeState, seed: u32, first: u32, count: u32): void {
  const shuffled = job.randomTies ? count : 0;
  for (let index: u32 = 0; index < shuffled; index++)
    shuffleStep(state.features, state.featureCount, seed, index);
  for (let index = first; index < count; index++) {
    const cutDraw = job.binPositions ? 1 + drawBelow(seed, count + index, 255) : 0;
    searchFeature(job, state, load<u32>(state.features + (index << 2)), cutDraw);
  }
  // Every node draws from the features in their original order.
  for (let index = shuffled; index > 0; index--)
    shuffleStep(state.features, state.featureCount, seed, index - 1);
}

/** Searches the drawn features, and then all features if none can split. Returns the number of searches. */
function searchNode(job: ForestJob, state: TreeState, node: NodeSearch, seed: u32): u32 {
  const drawn = min(job.featuresPerNode, state.featureCount);
  searchDrawn(job, state, seed, 0, drawn);
  if (node.score >= 0 || drawn === state.featureCount) return drawn;
  // The second draw starts with the same features, which are worth another search only with new cuts.
  const first = job.binPositions ? 0 : drawn;
  searchDrawn(job, state, seed, first, state.featureCount);
  return drawn + state.featureCount - first;
}

/** @inline */
function assignBin(state: TreeState, sides: usize, bin: u32, isLeft: bool): void {
  store<u8>(state.goesLeft + bin, u32(isLeft));
  const byte = sides + (isLeft ? 0 : SIDES_BYTES / 2) + (bin >> 3);
  store<u8>(byte, <u32>load<u8>(byte) | (1 << (bin & 7)));
}

/** Writes the node's best split to its record and to `goesLeft`. */
function describeSplit(state: TreeState, node: NodeSearch, record: NodeRecord): void {
  const sides = changetype<usize>(record) + offsetof<NodeRecord>();
  for (let at: u32 = 0; at < SIDES_BYTES; at += 16) v128.store(sides + at, i32x4.splat(0));
  if (node.hasMissing) assignBin(state, sides, 0, node.missingLeft !== 0);
  for (let position: u32 = 0; position < node.length; position++)
    assignBin(state, sides, load<u8>(state.bestOrder + position), position <= node.position);

  // gain = Σₖ G_Lₖ²/W_L + G_Rₖ²/W_R − Gₖ²/W
  let squares: f64 = 0;
  for (let k: u32 = 0; k < node.width; k++) {
    const total = load<f64>(state.totals + (k << 3));
    squares += total * total;
  }
  record.gain = max(node.score - squares / node.weight, 0);
  record.feature = node.feature;
  record.cutDraw = node.cutDraw;
}

/** A stable partition, so that rows stay in memory order. Returns the address of the right side. */
function partitionRows(job: ForestJob, state: TreeState, node: NodeSearch): usize {
  const bins = job.binsByFeature + node.feature * job.pitch;
  const goesLeft = state.goesLeft;
  let left = node.begin;
  let right = state.spare;
  for (let at = node.begin, end = node.end; at < end; at += ROW_BYTES) {
    const bagged = v128.load(at);
    const step =
      <u32>load<u8>(goesLeft + load<u8>(bins + changetype<BaggedRow>(at).row)) * ROW_BYTES;
    v128.store(left, bagged);
    v128.store(right, bagged);
    left += step;
    right += ROW_BYTES - step;
  }
  for (let from = state.spare, to = left; from < right; from += ROW_BYTES, to += ROW_BYTES) {
    v128.store(to, v128.load(from));
  }
  return left;
}

function push(state: TreeState, begin: usize, end: usize, id: u32, depth: u32, path: u32): void {
  const pending = element<PendingNode>(state.stack, state.pending++);
  pending.begin = begin;
  pending.end = end;
  pending.id = id;
  pending.depth = depth;
  pending.path = path;
}

export function growTree(job: ForestJob, task: u32, _thread: u32): void {
  const state = element<TreeState>(job.trees, task);
  const node = changetype<NodeSearch>(state.search);
  state.recordCount = 0;
  for (
    let work: u64 = 0;
    state.pending > 0 && work < job.budget && state.recordCount < job.recordCapacity;
  ) {
    const pending = element<PendingNode>(state.stack, --state.pending);
    const depth = pending.depth;
    const path = pending.path;
    const rows = <u32>(pending.end - pending.begin) / ROW_BYTES;
    node.begin = pending.begin;
    node.end = pending.end;
    node.count = <f64>rows;
    node.score = -1;

    const record = changetype<NodeRecord>(state.records + state.recordCount++ * job.recordBytes);
    const values = changetype<usize>(record) + offsetof<NodeRecord>() + SIDES_BYTES;
    const isMixed = job.targets
      ? sumTargets(job, state, node, values)
      : sumClasses(job, state, node, values);
    record.id = pending.id;
    record.feature = -1;
    record.count = node.count;
    record.weight = node.weight;
    const canSplit = isMixed && depth < job.maxDepth && rows >> 1 >= job.minSamplesLeaf;
    work +=
      NODE_COST + <u64>rows * (canSplit ? 2 + searchNode(job, state, node, state.seed ^ path) : 1);
    if (node.score < 0) continue;

    describeSplit(state, node, record);
    const middle = partitionRows(job, state, node);
    const left = state.nodeCount;
    record.left = left;
    state.nodeCount += 2;
    const leftIsSmaller = middle - node.begin < node.end - middle;
    if (leftIsSmaller) push(state, middle, node.end, left + 1, depth + 1, childPath(path, 1));
    push(state, node.begin, middle, left, depth + 1, childPath(path, 0));
    if (!leftIsSmaller) push(state, middle, node.end, left + 1, depth + 1, childPath(path, 1));
  }
}
