// Finds the best split in a block of features, for many nodes at once. `Split` in tree/splitter.ts
// defines the result. Histograms are [channels, nodes, features, bins], where the channels are each
// gradient sum G, the hessian sum H and the row count.
import * as tf from '@tensorflow/tfjs-core';
import { BINS, MISSING_BIN } from '../../data/bins.js';
import { addBin, BIN_SET_WORDS } from '../../tree/bin-set.js';
import { isConstrained, type SplitRules, type TrainingTask } from '../../tree/contract.js';
import type { Sums } from '../../tree/gain.js';
import { cutDrawOf, priorityOf } from '../../tree/node-features.js';
import type { SearchNode, Split } from '../../tree/splitter.js';
import type { FeatureBlock } from './histogram-layout.js';
import { firstMax, ints, multiples, prefixAndSuffixSums, take } from './ops.js';

/** The score of a candidate that breaks a rule. Every allowed score is at least 0. */
const NOT_ALLOWED = -1;
/** A sort key near the largest float32, which puts empty bins after all others. */
const LAST = 3e38;

function channelsOf(sums: tf.Tensor): {
  gradients: tf.Tensor;
  hessian: tf.Tensor;
  count: tf.Tensor;
} {
  const [gradients, hessian, count] = tf.split(sums, [sums.shape[0] - 2, 1, 1]);
  return { gradients, hessian: tf.squeeze(hessian, [0]), count: tf.squeeze(count, [0]) };
}

function countOf(sums: tf.Tensor): tf.Tensor {
  return tf.squeeze(tf.slice(sums, sums.shape[0] - 1, 1), [0]);
}

/** [nodes, features, bins] the bins in the order that they join the left side (Fisher, 1958). */
function orderCategories(histograms: tf.Tensor, smoothing: number): tf.Tensor {
  const { gradients, hessian, count } = channelsOf(histograms);
  const [columns, nodes, features, bins] = gradients.shape;
  // Each node orders by its gradient column of largest |G|. Any one feature's bins sum to G.
  const totals = tf.sum(tf.slice(gradients, [0, 0, 0, 0], [-1, -1, 1, -1]), [2, 3]);
  const column = firstMax(tf.transpose(tf.abs(totals))).index;
  const byNode = tf.reshape(gradients, [columns * nodes, features, bins]);
  const gradient = take(byNode, tf.add(tf.mul(column, ints([nodes])), multiples(1, [nodes])));
  const mean = tf.div(tf.sum(gradient, -1, true), tf.sum(hessian, -1, true));
  // key = (G − H·Ḡ)/(H + smoothing), where Ḡ is the node's G/H.
  const key = tf.div(tf.sub(gradient, tf.mul(hessian, mean)), tf.add(hessian, smoothing));
  return tf.topk(tf.neg(tf.where(tf.greater(count, 0), key, tf.fill(key.shape, LAST))), bins)
    .indices;
}

function reorder(histograms: tf.Tensor, order: tf.Tensor): tf.Tensor {
  const [channels, nodes, features, bins] = histograms.shape;
  const starts = multiples(bins, [channels, nodes, features, 1]);
  return take(tf.reshape(histograms, [-1]), tf.add(starts, order));
}

type Channels = ReturnType<typeof channelsOf>;

/**
 * Ranks candidates as the gain Σₖ G_L²/a + G_R²/b does (Chen and Guestrin, 2016), where a = H_L+λ
 * and b = H_R+λ. That form loses its digits in float32 when the mean gradient is far from 0.
 */
function unconstrainedScores(left: Channels, right: Channels, { l2 }: SplitRules): tf.Tensor {
  const a = tf.add(left.hessian, l2);
  const b = tf.add(right.hessian, l2);
  // score = a·b·Σₖ(G_L/a − G_R/b)²
  const difference = tf.sub(tf.div(left.gradients, a), tf.div(right.gradients, b));
  return tf.mul(
    tf.mul(a, b),
    tf.unstack(tf.square(difference)).reduce((x, y) => tf.add(x, y)),
  );
}

/**
 * The gain under an L1 penalty α or monotone constraints. It is the fall, when each side takes its
 * own value in place of the node's, of f(w) = 2Gw + 2α|w| + (H+λ)w².
 */
