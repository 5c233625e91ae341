import { EnsembleError } from '../../core/errors.js';
import { clamp } from '../../core/math.js';
import { assembleTree, weighLeaves } from '../../tree/assemble.js';
import type { Trainer, TrainingTask } from '../../tree/contract.js';
import { type GrowthPolicy, growTrees } from '../../tree/grower.js';
import { type GrowingNode, leafParts } from '../../tree/growing-node.js';
import type { Tree } from '../../tree/tree.js';
import type { GradientBoostingOptions, Resolved } from './options.js';

/** Scores are float32, and their squares are too. */
const DIVERGED = 1e12;

/** One round of Newton boosting: fits a tree per score column to the loss's first two derivatives. */
export async function newtonRound(
  trainer: Trainer,
  task: TrainingTask,
  { learningRate, maxDepth = Infinity, minGain }: Resolved<GradientBoostingOptions>,
  draws: Pick<GrowthPolicy, 'sample' | 'features'>,
  signal?: AbortSignal,
): Promise<Tree[]> {
  const { l2, minHessian } = task.rules;
  const { scales, loss } = task.objective;
  const { maxStep = Infinity } = loss;

  // F ← F + ν · −G/(H+λ)
  const step = ({ sums: { count, gradients, hessian } }: GrowingNode): number => {
    const newton = count > 0 ? -gradients[0] / Math.max(hessian + l2, minHessian) : 0;
    const value = learningRate * clamp(newton, -maxStep, maxStep);
    if (Math.abs(value) < DIVERGED) return value;
    throw new EnsembleError(
      'INVALID_OPTION',
      `Training diverged. Lower learningRate from ${learningRate}.`,
    );
  };

  const accepts = ({ gain, tree }: GrowingNode): boolean =>
    gain > minGain / scales[tree] / scales[tree];
  const roots = await growTrees(trainer, task, { ...draws, maxDepth, accepts }, signal);
  const leafWeight = await weighLeaves(trainer, task, roots);
  await trainer.addToScores(
    roots.flatMap(leafParts).map(({ part, leaf }) => ({ node: part, values: [step(leaf)] })),
  );
  return roots.map((root) => {
    const scale = scales[root.tree];
    // Adding 0 turns −0, which JSON would not keep, into 0.
    const value = (node: GrowingNode): number[] => [step(node) * scale + 0];
    return assembleTree(root, task, {
      value,
      gain: ({ gain }) => gain * scale * scale,
      leafWeight,
    });
  });
}
