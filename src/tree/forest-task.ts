// The contract for independent CART trees, which an engine may grow in any order, or at once.
import type { BinnedTable } from '../data/binned-table.js';
import type { AnyTarget } from '../data/targets.js';
import type { GrowthPolicy, RoundDraw } from './contract.js';
import type { Tree } from './tree.js';

export interface ForestTask {
  readonly table: BinnedTable;
  readonly target: AnyTarget;
  /** Made by `cartPolicy`. */
  readonly policy: GrowthPolicy;
  readonly trees: number;
  /** How many of the trees are grown already. */
  readonly first?: number;
  readonly signal?: AbortSignal;
  draw(index: number): RoundDraw;
}

/** Yields the task's trees in order. */
export type ForestGrower = (task: ForestTask, threads: number) => AsyncGenerator<Tree>;
