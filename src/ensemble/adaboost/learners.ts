import { argMax, indices } from '../../core/math.js';
import { drawSeed, randomStream } from '../../core/random.js';
import type { Dataset } from '../../data/dataset.js';
import { type AnyTarget, isClassTarget } from '../../data/targets.js';
import type { Trainer, TrainingTask } from '../../tree/contract.js';
import { type GrowingNode, keptNodes, leafParts } from '../../tree/growing-node.js';
import { growPlainTree, meanTarget } from '../../tree/plain-learner.js';
import type { TreeRecipe } from '../../tree/plain-tree.js';
import { createPurityTest } from '../../tree/purity.js';
import type { Estimator } from '../estimator.js';
import { Member } from '../members/member.js';
import type { FitSession } from '../session.js';
import type { HostWeights } from './host-weights.js';
import type { WeakLearner } from './rounds.js';

const seedOf = (seed: number, round: number): number =>
  drawSeed(randomStream(seed, `member ${round - 1}`));

/** Trees, with the weights and errors kept in the engine. */
export function treeLearner(
  trainer: Trainer,
  task: TrainingTask,
  { target, rows }: Dataset<AnyTarget>,
  recipe: TreeRecipe,
  seed: number,
  signal?: AbortSignal,
): WeakLearner {
  const reweigher = trainer.createReweigher();
  const features = [...indices(task.table.features.length)];
  const outputOf = (leaf: GrowingNode): number[] => {
    const means = meanTarget(leaf);
    const likeliest = argMax(means, 0, means.length);
    return isClassTarget(target) ? means.map((_, k) => Number(k === likeliest)) : means;
  };
  let leaves: GrowingNode[] = [];
  return {
    async fit(round) {
      const { root, tree } = await growPlainTree(
        trainer,
        task,
        { target, recipe, signal },
        { seed: seedOf(seed, round), features },
        rows,
      );
      await trainer.addToScores(
        leafParts(root).map(({ part, leaf }) => ({ node: part, values: outputOf(leaf) })),
      );
      leaves = keptNodes(root).filter(({ kept }) => !kept);
      return tree;
    },
    async measure() {
      const errors = await reweigher.measure();
      // A leaf's mean is rounded, so a tree that is exact still errs by a step of float32.
      const isExact = errors.largest < 1e-6 && leaves.every(createPurityTest(task.table, target));
      return isExact ? { largest: 0, mean: 0 } : errors;
    },
    reweigh: (rate) => reweigher.reweigh(rate),
  };
}

/** Any estimator that takes `sampleWeight`, with the weights kept on the host. */
export function memberLearner(
  template: Estimator,
  host: HostWeights,
  data: Dataset<AnyTarget>,
  seed: number,
  session: FitSession,
): WeakLearner {
  return {
    async fit(round) {
      const member = await Member.fit(template, 'estimator', data, session, {
        weights: host.weights,
        seed: seedOf(seed, round),
      });
      await host.observe(member);
      return member;
    },
    measure: () => host.measure(),
    reweigh: (rate) => host.reweigh(rate),
  };
}
