// The memory of the grower, which is the kernels' form of src/tree/grower.ts. A round's nodes and a
// step's tasks come from one arena at the top of the heap, which the host extends on request.
import { SearchJob } from './search';
import { Cell, element, Training } from './training';

@unmanaged
export class Grower {
  training: Training;
  threads: u32;
  trees: u32;

  // The `GrowthPolicy`. Its rules are in `Training`.
  maxLeaves: u32;
  maxDepth: u32;
  featuresPerNode: u32;
  retryFeatures: u32;
  randomTies: u32;
  /** f64 [trees], or 0 to split until the nodes are pure. */
  minGains: usize;
  /** f64 [leafWidth, rows] numeric targets for the test of purity, or 0. */
  exactTargets: usize;
  /** u8 [groups, features] */
  interactionGroups: usize;
  groups: u32;
  learningRate: f64;
  maxStep: f64;
  /** The share of a tree's remaining splits to expand in a step. */
  lookahead: f64;

  /** GrowingTree [trees] */
  treeStates: usize;
  /** GrowingNode address [maxLeaves]: a copy of one tree's frontier, to look ahead in. */
  spareFrontier: usize;
  /** u32 [features] room to shuffle features in. */
  featurePool: usize;
  /** Whether the round trains on a sample of the rows. */
  isSampled: u32;
  /** Whether leaves' weights need a pass over their rows, since neither counts nor hessians give them. */
  sumsWeights: u32;
  /** Whether other ranks have rows too. The host then sums the histograms between building and searching them. */
  isShared: u32;

  /** [slots, slotBytes] */
  histograms: usize;
  slots: u32;
  slotBytes: u32;
  /** GrowingNode address [slots] the node that is waiting with each histogram, or 0. */
  owners: usize;
  /** u32 [slots] a stack of freed slots. The slots from `usedSlots` on have not been used in this round. */
  freeSlots: usize;
  freeSlotCount: u32;
  usedSlots: u32;
  nextEviction: u32;

  /** Expansion [slots] and Build [slots] of the current step. */
  expansions: usize;
  expansionCount: u32;
  builds: usize;
  buildCount: u32;
  rootsStarted: u32;
  isRetry: u32;
  search: SearchJob;
  searchedCount: u32;
  unsearchedCount: u32;

  /** The arena's next free address, the end of its nodes, and the end of the heap. */
  top: usize;
  nodesEnd: usize;
  limit: usize;
  /** Where `advanceRound` takes up again. The host sets 0 to start a round. */
  phase: u32;
  /** Out: what the host must do next, as a `Request`, with the job's address and its number of tasks. */
  request: u32;
  job: usize;
  tasks: u32;
  /** Out, for a finished round: its records, and LeafPart [partCount]. */
  records: usize;
  recordCount: u32;
  parts: usize;
  partCount: u32;
}

@unmanaged
export class GrowingTree {
  seed: u32;
  /** u32 [featureCount] the features that the tree may use. */
  features: usize;
  featureCount: u32;
  /** GrowingNode address [maxLeaves] a binary heap of the leaves that can split. */
  frontier: usize;
  frontierSize: u32;
  leaves: u32;
  root: GrowingNode;
}

/**
 * A node while its tree grows. In memory it is followed by its split's two sets of bins, by Cell
 * [leafWidth] of its own sums, and by Cell [2, leafWidth] of its split's sides.
 */
@unmanaged
export class GrowingNode {
  gain: f64;
  /** The range that monotone constraints leave for the node's value. */
  low: f64;
  high: f64;
  tree: u32;
  depth: u32;
  path: u32;
  /** Addresses of nodes, or 0. The right child follows the left one. */
  parent: usize;
  left: usize;
  /** The node's rows, as addresses in `Training.order`. */
  begin: usize;
  end: usize;
  slot: u32;
  /** The feature of its best split if the policy accepts that, and otherwise −1. */
  feature: i32;
  cutDraw: u32;
  /** Whether its split is part of the finished tree. Until then, an expansion is speculative. */
  isKept: u32;
  /** The index of the record whose rows it holds some of, once the tree is finished. */
  record: u32;
}

