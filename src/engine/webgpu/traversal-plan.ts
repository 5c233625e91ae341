// Cuts a prediction into submissions, by rows, by trees and if need be by levels, so that none can
// trip a driver's 2 s watchdog. Work is counted in steps of the worst case: every row reaches the
// deepest leaf of every tree. A step reads one node and one cell, or one value of a leaf.
import { clamp, largest, roundUp, spans } from '../../core/math.js';
import { treeDepth } from '../../tree/tree.js';
import type { Traversal } from '../engine.js';
import { packForest } from '../packed-forest.js';
import type { ResidentForest } from '../resident-forest.js';
import { tileFeatures } from './forest-tables.js';
import { TILE_ROWS } from './shaders/traverse.js';

/**
 * A weak integrated GPU reads about 600M cache lines a second from its cache, and 150M from memory.
 * If each step takes one line from the cache or two from memory, a submission lasts under a second.
 */
const STEPS_PER_SUBMISSION = { cached: 2 ** 28, uncached: 2 ** 26 };
/** The size of a model that such a GPU's cache holds. */
const CACHE_BYTES = 2 ** 19;
/** A lane's steps wait for each other, at up to 2 µs each, however few the rows are. */
const STEPS_PER_LANE = 2 ** 15;
/** Trees are split before a dispatch gets fewer lanes than this, which a large GPU needs to be busy. */
const LANES_WANTED = 2 ** 17;
/** The most values of a leaf that a lane sums in registers. Wider leaves are shared among lanes. */
const MAX_COLUMNS = 32;
/** A pass always gets this far down a tree. */
const MIN_LEVELS = 64;

/** One dispatch over some rows. It covers whole rounds, or else some levels of one round. */
export interface Pass {
  readonly firstRound: number;
  readonly endRound: number;
  /** The most levels that it walks in a tree. */
  readonly levels: number;
  /** Whether it starts where the pass before it paused, and whether it ends at the leaves. */
  readonly resumes: boolean;
  readonly finishes: boolean;
  /** The most steps that its walks take in one lane. */
  readonly steps: number;
}

export interface TraversalPlan {
  /** Every run of `rowsPerDispatch` rows goes through all of these, in order. */
  readonly passes: readonly Pass[];
  /** A multiple of `TILE_ROWS`. */
  readonly rowsPerDispatch: number;
  /** A leaf's values are summed by `columnRuns` lanes, of which each takes `columns`. */
  readonly columns: number;
  readonly columnRuns: number;
}

/** [rounds] the depth of each round's deepest tree. */
function roundDepths({ forest: { trees, groups } }: ResidentForest): number[] {
  return spans(trees.length, groups).map((round) => largest(trees.slice(...round).map(treeDepth)));
}

/** Packs rounds into passes of at most `budget` steps. A walk takes `leafSteps` more than its depth. */
function planPasses(depths: readonly number[], leafSteps: number, budget: number): Pass[] {
  const levels = Math.max(Math.floor(budget) - leafSteps, MIN_LEVELS);
  const passes: Pass[] = [];
  for (let round = 0; round < depths.length; ) {
    const firstRound = round;
    let steps = depths[round++] + leafSteps;
    while (round < depths.length && steps + depths[round] + leafSteps <= budget)
      steps += depths[round++] + leafSteps;
    // A round that is deeper than `levels` is over the budget, so it has its passes to itself.
    const parts = Math.max(Math.ceil(depths[firstRound] / levels), 1);
    for (let part = 0; part < parts; part++) {
      passes.push({
        firstRound,
        endRound: round,
        levels,
        resumes: part > 0,
        finishes: part === parts - 1,
        steps: parts > 1 ? levels + leafSteps : steps,
      });
    }
  }
  return passes;
}

/** `maxRows` is the most rows that one dispatch can bind. */
export function planTraversal(
  forest: ResidentForest,
  request: Traversal,
  rows: number,
  maxRows: number,
): TraversalPlan {
  const { groups, leafWidth } = forest.forest;
  const columnRuns = request.leaves ? 1 : Math.ceil(leafWidth / MAX_COLUMNS);
  const columns = request.leaves ? 1 : Math.ceil(leafWidth / columnRuns);
  const lanesPerRow = groups * columnRuns;

  const { features, allInTile } = forest.onHost(tileFeatures);
  const modelBytes = forest.onHost(packForest).left.length * (16 + 4 * leafWidth);
  const allowed =
    STEPS_PER_SUBMISSION[allInTile && modelBytes <= CACHE_BYTES ? 'cached' : 'uncached'];
  // In every pass, a lane loads its share of the tile, and loads and stores its sums.
  const overhead = features.length + 2 * columns;

  const rowsWanted = roundUp(Math.min(rows, maxRows, LANES_WANTED / lanesPerRow), TILE_ROWS);
  const passes = planPasses(
    forest.onHost(roundDepths).slice(0, request.trees / groups),
    // The root's index, the leaf's node and its values.
    2 + columns,
    Math.min(allowed / (rowsWanted * lanesPerRow), STEPS_PER_LANE) - overhead,
  );
  const stepsPerRow = lanesPerRow * (overhead + largest(passes.map(({ steps }) => steps)));
  const tiles = Math.floor(clamp(allowed / stepsPerRow, TILE_ROWS, maxRows) / TILE_ROWS);
  return { passes, rowsPerDispatch: tiles * TILE_ROWS, columns, columnRuns };
}
