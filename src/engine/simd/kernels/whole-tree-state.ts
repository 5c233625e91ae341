// The memory of the whole-tree kernel, in which each task grows one CART tree, depth first.

@unmanaged
export class ForestJob {
  /** u8 [features, pitch] */
  binsByFeature: usize;
  pitch: u32;
  /** FeatureInfo [features] */
  featureInfo: usize;
  /** f32 [features, 256] for random cuts, or 0. */
  binPositions: usize;
  /** f64 [rows, leafWidth], or 0 for classes, which the bagged rows carry. */
  targets: usize;
  /** f64 [leafWidth] each target column's mean over the table, from which the grower measures |G|. */
  means: usize;
  leafWidth: u32;
  maxDepth: u32;
  minSamplesLeaf: u32;
  featuresPerNode: u32;
  /** Whether nodes draw their features. If not, each node tries all of them in ascending order. */
  randomTies: u32;
  /** A task returns after visiting about this many cells, and the next call resumes the tree. */
  budget: u32;
  recordBytes: u32;
  recordCapacity: u32;
  /** TreeState [tasks] */
  trees: usize;
}

@unmanaged
export class TreeState {
  /** BaggedRow [rows in the bag]. Each node's rows are a range. */
  rows: usize;
  /** A buffer of the same size, for partitions and for a node's bins of one feature. */
  spare: usize;
  /** u32 [featureCount] the features that this tree may use. */
  features: usize;
  featureCount: u32;
  seed: u32;
  /** PendingNode [40]. The smaller child is grown first, so the stack is at most log₂ rows deep. */
  stack: usize;
  pending: u32;
  nodeCount: u32;
  /** Out: NodeRecord [recordCount], each followed by its sides and values, in the order of growth. */
  records: usize;
  recordCount: u32;
  /** f64 [256, 2 + leafWidth] one feature's histogram: count, weight and sums. All 0 between uses. */
  cells: usize;
  /** f64 [leafWidth] each: the node's sums, the sums left of a cut, and the first row's targets. */
  totals: usize;
  prefixes: usize;
  origins: usize;
  /** u32 [leafWidth] each class's column among the node's classes, plus 1. All 0 between uses. */
  columnOf: usize;
  /** u32 [leafWidth] each column's class. */
  classOf: usize;
  /** u8 [256] a flag for each occupied bin. All 0 between uses. */
  seen: usize;
  /** u8 [256] each: the occupied bins in the order of the scan, for this feature and for the best one. */
  order: usize;
  bestOrder: usize;
  /** u8 [256] 1 for each occupied bin that goes left. */
  goesLeft: usize;
  /** f64 [256] the keys that order categories. */
  keys: usize;
  /** NodeSearch */
  search: usize;
}

/** For numeric targets, the last two fields are one f64 at `TERM_AT`: weight · (target − origin). */
@unmanaged
export class BaggedRow {
  row: u32;
  weight: f32;
  label: u32;
  column: u32;
}

export const ROW_BYTES: u32 = 16;
export const TERM_AT = 8;

@unmanaged
export class PendingNode {
  /** Addresses in `TreeState.rows`. */
  begin: usize;
  end: usize;
  id: u32;
  depth: u32;
  path: u32;
}

/** The node being split, and its best split so far. */
@unmanaged
export class NodeSearch {
  begin: usize;
  end: usize;
  /** How many sums a cell has: one per output, or one per class that the node has. */
  width: u32;
  /** The column whose sums order the categories. */
  leadColumn: u32;
  count: f64;
  weight: f64;
  /** Σₖ G_Lₖ²/W_L + G_Rₖ²/W_R, or −1 if no split is allowed. */
  score: f64;
  feature: u32;
  /** The last position on the left, in `bestOrder`, which has `length` bins. */
  position: u32;
  length: u32;
  /** For a numeric feature: whether the node has missing values, and whether they go left. */
  hasMissing: u32;
  missingLeft: u32;
  cutDraw: u32;
}

/** One node of `NodeRecords`. It is followed by u32 [2, 8] sides and f64 [leafWidth] values. */
@unmanaged
export class NodeRecord {
  id: u32;
  feature: i32;
  left: u32;
  cutDraw: u32;
  count: f64;
  weight: f64;
  gain: f64;
}

export const SIDES_BYTES: u32 = 64;