@unmanaged
export class Expansion {
  node: GrowingNode;
  /** Whether this would be the tree's last split, so that the children need no search. */
  isLast: u32;
  /** The `cursors` of the node's partition tasks. */
  cursors: usize;
  slot: u32;
}

/** The histogram of `built` comes from its rows, and that of `derived`, if not 0, by subtraction. */
@unmanaged
export class Build {
  built: GrowingNode;
  derived: usize;
}

export const NO_SLOT: u32 = u32.MAX_VALUE;
export const SIDES_BYTES: u32 = 64;

/** @inline */
export function nodeAt(address: usize): GrowingNode {
  return changetype<GrowingNode>(address);
}

/** @inline */
export function nodeBytes(grower: Grower): u32 {
  return <u32>(offsetof<GrowingNode>() + SIDES_BYTES + 3 * sumsBytes(grower));
}

/** @inline */
export function sumsBytes(grower: Grower): u32 {
  return grower.training.leafWidth * <u32>offsetof<Cell>();
}

/** @inline */
export function sidesOf(node: GrowingNode): usize {
  return changetype<usize>(node) + offsetof<GrowingNode>();
}

/** @inline */
export function sumsOf(node: GrowingNode): usize {
  return sidesOf(node) + SIDES_BYTES;
}

/** @inline */
export function sideSumsOf(grower: Grower, node: GrowingNode, side: u32): usize {
  return sumsOf(node) + (1 + side) * sumsBytes(grower);
}

/** The rows of the node that are in the round's sample and have weight. */
/** @inline */
export function countOf(node: GrowingNode): f64 {
  return changetype<Cell>(sumsOf(node)).count;
}

/** @inline */
export function rowsIn(node: GrowingNode): u32 {
  return <u32>((node.end - node.begin) >> 2);
}

/** @inline */
export function childOf(grower: Grower, node: GrowingNode, side: u32): GrowingNode {
  return nodeAt(node.left + side * nodeBytes(grower));
}

/** @inline */
export function treeAt(grower: Grower, tree: u32): GrowingTree {
  return element<GrowingTree>(grower.treeStates, tree);
}

/** @inline */
export function divideUp(value: u32, divisor: u32): u32 {
  return (value + divisor - 1) / divisor;
}

/** The caller must have made sure of the room. */
export function allocate(grower: Grower, bytes: usize): usize {
  const address = grower.top;
  grower.top += (bytes + 7) & ~7;
  return address;
}

/** Takes a slot. When none is free, a waiting node loses its own, and will have both children built. */
export function acquireSlot(grower: Grower): u32 {
  if (grower.freeSlotCount > 0) return load<u32>(grower.freeSlots + (--grower.freeSlotCount << 2));
  if (grower.usedSlots < grower.slots) {
    store<usize>(grower.owners + (grower.usedSlots << 2), 0);
    return grower.usedSlots++;
  }
  let owner: usize = 0;
  while (!owner) {
    grower.nextEviction = (grower.nextEviction + 1) % grower.slots;
    owner = load<usize>(grower.owners + (grower.nextEviction << 2));
  }
  return detachSlot(grower, nodeAt(owner));
}

/** Keeps a node's histogram until the node is expanded, unless it is evicted first. */
export function parkSlot(grower: Grower, node: GrowingNode): void {
  store<usize>(grower.owners + (node.slot << 2), changetype<usize>(node));
}

/** Returns a node's slot, with its histogram intact, or `NO_SLOT` if it was evicted. */
export function detachSlot(grower: Grower, node: GrowingNode): u32 {
  const slot = node.slot;
  if (slot !== NO_SLOT) store<usize>(grower.owners + (slot << 2), 0);
  node.slot = NO_SLOT;
  return slot;
}

export function releaseSlot(grower: Grower, slot: u32): void {
  if (slot !== NO_SLOT) store<u32>(grower.freeSlots + (grower.freeSlotCount++ << 2), slot);
}
