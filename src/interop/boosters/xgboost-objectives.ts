// The task and link of each XGBoost objective.
import { show } from '../../core/errors.js';
import { clamp } from '../../core/math.js';
import { LEAST_INCREMENT } from '../../loss/link.js';
import { named, type Objective, unsupported } from './file.js';

interface XGBoostObjective extends Objective {
  /** The inverse link. XGBoost saves `base_score` as a prediction, not as a margin (raw output). */
  readonly toMargin?: (score: number, output: number, scores: readonly number[]) => number;
}

const { fround } = Math;
const EPSILON = fround(1e-6);

/** ln(p / (1 − p)), rounded as XGBoost's float32 is: near p = 1 that shifts every prediction. */
function logit(score: number): number {
  return -Math.log(fround(1 / score) - 1);
}

const boundedLogit = (score: number): number => logit(fround(clamp(score, EPSILON, 1 - EPSILON)));

/** The inverse of the `increments` link. The inverse of softplus is gap + ln(1 − exp(−gap)). */
function toIncrement(score: number, output: number, scores: readonly number[]): number {
  if (output === 0) return score;
  const gap = Math.max(fround(score - scores[output - 1]) - LEAST_INCREMENT, EPSILON);
  return gap + Math.log(-Math.expm1(-gap));
}

const OBJECTIVES = new Map<string, XGBoostObjective>([
  ...named(
    'reg:squarederror reg:linear reg:squaredlogerror reg:pseudohubererror reg:absoluteerror reg:quantileerror',
    { task: 'regression', link: 'identity' },
  ),
  ...named('count:poisson reg:gamma reg:tweedie survival:cox survival:aft', {
    task: 'regression',
    link: 'exponential',
    toMargin: Math.log,
  }),
  ['reg:logistic', { task: 'regression', link: 'sigmoid', toMargin: logit }],
  ['reg:expectileerror', { task: 'regression', link: 'increments', toMargin: toIncrement }],
  ['binary:logistic', { task: 'classification', link: 'logistic', toMargin: logit }],
  ['binary:logitraw', { task: 'classification', link: 'logistic' }],
  ['binary:hinge', { task: 'classification', link: 'hinge' }],
  ...named('multi:softprob multi:softmax', { task: 'classification', link: 'softmax' }),
  ...named('rank:pairwise rank:ndcg rank:map', { task: 'ranking', link: 'identity' }),
]);

/** Multi-label models become regressors, since a classifier here predicts one label per row. */
const MULTI_LABEL = new Map<string, XGBoostObjective>([
  ['binary:logistic', { task: 'regression', link: 'sigmoid', toMargin: logit }],
  ['binary:logitraw', { task: 'regression', link: 'identity' }],
  ['binary:hinge', { task: 'regression', link: 'step' }],
]);

// The first XGBoost versions, as 100 · major + minor, that clamp `base_score` before taking its
// logit, and that sort the predicted quantiles.
const BOUNDS_LOGIT = 302;
const SORTS_QUANTILES = 304;

export function findObjective(name: string, outputs: number, version: number): XGBoostObjective {
  if (name === 'reg:quantileerror' && outputs > 1 && version >= SORTS_QUANTILES)
    return { task: 'regression', link: 'sorted' };
  const objective = (outputs > 1 && MULTI_LABEL.get(name)) || OBJECTIVES.get(name);
  if (objective?.toMargin === logit && version >= BOUNDS_LOGIT)
    return { ...objective, toMargin: boundedLogit };
  if (objective) return objective;
  throw unsupported(`XGBoost's objective ${show(name)}`);
}
