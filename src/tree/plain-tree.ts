// Trees that fit the target itself: by weighted Gini impurity for classes, and by variance for numbers.
import type { BinnedTable } from '../data/bins.js';
import type { AnyTarget } from '../data/targets.js';
import type { Tree } from './tree.js';

export interface TreeRecipe {
  readonly maxDepth: number;
  readonly maxLeaves: number;
  readonly minSamplesLeaf: number;
  /** How many of a tree's features each node draws. More are tried if none of them can split it. */
  readonly featuresPerSplit: number;
  /** Whether each feature offers one cut, drawn between its lowest and highest value in the node. */
  readonly randomCuts: boolean;
}

/** What makes one tree differ from the others. */
export interface TreeDraw {
  /** 32 bits, for the draws at its nodes. */
  readonly seed: number;
  /** [rows]; 0 for rows out of the bag. */
  readonly weights?: Float32Array;
  /** Ascending. */
  readonly features: readonly number[];
}

/** Independent trees, which an engine may grow in any order, or at once. */
export interface ForestTask {
  readonly table: BinnedTable;
  readonly target: AnyTarget;
  readonly recipe: TreeRecipe;
  readonly trees: number;
  /** How many of them are grown already. */
  readonly first?: number;
  readonly signal?: AbortSignal;
  draw(index: number): TreeDraw;
}

/** Yields the task's trees in order. */
export type ForestGrower = (task: ForestTask, threads: number) => AsyncGenerator<Tree>;
