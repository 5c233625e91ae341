// The definition of a best split, in float64 on lists of rows, with no histogram.
import { tweedieValue } from '../../src/loss/tweedie.js';
import { range, total } from '../helpers/data.js';

export const binOf = ({ bins, stride }, row, feature) => bins[row * stride + feature];

/** `terms[row]` is { gradients, hessian }. Rows with no hessian are out of the bag. */
export function sumsOf(rows, terms) {
  const sums = { count: 0, hessian: 0, gradients: terms[0].gradients.map(() => 0) };
  for (const row of rows) {
    const { gradients, hessian } = terms[row];
    sums.count += hessian > 0 ? 1 : 0;
    sums.hessian += hessian;
    for (let k = 0; k < gradients.length; k++) sums.gradients[k] += gradients[k];
  }
  return sums;
}

/** The gain of sending `leftBins` left, or −Infinity if the rules forbid it. */
export function gainOf(task, rows, terms, feature, leftBins, [low, high] = [-Infinity, Infinity]) {
  const { l1 = 0, l2, minSamplesLeaf, minHessian } = task.policy.rules;
  const sides = [true, false].map((isLeft) =>
    sumsOf(
      rows.filter((row) => leftBins.has(binOf(task.table, row, feature)) === isLeft),
      terms,
    ),
  );
  if (sides.some(({ count, hessian }) => count < minSamplesLeaf || hessian < minHessian))
    return -Infinity;
  if (l1 || task.policy.monotone) {
    const best = ({ gradients: [g], hessian }) => {
      const w = Math.min(
        Math.max((-Math.sign(g) * Math.max(Math.abs(g) - l1, 0)) / (hessian + l2), low),
        high,
      );
      return { w, cost: 2 * g * w + 2 * l1 * Math.abs(w) + (hessian + l2) * w * w };
    };
    const [left, right] = sides.map(best);
    const ordersValues = occupiedBins(task, rows, terms, feature).some(
      (bin) => bin > 0 && !leftBins.has(bin),
    );
    if (ordersValues && (task.policy.monotone?.[feature] ?? 0) * (right.w - left.w) < 0)
      return -Infinity;
    return best(sumsOf(rows, terms)).cost - left.cost - right.cost;
  }
  const quality = ({ gradients, hessian }) => total(gradients.map((g) => (g * g) / (hessian + l2)));
  return quality(sides[0]) + quality(sides[1]) - quality(sumsOf(rows, terms));
}

export function occupiedBins(task, rows, terms, feature) {
  const bins = rows
    .filter((row) => terms[row].hessian > 0)
    .map((row) => binOf(task.table, row, feature));
  return [...new Set(bins)].sort((a, b) => a - b);
}

const prefixes = (bins) => bins.map((_, index) => bins.slice(0, index + 1));

/** Of `cuts`, which end at each of these places, the one that a random draw picks. */
function drawnCut(cuts, places, draw) {
  const drawn = places[0] + (draw / 256) * (places.at(-1) - places[0]);
  const index = places.slice(0, -1).findLastIndex((place) => place <= drawn);
  return cuts.slice(Math.max(index, 0), Math.max(index, 0) + 1);
}

