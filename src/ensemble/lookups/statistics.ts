// Each category's mean target, shrunk towards the overall mean (Micci-Barreca, 2001), and its count.
// A training row gets the figures of other rows, so that its own target is not among its features.

import { clamp, sum } from '../../core/math.js';
import { drawSeed, hashRow, randomStream } from '../../core/random.js';
import type { Dataset } from '../../data/dataset.js';
import { type AnyTarget, isClassTarget } from '../../data/targets.js';
import { placesInTime } from '../../data/time-order.js';
import { spreadAround, weightedMean } from '../../loss/squared-error.js';
import type { Lookup } from './lookup-predictor.js';

const FOLDS = 10;
/** Only this many classes, the most frequent, or outputs get a statistic each. */
const MAX_OUTPUTS = 16;
/** A statistic is kept if the categories' means differ by this many standard errors more than chance. */
const MIN_SIGNIFICANCE = 1.5;
/** The range of the weight, in rows, of the overall mean in a category's. */
const PRIOR_ROWS = [0.1, 200] as const;

/** A lookup, with the values that the training rows get in place of it. */
export interface Statistic {
  readonly lookup: Lookup;
  /** [rows] */
  readonly column: Float32Array;
}

/** A category feature in the training rows. */
export interface Levels {
  readonly feature: number;
  readonly name: string;
  /** [rows] each row's category or, if it is missing, the number of categories. */
  readonly codes: Int32Array;
  /** [categories + 1] the rows of each. */
  readonly counts: Int32Array;
}

/** One column of the target, with a mean of 0 and no value beyond ±1. */
interface Output {
  readonly suffix: string;
  readonly values: Float64Array;
}

function outputsOf({ target, weights }: Dataset<AnyTarget>): Output[] {
  let columns: { suffix: string; values: Float64Array }[];
  if (isClassTarget(target)) {
    const { classes, labels } = target;
    const counts = new Int32Array(classes.length);
    for (const label of labels) counts[label]++;
    const chosen =
      classes.length === 2 ? [1] : [...classes.keys()].sort((a, b) => counts[b] - counts[a]);
    columns = chosen.slice(0, MAX_OUTPUTS).map((label) => ({
      suffix: classes.length === 2 ? '' : `, ${classes[label]}`,
      values: Float64Array.from(labels, (each) => Number(each === label)),
    }));
  } else {
    // A list of quantiles repeats one column, which needs only one statistic.
    const distinct = [...new Set(target.columns)];
    columns = distinct
      .slice(0, MAX_OUTPUTS)
      .map((values, k) => ({ suffix: distinct.length === 1 ? '' : `, ${k}`, values }));
  }
  return columns.map(({ suffix, values }) => {
    const mean = weightedMean(values, weights);
    const spread = spreadAround(values, mean) || 1;
    return { suffix, values: values.map((value) => (value - mean) / spread) };
  });
}

/**
 * Returns σ²/τ², the variance within categories over that between them, by a one-way analysis of
 * variance. It is undefined if the means differ no more than by chance.
 */
function priorWeight(
  sums: Float64Array,
  weights: Float64Array,
  squares: number,
  rows: number,
): number | undefined {
  let [between, weightSquares, levels] = [0, 0, 0];
  for (const [level, weight] of weights.entries()) {
    if (weight === 0) continue;
    between += sums[level] ** 2 / weight;
    weightSquares += weight ** 2;
    levels++;
  }
  const total = sum(weights);
  const [betweenFreedom, withinFreedom] = [levels - 1, rows - levels];
  const within = Math.max(squares - between, 0) / withinFreedom;
  const excess = between / betweenFreedom - within;
  if (!(excess > MIN_SIGNIFICANCE * within * Math.sqrt(2 / betweenFreedom + 2 / withinFreedom)))
    return undefined;
  return clamp(
    within / ((excess * betweenFreedom) / (total - weightSquares / total)),
    ...PRIOR_ROWS,
  );
}

export class TargetStatistics {
  private readonly outputs: Output[];
  /** [rows] A group is not divided among folds. With times, the folds are in their order. */
  private readonly folds: Uint8Array;
  private readonly isOrdered: boolean;
  private readonly weights?: Float32Array;

  constructor(data: Dataset<AnyTarget>, seed: number) {
    const { groups, times } = data.target;
    const places = times && placesInTime(times, groups);
    this.isOrdered = Boolean(places);
    const foldSeed = drawSeed(randomStream(seed, 'target statistics'));
    this.outputs = outputsOf(data);
    this.folds = new Uint8Array(data.rows).map((_, row) =>
      places ? places[row] * FOLDS : hashRow(foldSeed, groups?.[row] ?? row) % FOLDS,
    );
    this.weights = data.weights;
  }

  /** Returns a statistic for each output in which the categories differ. */
  of(levels: Levels): Statistic[] {
    return this.outputs.flatMap((output) => this.ofOutput(levels, output) ?? []);
  }

  private ofOutput(
    { feature, name, codes, counts }: Levels,
    { suffix, values }: Output,
  ): Statistic | undefined {
    const { folds } = this;
    const [sums, weights] = [new Float64Array(counts.length), new Float64Array(counts.length)];
    const [foldSums, foldWeights] = [0, 1].map(() => new Float64Array(counts.length * FOLDS));
    let squares = 0;
    for (let row = 0; row < codes.length; row++) {
      const weight = this.weights ? this.weights[row] : 1;
      const term = weight * values[row];
      sums[codes[row]] += term;
      weights[codes[row]] += weight;
      foldSums[codes[row] * FOLDS + folds[row]] += term;
      foldWeights[codes[row] * FOLDS + folds[row]] += weight;
      squares += term * values[row];
    }
    const prior = priorWeight(sums, weights, squares, codes.length);
    if (prior === undefined) return undefined;
    // In time, a row is kept from every later fold as well as from its own.
    for (let at = foldSums.length - 2; this.isOrdered && at >= 0; at--) {
      if (at % FOLDS === FOLDS - 1) continue;
      foldSums[at] += foldSums[at + 1];
      foldWeights[at] += foldWeights[at + 1];
    }
    // Every fold shrinks towards the mean of all rows, which is 0. A fold's own mean would leak its targets.
    const column = new Float32Array(codes.length).map((_, row) => {
      const [code, own] = [codes[row], codes[row] * FOLDS + folds[row]];
      const others = weights[code] - foldWeights[own];
      // With no other rows, what is left of the sums is only their rounding, which would give the category away.
      return others > 1e-9 * weights[code] ? (sums[code] - foldSums[own]) / (others + prior) : 0;
    });
    const means = sums.map((total, code) => Math.fround(total / (weights[code] + prior)));
    return { lookup: { name: `target(${name}${suffix})`, feature, values: means }, column };
  }
}

/** The logarithm of 1 + the number of other rows in the category. */
export function countStatistic({ feature, name, codes, counts }: Levels): Statistic {
  const values = Float64Array.from(counts, (count) => Math.fround(Math.log1p(count)));
  const column = Float32Array.from(codes, (code) => Math.log1p(counts[code] - 1));
  return { lookup: { name: `count(${name})`, feature, values }, column };
}
