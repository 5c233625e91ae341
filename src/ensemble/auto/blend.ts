// Chooses the members' weights by greedy selection with replacement (Caruana et al., 2004).
import { sum } from '../../core/math.js';
import { checkpoint } from '../../core/pause.js';
import type { Dataset } from '../../data/dataset.js';
import { subsetMatrix, subsetTarget } from '../../data/subset.js';
import { type AnyTarget, isClassTarget } from '../../data/targets.js';
import type { Matrix } from '../../data/types.js';
import { type Metric, type Scorer, scorerFor, scorerOptions } from '../../metrics/scorers.js';
import { targetToArray } from '../members/external.js';
import { type Stretch, stretched } from './stretch.js';

const STEPS = 20;
/** The blend is chosen on at most this many rows, spread evenly, and on fewer if there are many outputs. */
const MAX_ROWS = 2 ** 15;
const FACTORS = [1.01, 1.02, 1.035, 1.05, 1.075, 1.1, 1.15, 1.2, 1.3, 1.4, 1.5];

/** Scores predictions of some rows of a dataset. */
export class Judge {
  readonly classifies: boolean;
  private readonly scorer: Scorer;
  private readonly truth: ReturnType<typeof targetToArray>;
  private readonly options: ReturnType<typeof scorerOptions>;

  constructor(
    private readonly data: Dataset<AnyTarget>,
    readonly rows: Int32Array,
    private readonly metric?: Metric,
  ) {
    const { weights } = data;
    const target = subsetTarget(data.target, rows);
    this.classifies = isClassTarget(target);
    this.scorer = this.classifies
      ? scorerFor('classification', metric ?? 'logLoss')
      : scorerFor('regression', metric ?? 'rmse');
    this.truth = targetToArray(target);
    this.options = scorerOptions(target, weights && Float32Array.from(rows, (row) => weights[row]));
  }

  /** `values` is [rows, outputs]. */
  score(values: Matrix): number {
    return this.scorer.score(this.truth, values, this.options);
  }

  /** The score with the sign that makes lower better. */
  asLoss(score: number): number {
    return this.scorer.greaterIsBetter ? -score : score;
  }

  /** A judge of the rows at these positions among this one's. */
  of(positions: Int32Array): Judge {
    return new Judge(
      this.data,
      positions.map((at) => this.rows[at]),
      this.metric,
    );
  }
}

function weightedSum(parts: readonly Matrix[], weights: readonly number[]): Matrix {
  const data = new Float64Array(parts[0].data.length);
  for (const [member, { data: values }] of parts.entries()) {
    const weight = weights[member];
    for (let at = 0; weight > 0 && at < data.length; at++) data[at] += weight * values[at];
  }
  return { data, shape: parts[0].shape };
}

/** Returns a weight for each member. They add up to 1. */
async function chooseWeights(
  parts: readonly Matrix[],
  judge: Judge,
  signal?: AbortSignal,
): Promise<number[]> {
  const picks = parts.map(() => 0);
  let blend = parts[0];
  let best = { loss: Infinity, weights: parts.map((_, member) => Number(member === 0)) };
  for (let step = 1; step <= STEPS && parts.length > 1; step++) {
    const mixed = (member: number): Matrix =>
      weightedSum([blend, parts[member]], [1 - 1 / step, 1 / step]);
    const losses: number[] = [];
    for (const member of parts.keys()) {
      await checkpoint(signal);
      losses.push(judge.asLoss(judge.score(mixed(member))));
    }
    const chosen = Math.max(losses.indexOf(Math.min(...losses)), 0);
    blend = mixed(chosen);
    picks[chosen]++;
    if (losses[chosen] < best.loss)
      best = { loss: losses[chosen], weights: picks.map((each) => each / step) };
  }
  return best.weights;
}

/** Tries ever larger factors for as long as the score improves. */
function chooseStretch(mean: Matrix, judge: Judge): Stretch {
  const {
    data,
    shape: [rows, width],
  } = mean;
  const centreOf = (k: number): number => sum(data.filter((_, at) => at % width === k)) / rows;
  const base = judge.classifies
    ? {}
    : { centres: Array.from({ length: width }, (_, k) => centreOf(k)) };
  let best = { factor: 1, loss: judge.asLoss(judge.score(mean)) };
  for (const factor of FACTORS) {
    const loss = judge.asLoss(judge.score(stretched(mean, { ...base, factor })));
    if (!(loss < best.loss)) break;
    best = { factor, loss };
  }
  return { ...base, factor: best.factor };
}

export interface Blend {
  readonly weights: readonly number[];
  readonly stretch: Stretch;
  readonly score: number;
}

/** `all` holds each member's out-of-fold predictions of the judge's rows. */
export async function chooseBlend(
  all: readonly Matrix[],
  whole: Judge,
  signal?: AbortSignal,
): Promise<Blend> {
  const [height, width] = all[0].shape;
  const count = Math.min(height, Math.ceil(MAX_ROWS / Math.sqrt(width)));
  const rows = new Int32Array(count).map((_, at) => (at * height) / count);
  const [parts, judge] = [all.map((values) => subsetMatrix(values, { rows })), whole.of(rows)];
  const weights = await chooseWeights(parts, judge, signal);
  const stretch = chooseStretch(weightedSum(parts, weights), judge);
  return { weights, stretch, score: whole.score(stretched(weightedSum(all, weights), stretch)) };
}
