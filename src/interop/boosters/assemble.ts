// From a booster's nodes, and what its file says of the features, to our trees and features.
import { EnsembleError, show } from '../../core/errors.js';
import { clamp, indices, largest, sum } from '../../core/math.js';
import type { Feature } from '../../data/types.js';
import { LEAF, type Tree } from '../../tree/tree.js';
import { type ImportOptions, importedFeatures } from '../imported.js';
import { buildTree, type ForeignNode, MAX_CATEGORY_CODE } from '../tree-builder.js';

export const MAX_OUTPUTS = 2 ** 16;
/** A few digits in a file can name a large code, which takes room in a list and in every set. */
const MAX_CODES = 2 ** 21;
const MAX_SET_BITS = 2 ** 29;

interface Booster {
  readonly trees: readonly (readonly ForeignNode[])[];
  readonly leafWidth: number;
  readonly featureCount: number;
  /** A category with no `categories` takes codes, unless an option names them. */
  readonly features: readonly Partial<Feature>[];
}

function tooManyCodes(of: string, limit: number): EnsembleError {
  const message = `The largest category codes of this model's ${of} add up to over ${limit}, the limit.`;
  return new EnsembleError('LIMIT_EXCEEDED', message);
}

/** [features] one more than the largest code that a split lists, or -1 if none has a list. */
function countCodes({ trees }: Booster, features: readonly Feature[]): Int32Array {
  const counts = new Int32Array(features.length).fill(-1);
  let bits = 0;
  for (const node of trees.flat()) {
    if (!('feature' in node) || !features[node.feature]) continue;
    if (node.codes) {
      // `buildTree` refuses a larger code.
      const count = clamp(largest(node.codes), -1, MAX_CATEGORY_CODE) + 1;
      counts[node.feature] = Math.max(counts[node.feature], count);
      bits += count;
    } else bits += features[node.feature].categories?.length ?? 0;
    if (bits > MAX_SET_BITS) throw tooManyCodes('splits', MAX_SET_BITS);
  }
  if (sum(counts) > MAX_CODES) throw tooManyCodes('features', MAX_CODES);
  return counts;
}

function settle(feature: Feature, own: Partial<Feature> | undefined, codes: number): Feature {
  const { name, type, categories } = feature;
  if (!categories) {
    if (type !== 'category' && codes < 0) return feature;
    const spare = Math.max(codes, 0);
    return { name, type: 'category', categories: [...indices(spare + 1)], lastIsOther: true };
  }
  if (categories.length >= codes) return feature;
  throw new EnsembleError(
    categories === own?.categories ? 'INVALID_MODEL' : 'INVALID_OPTION',
    `Feature ${show(name)} has ${categories.length} categories, but a tree tests code ${codes - 1}.`,
  );
}

/** Gives each split the mean value of its children and, if the file has none, their total weight. */
function summarise(tree: Tree, width: number): Tree {
  const { feature, left, value, weight } = tree;
  for (let node = feature.length - 1; node >= 0; node--) {
    if (feature[node] === LEAF) continue;
    const [a, b] = [left[node], left[node] + 1];
    const total = weight[a] + weight[b];
    const share = total > 0 ? weight[a] / total : 0.5;
    weight[node] ||= total;
    for (let k = 0; k < width; k++)
      value[node * width + k] = share * value[a * width + k] + (1 - share) * value[b * width + k];
  }
  return tree;
}

export function assemble(
  booster: Booster,
  options: ImportOptions,
): { features: Feature[]; trees: Tree[] } {
  const { featureCount, leafWidth, features: own } = booster;
  const listed = importedFeatures(featureCount, options, own);
  const codes = countCodes(booster, listed);
  const features = listed.map((feature, index) => settle(feature, own[index], codes[index]));
  // Ordered categories are split as numbers, by their codes.
  const asSet = (node: ForeignNode): ForeignNode => {
    if (!('feature' in node) || node.codes || !listed[node.feature]?.categories) return node;
    const { feature, missingLeft, threshold = NaN } = node;
    const goesLeft = (code: number): boolean =>
      code === 0 && own[feature]?.zeroIsMissing ? missingLeft : code <= threshold;
    return {
      ...node,
      codes: [...indices(listed[feature].categories?.length ?? 0).filter(goesLeft)],
    };
  };
  const trees = booster.trees.map((nodes, index) =>
    summarise(buildTree(nodes.map(asSet), leafWidth, `tree ${index}`), leafWidth),
  );
  return { features, trees };
}
