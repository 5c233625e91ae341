// What an estimator asks of an engine: whole rounds of trees, grown from plain data. The engine keeps
// everything that is per row or per bin. G and H are sums of rows' weighted gradients and hessians.
import type { BinnedTable } from '../data/binned-table.js';
import type { AnyTarget } from '../data/targets.js';
import type { Derivatives, Objective } from '../loss/loss.js';
import type { Tree } from './tree.js';

export interface SplitRules {
  /** The L2 penalty λ in a leaf's value −G/(H+λ). */
  readonly l2: number;
  /** The L1 penalty α, by which |G| shrinks towards 0 first. It needs a `leafWidth` of 1. */
  readonly l1?: number;
  readonly minSamplesLeaf: number;
  /** The least H that a leaf may have. */
  readonly minHessian: number;
  /** Categories are ordered by (G − H·Ḡ)/(H+s), where Ḡ is the node's G/H and s is this number. */
  readonly categorySmoothing: number;
}

/** How trees grow. A policy is plain data, so that a kernel can follow it with no call to the host. */
export interface GrowthPolicy {
  readonly rules: SplitRules;
  readonly maxLeaves: number;
  readonly maxDepth: number;
  /** [trees] the gain that a split must exceed. `'untilPure'` splits any node whose targets differ. */
  readonly minGain: Float64Array | 'untilPure';
  /** How many of its tree's features a node draws, by `drawNodeFeatures`. */
  readonly featuresPerNode: number;
  /** Whether a node draws again, from all of its tree's features, if the first draw cannot split it. */
  readonly retryFeatures: boolean;
  /** Whether a tie between features goes to the one that the node drew first, and not to the lowest. */
  readonly randomTies: boolean;
  /**
   * [features, 256] each bin's position in its feature's range. If given, a feature offers only one
   * cut, at a random position between the node's lowest and highest value (Geurts et al., 2006).
   */
  readonly randomCuts?: Float32Array;
  /** [features] 1 where the right child's value must be at least the left's, and −1 for at most. */
  readonly monotone?: Int8Array;
  /** [groups, features] 1 for each member. The features on a path from the root must share a group. */
  readonly interactionGroups?: Uint8Array;
  /** A node's value is `learningRate` times its Newton step, which is first clipped to ±`maxStep`. */
  readonly learningRate: number;
  readonly maxStep: number;
}

/**
 * A round grows several trees at once. Tree t fits the `leafWidth` score columns from t·leafWidth on,
 * which must all have the same hessian.
 */
export interface TrainingTask {
  readonly table: BinnedTable;
  readonly objective: Objective;
  readonly policy: GrowthPolicy;
  readonly leafWidth: number;
  /** [rows]. A row of weight 0 follows the splits, but is in no sum or count. */
  readonly weights?: Float32Array;
  /** [columns, rows] starting scores, in place of the objective's constant ones. */
  readonly scores?: Float32Array;
  /** [columns][rows] the numeric targets in float64, which `'untilPure'` compares. Absent for classes. */
  readonly exactTargets?: readonly Float64Array[];
}

export function treesPerRound({ objective, leafWidth }: TrainingTask): number {
  return objective.initialScores.length / leafWidth;
}

/** Whether a leaf's value may differ from −G/(H+λ), so that splits need the longer formula for gain. */
export function isConstrained({ rules, monotone }: GrowthPolicy): boolean {
  return Boolean(rules.l1 || monotone);
}

/** A round trains on the rows for which `hashRow(seed, row)` is at most `limit`. */
export interface RowSample {
  readonly seed: number;
  readonly limit: number;
}

export const ALL_ROWS: RowSample = { seed: 0, limit: 2 ** 32 - 1 };

export interface TreeDraw {
  /** 32 bits, from which the tree's nodes draw their features. */
  readonly seed: number;
  /** The features that the tree may use. */
  readonly features: Int32Array;
}

/** A round's random choices. The host makes them from the round's number, so that a fit can resume. */
export interface BoostingDraw {
  readonly trees: readonly TreeDraw[];
  readonly sample?: RowSample;
}

export interface RoundDraw extends BoostingDraw {
  /** [rows] replaces the weights of a task that has weights. A bootstrap sample takes this form. */
  readonly weights?: Float32Array;
}

/**
 * A round's trees in terms of bins, one tree after another. Each array has an entry per node, and
 * a node comes before its children. `assembleTree` turns the bins into thresholds.
 */
