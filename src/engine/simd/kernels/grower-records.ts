// Writes a finished round as `NodeRecords` with `NodeSums`, and lists its leaves' rows. The records are
// one block, which the host copies whole. With n nodes and a leaf width of w, it holds in order:
//   f64  count [n], weight [n], gain [n], hessian [n], value [n, w], gradient [n, w]
//   u32  sides [n, 16], feature [n], left [n], roots [trees]
//   u8   cutDraw [n]
import { clamp, gradientOf, hessianOf, newtonStep } from './gain';
import {
  allocate,
  childOf,
  countOf,
  Grower,
  GrowingNode,
  nodeAt,
  nodeBytes,
  SIDES_BYTES,
  sidesOf,
  sumsOf,
  treeAt,
} from './grower-state';
import { partBytes } from './grower-tasks';
import { LeafPart } from './leaves';
import { element } from './training';

const MAX_PART_ROWS: u32 = 16_384;

/** @inline */
function recordBytes(grower: Grower): u32 {
  return 32 + 16 * grower.training.leafWidth + SIDES_BYTES + 9;
}

/** The most bytes that `writeRecords` can take from the arena, whose nodes start at `first`. */
export function finishBytes(grower: Grower, first: usize): u64 {
  const nodes = <u64>((grower.nodesEnd - first) / nodeBytes(grower));
  const parts = nodes + (<u64>grower.trees * grower.training.pitch) / MAX_PART_ROWS;
  return nodes * (recordBytes(grower) + 8) + parts * offsetof<LeafPart>() + 1024;
}

/** The address of a node's entry in the f64 array number `array`, of the first four. */
/** @inline */
function floatAt(grower: Grower, array: u32, record: u32): usize {
  return grower.records + ((array * grower.recordCount + record) << 3);
}

/** @inline */
function sidesStart(grower: Grower): usize {
  return floatAt(grower, 4 + 2 * grower.training.leafWidth, 0);
}

/** The address of an entry of `feature` (0), `left` (1) or `roots` (2). */
/** @inline */
function wordAt(grower: Grower, array: u32, index: u32): usize {
  return sidesStart(grower) + (((16 + array) * grower.recordCount + index) << 2);
}

function writeRecord(grower: Grower, node: GrowingNode, record: u32, left: u32): void {
  const training = grower.training;
  const width = training.leafWidth;
  const hessian = hessianOf(training, node, sumsOf(node));
  store<f64>(floatAt(grower, 0, record), countOf(node));
  if (!grower.sumsWeights)
    store<f64>(floatAt(grower, 1, record), training.weights ? hessian : countOf(node));
  store<f64>(floatAt(grower, 3, record), hessian);
  for (let column: u32 = 0; column < width; column++) {
    const step = newtonStep(training, node, sumsOf(node), column);
    const value = grower.learningRate * clamp(step, -grower.maxStep, grower.maxStep);
    const gradient = gradientOf(training, node, sumsOf(node), column);
    store<f64>(floatAt(grower, 4, record * width + column), value);
    store<f64>(floatAt(grower, 4 + width, record * width + column), gradient);
  }
  store<i32>(wordAt(grower, 0, record), node.isKept ? node.feature : -1);
  if (!node.isKept) return;
  store<f64>(floatAt(grower, 2, record), node.gain);
  memory.copy(sidesStart(grower) + record * SIDES_BYTES, sidesOf(node), SIDES_BYTES);
  store<u32>(wordAt(grower, 1, record), left);
  store<u8>(wordAt(grower, 2, grower.trees) + record, node.cutDraw);
}

/** Numbers the finished trees' nodes breadth first, and writes their records. */
function writeTrees(grower: Grower): void {
  const queue = allocate(grower, grower.recordCount << 2);
  let record: u32 = 0;
  let queued: u32 = 0;
  for (let tree: u32 = 0; tree < grower.trees; tree++) {
    store<u32>(wordAt(grower, 2, tree), record);
    store<usize>(queue + (queued++ << 2), changetype<usize>(treeAt(grower, tree).root));
    for (; record < queued; record++) {
      const node = nodeAt(load<usize>(queue + (record << 2)));
      node.record = record;
      writeRecord(grower, node, record, queued);
      for (let side: u32 = 0; node.isKept && side < 2; side++)
        store<usize>(queue + (queued++ << 2), changetype<usize>(childOf(grower, node, side)));
    }
  }
}

/** A leaf's rows are in several nodes if it was expanded in vain. In the arena, a parent comes before its children. */
function listParts(grower: Grower, first: usize): void {
  grower.parts = grower.top;
  grower.partCount = 0;
  for (let at = first; at < grower.nodesEnd; at += nodeBytes(grower)) {
    const node = nodeAt(at);
    if (node.parent && !nodeAt(node.parent).isKept) node.record = nodeAt(node.parent).record;
    if (node.left) continue;
    const step = partBytes(node, MAX_PART_ROWS);
    for (let begin = node.begin; begin < node.end; begin += step) {
      const part = element<LeafPart>(grower.parts, grower.partCount++);
      part.begin = begin;
      part.end = min(begin + step, node.end);
      part.tree = node.tree;
      part.record = node.record;
    }
  }
  allocate(grower, grower.partCount * offsetof<LeafPart>());
}

export function writeRecords(grower: Grower, first: usize): void {
  grower.recordCount = 0;
  for (let tree: u32 = 0; tree < grower.trees; tree++)
    grower.recordCount += 2 * treeAt(grower, tree).leaves - 1;
  const bytes = grower.recordCount * recordBytes(grower) + 4 * grower.trees;
  grower.records = allocate(grower, bytes);
  memory.fill(grower.records, 0, bytes);
  writeTrees(grower);
  listParts(grower, first);
}

/** Adds up the weights that `sumWeights` found in the parts. */
export function writeWeights(grower: Grower): void {
  for (let index: u32 = 0; index < grower.partCount; index++) {
    const part = element<LeafPart>(grower.parts, index);
    const at = floatAt(grower, 1, part.record);
    store<f64>(at, load<f64>(at) + part.weight);
  }
}
