// Grows a forest's trees many at a time. They share the bins and targets, and each has its own weights.

import { clamp } from '../../../core/math.js';
import { checkpoint } from '../../../core/pause.js';
import { cartTask, inTargetUnits } from '../../../tree/cart.js';
import type { ForestGrower, RoundDraw, TrainingTask, TreeDraw } from '../../../tree/contract.js';
import { budgetsOf } from '../budgets.js';
import { Gpu } from '../gpu.js';
import { treeStructs } from '../shaders/structs.js';
import { decodeRound } from './decode.js';
import { DeviceFit } from './device-fit.js';
import { possibleLeaves } from './layout.js';
import { Waves } from './waves.js';

/** More trees at once would fill a wave no better, and would make the reports of progress rarer. */
const MAX_TREES = 32;
const BUDGET_BYTES = 2 ** 29;

function treesAtOnce(task: TrainingTask): number {
  const gpu = Gpu.active();
  const { Node, Record } = treeStructs(task.leafWidth);
  const nodes = 2 * Math.min(task.policy.maxLeaves, possibleLeaves(task));
  // A row has a weight, two places in the lists of rows, and a pair for each column.
  const treeWords =
    task.table.rows * (3 + 2 * task.leafWidth) + nodes * (Node.words + Record.words);
  const budget = Math.min(BUDGET_BYTES, budgetsOf(gpu).bufferBytes, gpu.bindingBytes);
  return clamp(Math.floor(budget / (4 * treeWords)), 1, MAX_TREES);
}

/** Groups the draws, and yields to the event loop between them, since a bootstrap takes long to draw. */
async function* inGroups(
  draws: Iterable<RoundDraw>,
  size: number,
  signal?: AbortSignal,
): AsyncIterable<RoundDraw[]> {
  const group: RoundDraw[] = [];
  for (const draw of draws) {
    if (group.push(draw) === size) yield group.splice(0);
    await checkpoint(signal);
  }
  if (group.length > 0) yield group;
}

export const growForest: ForestGrower = async function* (forest, draws, { signal }) {
  const task = cartTask(forest);
  let fit: DeviceFit | undefined;
  let waves: Waves | undefined;
  try {
    for await (const group of inGroups(draws, treesAtOnce(task), signal)) {
      fit ??= await DeviceFit.open({ ...task, copies: group.length });
      waves ??= new Waves(fit);
      const trees: TreeDraw[] = [];
      for (const { trees: own, weights = task.weights } of group) {
        fit.writeWeights(weights, trees.length);
        trees.push(...own);
      }
      for (const tree of await waves.growOne({ trees }, 0, signal))
        yield inTargetUnits(decodeRound([tree], fit).nodes, task);
    }
  } finally {
    fit?.dispose();
  }
};
