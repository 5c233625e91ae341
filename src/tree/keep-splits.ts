import { EnsembleError, show } from '../core/errors.js';
import { largest } from '../core/math.js';
import { BINS, categoryBins, type FeatureBins } from '../data/bins.js';
import type { Feature } from '../data/types.js';
import { NO_SET, type Tree } from './tree.js';

/**
 * Returns all the thresholds, and an evenly spaced choice of as many other edges as `maxBins`
 * allows.
 */
function mergeEdges(thresholds: Set<number>, edges: Float64Array, maxBins: number): Float64Array {
  const others = edges.filter((edge) => !thresholds.has(edge));
  const length = Math.min(Math.max(maxBins - 1 - thresholds.size, 0), others.length);
  const chosen = Array.from(
    { length },
    (_, i) => others[Math.floor(((i + 0.5) * others.length) / length)],
  );
  return Float64Array.from([...thresholds, ...chosen]).sort();
}

/**
 * Adjusts the bins so that no split of `trees` falls inside a bin. A row's bins then determine its
 * leaves, which lets `fitDataset` continue a model without keeping the values.
 */
export function keepSplits(
  bins: readonly FeatureBins[],
  trees: readonly Tree[],
  features: readonly Feature[],
  maxBins: number,
): FeatureBins[] {
  // For each feature: its thresholds if it is numeric, or else the lengths of its category sets.
  const cuts = bins.map(() => new Set<number>());
  for (const { feature, threshold, setStart, sets } of trees) {
    for (const [node, column] of feature.entries()) {
      if (!cuts[column] || (setStart[node] === NO_SET && threshold[node] === Infinity)) continue;
      cuts[column].add(setStart[node] === NO_SET ? threshold[node] : sets[setStart[node]]);
    }
  }
  return bins.map(({ categorical, edges }, column) => {
    const { name, categories = [] } = features[column];
    const kept = categorical
      ? categoryBins(categories.length, largest([maxBins, ...cuts[column]]))
      : { categorical, edges: mergeEdges(cuts[column], edges, maxBins) };
    if (kept.edges.length + 1 < BINS) return kept;
    throw new EnsembleError(
      'LIMIT_EXCEEDED',
      `Option initModel cuts feature ${show(name)} into ${kept.edges.length + 1} parts, but ` +
        `fitDataset can keep ${BINS - 1}. Continue it with fit(x, y).`,
    );
  });
}
