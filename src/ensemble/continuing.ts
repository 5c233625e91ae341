// Checks an `initModel`, and adapts it to the features of the fit that continues it.
import { EnsembleError } from '../core/errors.js';
import { isRecord } from '../core/options.js';
import { BINS } from '../data/bins.js';
import type { Dataset } from '../data/dataset.js';
import type { AnyTarget } from '../data/targets.js';
import { countCategories } from '../format/forest.js';
import { outputsOf } from '../format/model.js';
import { checkNotCompact } from '../tree/leaf-values.js';
import { NO_SET, setWords, type Tree } from '../tree/tree.js';
import type { Fitted, Trained } from './fitted.js';
import type { Predictor } from './predictor.js';
import type { EstimatorConfig } from './registry.js';
import { readPredictor } from './saved-estimator.js';

export function checkContinuable({ trees, parts = [] }: Predictor): void {
  checkNotCompact(trees[0], 'Option initModel');
  for (const { predictor } of parts) checkContinuable(predictor);
}

/** This is no error, since a job that resumes from its last checkpoint may find it complete. */
export function warnNothingToAdd(rounds: number): void {
  console.warn(
    `tfjs-ensemble: initModel already has ${rounds} rounds, which is all of nEstimators, so none was ` +
      'added. Option nEstimators is the total: raise it to train further.',
  );
}

/** Rebuilds a predictor of its own trees for the dataset's features, of which its own are the first. */
export function withMoreFeatures(
  { algorithm }: EstimatorConfig,
  predictor: Predictor,
  { encoder: { features }, target }: Dataset<AnyTarget>,
  change: (tree: Tree) => Tree = (tree) => tree,
): Predictor {
  const changeTrees = (part: unknown): unknown => {
    if (!isRecord(part)) return part;
    if (Array.isArray(part.trees)) return { ...part, trees: part.trees.map(change) };
    const inner = ['model', 'columns'].filter((key) => key in part);
    return { ...part, ...Object.fromEntries(inner.map((key) => [key, changeTrees(part[key])])) };
  };
  const load = (): never => {
    throw new EnsembleError(
      'INVALID_OPTION',
      'Option initModel has members, and not trees of its own.',
    );
  };
  return readPredictor(algorithm, changeTrees(predictor.write()), {
    features,
    outputs: outputsOf(target),
    load,
  });
}

/**
 * A set's last bit stands for every later category. So a set that has a bit for each of its feature's
 * categories gets one more, by which the new ones go the way of missing values, as they did before.
 */
function withBitForNew(tree: Tree, counts: readonly number[], grown: readonly boolean[]): Tree {
  const sets: number[] = [];
  const setStart = tree.setStart.map((start, node) => {
    if (start === NO_SET) return start;
    const [feature, bits] = [tree.feature[node], tree.sets[start]];
    const set = Array.from(tree.sets.subarray(start, start + setWords(bits)));
    if (grown[feature] && bits === counts[feature] && bits < BINS - 1) {
      const word = 1 + (bits >> 5);
      set[word] = (set[word] & ~(1 << bits)) | (tree.missingLeft[node] << bits);
      set[0]++;
    }
    const at = sets.length;
    for (const word of set) sets.push(word);
    return at;
  });
  return { ...tree, setStart, sets: Uint32Array.from(sets) };
}

/** Members need no change, since each takes a code that it does not know for a missing value. */
export function withNewCategories(
  estimator: EstimatorConfig,
  init: Fitted,
  data: Dataset<AnyTarget>,
): Trained {
  const { encoder, predictor } = init;
  if (encoder === data.encoder || predictor.trees.length === 0) return init;
  const [counts, now] = [encoder, data.encoder].map(({ features }) => countCategories(features));
  const grown = counts.map((count, feature) => count < now[feature]);
  const change = (tree: Tree): Tree => withBitForNew(tree, counts, grown);
  return { ...init, predictor: withMoreFeatures(estimator, predictor, data, change) };
}
