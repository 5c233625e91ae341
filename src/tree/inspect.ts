import type { Feature, Label } from '../data/types.js';
import { LEAF, NO_SET, setHas, type Tree } from './tree.js';

/** A node of `tree(i)`. A leaf has only `value`, `count` and `weight`. */
export interface TreeNode {
  /** An index into the model's `features`. */
  feature?: number;
  /** `x <= threshold` goes left. */
  threshold?: number;
  /** These go left, in place of a threshold. */
  categories?: Label[];
  /** Where missing values and unseen categories go. */
  missing?: 'left' | 'right';
  /** Indices into the same list of nodes. */
  left?: number;
  right?: number;
  gain?: number;
  /** What the node would add to the raw output if it were a leaf. */
  value: number[];
  /** Training rows. */
  count: number;
  /** Training weight, where the mean row weighs 1. */
  weight: number;
}

export function inspectTree(tree: Tree, features: readonly Feature[]): TreeNode[] {
  const width = tree.value.length / tree.feature.length;
  return Array.from(tree.feature, (feature, node): TreeNode => {
    const common = {
      value: Array.from(tree.value.subarray(node * width, (node + 1) * width)),
      count: tree.count[node],
      weight: tree.weight[node],
    };
    if (feature === LEAF) return common;
    const start = tree.setStart[node];
    const { categories = [] } = features[feature];
    return {
      feature,
      ...(start === NO_SET
        ? { threshold: tree.threshold[node] }
        : { categories: categories.filter((_, code) => setHas(tree.sets, start, code)) }),
      missing: tree.missingLeft[node] ? 'left' : 'right',
      left: tree.left[node],
      right: tree.left[node] + 1,
      gain: tree.gain[node],
      ...common,
    };
  });
}