export interface NodeRecords {
  /** [trees] the index of each tree's first node. */
  readonly roots: Int32Array;
  /** The feature that the node splits on, or `LEAF`. */
  readonly feature: Int32Array;
  /** The index of the left child. The right child is the next node. */
  readonly left: Int32Array;
  /** [nodes, 2, 8] the bins that go left and those that go right, as bit sets. Empty bins may be in neither. */
  readonly sides: Uint32Array;
  /** Under `randomCuts`, the drawn position of the cut, in 256ths of the node's range. */
  readonly cutDraw: Uint8Array;
  readonly count: Float64Array;
  /** A leaf's sum of row weights. An inner node's entry is not read. */
  readonly weight: Float64Array;
  readonly gain: Float64Array;
  /** [nodes, leafWidth] */
  readonly value: Float64Array;
  /** A `ForestGrower` may give a classifier's values as a sparse `Tree` holds them. */
  readonly sparse?: Tree['sparse'];
}

/** What the host needs besides, to replace the leaves' values with its own. */
export interface NodeSums {
  readonly hessian: Float64Array;
  /** [nodes, leafWidth] */
  readonly gradient: Float64Array;
}

export interface LossTotals {
  /** [columns] weighted sums of `Loss.values`. */
  readonly totals: readonly number[];
  /** In a line search, the derivative of the total loss by the step size. */
  readonly slope: number;
}

export const GRID_POINTS = 256;
export const GRID_MIDDLE = 127;

/** Point j of the grid is at centre + (j − `GRID_MIDDLE`) · spacing. */
export interface ResidualGrid<Leaf = number> {
  readonly leaf: Leaf;
  readonly centre: number;
  readonly spacing: number;
}

/** A row's error is the largest |score − target| among its columns. */
export interface Errors {
  readonly largest: number;
  /** The weighted mean. It is summed in floating point, so that rows of tiny weight still count. */
  readonly mean: number;
}

/** e to this power is still a normal float32, so that reweighting drops no row out of the bag. */
export const LOWEST_LOG_WEIGHT = -80;

/** AdaBoost's per-row work. */
export interface Reweighter {
  measure(): Promise<Errors>;
  /**
   * Multiplies each row's weight by e^(rate · its measured error), scales the largest weight to 1, and
   * zeroes the scores. Weights are kept as logarithms, so that an underflowed weight can recover.
   */
  reweight(rate: number): Promise<void>;
}

/** Work on all the rows that does not depend on the trees. */
export interface ScoreOperations {
  /** The loss at the scores or, given a step size, that far from them in the search direction. */
  measureLoss(stepSize?: number): Promise<LossTotals>;
  /** Returns flat [columns, rows], for a loss that the host evaluates. */
  read(what: 'scores' | 'direction'): Promise<Float32Array>;
  /** Needs a task whose weights are all above 0. Call it once, before the first round. */
  createReweighter(): Reweighter;
}

/** What the host may ask between `grow` and `commit`. Leaves are named by their record's index. */
export interface RowOperations extends ScoreOperations {
  /**
   * Returns [grids][GRID_POINTS] histograms of each leaf's residuals, target − score. A row's hessian,
   * in any unit, is shared between the two nearest points, and rows beyond the grid go to its end.
   * It cannot follow `setSearchDirection` in the same round.
   */
  histogramResiduals(grids: readonly ResidualGrid[]): Promise<Float64Array[]>;
  /** Keeps what `commit(values)` would add to the scores as the direction of a line search. */
  setSearchDirection(values: Float64Array): Promise<void>;
}

export interface Round {
  readonly nodes: NodeRecords;
  /** The loss once the round's trees are added to the scores. */
  readonly loss: LossTotals;
}

export interface Trainer {
  /** Grows and commits a round for each draw, in order. The engine may run ahead of the reader. */
  run(draws: Iterable<BoostingDraw>, signal?: AbortSignal): AsyncIterable<Round>;
  /** Grows one round, on `given` if the host computes the derivatives. The scores do not change. */
  grow(draw: RoundDraw, given?: Derivatives, signal?: AbortSignal): Promise<NodeRecords & NodeSums>;
  /** Adds to each row's scores the entry of its leaf in `values`, which is [nodes, leafWidth]. */
  commit(values: Float64Array): Promise<void>;
  readonly rows: RowOperations;
  dispose(): void;
}

/** Independent CART trees, one for each draw. Their policy comes from `cartPolicy`. */
export interface ForestTask {
  readonly table: BinnedTable;
  readonly target: AnyTarget;
  readonly policy: GrowthPolicy;
}

/** Yields each draw's tree in order, in the units of the target. An engine may grow several at once. */
export type ForestGrower = (
  task: ForestTask,
  draws: Iterable<RoundDraw>,
  run: { readonly threads: number; readonly signal?: AbortSignal },
) => AsyncIterable<NodeRecords>;
