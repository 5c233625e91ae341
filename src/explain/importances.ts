import { EnsembleError } from '../core/errors.js';
import { sum } from '../core/math.js';
import { checkOptions, oneOf } from '../core/options.js';
import type { AnyModel } from '../ensemble/from-json.js';
import { LEAF, type Tree } from '../tree/tree.js';
import { subjectOf } from './subject.js';

export interface FeatureImportance {
  readonly feature: string;
  readonly importance: number;
}

export interface FeatureImportancesOptions {
  /** What a split counts for: its `'gain'` (the default), or 1 with `'split'`. */
  readonly type?: 'gain' | 'split';
}

/** [nodes] the gain under squared error, which a tree's leaves and weights are enough to give. */
function varianceExplained({ feature, left, value, weight }: Tree): Float64Array {
  const width = value.length / feature.length;
  const means = value.slice();
  const gains = new Float64Array(feature.length);
  for (let node = feature.length - 1; node >= 0; node--) {
    if (feature[node] === LEAF) continue;
    const [a, b] = [left[node], left[node] + 1];
    const share = weight[a] > 0 ? weight[a] / (weight[a] + weight[b]) : 0;
    for (let k = 0; k < width; k++) {
      const gap = means[a * width + k] - means[b * width + k];
      means[node * width + k] = means[b * width + k] + share * gap;
      gains[node] += share * weight[b] * gap ** 2;
    }
  }
  return gains;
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
  // CatBoost's and ONNX's files have none.
  const recordsGains = predictor.trees.some(({ gain }) => gain.some((value) => value !== 0));
  for (const [index, tree] of predictor.trees.entries()) {
    const { feature } = tree;
    const gain = recordsGains ? tree.gain : varianceExplained(tree);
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
      `The gains of this ${name} add up to ${total}, as when its file has neither gains nor node ` +
        "weights. Use type 'split', or permutationImportance.",
    );
  }
  return encoder.features.map(({ name: feature }, index) => ({
    feature,
    importance: hasSplits ? totals[index] / total : 0,
  }));
}
