import type { Feature, Label } from '../data/types.js';
import { checkNotCompact, denseValues, leafWidthOf } from './leaf-values.js';
import { LEAF, NO_SET, setHas, type Tree } from './tree.js';

/**
 * A node in the list that a model's `tree(index)` returns. A leaf has only `value`, `count` and
 * `weight`.
 */
export interface TreeNode {
  /** The feature that the node splits on, as an index into the model's `features`. */
  feature?: number;
  /** Present if the split is on a feature derived from that one: its name, such as `weekday(signup)`. */
  derived?: string;
  /** In a split on a number, rows with `x <= threshold` go left. */
  threshold?: number;
  /** In a split on a category, the categories that go left. */
  categories?: Label[];
  /** Where missing values and unseen categories go. */
  missing?: 'left' | 'right';
  /** The left child's index in the same list of nodes. */
  left?: number;
  /** The right child's index in the same list of nodes. */
  right?: number;
  /** How much the split lowered the training objective. */
  gain?: number;
  /** What the node would add to the raw output if it were a leaf. */
  value: number[];
  /** The number of training rows that reached the node. */
  count: number;
  /** The total weight of those rows, where the mean row weighs 1. */
  weight: number;
}

export function inspectTree(tree: Tree, features: readonly Feature[]): TreeNode[] {
  checkNotCompact(tree, 'A list of nodes');
  const values = denseValues(tree);
  const width = leafWidthOf(tree);
  return Array.from(tree.feature, (feature, node): TreeNode => {
    const common = {
      value: Array.from(values.subarray(node * width, (node + 1) * width)),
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