function candidates(task, rows, terms, feature, draw) {
  const bins = occupiedBins(task, rows, terms, feature);
  if (!task.table.features[feature].categorical) {
    const all = prefixes(bins.filter((bin) => bin !== 0));
    const places = all.map((cut) => task.policy.randomCuts?.[256 * feature + cut.at(-1)]);
    const cuts = task.policy.randomCuts ? drawnCut(all, places, draw) : all;
    return bins[0] === 0 ? [...cuts, ...cuts.map((cut) => [0, ...cut])] : cuts;
  }
  const { l2, minSamplesLeaf, minHessian, categorySmoothing } = task.policy.rules;
  if (
    !task.policy.randomCuts &&
    task.leafWidth === 1 &&
    l2 + minHessian + categorySmoothing === 0 &&
    minSamplesLeaf === 1 &&
    bins.length <= 8
  ) {
    // Here ordering is known to find the best of all subsets, so all are tried.
    return range(2 ** bins.length).map((mask) => bins.filter((_, index) => (mask >> index) & 1));
  }
  const node = sumsOf(rows, terms);
  const sizes = node.gradients.map(Math.abs);
  const lead = sizes.indexOf(Math.max(...sizes));
  const keys = new Map(
    bins.map((bin) => {
      const { gradients, hessian } = sumsOf(
        rows.filter((row) => binOf(task.table, row, feature) === bin),
        terms,
      );
      return [
        bin,
        (gradients[lead] - (hessian * node.gradients[lead]) / node.hessian) /
          (hessian + categorySmoothing),
      ];
    }),
  );
  const cuts = prefixes(bins.sort((a, b) => keys.get(a) - keys.get(b)));
  return task.policy.randomCuts ? drawnCut(cuts, range(cuts.length), draw) : cuts;
}

export function bestSplit(task, rows, terms, allowed, bounds) {
  let best = { gain: -Infinity };
  for (const feature of range(task.table.features.length)) {
    if (allowed && !allowed[feature]) continue;
    for (const bins of candidates(task, rows, terms, feature, allowed?.[feature] & 255)) {
      const gain = gainOf(task, rows, terms, feature, new Set(bins), bounds);
      if (gain > best.gain) best = { gain, feature, leftBins: new Set(bins) };
    }
  }
  return best;
}

/** The row counts of the leaves of the textbook best-first tree, ascending. */
export function bestFirstLeafSizes(task, terms) {
  const open = (rows) => ({ rows, ...bestSplit(task, rows, terms) });
  const leaves = [open(range(task.table.rows))];
  while (leaves.length < task.policy.maxLeaves) {
    leaves.sort((a, b) => a.gain - b.gain);
    if (leaves.at(-1).gain <= 0) break;
    const { rows, feature, leftBins } = leaves.pop();
    for (const isLeft of [true, false]) {
      leaves.push(
        open(rows.filter((row) => leftBins.has(binOf(task.table, row, feature)) === isLeft)),
      );
    }
  }
  return leaves.map(({ rows }) => rows.length).sort((a, b) => a - b);
}

/** Each loss's derivatives for one row, by its formula. */
const DERIVATIVES = {
  squaredError: (scores, target) => scores.map((score, k) => [score - target(k), 1]),
  tweedie(scores, target, { parameters }) {
    const [[power]] = parameters;
    // By finite differences of the loss itself.
    return scores.map((score, k) => {
      const [below, at, above] = [-1e-4, 0, 1e-4].map((step) =>
        tweedieValue(power, target(k), Math.exp(score + step)),
      );
      return [(above - below) / 2e-4, (above - 2 * at + below) / 1e-8];
    });
  },
  binaryLogLoss([score], target) {
    const p = 1 / (1 + Math.exp(-score));
    return [[p - target(0), p * (1 - p)]];
  },
  softmaxLogLoss(scores, target) {
    const exps = scores.map(Math.exp);
    return exps
      .map((value) => value / total(exps))
      .map((p, k) => [p - (k === target(0)), p * (1 - p)]);
  },
};

/** [trees][rows] weighted terms at `scores[row][column]`. */
export function termsAt({ objective, weights, leafWidth }, scores) {
  const byRow = scores.map((own, row) =>
    DERIVATIVES[objective.loss.kernel](
      own,
      (k) => objective.targets[k * scores.length + row],
      objective.loss,
    ),
  );
  return range(scores[0].length / leafWidth).map((tree) =>
    byRow.map((pairs, row) => {
      const weight = weights?.[row] ?? 1;
      const own = pairs.slice(tree * leafWidth, (tree + 1) * leafWidth);
      return { gradients: own.map(([gradient]) => weight * gradient), hessian: weight * own[0][1] };
    }),
  );
}
