// What the training kernels share with each other and with the host.
import { BIN_SET_WORDS } from '../../../tree/bin-set.js';
import { array, atomic, f32, type Struct, struct, u32, vec2f, vec2u } from '../struct.js';

/** Every training kernel has 256 lanes in a workgroup: one for each bin or job, or a stride over rows. */
export const LANES = 256;
/** The most jobs in a wave, over all planners. */
export const MAX_JOBS = 1024;
/** The most parts that a wave's rows are cut into by size. Rounding up adds one for each node. */
export const MAX_PARTS = 2048;
/** The most rounds that the host can order ahead of those that it has read. */
export const MAX_RING = 64;
/** Words in a histogram cell: a 64-bit gradient and hessian, and a count. */
export const CELL_WORDS = 5;

/** How `'untilPure'` tells whether a node's rows all have one target. */
export const PURITY = { unused: 0, bySums: 1, byKeys: 2 };

/** The constants of a fit. Each shard has its own copy, which differs in the first three fields. */
export const Fit = struct('Fit', {
  shard: u32,
  firstRow: u32,
  rows: u32,
  allRows: u32,
  /** The rows of every shard but the last. */
  shardRows: u32,
  shards: u32,
  features: u32,
  rowWords: u32,
  /** The words of a feature's bit set of interaction groups, or 0 if there are none. */
  groupWords: u32,
  /** The columns of scores. A forest's trees all share them. */
  columns: u32,
  leafWidth: u32,

  /** The loss's index in `DEVICE_LOSSES`, and the power of a Tweedie loss. */
  loss: u32,
  power: f32,
  unitHessian: u32,
  isWeighted: u32,
  /** Whether each tree has its own weights, as in a forest. */
  weighsEachTree: u32,

  // These come from the `GrowthPolicy`.
  minSamplesLeaf: u32,
  minHessian: f32,
  l1: f32,
  l2: f32,
  categorySmoothing: f32,
  isConstrained: u32,
  maxDepth: u32,
  featuresPerNode: u32,
  retryFeatures: u32,
  randomTies: u32,
  randomCuts: u32,
  purity: u32,
  learningRate: f32,
  maxStep: f32,

  // These come from the `Layout`.
  trees: u32,
  leaves: u32,
  isBestFirst: u32,
  planners: u32,
  nodes: u32,
  jobs: u32,
  slots: u32,
  ring: u32,
  spanWords: u32,
  treeWords: u32,
  weightsAt: u32,
  sumsWeights: u32,
  moveParts: u32,
  buildParts: u32,
});

/** The bits of `RoundOrder.flags`. */
export const ORDER = {
  /** The device adds the round's trees to the scores, and measures the loss. */
  commits: 1,
  /** The derivatives are already in `pairs`. */
  isGiven: 2,
  isSampled: 4,
};

/** What the host asks of one round. */
export const RoundOrder = struct('RoundOrder', {
  sampleSeed: u32,
  sampleLimit: u32,
  trees: u32,
  flags: u32,
});

export const Schedule = struct('Schedule', {
  /** Round r has entry r % `Fit.ring`, here and in every other ring. */
  rounds: array(RoundOrder, MAX_RING),
  /** How many rounds the host has ordered. */
  ordered: u32,
});

/** The start of a tree's entry in the `draws` ring. The tree's features follow it. */
export const TreeOrder = struct('TreeOrder', { seed: u32, minGain: f32, features: u32 });

/** The start of a feature's entry in `features`. Its bit set of interaction groups follows it. */
export const FeatureKind = struct('FeatureKind', { isCategory: u32, direction: f32, bins: u32 });

/**
 * The start of a tree's entry in the ring of `State.counters`. A float sum of the loss follows for each
 * of its columns and then, from `Fit.weightsAt`, a 64-bit sum of weights for each of its records.
 */
export const TreeCounters = struct('TreeCounters', {
  /** Float32 bits, which order as their non-negative values do. They set the fixed-point scales. */
  largestGradient: u32,
  largestHessian: u32,
  records: u32,
  /** Whether the tree needed more leaves than there is memory for. */
  isCutShort: u32,
});

/** The part of the state that the host reads after each batch of waves. */
export const Progress = struct('Progress', {
  /** The rounds whose gradients have been computed, and those that are ready to be read. */
  begun: u32,
  settled: u32,
  /** The waves that have had work to do, and how many of those the settled rounds took. */
  busyWaves: u32,
  settledWaves: u32,
});

/** What a planner remembers from one wave to the next. */
const Planner = struct('Planner', {
  /** The rounds that it has started. */
  rounds: u32,
  tree: u32,
  /** The nodes that its tree has so far, or 0 if it has no tree. */
  nodes: u32,
  queued: u32,
  jobs: u32,
  freeSlots: u32,
});

