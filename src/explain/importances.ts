import { EnsembleError } from '../core/errors.js';
import { sum } from '../core/math.js';
import { checkOptions, oneOf } from '../core/options.js';
import { inside } from '../ensemble/lookups/lookup-predictor.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import { checkNotCompact, denseValues, leafWidthOf } from '../tree/leaf-values.js';
import { LEAF, type Tree } from '../tree/tree.js';
import { snapshotOf, sumBack } from './snapshot.js';

/** How much a model depends on one feature. */
export interface FeatureImportance {
  /** The feature's name. */
  readonly feature: string;
  /** A share of the total (`featureImportances`), or a drop in score (`permutationImportance`). */
  readonly importance: number;
}

/** Options of `featureImportances`. */
export interface FeatureImportancesOptions {
  /** Whether to add up the gains of a feature's splits, or count the splits. Default `'gain'`. */
  readonly type?: 'gain' | 'split';
}

/** [nodes] each split's reduction in squared error, computed from leaf values and node weights. */
function varianceExplained(tree: Tree): Float64Array {
  const { feature, left, weight } = tree;
  const width = leafWidthOf(tree);
  const means = denseValues(tree).slice();
  const gains = new Float64Array(feature.length);
  for (let node = feature.length - 1; node >= 0; node--) {
    if (feature[node] === LEAF) continue;
    const [a, b] = [left[node], left[node] + 1];
    const share = weight[a] > 0 ? weight[a] / (weight[a] + weight[b]) : 0;
    for (let k = 0; k < width; k++) {
      const gap = means[a * width + k] - means[b * width + k];
      means[node * width + k] = means[b * width + k] + share * gap;
      // gain = w_L · w_R / (w_L + w_R) · (mean_L − mean_R)²
      gains[node] += share * weight[b] * gap ** 2;
    }
  }
  return gains;
}

/**
 * Each feature's share of the model's total split gain, known as the mean decrease in impurity
 * (Breiman et al., 1984), or its share of the splits.
 *
 * @param model A fitted model that is made of trees.
 * @param options Whether to measure gain or count splits.
 * @returns An entry per feature, in the order of `model.features`.
 * @example
 * ```js
 * const ranked = featureImportances(model).sort((a, b) => b.importance - a.importance);
 * ranked[0].feature; // 'age'
 * ```
 */
export function featureImportances(
  model: AnyModel,
  options: FeatureImportancesOptions = {},
): FeatureImportance[] {
  const caller = 'featureImportances';
  const { type = 'gain' } = checkOptions(caller, { type: oneOf('gain', 'split') }, options);
  const snapshot = snapshotOf(caller, model);
  const { name, encoder, predictor, summary } = snapshot;
  const { columns } = inside(snapshot);
  if (predictor.trees.length === 0) {
    throw new EnsembleError(
      'INVALID_MODEL',
      `${caller} needs a model with trees of its own; received ${name}. Use permutationImportance.`,
    );
  }
  if (type === 'gain') checkNotCompact(predictor.trees[0], `${caller} by gain`);
  const totals = new Float64Array(columns.length);
  // CatBoost and ONNX files record no gains.
  const recordsGains = predictor.trees.some(({ gain }) => gain.some((value) => value !== 0));
  for (const [index, tree] of predictor.trees.entries()) {
    const { feature } = tree;
    const gain = recordsGains || type === 'split' ? tree.gain : varianceExplained(tree);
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
  const given = sumBack(columns, totals);
  return encoder.given.map(({ name: feature }, index) => ({
    feature,
    importance: hasSplits ? given[index] / total : 0,
  }));
}
