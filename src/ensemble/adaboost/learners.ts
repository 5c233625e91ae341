import { argMax, indices } from '../../core/math.js';
import { drawSeed, randomStream } from '../../core/random.js';
import { type BinnedTable, binAt } from '../../data/binned-table.js';
import type { Dataset } from '../../data/dataset.js';
import type { AnyTarget } from '../../data/targets.js';
import { assembleTree } from '../../tree/assemble.js';
import { hasBin } from '../../tree/bin-set.js';
import { inTargetUnits } from '../../tree/cart.js';
import type { NodeRecords, Trainer, TrainingTask } from '../../tree/contract.js';
import { sideStart } from '../../tree/records.js';
import { LEAF } from '../../tree/tree.js';
import type { Estimator } from '../estimator.js';
import { Member } from '../members/member.js';
import type { FitSession } from '../session.js';
import type { HostWeights } from './host-weights.js';
import type { WeakLearner } from './rounds.js';

const roundSeed = (seed: number, round: number): number =>
  drawSeed(randomStream(seed, `member ${round - 1}`));

/** Whether all the rows of each leaf have the same numeric target. */
function hasPureLeaves(
  { feature, left, sides }: NodeRecords,
  table: BinnedTable,
  targets: Float64Array,
): boolean {
  const leafTargets = new Map<number, number>();
  return targets.every((target, row) => {
    let node = 0;
    while (feature[node] !== LEAF)
      node =
        left[node] + Number(!hasBin(sides, binAt(table, row, feature[node]), sideStart(node, 0)));
    if (!leafTargets.has(node)) leafTargets.set(node, target);
    return leafTargets.get(node) === target;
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
  seed: number,
  signal?: AbortSignal,
): WeakLearner {
  const { table, leafWidth, exactTargets } = task;
  const reweighter = trainer.rows.createReweighter();
  const features = indices(table.features.length);
  let latest: NodeRecords;
  return {
    async fit(round) {
      const draw = { trees: [{ seed: roundSeed(seed, round), features }] };
      const nodes = await trainer.grow(draw, undefined, signal);
      await trainer.commit(exactTargets ? nodes.value : hardVotes(nodes.value, leafWidth));
      latest = nodes;
      // The saved weights are scaled so that the mean row weighs 1.
      return assembleTree(inTargetUnits(nodes, task, table.rows / nodes.hessian[0]), 0, task);
    },
    async measure() {
      const errors = await reweighter.measure();
      // A leaf's mean is rounded, so an exact regression tree still errs by a step of float32.
      const isExact =
        errors.largest < 1e-6 && exactTargets && hasPureLeaves(latest, table, exactTargets[0]);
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
