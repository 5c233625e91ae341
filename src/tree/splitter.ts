// What the TypeScript grower needs of an engine: histograms, best splits and partitions, for a batch
// of nodes at a time. An engine that grows trees in its own kernels has no use for this file.
import type { Derivatives } from '../loss/loss.js';
import type { BinSet } from './bin-set.js';
import type { ResidualGrid, RowSample, ScoreOperations } from './contract.js';
import type { Bounds, Sums } from './gain.js';

export interface Node {
  /** Counts up from 0 in each round. The root of tree t is node t. */
  readonly id: number;
  readonly tree: number;
  readonly depth: number;
  /** How many rows the node has, as a guide to sharing out work. */
  readonly count: number;
}

export interface SearchNode extends Node {
  /** The result of `drawNodeFeatures`. Undefined allows every feature. */
  readonly features?: Uint32Array;
  /** The range that monotone constraints leave for the values of the node and its children. */
  readonly bounds: Bounds;
}

/** Sends the parent's rows whose bin of `feature` is in `leftBins` left, and the other rows right. */
export interface Partition {
  readonly parent: Node;
  readonly left: Node;
  readonly right: Node;
  readonly feature: number;
  readonly leftBins: BinSet;
}

/**
 * The allowed split with the highest Σₖ G_Lₖ²/(H_L+λ) + G_Rₖ²/(H_R+λ), even if it gains nothing.
 *
 * A number feature's candidates are "up to this bin goes left", with missing values right and then
 * left. A category feature's candidates are the prefixes of its occupied bins, the missing bin among
 * them, in the order of `SplitRules.categorySmoothing` (Fisher, 1958), taken on the column with the
 * node's largest |G|. Ties go to the feature of highest `priorityOf`, then to the lowest feature, then
 * to the first candidate.
 *
 * A random cut is after the last occupied bin, short of the highest, whose position is at most the
 * drawn share of the way from the lowest to the highest. A category's position is its rank in the order.
 *
 * If the policy `isConstrained`, each side takes the value w within the node's bounds that minimises
 * 2Gw + 2α|w| + (H+λ)w², and the lowest sum wins. `monotone` rules out values in the wrong order,
 * except where only missing values go right.
 */
export interface Split {
  /** −1 if no split is allowed. Then `left` sums the whole node. */
  readonly feature: number;
  /** The occupied bins on each side. */
  readonly leftBins: BinSet;
  readonly rightBins: BinSet;
  readonly left: Sums;
  readonly right: Sums;
  /** The `cutDrawOf` the feature, from a splitter that draws the features itself. */
  readonly cutDraw?: number;
}

export interface LeafUpdate {
  readonly node: Node;
  /** [leafWidth] */
  readonly values: Float64Array;
}

/** The methods that name nodes as leaves take only nodes that have not been partitioned. */
export interface Splitter extends ScoreOperations {
  /** The most nodes to search in a step; at least 2. */
  readonly nodesPerStep: number;
  /** Replaces the task's weights, from the next round on. */
  setWeights(weights: Float32Array): Promise<void>;
  /** Weights the `given` derivatives, or the loss's at the scores, and puts every row in each root. */
  beginRound(sample: RowSample, given?: Derivatives): Promise<void>;
  /** Partitions, then builds the histograms of `nodes`, and returns the best split of each. */
  step(partitions: readonly Partition[], nodes: readonly SearchNode[]): Promise<Split[]>;
  /** Returns the sum of the task's weights in each leaf. */
  sumWeights(leaves: readonly Node[]): Promise<number[]>;
  /** `leaves` must list every leaf of the round, here and in `setSearchDirection`. */
  addToScores(leaves: readonly LeafUpdate[]): Promise<void>;
  setSearchDirection(leaves: readonly LeafUpdate[]): Promise<void>;
  histogramResiduals(grids: readonly ResidualGrid<Node>[]): Promise<Float64Array[]>;
  dispose(): void;
}
