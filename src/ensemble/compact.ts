import { EnsembleError, show } from '../core/errors.js';
import { isRecord } from '../core/options.js';
import { writeBlocks } from '../format/compact-trees.js';
import { readTrees } from '../format/forest.js';
import { COMPACT_VERSION } from '../format/model.js';
import { type FeatureTypes, featuresWithin } from '../format/read-tree.js';
import { fromJSON } from './from-json.js';
import type { AnyModel } from './rebuild.js';
import { isOwnEstimator } from './registry.js';
import { writeEstimator } from './saved-estimator.js';

/** A value that float32 would change by more than this share of itself is out of its range, and stays. */
const ROUNDING = 2 ** -23;

function toFloat32(value: number): number {
  return Math.abs(Math.fround(value) - value) <= ROUNDING * Math.abs(value)
    ? Math.fround(value)
    : value;
}

/** Returns a saved model, or a part of one, with the trees of every member in blocks. */
function compactSaved(saved: unknown, features: FeatureTypes): unknown {
  if (Array.isArray(saved)) return saved.map((each) => compactSaved(each, features));
  if (!isRecord(saved)) return saved;
  if (saved.trees) {
    const { trees: _, ...rest } = saved;
    const hard = isRecord(saved.votes) && saved.votes.hard === true;
    const blocks = writeBlocks(
      [...readTrees(saved, 'model', features)],
      Number(saved.leafWidth),
      hard,
    );
    return {
      ...rest,
      blocks: blocks.map((block) => ({ ...block, value: block.value.map(toFloat32) })),
    };
  }
  const own = featuresWithin(saved, features) as FeatureTypes;
  const parts = ['model', 'columns', 'final', 'members'].filter((key) => key in saved);
  return {
    ...saved,
    ...(saved.features !== undefined && { version: COMPACT_VERSION }),
    ...Object.fromEntries(parts.map((key) => [key, compactSaved(saved[key], own)])),
  };
}

/**
 * Returns a copy of a model for prediction only, which saves in about a quarter of the bytes. Its leaves
 * are float32, and its trees have no counts, gains or inner values. So it has no SHAP values, gain
 * importances or `tree(index)`, and cannot be continued.
 *
 * @param model A fitted model, which is left as it is.
 * @example
 * ```js
 * await saveModelFile(compact(model), 'small.bin');
 * ```
 */
export function compact<Model extends AnyModel>(model: Model): Model {
  if (!isOwnEstimator(model)) {
    throw new EnsembleError(
      'INVALID_MODEL',
      `compact takes a fitted model of this library; received ${show(model)}.`,
    );
  }
  const { fitted } = fromJSON(compactSaved(writeEstimator(model), []));
  return model.clone().withFitted(fitted) as Model;
}
