// Feature importances, from the model's trees or by permuting rows.
import type { Label } from '../data/types.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import { type FeatureImportance, featureImportances } from '../explain/importances.js';
import { permutationImportance } from '../explain/permutation.js';
import type { Examples, Labelled } from './examples.js';
import { ifSupported } from './models.js';
import { truthReader } from './scores.js';

export interface Importances {
  readonly type: 'gain' | 'split' | 'permutation';
  /** Completes "Each feature's …". */
  readonly meaning: string;
  /** Sorted by descending importance. */
  readonly importances: (FeatureImportance & { std?: number })[];
}

const SHUFFLED_METRICS = { classification: 'accuracy', regression: 'R²', ranking: 'NDCG' };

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

export async function shuffledImportances(
  model: AnyModel,
  data: Labelled,
  sample: Examples,
): Promise<Importances> {
  const truth: Label[] = truthReader(model, data)(sample);
  const group = model.task === 'ranking' ? sample.group : undefined;
  return {
    type: 'permutation',
    meaning: `cost in ${SHUFFLED_METRICS[model.task]} when it is shuffled among ${truth.length.toLocaleString('en')} rows`,
    importances: descending(await permutationImportance(model, sample.xs, truth, { group })),
  };
}
