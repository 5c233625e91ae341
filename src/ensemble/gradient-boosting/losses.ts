// From the `loss` option to what training needs of it.

import { EnsembleError } from '../../core/errors.js';
import { sum } from '../../core/math.js';
import type { Dataset } from '../../data/dataset.js';
import { type AnyTarget, isClassTarget, type NumericTarget } from '../../data/targets.js';
import type { HostLoss } from '../../loss/given.js';
import { checkRelevance, lambdaRank } from '../../loss/lambda-rank.js';
import type { LinkName } from '../../loss/link.js';
import { binaryLogLoss, logLossLink, logLossObjective } from '../../loss/log-loss.js';
import type { Objective } from '../../loss/loss.js';
import { huberObjective, pinballObjective, type Slopes } from '../../loss/robust.js';
import { squaredErrorObjective, weightedMean } from '../../loss/squared-error.js';
import { checkTweedieDomain, tweedieObjective, tweedieValue } from '../../loss/tweedie.js';
import { RANKING_DEPTH } from '../../metrics/ranking.js';
import { meanOfTerms } from '../../metrics/regression.js';
import { CLASSIFIER_SCORERS, REGRESSOR_SCORERS, type Scorer } from '../../metrics/scorers.js';
import { setUpCustomLoss } from './custom-loss.js';
import { type BoostOptions, searchesLine } from './options.js';

export interface LossSetup {
  readonly objective: Objective;
  readonly link: LinkName;
  /** For a loss that no engine can evaluate. */
  readonly host?: HostLoss;
  /** The default validation score: a metric of the values, or the mean loss of the raw outputs. */
  readonly scorer: Scorer | ((data: Dataset<AnyTarget>, raw: Float64Array) => Promise<number>);
  /** The same score on the training rows, from each column's mean of `Loss.values`. */
  report(means: readonly number[]): number;
}

const mean = (values: readonly number[]): number => sum(values) / values.length;

function powerOf({ loss, tweediePower = 1.5 }: BoostOptions): number | undefined {
  return loss === 'tweedie'
    ? tweediePower
    : loss === 'poisson'
      ? 1
      : loss === 'gamma'
        ? 2
        : undefined;
}

function meanLoss(term: (y: number, predicted: number, column: number) => number): Scorer {
  return {
    greaterIsBetter: false,
    score: (yTrue, prediction, options) => meanOfTerms(yTrue, prediction, options, term),
  };
}

/** Scored by the mean deviance: twice the loss, less that of a perfect prediction. */
function setUpTweedie(
  power: number,
  { columns }: NumericTarget,
  weights?: Float32Array,
): LossSetup {
  const objective = tweedieObjective(power, columns, weights);
  const perfect = (y: number): number => (y > 0 ? tweedieValue(power, y, y) : 0);
  const units = objective.baseline.map(Math.exp);
  const floors = columns.map((values, k) =>
    weightedMean(
      values.map((y) => perfect(y / units[k])),
      weights,
    ),
  );
  return {
    objective,
    link: 'exponential',
    scorer: meanLoss((y, predicted) => 2 * (tweedieValue(power, y, predicted) - perfect(y))),
    report: (means) =>
      mean(means.map((value, k) => 2 * (value - floors[k]) * units[k] ** (2 - power))),
  };
}

function setUpRegression(
  target: NumericTarget,
  weights: Float32Array | undefined,
  options: BoostOptions,
): LossSetup {
  const { loss, quantile = 0.5 } = options;
  const { columns } = target;
  const power = powerOf(options);
  if (power) return setUpTweedie(power, target, weights);
  // One γ or α for all outputs means the same to each only if they have one scale.
  const scaling = searchesLine(options) || options.l1 ? 'shared' : 'own';
  if (loss === 'squaredError') {
    const objective = squaredErrorObjective(columns, weights, scaling);
    const report = (means: readonly number[]): number =>
      mean(means.map((half, k) => objective.scales[k] * Math.sqrt(2 * half)));
    return { objective, link: 'identity', scorer: REGRESSOR_SCORERS.rmse, report };
  }
  if (loss === 'huber') {
    const objective = huberObjective(columns, options.huberDelta, weights, scaling);
    return {
      objective,
      link: 'identity',
      scorer: meanLoss((y, predicted, k) => {
        const clipped = Math.min(Math.abs(y - predicted), objective.deltas[k]);
        return clipped * (Math.abs(y - predicted) - clipped / 2);
      }),
      report: (means) => mean(means.map((value, k) => value * objective.scales[k] ** 2)),
    };
  }
  const slopes = columns.map((_, k): Slopes => {
    const level = typeof quantile === 'number' ? quantile : quantile[k];
    return loss === 'quantile' ? [level, 1 - level] : [1, 1];
  });
  const objective = pinballObjective(columns, slopes, weights, scaling);
  return {
    objective,
    link: typeof quantile === 'number' ? 'identity' : 'sorted',
    scorer: meanLoss(
      (y, predicted, k) => (y > predicted ? slopes[k][0] : -slopes[k][1]) * (y - predicted),
    ),
    report: (means) => mean(means.map((value, k) => value * objective.scales[k])),
  };
}

function setUpRanking([relevance]: readonly Float64Array[], queries: Int32Array): LossSetup {
  return {
    // Each pair has this loss, and so a leaf needs its least hessian.
    objective: {
      loss: binaryLogLoss,
      targets: new Float32Array(),
      initialScores: [0],
      baseline: [0],
      scales: [1],
    },
    link: 'identity',
    host: lambdaRank(relevance, queries, RANKING_DEPTH),
    scorer: REGRESSOR_SCORERS.ndcg,
    report: sum,
  };
}

export function checkDomain({ target, kept }: Dataset<AnyTarget>, options: BoostOptions): void {
  if (isClassTarget(target)) return;
  const { columns, queries } = target;
  const power = powerOf(options);
  if (power) checkTweedieDomain(power, columns, kept);
  if (queries) checkRelevance(columns[0], kept);
  const { quantile } = options;
  if (
    typeof quantile === 'object' &&
    !(columns.length === quantile.length && columns.every((each) => each === columns[0]))
  ) {
    throw new EnsembleError(
      'INVALID_OPTION',
      'A list of quantiles has more outputs than y, so it cannot be used inside an ensemble or a search.',
    );
  }
}

export async function setUpLoss(
  data: Dataset<AnyTarget>,
  options: BoostOptions,
): Promise<LossSetup> {
  const { target, weights } = data;
  const { loss } = options;
  if (loss === 'custom') {
    throw new EnsembleError(
      'INVALID_OPTION',
      'The loss was your own, whose code is not saved. To fit again, pass it to clone.',
    );
  }
  if (loss && typeof loss !== 'string') return setUpCustomLoss(loss, data);
  if (isClassTarget(target))
    return {
      objective: logLossObjective(target, weights),
      link: logLossLink(target),
      scorer: CLASSIFIER_SCORERS.logLoss,
      report: sum,
    };
  return target.queries
    ? setUpRanking(target.columns, target.queries)
    : setUpRegression(target, weights, options);
}