function constrainedScores(
  left: Channels,
  right: Channels,
  { l1 = 0, l2 }: SplitRules,
  nodes: readonly SearchNode[],
  directions: tf.Tensor,
): tf.Tensor {
  const [low, high] = [0, 1].map((end) => tf.tensor3d(nodes.map(({ bounds }) => [[bounds[end]]])));
  // w = −sign(G)·max(|G| − α, 0)/(H+λ), clipped to the node's bounds.
  const valueFor = (gradient: tf.Tensor, hessian: tf.Tensor): tf.Tensor => {
    const shrunk = tf.sub(tf.minimum(tf.maximum(gradient, -l1), l1), gradient);
    return tf.minimum(tf.maximum(tf.div(shrunk, tf.add(hessian, l2)), low), high);
  };
  const whole = valueFor(
    tf.squeeze(tf.add(left.gradients, right.gradients), [0]),
    tf.add(left.hessian, right.hessian),
  );
  const [a, b] = [left, right].map(({ gradients, hessian }) => {
    const gradient = tf.squeeze(gradients, [0]);
    const own = valueFor(gradient, hessian);
    // f(whole) − f(own) = (whole − own)·(2G + (H+λ)(whole + own)) + 2α(|whole| − |own|)
    const slope = tf.add(tf.mul(gradient, 2), tf.mul(tf.add(hessian, l2), tf.add(whole, own)));
    const penalty = tf.mul(tf.sub(tf.abs(whole), tf.abs(own)), 2 * l1);
    return { own, gain: tf.add(tf.mul(tf.sub(whole, own), slope), penalty) };
  });
  const isInOrder = tf.greaterEqual(tf.mul(tf.sub(b.own, a.own), directions), 0);
  return tf.where(isInOrder, tf.relu(tf.add(a.gain, b.gain)), tf.fill(whole.shape, NOT_ALLOWED));
}

/**
 * [nodes, features, bins] true at the one occupied bin after which each feature's random cut falls
 * (Geurts et al., 2006).
 */
function drawnCuts(
  occupied: tf.Tensor,
  block: FeatureBlock,
  nodes: readonly SearchNode[],
  binPositions: Float32Array,
): tf.Tensor {
  const { features, bins } = block;
  const index = tf.range(0, bins);
  const ones = tf.cast(occupied, 'float32');
  // Occupied categories come first, so that their index is their rank.
  const positions = block.categorical
    ? index
    : tf.tensor2d(
        features.map((feature) =>
          Array.from(binPositions.subarray(feature * BINS, feature * BINS + bins)),
        ),
      );
  const low = tf.min(tf.add(positions, tf.mul(tf.sub(1, ones), LAST)), -1, true);
  const high = tf.max(tf.mul(positions, ones), -1, true);
  const draws = tf.tensor3d(
    nodes.map((node) =>
      features.map((feature) => [cutDrawOf(node.features?.[feature] ?? 0) / 256]),
    ),
  );
  // threshold = low + draw·(high − low)
  const isBelow = tf.lessEqual(positions, tf.add(low, tf.mul(draws, tf.sub(high, low))));
  const last = tf.max(tf.mul(index, ones), -1, true);
  const first = tf.min(tf.add(index, tf.mul(tf.sub(1, ones), bins)), -1, true);
  const eligible = tf.cast(tf.logicalAnd(isBelow, tf.less(index, last)), 'float32');
  const cut = tf.maximum(tf.max(tf.mul(tf.mul(index, ones), eligible), -1, true), first);
  return tf.equal(index, cut);
}

/**
 * Returns [nodes, features, candidates] scores. Candidate b cuts after bin b. Missing numbers go
 * right; if there are any, candidate bins + b is the same cut with them on the left.
 */
function scoreCandidates(
  ordered: tf.Tensor,
  block: FeatureBlock,
  nodes: readonly SearchNode[],
  task: TrainingTask,
): tf.Tensor {
  const { rules, randomCuts, monotone } = task.policy;
  const placeMissing = !block.categorical && block.hasMissing;
  const values = placeMissing ? tf.mul(ordered, tf.minimum(tf.range(0, block.bins), 1)) : ordered;
  const [upTo, after] = prefixAndSuffixSums(values);
  const missing = placeMissing && tf.slice(ordered, [0, 0, 0, MISSING_BIN], [-1, -1, -1, 1]);
  const left = channelsOf(missing ? tf.concat([upTo, tf.add(upTo, missing)], 3) : upTo);
  const right = channelsOf(missing ? tf.concat([tf.add(after, missing), after], 3) : after);
  const perCandidate = (perCut: tf.Tensor): tf.Tensor =>
    missing ? tf.tile(perCut, [1, 1, 2]) : perCut;

  // Monotone constraints do not apply to a cut that has only missing values on its right.
  const directions = (): tf.Tensor =>
    tf.mul(
      perCandidate(tf.sign(countOf(after))),
      block.features.map((feature) => [monotone?.[feature] ?? 0]),
    );
  const score = isConstrained(task.policy)
    ? constrainedScores(left, right, rules, nodes, directions())
    : unconstrainedScores(left, right, rules);

  const occupied = tf.greater(countOf(values), 0);
  const allowed = [
    perCandidate(randomCuts ? drawnCuts(occupied, block, nodes, randomCuts) : occupied),
    tf.greaterEqual(tf.minimum(left.count, right.count), rules.minSamplesLeaf),
    tf.greaterEqual(tf.minimum(left.hessian, right.hessian), rules.minHessian),
  ].reduce((a, b) => tf.logicalAnd(a, b));
  return tf.where(allowed, score, tf.fill(score.shape, NOT_ALLOWED));
}

