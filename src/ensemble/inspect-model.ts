import { sourcesOf } from '../data/derived.js';
import { inspectTree, type TreeNode } from '../tree/inspect.js';
import type { Tree } from '../tree/tree.js';
import type { Fitted } from './fitted.js';
import { inside, lookUp } from './lookups/lookup-predictor.js';

/** Lists a tree's nodes in terms of the given features. A split on a lookup is one on its categories. */
export function nodesOf(fitted: Fitted, tree: Tree): TreeNode[] {
  const { columns, lookups } = inside(fitted);
  const firstLookup = columns.length - lookups.length;
  const asCategorySplit = ({ threshold = NaN, ...node }: TreeNode, index: number): TreeNode => {
    const lookup = lookups[index - firstLookup];
    const { feature } = lookup;
    const categories = columns[feature].categories?.filter(
      (_, code) => lookUp(lookup, code) <= threshold,
    );
    return {
      ...node,
      feature,
      categories,
      missing: lookUp(lookup, NaN) <= threshold ? 'left' : 'right',
    };
  };
  return inspectTree(tree, columns).map((given) => {
    if (given.feature === undefined) return given;
    const node = given.feature < firstLookup ? given : asCategorySplit(given, given.feature);
    const { feature = 0 } = node;
    const { derived, name } = columns[feature];
    return derived ? { ...node, feature: sourcesOf(columns, feature)[0], derived: name } : node;
  });
}
