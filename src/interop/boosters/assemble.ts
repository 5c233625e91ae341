// Converts the nodes and features read from a booster's file to this library's trees and features.
import { EnsembleError, show } from '../../core/errors.js';
import { clamp, indices, largest, sum } from '../../core/math.js';
import type { Feature } from '../../data/types.js';
import { LEAF, type Tree } from '../../tree/tree.js';
import { type ImportOptions, importedFeatures } from '../imported.js';
import { buildTree, type ForeignNode, MAX_CATEGORY_CODE } from '../tree-builder.js';

export const MAX_OUTPUTS = 2 ** 16;
/**
 * Limits memory: a few digits can name a huge category code, which lengthens the feature's list of
 * categories and the split's bitset.
 */
const MAX_CODES = 2 ** 21;
const MAX_SET_BITS = 2 ** 29;

interface Booster {
  readonly trees: readonly (readonly ForeignNode[])[];
  readonly leafWidth: number;
  readonly featureCount: number;
  /**
   * A categorical feature without `categories` takes integer codes, unless an option names them.
   */
  readonly features: readonly Partial<Feature>[];
}

function tooManyCodes(of: string, limit: number): EnsembleError {
  const message = `The largest category codes of this model's ${of} add up to over ${limit}, the limit.`;
  return new EnsembleError('LIMIT_EXCEEDED', message);
}

/**
 * [features] 1 + the largest code in the feature's categorical splits, or -1 with no such split.
 */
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

/**
 * Checks that a feature's categories cover the `codes` codes that its splits use. A categorical
 * feature without names gets the codes as its categories, and one more for every unseen code.
 */
function resolveCategories(
  feature: Feature,
  fromFile: Partial<Feature> | undefined,
  codes: number,
): Feature {
  const { name, type, categories } = feature;
  if (!categories) {
    if (type !== 'category' && codes < 0) return feature;
    const otherCode = Math.max(codes, 0);
    return { name, type: 'category', categories: [...indices(otherCode + 1)], lastIsOther: true };
  }
  if (categories.length >= codes) return feature;
  throw new EnsembleError(
    categories === fromFile?.categories ? 'INVALID_MODEL' : 'INVALID_OPTION',
    `Feature ${show(name)} has ${categories.length} categories, but a tree tests code ${codes - 1}.`,
  );
}

/** Gives each split its children's weighted mean value and, if it has no weight, their total. */
function fillSplitNodes(tree: Tree, width: number): Tree {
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
  const { featureCount, leafWidth, features: fromFile } = booster;
  const listed = importedFeatures(featureCount, options, fromFile);
  const codes = countCodes(booster, listed);
  const features = listed.map((feature, index) =>
    resolveCategories(feature, fromFile[index], codes[index]),
  );
  // A booster splits ordered categories by a threshold on their codes. List the codes that go left.
  const toCategorySplit = (node: ForeignNode): ForeignNode => {
    if (!('feature' in node) || node.codes || !listed[node.feature]?.categories) return node;
    const { feature, missingLeft, threshold = NaN } = node;
    const goesLeft = (code: number): boolean =>
      code === 0 && fromFile[feature]?.zeroIsMissing ? missingLeft : code <= threshold;
    return {
      ...node,
      codes: [...indices(listed[feature].categories?.length ?? 0).filter(goesLeft)],
    };
  };
  const trees = booster.trees.map((nodes, index) =>
    fillSplitNodes(buildTree(nodes.map(toCategorySplit), leafWidth, `tree ${index}`), leafWidth),
  );
  return { features, trees };
}