/** Picks each node's feature from `scores`, which is [nodes, features]. */
function bestFeatures(
  scores: tf.Tensor,
  { features }: FeatureBlock,
  nodes: readonly SearchNode[],
): ReturnType<typeof firstMax> {
  const entries = nodes.map((node) => features.map((feature) => node.features?.[feature] ?? 1));
  const notAllowed = (): tf.Tensor => tf.fill(scores.shape, NOT_ALLOWED);
  const allowed = entries.flat().includes(0)
    ? tf.where(tf.greater(entries, 0), scores, notAllowed())
    : scores;
  if (!entries.flat().some(priorityOf)) return firstMax(allowed);
  const top = tf.max(allowed, 1, true);
  const priorities = tf.tensor2d(entries.map((row) => row.map(priorityOf)));
  const { index } = firstMax(tf.where(tf.equal(allowed, top), priorities, notAllowed()));
  return { value: tf.squeeze(top, [1]), index };
}

/**
 * Returns each node's best split in the block, as [nodes, 3 + bins + channels·bins]. A row holds
 * the score, the feature and the candidate, then that feature's bins and their sums in scan order.
 */
export function searchBlock(
  flat: tf.Tensor,
  block: FeatureBlock,
  nodes: readonly SearchNode[],
  task: TrainingTask,
): tf.Tensor {
  const { bins, features } = block;
  const cells = tf.slice(flat, [0, 0, block.firstCell], [-1, -1, features.length * bins]);
  const histograms = tf.reshape(cells, [-1, nodes.length, features.length, bins]);
  const order = block.categorical
    ? orderCategories(histograms, task.policy.rules.categorySmoothing)
    : tf.tile(multiples(1, [1, 1, bins]), [nodes.length, features.length, 1]);
  const ordered = block.categorical ? reorder(histograms, order) : histograms;

  const perFeature = firstMax(scoreCandidates(ordered, block, nodes, task));
  const best = bestFeatures(perFeature.value, block, nodes);

  const winners = tf.add(multiples(features.length, [nodes.length]), best.index);
  const ofWinners = (byFeature: tf.Tensor): tf.Tensor =>
    tf.cast(take(tf.reshape(byFeature, [nodes.length * features.length, -1]), winners), 'float32');
  return tf.concat(
    [
      tf.stack([best.value, tf.cast(best.index, 'float32')], 1),
      ...[perFeature.index, order, tf.transpose(ordered, [1, 2, 0, 3])].map(ofWinners),
    ],
    1,
  );
}

/** Reads one row of `searchBlock`'s result. */
export function readSplit(row: Float32Array, block: FeatureBlock): { score: number; split: Split } {
  const { bins } = block;
  const [score, feature, candidate] = row;
  const channels = (row.length - 3) / bins - 1;
  const found = score !== NOT_ALLOWED;
  const sides = [0, 1].map(() => ({
    bins: new Uint32Array(BIN_SET_WORDS),
    sums: new Array<number>(channels).fill(0),
  }));
  for (let position = 0; position < bins; position++) {
    const bin = row[3 + position];
    const sumOf = (channel: number): number => row[3 + (1 + channel) * bins + position];
    if (sumOf(channels - 1) === 0) continue;
    const isLeft =
      !block.categorical && bin === MISSING_BIN ? candidate >= bins : position <= candidate % bins;
    const side = sides[isLeft || !found ? 0 : 1];
    addBin(side.bins, bin);
    for (let channel = 0; channel < channels; channel++) side.sums[channel] += sumOf(channel);
  }
  const [left, right] = sides.map(({ sums }): Sums => {
    return { gradients: sums.slice(0, -2), hessian: sums[channels - 2], count: sums[channels - 1] };
  });
  const split = {
    feature: found ? block.features[feature] : -1,
    leftBins: sides[0].bins,
    rightBins: sides[1].bins,
    left,
    right,
  };
  return { score, split };
}
