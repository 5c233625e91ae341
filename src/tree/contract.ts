/**
 * What the grower asks of an engine. The engine keeps everything that is per row or per bin: the
 * binned table, scores, gradients, each node's rows, and histograms. Only decisions cross.
 */
import type { BinnedTable } from '../data/bins.js';
import type { Objective } from '../loss/loss.js';
import type { BinSet } from './bin-set.js';

export interface SplitRules {
  /** λ in a leaf's value −G/(H+λ). */
  readonly l2: number;
  /** α, by which |G| shrinks towards 0 first. Only for a `leafWidth` of 1. */
  readonly l1?: number;
  readonly minSamplesLeaf: number;
  readonly minHessian: number;
  /** s in the order of categories, which is by (G − H·Ḡ)/(H+s), with Ḡ the node's G/H. */
  readonly categorySmoothing: number;
}

/**
 * A round grows several trees at once. Tree t fits the `leafWidth` score columns from
 * t·leafWidth on, with the hessian of the first; the columns of one tree must share their hessian.
 */
export interface TrainingTask {
  readonly table: BinnedTable;
  readonly objective: Objective;
  /** [rows]. A row of weight 0 follows the splits, but is in no sum or count. */
  readonly weights?: Float32Array;
  /** [columns, rows] in place of the objective's initial scores. */
  readonly scores?: Float32Array;
  readonly leafWidth: number;
  readonly rules: SplitRules;
  /** With `leafWidth` and the objective, bounds how many histograms are worth keeping. */
  readonly maxLeaves: number;
  /**
   * [features, 256] each bin's place among its feature's values, ascending. If given, a feature
   * offers one random cut: after the last occupied bin, short of the highest, that is at most
   * `SearchNode.features[f]` / 256 of the way from the lowest to the highest. A category's place
   * is its rank in the order.
   */
  readonly binPlaces?: Float32Array;
  /** [features] 1 where the right child's value must be at least the left's, and −1 for at most. */
  readonly monotone?: Int8Array;
}

/** Whether a side's value may differ from −G/(H+λ), so that splits are scored by the longer formula. */
export function isConstrained({ rules, monotone }: TrainingTask): boolean {
  return Boolean(rules.l1 || monotone);
}

export type Bounds = readonly [low: number, high: number];
/** Finite, so that shaders can hold it. */
export const UNBOUNDED: Bounds = [-1e30, 1e30];

export function treesPerRound({ objective, leafWidth }: TrainingTask): number {
  return objective.initialScores.length / leafWidth;
}

/** A round's rows: those for which `hashRow(seed, row)` is at most `limit`. The rest weigh 0. */
export interface RowSample {
  readonly seed: number;
  readonly limit: number;
}

export const ALL_ROWS: RowSample = { seed: 0, limit: 2 ** 32 - 1 };

export interface Node {
  /** Counts up from 0 in each round. The root of tree t is node t. */
  readonly id: number;
  readonly tree: number;
  readonly depth: number;
  /** How many rows it has; a guide to sharing out work. */
  readonly count: number;
}

export interface SearchNode extends Node {
  /** Where its histogram goes, below `Trainer.slots`. */
  readonly slot: number;
  /** [features] above 0 for each feature that may split it; undefined allows all. */
  readonly features?: Uint8Array;
  /** On its own value and its children's. */
  readonly bounds: Bounds;
}

/** Sends the parent's rows whose bin of `feature` is in `leftBins` left, and the others right. */
export interface Partition {
  readonly parent: Node;
  readonly left: Node;
  readonly right: Node;
  readonly feature: number;
  readonly leftBins: BinSet;
}

/**
 * The histogram of `built` comes from its rows. The slot of its sibling `derived` holds their
 * parent's histogram, so that the sibling's can come by subtraction.
 */
export interface Build<N extends SearchNode = SearchNode> {
  readonly built: N;
  readonly derived?: N;
}

export function searchNodes<N extends SearchNode>(builds: readonly Build<N>[]): N[] {
  const nodes: N[] = [];
  for (const { built, derived } of builds) {
    nodes.push(built);
    if (derived) nodes.push(derived);
  }
  return nodes;
}

