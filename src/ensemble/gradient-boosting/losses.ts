import { sum } from '../../core/math.js';
import type { Dataset } from '../../data/dataset.js';
import { type AnyTarget, isClassTarget } from '../../data/targets.js';
import type { LinkName } from '../../loss/link.js';
import { logLossLink, logLossObjective } from '../../loss/log-loss.js';
import type { Objective } from '../../loss/loss.js';
import { squaredErrorObjective } from '../../loss/squared-error.js';
import { checkTweedieDomain, tweedieObjective, tweedieValue } from '../../loss/tweedie.js';
import { columnsOf, openPair, weightedMean } from '../../metrics/inputs.js';
import { CLASSIFIER_SCORERS, REGRESSOR_SCORERS, type Scorer } from '../../metrics/scorers.js';

export interface LossOptions {
  readonly loss?: string;
  readonly tweediePower?: number;
}

function powerOf({ loss, tweediePower = 1.5 }: LossOptions): number | undefined {
  return loss === 'tweedie'
    ? tweediePower
    : loss === 'poisson'
      ? 1
      : loss === 'gamma'
        ? 2
        : undefined;
}

/** The mean deviance: twice the loss, less that of a perfect prediction. */
function deviance(power: number): Scorer {
  return {
    greaterIsBetter: false,
    score(yTrue, prediction, options) {
      const { truth, predicted, weights } = openPair(yTrue, prediction, options);
      const means = columnsOf(predicted);
      const perfect = (y: number): number => (y > 0 ? tweedieValue(power, y, y) : 0);
      const values = columnsOf(truth).map((y, k) =>
        weightedMean(
          weights,
          (row) => tweedieValue(power, y[row], means[k][row]) - perfect(y[row]),
        ),
      );
      return (2 * sum(values)) / values.length;
    },
  };
}

export function checkDomain({ target, kept }: Dataset<AnyTarget>, options: LossOptions): void {
  const power = powerOf(options);
  if (power && !isClassTarget(target)) checkTweedieDomain(power, target.columns, kept);
}

/** What to train on, how to predict from it, and how to validate by default. */
export function setUpLoss(
  { target, weights }: Dataset<AnyTarget>,
  options: LossOptions,
): { objective: Objective; link: LinkName; scorer: Scorer } {
  if (isClassTarget(target))
    return {
      objective: logLossObjective(target, weights),
      link: logLossLink(target),
      scorer: CLASSIFIER_SCORERS.logLoss,
    };
  const power = powerOf(options);
  return power
    ? {
        objective: tweedieObjective(power, target.columns, weights),
        link: 'exponential',
        scorer: deviance(power),
      }
    : {
        objective: squaredErrorObjective(target.columns, weights),
        link: 'identity',
        scorer: REGRESSOR_SCORERS.rmse,
      };
}
