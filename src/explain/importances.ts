import { EnsembleError } from '../core/errors.js';
import { sum } from '../core/math.js';
import { checkOptions, oneOf } from '../core/options.js';
import { AutoPredictor } from '../ensemble/auto/auto-predictor.js';
import { WrapperPredictor } from '../ensemble/decisions/wrapper.js';
import type { Trained } from '../ensemble/fitted.js';
import { LinearPredictor } from '../ensemble/linear/linear-predictor.js';
import { LookupPredictor } from '../ensemble/lookups/lookup-predictor.js';
import { VotingPredictor } from '../ensemble/members/voting-predictor.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import { isOwnEstimator } from '../ensemble/registry.js';
import { StackingPredictor } from '../ensemble/stacking/stacking-predictor.js';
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

type Measure = NonNullable<FeatureImportancesOptions['type']>;
type Parts = Pick<Trained, 'predictor' | 'summary'>;

const CALLER = 'featureImportances';

function ofTrees(
  { predictor: { trees }, summary }: Parts,
  columns: number,
  type: Measure,
  part: string,
): Float64Array {
  if (type === 'gain') checkNotCompact(trees[0], `${CALLER} by gain`);
  const totals = new Float64Array(columns);
  // CatBoost and ONNX files record no gains.
  const recordsGains = trees.some(({ gain }) => gain.some((value) => value !== 0));
  for (const [index, tree] of trees.entries()) {
    const { feature } = tree;
    const gain = recordsGains || type === 'split' ? tree.gain : varianceExplained(tree);
    const vote = summary?.estimatorWeights?.[index] ?? 1;
    for (let node = 0; node < feature.length; node++) {
      if (feature[node] === LEAF) continue;
      totals[feature[node]] += type === 'split' ? 1 : vote * Math.max(gain[node], 0);
    }
  }
  const total = sum(totals);
  if (trees.every(({ feature }) => feature[0] === LEAF) || (total > 0 && total < Infinity))
    return totals;
  throw new EnsembleError(
    'INVALID_MODEL',
    `The gains of ${part} add up to ${total}, as when its file has neither gains nor node ` +
      "weights. Use type 'split', or permutationImportance.",
  );
}

/** The size of each number's standardised coefficient, or the mean size of a feature's categories'. */
function ofLinear({ model: { design, coefficients } }: LinearPredictor): Float64Array {
  let end = 0;
  return Float64Array.from(design.levels, (count) => {
    const start = end;
    end += count || 1;
    return sum(coefficients.map((own) => sum(own.slice(start, end).map(Math.abs)))) / (end - start);
  });
}

/** A member counts by its vote, or in a stack by the final estimator's share for its outputs. */
function ofMembers(
  predictor: VotingPredictor | StackingPredictor,
  columns: number,
  type: Measure,
  part: string,
): Float64Array {
  const { members, width } = predictor;
  const totals = new Float64Array(columns);
  let weights: readonly number[];
  if (predictor instanceof VotingPredictor) weights = predictor.votes.weights;
  else {
    const outputs = members.length * width;
    const inputs = outputs + (predictor.layout.passthrough ? columns : 0);
    const shares = sharesOf(predictor.final, inputs, type, `the final estimator of ${part}`);
    weights = members.map((_, index) => sum(shares.subarray(index * width, (index + 1) * width)));
    totals.set(shares.subarray(outputs));
  }
  for (const [index, { predictor: own, estimator, columns: seen }] of members.entries()) {
    const summary = isOwnEstimator(estimator) ? estimator.fitted.summary : undefined;
    const shares = sharesOf(
      { predictor: own, summary },
      seen?.length ?? columns,
      type,
      `estimator ${index} of ${part}`,
    );
    for (const [column, share] of shares.entries())
      totals[seen?.[column] ?? column] += weights[index] * share;
  }
  return totals;
}

/** [columns] shares that add up to 1, or are all 0 if the predictor uses no column. */
function sharesOf(
  { predictor, summary }: Parts,
  columns: number,
  type: Measure,
  part: string,
): Float64Array {
  if (predictor instanceof WrapperPredictor) return sharesOf(predictor.member, columns, type, part);
  let totals: Float64Array;
  if (predictor instanceof LookupPredictor) {
    const { inner, lookups } = predictor;
    totals = sharesOf({ predictor: inner, summary }, columns + lookups.length, type, part);
    for (const [index, { feature }] of lookups.entries())
      totals[feature] += totals[columns + index];
    return totals.subarray(0, columns);
  }
  if (predictor.trees.length > 0) totals = ofTrees({ predictor, summary }, columns, type, part);
  else if (predictor instanceof AutoPredictor)
    totals = ofMembers(predictor.vote, columns, type, part);
  else if (predictor instanceof LinearPredictor) totals = ofLinear(predictor);
  else if (predictor instanceof VotingPredictor || predictor instanceof StackingPredictor)
    totals = ofMembers(predictor, columns, type, part);
  else
    throw new EnsembleError(
      'INVALID_MODEL',
      `${CALLER} cannot look into ${part}, whose code is your own. Use permutationImportance.`,
    );
  const total = sum(totals) || 1;
  return totals.map((value) => value / total);
}

/**
 * Each feature's share of the model's total split gain, known as the mean decrease in impurity
 * (Breiman et al., 1984), or its share of the splits. An ensemble gives the weighted mean of its members'
 * shares, and a linear model the shares of its coefficients' sizes.
 *
 * @param model A fitted model with no member of your own in it.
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
  const { type = 'gain' } = checkOptions(CALLER, { type: oneOf('gain', 'split') }, options);
  const snapshot = snapshotOf(CALLER, model);
  const { name, encoder } = snapshot;
  const shares = sumBack(
    encoder.features,
    sharesOf(snapshot, encoder.features.length, type, `this ${name}`),
  );
  return encoder.given.map(({ name: feature }, index) => ({ feature, importance: shares[index] }));
}
