// Sizes a fit's buffers and dispatches to its task and the device's budgets.

import { clamp, roundUp } from '../../../core/math.js';
import { BINS, rowStride } from '../../../data/bins.js';
import { type TrainingTask, treesPerRound } from '../../../tree/contract.js';
import { ROWS_PER_SUM } from '../../row-tensors.js';
import { budgetsOf } from '../budgets.js';
import type { Gpu } from '../gpu.js';
import { FEATURE_BYTES } from '../shaders/build.js';
import {
  CELL_WORDS,
  LANES,
  MAX_JOBS,
  MAX_PARTS,
  MAX_RING,
  TreeCounters,
  treeStructs,
} from '../shaders/structs.js';
import { FLOAT_SUM_WORDS } from '../shaders/tally.js';

/** The bytes of finished rounds that the device may hold for the host to read. */
const RING_BYTES = 2 ** 24;
/** Speculation makes more nodes than the finished tree has. With fewer it would only take more waves. */
const NODES_PER_LEAF = 8;
/** A planner gets at least this many jobs before another planner is added. */
const MIN_JOBS = 16;

/** A task, of which a forest grows `copies` at once: each tree has its own weights, and none is committed. */
export interface DeviceTask extends TrainingTask {
  readonly copies?: number;
}

interface TreeLayout {
  /** The trees of a round. */
  readonly trees: number;
  /** The most leaves that a tree has room for. */
  readonly leaves: number;
  /** Whether `maxLeaves` can stop a tree, so that the order of its splits matters. */
  readonly isBestFirst: boolean;
  /** The room for one growing tree's nodes. */
  readonly nodes: number;
  /** The rounds that the ring of records has room for. */
  readonly ring: number;
}

interface PlannerLayout {
  /** How many trees grow at a time. */
  readonly planners: number;
  /** The most nodes that a planner expands in a wave. */
  readonly jobs: number;
  /** The histograms that a planner keeps for subtraction. */
  readonly slots: number;
}

export interface Layout extends TreeLayout, PlannerLayout {
  /** The rows of every shard but the last. */
  readonly shardRows: number;
  readonly shards: number;
  /** The most work for each row in a dispatch that walks the trees, and in a build. */
  readonly rowWork: { readonly walk: number; readonly build: number };
  readonly featuresPerGroup: number;
  /** The parts that a planner cuts a wave's rows into. */
  readonly moveParts: number;
  readonly buildParts: number;
  /** Whether leaves' weights need a pass over the rows, since neither counts nor hessians give them. */
  readonly sumsWeights: boolean;
  /** The parts of `State.counters`. */
  readonly spanWords: number;
  readonly treeWords: number;
  readonly weightsAt: number;
}

export function histogramBytes({ table, leafWidth }: TrainingTask): number {
  return 4 * leafWidth * table.features.length * CELL_WORDS * BINS;
}

/** The most leaves that a tree could have with no `maxLeaves`. */
export function possibleLeaves({ table, policy }: TrainingTask): number {
  return clamp(Math.floor(table.rows / policy.rules.minSamplesLeaf), 1, 2 ** policy.maxDepth);
}

function layOutTrees(task: DeviceTask, bufferBytes: number, nodeWords: number): TreeLayout {
  const { Record } = treeStructs(task.leafWidth);
  const { maxLeaves } = task.policy;
  const trees = task.copies ?? treesPerRound(task);
  const affordable = Math.floor(bufferBytes / (8 * Math.max(nodeWords, trees * Record.words)));
  const leaves = Math.min(maxLeaves, possibleLeaves(task), Math.max(affordable, 1));
  const isBestFirst = leaves === maxLeaves && leaves < possibleLeaves(task);
  const roomy = Math.min(NODES_PER_LEAF * leaves, Math.floor(bufferBytes / (4 * nodeWords)));
  const roundBytes = 8 * leaves * trees * Record.words;
  return {
    trees,
    leaves,
    isBestFirst,
    nodes: Math.max(isBestFirst ? roomy : 0, 2 * leaves - 1),
    ring: task.copies ? 1 : clamp(Math.floor(RING_BYTES / roundBytes), 1, MAX_RING),
  };
}

