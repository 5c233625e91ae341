// Feature importances, from the model's trees or by permuting rows.
import type { AnyModel } from '../ensemble/rebuild.js';
import { type FeatureImportance, featureImportances } from '../explain/importances.js';
import { permutationImportance } from '../explain/permutation.js';
import { formatCount } from '../plot/format.js';
import type { Examples, Labelled } from './examples.js';
import { ifSupported } from './models.js';
import { lossOf, metricInSentence, sampleScorer, truthReader } from './scores.js';

export interface Importances {
  readonly type: 'gain' | 'split' | 'permutation';
  /** For permutation, the name of the loss or score whose change is measured. */
  readonly metric?: string;
  /** Completes "Each feature's …". */
  readonly meaning: string;
  /** Sorted by descending importance. */
  readonly importances: (FeatureImportance & { std?: number })[];
}

const descending = <Item extends FeatureImportance>(items: Item[]): Item[] =>
  items.sort((a, b) => b.importance - a.importance);

/** Returns undefined for a model that the library cannot look into. */
export async function treeImportances(model: AnyModel): Promise<Importances | undefined> {
  // Some imported models store no gains, so fall back to counting splits.
  for (const type of ['gain', 'split'] as const) {
    const found = await ifSupported(() => featureImportances(model, { type }));
    const measure = `the trees' ${type === 'gain' ? type : 'splits'}`;
    const meaning = `share of ${model.nTrees > 0 ? measure : `the model, by ${measure} and the sizes of any coefficients`}`;
    if (found) return { type, meaning, importances: descending(found) };
  }
  return undefined;
}

/** Measures how much worse the model's loss on `sample` gets when each feature is shuffled. */
export async function shuffledImportances(
  model: AnyModel,
  data: Labelled,
  sample: Examples,
  nRepeats?: number,
): Promise<Importances & { readonly metric: string }> {
  const truth = truthReader(model, data)(sample);
  const group = model.task === 'ranking' ? sample.group : undefined;
  const metric = lossOf(model, await model.predictMatrix(sample.xs));
  const options = { metric: sampleScorer(model, metric, sample), group, nRepeats };
  return {
    type: 'permutation',
    metric,
    meaning: `cost in ${metricInSentence(metric)} when it is shuffled among ${formatCount(truth.length, 'row')}`,
    importances: descending(await permutationImportance(model, sample.xs, truth, options)),
  };
}
