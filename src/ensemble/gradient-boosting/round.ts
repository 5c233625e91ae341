import { EnsembleError } from '../../core/errors.js';
import { clamp } from '../../core/math.js';
import { assembleTree, weighLeaves } from '../../tree/assemble.js';
import { newtonValue } from '../../tree/constraints.js';
import type { LeafUpdate, Trainer, TrainingTask } from '../../tree/contract.js';
import { type GrowthPolicy, growTrees } from '../../tree/grower.js';
import { type GrowingNode, leafParts } from '../../tree/growing-node.js';
import type { Tree } from '../../tree/tree.js';
import { lineSearch } from './line-search.js';
import type { Meter } from './meter.js';
import { type BoostOptions, searchesLine } from './options.js';
import { needsRefit, refitLeaves } from './refit.js';

/** Scores are float32, and their squares are too. */
const DIVERGED = 1e15;

interface Booster {
  readonly trainer: Trainer;
  readonly task: TrainingTask;
  readonly meter: Meter;
  readonly options: BoostOptions;
  readonly signal?: AbortSignal;
}

/** One round: a tree per score column, and the γ that scaled them, in the user's units. */
export async function boostOnce(
  { trainer, task, meter, options, signal }: Booster,
  draws: Pick<GrowthPolicy, 'sample' | 'features'>,
): Promise<{ trees: Tree[]; stepSize: number }> {
  const { learningRate, maxDepth = Infinity, minGain } = options;
  const { scales, loss, gradientUnits = scales.map(() => 1) } = task.objective;
  const maxStep = Math.min(loss.maxStep ?? Infinity, (loss.maxUpdate ?? Infinity) / learningRate);
  const searches = searchesLine(options);

  // Fit h to −g: weighted by the hessian in a Newton step, and by least squares for a line search.
  await meter.prepare();
  const accepts = ({ gain, tree }: GrowingNode): boolean =>
    gain > minGain / gradientUnits[tree] / gradientUnits[tree];
  const roots = await growTrees(trainer, task, { ...draws, maxDepth, accepts }, signal);
  const leafWeight = await weighLeaves(trainer, task, roots);
  const updates = (valueFor: (leaf: GrowingNode) => number): LeafUpdate[] =>
    roots.flatMap(leafParts).map(({ part, leaf }) => ({ node: part, values: [valueFor(leaf)] }));

  // A leaf's h is −G/(H+λ), or else the v that minimises Σ L(y, F + v) over its rows.
  const h =
    needsRefit(loss) && !searches
      ? await refitLeaves(trainer, task, roots)
      : ({ sums, bounds }: GrowingNode): number =>
          clamp(newtonValue(sums, task.rules, bounds), -maxStep, maxStep);

  // γ = argmin Σ L(y, F + γ·h)
  let gamma = 1;
  if (searches) {
    await trainer.aim(updates(h));
    gamma = await lineSearch((size) => {
      signal?.throwIfAborted();
      return meter.measureLoss(size);
    });
  }

  // F ← F + ν·γ·h
  const step = (node: GrowingNode): number => {
    const value = learningRate * gamma * h(node);
    if (Math.abs(value) < DIVERGED) return value;
    throw new EnsembleError(
      'INVALID_OPTION',
      `Training diverged. Lower learningRate from ${learningRate}.`,
    );
  };
  await trainer.addToScores(updates(step));

  const trees = roots.map((root) =>
    assembleTree(root, task, {
      // Adding 0 turns −0, which JSON would not keep, into 0.
      value: (node) => [step(node) * scales[root.tree] + 0],
      gain: ({ gain }) => gain * gradientUnits[root.tree] * gradientUnits[root.tree],
      leafWeight,
    }),
  );
  return { trees, stepSize: searches ? gamma * (scales[0] / gradientUnits[0]) : 1 };
}
