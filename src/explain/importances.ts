import { EnsembleError } from '../core/errors.js';
import { sum } from '../core/math.js';
import { checkOptions, oneOf } from '../core/options.js';
import type { AnyModel } from '../ensemble/from-json.js';
import { LEAF } from '../tree/tree.js';
import { subjectOf } from './subject.js';

export interface FeatureImportance {
  readonly feature: string;
  readonly importance: number;
}

export interface FeatureImportancesOptions {
  /** What a split counts for: its `'gain'` (the default), or 1 with `'split'`. */
  readonly type?: 'gain' | 'split';
}

/** Each feature's share of the model's gain or splits, in the order of `features`. */
export function featureImportances(
  model: AnyModel,
  options: FeatureImportancesOptions = {},
): FeatureImportance[] {
  const caller = 'featureImportances';
  const { type = 'gain' } = checkOptions(caller, { type: oneOf('gain', 'split') }, options);
  const { name, encoder, predictor, summary } = subjectOf(caller, model);
  if (predictor.trees.length === 0) {
    throw new EnsembleError(
      'INVALID_MODEL',
      `${caller} needs a model with trees of its own; received ${name}. Use permutationImportance.`,
    );
  }
  const totals = new Float64Array(encoder.features.length);
  for (const [index, { feature, gain }] of predictor.trees.entries()) {
    const vote = summary?.estimatorWeights?.[index] ?? 1;
    for (let node = 0; node < feature.length; node++) {
      if (feature[node] === LEAF) continue;
      totals[feature[node]] += type === 'split' ? 1 : vote * Math.max(gain[node], 0);
    }
  }
  const total = sum(totals);
  const hasSplits = predictor.trees.some(({ feature }) => feature[0] !== LEAF);
  if (hasSplits && !(total > 0 && total < Infinity)) {
    throw new EnsembleError(
      'INVALID_MODEL',
      `The gains that this ${name} records add up to ${total}. Use type 'split', or permutationImportance.`,
    );
  }
  return encoder.features.map(({ name: feature }, index) => ({
    feature,
    importance: hasSplits ? totals[index] / total : 0,
  }));
}
