// CART trees (Breiman et al., 1984) fit the target itself. To a trainer they are the squared error at a
// score of 0, with a vector in each leaf. The gain Σₖ Gₖ²/H is then the fall in weighted variance or, on
// one-hot targets, in weighted Gini impurity.
import { sum } from '../core/math.js';
import type { BinnedTable } from '../data/binned-table.js';
import { binPositions } from '../data/bins.js';
import { isClassTarget, targetWidth } from '../data/targets.js';
import { oneHotObjective, squaredErrorObjective } from '../loss/squared-error.js';
import type {
  ForestGrower,
  ForestTask,
  GrowthPolicy,
  NodeRecords,
  Trainer,
  TrainingTask,
} from './contract.js';

export interface CartSettings {
  readonly maxDepth: number;
  readonly maxLeaves: number;
  readonly minSamplesLeaf: number;
  readonly featuresPerNode: number;
  /** Whether the tree stands alone, in a random forest or a bag, or among extra trees. */
  readonly kind: 'single' | 'forest' | 'extra';
}

export function cartPolicy(
  { features }: BinnedTable,
  { minSamplesLeaf, kind, ...limits }: CartSettings,
): GrowthPolicy {
  return {
    ...limits,
    rules: { l2: 0, minSamplesLeaf, minHessian: 0, categorySmoothing: 0 },
    minGain: 'untilPure',
    retryFeatures: true,
    // Small nodes are full of ties. Always giving them to the lowest feature would make trees alike.
    randomTies: kind !== 'single' || limits.featuresPerNode < features.length,
    randomCuts: kind === 'extra' ? binPositions(features) : undefined,
    learningRate: 1,
    maxStep: Infinity,
  };
}

export function cartTask(
  { table, target, policy }: ForestTask,
  weights?: Float32Array,
): TrainingTask & { weights: Float32Array } {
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

/** Grows a forest a tree at a time, on any engine's trainer. No round is committed. */
export function forestGrowerOn(
  createTrainer: (task: TrainingTask, threads: number) => Promise<Trainer>,
): ForestGrower {
  return async function* (forest, draws, { threads, signal }) {
    const task = cartTask(forest);
    const trainer = await createTrainer(task, threads);
    try {
      for (const draw of draws)
        yield inTargetUnits(await trainer.grow(draw, undefined, signal), task);
    } finally {
      trainer.dispose();
    }
  };
}
