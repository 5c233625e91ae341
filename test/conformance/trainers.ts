// Opens an engine's trainer, and follows rows down the trees that it returns.
import { createTrainer as createSimdTrainer } from '../../src/engine/simd/trainer.js';
import { TensorSplitter } from '../../src/engine/tensor/splitter.js';
import { budgetsOf, chosenBudgets } from '../../src/engine/webgpu/budgets.js';
import { Gpu } from '../../src/engine/webgpu/gpu.js';
import { createTrainer as createDeviceTrainer } from '../../src/engine/webgpu/training/trainer.js';
import { hasBin } from '../../src/tree/bin-set.js';
import { GrowerTrainer } from '../../src/tree/grower-trainer.js';
import { sideStart } from '../../src/tree/records.js';
import { range } from '../helpers/data.js';
import { binOf } from './brute-force.js';

/** Runs `work` with some of the `Budgets` of the webgpu engine changed. */
export async function withBudgets(budgets, work) {
  const gpu = Gpu.active();
  const before = budgetsOf(gpu);
  chosenBudgets.set(gpu, { ...before, ...budgets });
  try {
    return await work();
  } finally {
    chosenBudgets.set(gpu, before);
  }
}

export function openTensorSplitter(task, divided) {
  return new TensorSplitter(task, divided ? 2 * task.table.rows : undefined);
}

/** `divided` spreads the rows over several threads or shards, and `slots` limits the histograms of `simd`. */
async function openTrainer(engine, task, { divided, budgets, slots }) {
  if (engine === 'simd') return createSimdTrainer(task, divided ? 3 : 1, slots);
  if (engine === 'tensor') return new GrowerTrainer(openTensorSplitter(task, divided), task);
  const shards = divided && { bufferBytes: 3 * task.table.rows };
  return withBudgets({ ...shards, ...budgets }, () => createDeviceTrainer(task));
}

/** The policy is cloned, which would throw if it held a function. */
export async function withTrainer(engine, task, use, settings = {}) {
  const cloned = { ...task, policy: structuredClone(task.policy) };
  const trainer = await openTrainer(engine, cloned, settings);
  try {
    return await use(trainer);
  } finally {
    trainer.dispose();
  }
}

/** Each node's rows, and the features on its path. Rows of weight 0 may be in neither side's bins. */
export function followRows({ table, weights }, { roots, feature, left, sides }) {
  const inBag = range(table.rows).filter((row) => weights?.[row] !== 0);
  const visits = [];
  for (const [tree, root] of roots.entries()) visits[root] = { tree, rows: inBag, path: [] };
  for (const [node, column] of feature.entries()) {
    const { tree, rows, path } = visits[node];
    for (const side of column < 0 ? [] : [0, 1]) {
      const goesHere = (row) => hasBin(sides, binOf(table, row, column), sideStart(node, side));
      visits[left[node] + side] = { tree, rows: rows.filter(goesHere), path: [...path, column] };
    }
  }
  return visits;
}

export const startingScores = (task) =>
  range(task.table.rows).map(() => [...task.objective.initialScores]);

export const leafSizes = ({ feature, count }) =>
  [...count.filter((_, node) => feature[node] < 0)].sort((a, b) => a - b);