export interface Sums {
  readonly count: number;
  readonly hessian: number;
  /** [leafWidth] */
  readonly gradients: readonly number[];
}

/**
 * The allowed split with the highest Σₖ G_Lₖ²/(H_L+λ) + G_Rₖ²/(H_R+λ), even if it gains nothing.
 *
 * A number feature's candidates are "up to this bin goes left", with missing values right and then
 * left. A category feature's are the prefixes of its occupied bins, the missing one among them, in
 * the order of `SplitRules.categorySmoothing`, taken on the column with the node's largest |G|.
 * Ties go to the lowest feature, then to the first candidate.
 *
 * If the task `isConstrained`, each side takes the value w within the node's bounds that minimises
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
}

export interface LeafUpdate {
  readonly node: Node;
  /** [leafWidth] */
  readonly values: readonly number[];
}

export interface LossTotals {
  /** [columns] weighted sums of `Loss.values`. */
  readonly totals: readonly number[];
  /** The derivative of their sum by the step size. */
  readonly slope: number;
}

export const GRID_POINTS = 256;
export const GRID_MIDDLE = 127;

/** Point j is at centre + (j − `GRID_MIDDLE`) · spacing. */
export interface ResidualGrid {
  readonly node: Node;
  readonly centre: number;
  readonly spacing: number;
}

/** A row's error is the largest |score − target| among its columns. */
export interface Errors {
  readonly largest: number;
  /** Weighted, and summed in floating point, so that rows of tiny weight still count. */
  readonly mean: number;
}

/** e to this power is still a normal float32, so that reweighting drops no row out of the bag. */
export const LOWEST_LOG_WEIGHT = -80;

/** AdaBoost's per-row work. */
export interface Reweigher {
  measure(): Promise<Errors>;
  /**
   * Multiplies each weight by e^(rate · its measured error), scales the largest to 1, and zeroes
   * the scores. Weights are kept as logarithms, so that one that has underflowed can recover.
   */
  reweigh(rate: number): Promise<void>;
}

export interface Trainer {
  /** How many histograms it can hold; at least 2. */
  readonly slots: number;
  /** The share of a tree's remaining splits to expand at once: 1 where a call is costly. */
  readonly lookahead: number;
  /** Computes gradients from the scores, and puts every row in each tree's root. */
  beginRound(sample: RowSample): Promise<void>;
  /** Partitions, then builds, then returns the best split of each of `searchNodes(builds)`. */
  step(partitions: readonly Partition[], builds: readonly Build[]): Promise<Split[]>;
  /** The sum of the task's weights in each of these unpartitioned nodes. */
  weigh(nodes: readonly Node[]): Promise<number[]>;
  /** `leaves` lists every unpartitioned node of the round. */
  addToScores(leaves: readonly LeafUpdate[]): Promise<void>;
  /**
   * [grids][GRID_POINTS] Shares each row's hessian, in any unit, between the two points around its
   * target less its score, by nearness. Those beyond the grid go to its end. Only before `aim`.
   */
  tallyResiduals(grids: readonly ResidualGrid[]): Promise<Float64Array[]>;
  /** Keeps what `addToScores` would add as the direction of a line search, until the next round. */
  aim(leaves: readonly LeafUpdate[]): Promise<void>;
  /** Over all rows, at the scores or, given a size, that far from them along the direction. */
  measureLoss(stepSize?: number): Promise<LossTotals>;
  /** Flat [columns, rows], for a loss that runs on the host. */
  read(what: 'scores' | 'direction'): Promise<Float32Array>;
  /** Replaces the objective's, from the next round on. */
  setTargets(targets: Float32Array): Promise<void>;
  /** Replaces the weights of a task that has them, from the next round on. */
  setWeights(weights: Float32Array): Promise<void>;
  /** For a task that has weights, all above 0. Call once, before the first round. */
  createReweigher(): Reweigher;
  dispose(): void;
}
