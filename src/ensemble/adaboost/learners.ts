import { argMax, indices } from '../../core/math.js';
import { drawSeed, randomStream } from '../../core/random.js';
import type { Dataset } from '../../data/dataset.js';
import type { AnyTarget } from '../../data/targets.js';
import { assembleTree } from '../../tree/assemble.js';
import { inTargetUnits } from '../../tree/cart.js';
import type { Trainer, TrainingTask } from '../../tree/contract.js';
import type { Tree } from '../../tree/tree.js';
import { AdditivePredictor } from '../additive-predictor.js';
import type { Estimator } from '../estimator.js';
import { Member } from '../members/member.js';
import type { FitSession } from '../session.js';
import { valuesOnRows } from '../training-values.js';
import type { HostWeights } from './host-weights.js';
import type { WeakLearner } from './rounds.js';

const roundSeed = (seed: number, round: number): number =>
  drawSeed(randomStream(seed, `member ${round - 1}`));

/** Whether all the rows of each leaf have the same numeric target. */
async function hasPureLeaves(
  tree: Tree,
  data: Dataset<AnyTarget>,
  targets: Float64Array,
  session: FitSession,
): Promise<boolean> {
  // The host may have no bins, so a tree whose values are its nodes' numbers finds each row's leaf.
  const numbered = { ...tree, value: tree.value.map((_, node) => node) };
  const finder = AdditivePredictor.ofTree(numbered, data.encoder.features);
  const { data: leaves } = await valuesOnRows(finder, data, session);
  const leafTargets = new Map<number, number>();
  return targets.every((target, row) => {
    if (!leafTargets.has(leaves[row])) leafTargets.set(leaves[row], target);
    return leafTargets.get(leaves[row]) === target;
  });
}

/** Replaces each node's shares of the classes by 1 for the likeliest class and 0 for the others. */
function hardVotes(shares: Float64Array, classes: number): Float64Array {
  const votes = new Float64Array(shares.length);
  for (let start = 0; start < shares.length; start += classes)
    votes[start + argMax(shares, start, classes)] = 1;
  return votes;
}

/**
 * Boosts decision trees. A tree's outputs become the engine's scores, so the engine measures its
 * errors.
 */
export function treeLearner(
  trainer: Trainer,
  task: TrainingTask,
  data: Dataset<AnyTarget>,
  seed: number,
  session: FitSession,
): WeakLearner {
  const { table, leafWidth, exactTargets } = task;
  const reweighter = trainer.rows.createReweighter();
  const features = indices(table.features.length);
  let latest: Tree;
  return {
    async fit(round) {
      const draw = { trees: [{ seed: roundSeed(seed, round), features }] };
      const nodes = await trainer.grow(draw, undefined, session.signal);
      await trainer.commit(exactTargets ? nodes.value : hardVotes(nodes.value, leafWidth));
      // The saved weights are scaled so that the mean row weighs 1.
      latest = assembleTree(inTargetUnits(nodes, task, table.rows / nodes.hessian[0]), 0, task);
      return latest;
    },
    async measure() {
      const errors = await reweighter.measure();
      // A leaf's mean is rounded, so an exact regression tree still errs by a step of float32.
      const isExact =
        errors.largest < 1e-6 &&
        exactTargets &&
        (await hasPureLeaves(latest, data, exactTargets[0], session));
      return isExact ? { largest: 0, mean: 0 } : errors;
    },
    reweight: (rate) => reweighter.reweight(rate),
  };
}

/** Boosts any estimator that takes `sampleWeight`. The row weights stay on the host. */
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
        seed: roundSeed(seed, round),
      });
      await host.recordErrors(member);
      return member;
    },
    measure: () => host.measure(),
    reweight: (rate) => host.reweight(rate),
  };
}
