// The unit of each score, and of the raw output that SHAP values add up to.
import { AdditivePredictor } from '../../ensemble/additive-predictor.js';
import { LinearPredictor } from '../../ensemble/linear/linear-predictor.js';
import { inside } from '../../ensemble/lookups/lookup-predictor.js';
import type { AnyModel } from '../../ensemble/rebuild.js';
import { linkFactor } from '../../format/forest.js';
import { formatNumber } from '../../plot/format.js';
import { METRIC_TITLES } from '../scores.js';

export const unitsOf = (target: string): string => `units of ${target}`;

export function metricUnit(metric: string, target: string): string {
  if (['rmse', 'mae', 'pinball', 'poissonDeviance'].includes(metric)) return unitsOf(target);
  const units: Record<string, string> = {
    accuracy: 'share of rows',
    logLoss: 'nats per row',
    r2: 'share of variance',
    brier: 'squared probability',
  };
  return units[metric] ?? 'from 0 to 1';
}

/** Such as "RMSE (units of price)". */
export const metricAxis = (metric: string, target: string): string =>
  `${METRIC_TITLES[metric]} (${metricUnit(metric, target)})`;

interface RawScale {
  /** For the name of an axis. */
  readonly unit: string;
  /** A sentence on what an effect of a given size does. */
  readonly meaning: string;
}

export function rawScale(model: AnyModel, target: string): RawScale {
  const { inner } = inside(model.fitted);
  // An ensemble of other estimators and a calibrated model have no link: they explain their values.
  const hasLink = inner instanceof AdditivePredictor || inner instanceof LinearPredictor;
  const link = hasLink ? inner.model.link : 'identity';
  const factor = inner instanceof AdditivePredictor ? linkFactor(inner.model) : 1;
  const scale = (unit: string, effect: string): RawScale => ({
    unit,
    meaning: `An effect of ${effect}.`,
  });
  if (model.task === 'ranking')
    return { unit: 'ranking score', meaning: 'A higher score puts a row earlier in its query.' };
  const input = link === 'identity' ? 'the prediction' : `the input of the ${link} link`;
  const plain = scale('raw score', `+1 adds ${formatNumber(factor)} to ${input}`);
  if (factor !== 1) return plain;
  switch (link) {
    case 'logistic':
    case 'sigmoid':
      return scale('log-odds', '+0.69 doubles the odds, and −0.69 halves them');
    case 'softmax':
      return scale('log-odds', '+0.69 on one class alone doubles its odds against the others');
    case 'exponential':
      return scale(`natural log of ${target}`, '+0.69 doubles the prediction, and −0.69 halves it');
    case 'identity':
    case 'sorted':
      return model.task === 'classification'
        ? scale('probability', '+0.1 adds 10 percentage points to the probability')
        : scale(unitsOf(target), '+1 adds 1 to the prediction');
    default:
      return plain;
  }
}