/** One of the two nodes that a job makes. */
const Child = struct('Child', {
  node: u32,
  rows: u32,
  /** Where its histogram comes from: NOWHERE, its ROWS, or its PARENT less its sibling. */
  source: u32,
  /** The histogram that it keeps for its own children, or NONE. */
  slot: u32,
  isSearched: u32,
  /** Whether `entries` lists its features. If not, it has them all. */
  hasEntries: u32,
  bounds: vec2f,
  /** The range of its rows' target keys, under `PURITY.byKeys`. */
  lowestKey: atomic,
  highestKey: atomic,
});

/** A node to partition, with the children to build and search. A root is the left child of the whole table. */
const Job = struct('Job', {
  tree: u32,
  rows: u32,
  /** The children's depth. It is 0 for a root. */
  depth: u32,
  feature: u32,
  leftBins: array(u32, BIN_SET_WORDS),
  /** Whether this is a second search of the same children, on all of the tree's features. */
  isRetry: u32,
  children: array(Child, 2),
});

/** One workgroup's share of the rows of a job or child: number `index` of `count` equal shares. */
const Part = struct('Part', { job: u32, side: u32, index: u32, count: u32 });

export const State = struct('State', {
  progress: Progress,
  /** How many planners have a tree that is still growing. */
  growing: atomic,
  /** The lengths of this wave's lists. */
  jobCount: atomic,
  moveCount: atomic,
  buildCount: atomic,
  /** A copy of `jobCount`, which lets the search reset that while it runs. */
  searchCount: u32,
  planners: array(Planner, LANES),
  jobs: array(Job, MAX_JOBS),
  listedJobs: array(u32, MAX_JOBS),
  moves: array(Part, MAX_PARTS + 2 * MAX_JOBS),
  builds: array(Part, MAX_PARTS + 2 * MAX_JOBS),
  /** [shards, jobs, 4] spans of `order`, which take `Fit.spanWords`, then [ring, trees, `Fit.treeWords`]. */
  counters: array(atomic),
});

type SumsField = 'gradients' | 'hessian' | 'count';
type RecordField = 'sums' | 'bounds' | 'feature' | 'left' | 'sides' | 'cutDraw' | 'values';

/** The structs whose size depends on the number of values in a leaf. */
export interface TreeStructs {
  readonly Sums: Struct<SumsField>;
  readonly Candidate: Struct<string>;
  readonly Node: Struct<string>;
  readonly Record: Struct<RecordField>;
}

export function treeStructs(leafWidth: number): TreeStructs {
  // Similar widths share their structs, and so their compiled kernels.
  const room = leafWidth === 1 ? 1 : Math.max(2 ** Math.ceil(Math.log2(leafWidth)), 4);
  /** The bins that go left, then those that go right. */
  const sides = array(u32, 2 * BIN_SET_WORDS);
  /** Exact sums of rows' fixed-point gradients and hessians. */
  const Sums = struct('Sums', { gradients: array(vec2u, room), hessian: vec2u, count: u32 });
  return {
    Sums,
    /** A child's best split on one feature. */
    Candidate: struct('Candidate', {
      /** NOT_SEARCHED, NO_SPLIT, or 2 more than the float32 bits of the split's score. */
      score: u32,
      sides,
      leftSums: Sums,
      sums: Sums,
    }),
    /** A node while its tree grows. */
    Node: struct('Node', {
      sums: Sums,
      bounds: vec2f,
      parent: u32,
      depth: u32,
      path: u32,
      slot: u32,
      /** Its place in the queue, or NONE. The finished tree splits exactly the nodes that have one. */
      rank: u32,
      /** Its left child, or NONE until it is expanded. The right child is the next node. */
      left: u32,
      /** The gain of its best split, as bits that order as the gains do. */
      priority: u32,
      feature: u32,
      cutDraw: u32,
      sides,
      leftSums: Sums,
    }),
    /** A node of a finished tree. The split of rank r has its children in records 2r + 1 and 2r + 2. */
    Record: struct('Record', {
      sums: Sums,
      bounds: vec2f,
      /** NONE for a leaf. */
      feature: u32,
      left: u32,
      sides,
      cutDraw: u32,
      values: array(f32, room),
    }),
  };
}

export function declareStructs(leafWidth: number): string {
  const fixed = [Fit, RoundOrder, Schedule, Progress, Planner, Child, Job, Part, State];
  return [...fixed, ...Object.values(treeStructs(leafWidth))]
    .map(({ declaration }) => declaration)
    .join('');
}
