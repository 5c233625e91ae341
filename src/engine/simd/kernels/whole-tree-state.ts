// The forest path: each task grows a whole plain tree, depth first, with no histogram kept.

@unmanaged
export class ForestJob {
  /** u8 [features, pitch] */
  binsByFeature: usize;
  pitch: u32;
  /** FeatureInfo [features] */
  featureInfo: usize;
  /** f64 [features, 256] */
  edges: usize;
  /** f32 [features, 256] for random cuts, or 0. */
  binPositions: usize;
  /** f64 [rows, leafWidth], or 0 for classes, which the items carry. */
  targets: usize;
  leafWidth: u32;
  maxDepth: u32;
  minSamplesLeaf: u32;
  featuresPerSplit: u32;
  /** Whether features are tried in random order, which also breaks ties at random. */
  shuffle: u32;
  /** A task returns after visiting about this many cells, and the next call goes on from there. */
  budget: u32;
  recordBytes: u32;
  recordCapacity: u32;
  /** TreeState [tasks] */
  trees: usize;
}

@unmanaged
export class TreeState {
  /** Item [rows in the bag]; each node's are a range. */
  items: usize;
  /** As large, for partitions. */
  spare: usize;
  /** u32 [featureCount] the features that this tree may use. */
  features: usize;
  featureCount: u32;
  random: u32;
  /** Pending [40]. The smaller child goes first, so the stack is at most log₂ rows deep. */
  stack: usize;
  pending: u32;
  nodeCount: u32;
  /** Out: NodeRecord [recordCount], each followed by its value, in the order they were finished. */
  records: usize;
  recordCount: u32;
  /** f64 [256, 2 + leafWidth] count, weight and sums; all 0 between uses. */
  cells: usize;
  /** f64 [leafWidth] each: the node's sums, those left of a cut, and the first row's targets. */
  totals: usize;
  prefixes: usize;
  origins: usize;
  /** u32 [leafWidth] each class's column among those in the node, plus 1; all 0 between uses. */
  columnOf: usize;
  /** u32 [leafWidth] the reverse. */
  classOf: usize;
  /** u8 [256] each: the occupied bins as flags (all 0 between uses), in order, and the best's. */
  seen: usize;
  order: usize;
  bestOrder: usize;
  /** u8 [256] 1 for each bin that goes left. */
  sides: usize;
  /** f64 [256] sort keys. */
  keys: usize;
  /** Search */
  search: usize;
}

/** A row in the bag. For numbers, the last two fields are one f64: weight · (target − origin). */
@unmanaged
export class Item {
  row: u32;
  weight: f32;
  label: u32;
  column: u32;
}

export const ITEM_BYTES: u32 = 16;
export const TERM_AT = 8;

@unmanaged
export class Pending {
  /** Addresses in `items`. */
  begin: usize;
  end: usize;
  id: u32;
  depth: u32;
}

/** The node being split, and its best split so far. */
@unmanaged
export class Search {
  begin: usize;
  end: usize;
  /** Sums in a cell: the outputs, or the classes that the node has. */
  width: u32;
  count: f64;
  weight: f64;
  /** Σₖ G_Lₖ²/W_L + G_Rₖ²/W_R, or −1. */
  score: f64;
  leftWeight: f64;
  feature: u32;
  /** The last position on the left, in `bestOrder`, which has `length` bins. */
  position: u32;
  length: u32;
  /** For a number feature: whether the node has missing values, and whether they go left. */
  hasMissing: u32;
  missingLeft: u32;
  draw: u32;
}

@unmanaged
export class NodeRecord {
  id: u32;
  feature: i32;
  left: u32;
  missingLeft: u32;
  count: f64;
  weight: f64;
  gain: f64;
  threshold: f64;
}

/** After a record come 256 bits of categories that go left, then f64 [leafWidth] values. */
export const SET_BYTES: u32 = 32;

/** Uniform below `end`, from a hashed counter. */
export function drawBelow(state: TreeState, end: u32): u32 {
  state.random += 0x9e3779b9;
  let bits = (state.random ^ (state.random >> 16)) * 0x21f0aaad;
  bits = (bits ^ (bits >> 15)) * 0x735a2d97;
  return <u32>((<u64>(bits ^ (bits >> 15)) * <u64>end) >> 32);
}