/** Each job needs two fresh histograms, and what is left of the budget goes to slots. */
function layOutPlanners(
  task: TrainingTask,
  { trees, leaves }: TreeLayout,
  budgetBytes: number,
  treesThatFit: number,
): PlannerLayout {
  const { retryFeatures, featuresPerNode } = task.policy;
  const histograms = Math.floor(budgetBytes / histogramBytes(task));
  const share = Math.max(Math.floor(MAX_JOBS / trees), MIN_JOBS);
  const jobs = clamp(Math.min(Math.ceil(leaves / 2), share, Math.floor(histograms / 4)), 1, LANES);
  // Building both children on the few features that each drew is cheaper than building one on them all.
  const subtracts = !(retryFeatures && featuresPerNode < task.table.features.length);
  const wantedSlots = subtracts ? Math.min(leaves + jobs, 8 * jobs) : 0;
  const most = Math.min(
    trees,
    MAX_JOBS / jobs,
    histograms / (2 * jobs + wantedSlots),
    treesThatFit,
  );
  const planners = clamp(Math.floor(most), 1, LANES);
  const slots = clamp(Math.floor(histograms / planners) - 2 * jobs, 0, wantedSlots);
  return { planners, jobs, slots };
}

/** Divides the rows evenly among the fewest shards that have at most `maxRows`, in whole runs of a sum. */
function rowsPerShard(rows: number, maxRows: number): number {
  const most = Math.max(Math.floor(maxRows / ROWS_PER_SUM), 1) * ROWS_PER_SUM;
  return roundUp(rows / Math.ceil(rows / most), ROWS_PER_SUM);
}

/** The words that a node takes in a planner's `lists`: a range in each shard, and its share of the queue and slots. */
const listWords = (shards: number): number => 2 * shards + 2;

/** `nodeWords` is the most that a node takes in any one buffer. */
export function layOut(
  task: DeviceTask,
  gpu: Gpu,
  nodeWords = treeStructs(task.leafWidth).Node.words,
): Layout {
  const { bindingBytes, device } = gpu;
  const budgets = budgetsOf(gpu);
  const { table, leafWidth, policy } = task;
  const features = table.features.length;
  const bufferBytes = Math.min(budgets.bufferBytes, bindingBytes);
  const treeLayout = layOutTrees(task, bufferBytes, nodeWords);
  const { trees, leaves } = treeLayout;
  const histogramBudget = Math.min(budgets.histogramBytes, bindingBytes);
  const treesThatFit = bufferBytes / (4 * treeLayout.nodes * nodeWords);
  const plannerLayout = layOutPlanners(task, treeLayout, histogramBudget, treesThatFit);
  const { planners, jobs } = plannerLayout;

  // A step down a tree is cheap beside a visit to a cell, and few rows go anywhere near the greatest depth.
  const depth = task.copies ? 0 : Math.min(leaves, policy.maxDepth);
  const rowWork = {
    walk: trees * (12 + 4 * leafWidth + depth / 16),
    build: planners * leafWidth * features,
  };
  const rowBytes = Math.max(rowStride(features), 8 * trees * leafWidth, 8 * planners + 4);
  const shardRows = rowsPerShard(
    table.rows,
    Math.min(
      bufferBytes / rowBytes,
      budgets.submissionWork / Math.max(rowWork.walk, rowWork.build),
    ),
  );
  const shards = Math.ceil(table.rows / shardRows);
  // Fewer leaves and planners need no more shards, so a second try is the last.
  if (listWords(shards) > nodeWords) return layOut(task, gpu, listWords(shards));

  const featuresPerGroup = device.limits.maxComputeWorkgroupStorageSize > 8 * FEATURE_BYTES ? 8 : 4;
  const parts = Math.min(2 * budgets.workgroups, MAX_PARTS) / planners;
  const sumsWeights = Boolean(task.weights) && !task.objective.loss.unitHessian;
  const weightsAt = TreeCounters.words + (task.copies ? 0 : leafWidth * FLOAT_SUM_WORDS);
  return {
    ...treeLayout,
    ...plannerLayout,
    shardRows,
    shards,
    rowWork,
    featuresPerGroup,
    moveParts: Math.max(Math.floor(parts), 1),
    buildParts: Math.max(Math.floor(parts / leafWidth / Math.ceil(features / featuresPerGroup)), 1),
    sumsWeights,
    spanWords: 4 * shards * planners * jobs,
    treeWords: weightsAt + (sumsWeights ? 4 * leaves : 0),
    weightsAt,
  };
}
