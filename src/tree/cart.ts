// CART trees (Breiman et al., 1984) fit the target itself. To a trainer they are the squared error at a
// score of 0, with a vector in each leaf. The gain Σₖ Gₖ²/H is then the fall in weighted variance or, on
// one-hot targets, in weighted Gini impurity.
import { sum } from '../core/math.js';
import type { BinnedTable } from '../data/binned-table.js';
import { binPositions } from '../data/bins.js';
import { isClassTarget, targetWidth } from '../data/targets.js';
import { oneHotObjective, squaredErrorObjective } from '../loss/squared-error.js';
import { assembleTree } from './assemble.js';
import type { GrowthPolicy, NodeRecords, Trainer, TrainingTask } from './contract.js';
import type { ForestTask } from './forest-task.js';
import type { Tree } from './tree.js';

export interface CartSettings {
  readonly maxDepth: number;
  readonly maxLeaves: number;
  readonly minSamplesLeaf: number;
  readonly featuresPerNode: number;
  /** Whether these are extra trees. */
  readonly randomCuts: boolean;
}

export function cartPolicy(
  { features }: BinnedTable,
  { minSamplesLeaf, randomCuts, ...limits }: CartSettings,
): GrowthPolicy {
  return {
    ...limits,
    rules: { l2: 0, minSamplesLeaf, minHessian: 0, categorySmoothing: 0 },
    minGain: 'untilPure',
    retryFeatures: true,
    randomCuts: randomCuts ? binPositions(features) : undefined,
    learningRate: 1,
    maxStep: Infinity,
  };
}

export function cartTask(
  { table, target, policy }: Pick<ForestTask, 'table' | 'target' | 'policy'>,
  weights?: Float32Array,
): TrainingTask {
  return {
    table,
    policy,
    objective: isClassTarget(target)
      ? oneHotObjective(target)
      : squaredErrorObjective(target.columns, weights, 'shared'),
    weights: weights ?? new Float32Array(table.rows).fill(1),
    leafWidth: targetWidth(target),
    exactTargets: isClassTarget(target) ? undefined : target.columns,
  };
}

/** Converts a tree from the objective's units to the target's. Weights are multiplied by `weightUnit`. */
export function inTargetUnits(
  nodes: NodeRecords,
  { objective: { baseline, scales }, leafWidth, exactTargets }: TrainingTask,
  weightUnit = 1,
): NodeRecords {
  const value = new Float64Array(nodes.value.length);
  for (let start = 0; start < value.length; start += leafWidth) {
    const means = nodes.value.subarray(start, start + leafWidth);
    // The shares of the classes are rounded one by one, and must still sum to 1.
    const total = exactTargets ? 1 : sum(means) || 1;
    for (let k = 0; k < leafWidth; k++)
      value[start + k] = baseline[k] + (scales[k] * means[k]) / total;
  }
  return {
    ...nodes,
    value,
    gain: nodes.gain.map((gain) => weightUnit * gain * scales[0] * scales[0]),
    weight: nodes.weight.map((weight) => weightUnit * weight),
  };
}

/** Grows a forest a tree at a time, on any engine's trainer. */
export async function* growForestWith(
  createTrainer: (task: TrainingTask) => Promise<Trainer>,
  forest: ForestTask,
): AsyncGenerator<Tree> {
  const task = cartTask(forest);
  const trainer = await createTrainer(task);
  try {
    for (let index = forest.first ?? 0; index < forest.trees; index++) {
      const nodes = await trainer.grow(forest.draw(index), undefined, forest.signal);
      yield assembleTree(inTargetUnits(nodes, task), 0, task);
    }
  } finally {
    trainer.dispose();
  }
}
