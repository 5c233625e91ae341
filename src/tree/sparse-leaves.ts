import { type AnyTarget, isClassTarget } from '../data/targets.js';
import { leafWidthOf, visitLeaf } from './leaf-values.js';
import { LEAF, type Tree } from './tree.js';

/** From this many classes on, the leaves of a forest's trees store only the classes that they hold. */
const MIN_SPARSE_CLASSES = 8;

export function wantsSparseLeaves(target: AnyTarget): boolean {
  return isClassTarget(target) && target.classes.length >= MIN_SPARSE_CLASSES;
}

type Visit = (node: number, use: (output: number, value: number) => void) => void;

/** Builds a tree's sparse values. `visit` gives each node's outputs in order, and none for a split. */
export function sparseValues(
  nodes: number,
  width: number,
  visit: Visit,
): Required<Pick<Tree, 'value' | 'sparse'>> {
  const start = new Int32Array(nodes + 1);
  const [outputs, values]: number[][] = [[], []];
  const use = (output: number, value: number): void => {
    outputs.push(output);
    values.push(value);
  };
  for (let node = 0; node < nodes; node++) {
    visit(node, use);
    start[node + 1] = values.length;
  }
  return {
    value: Float64Array.from(values),
    sparse: { width, start, output: Int32Array.from(outputs) },
  };
}

export function withSparseLeaves(tree: Tree): Tree {
  if (tree.sparse) return tree;
  const width = leafWidthOf(tree);
  const values = sparseValues(tree.feature.length, width, (node, use) => {
    if (tree.feature[node] === LEAF) visitLeaf(tree, node, width, false, use);
  });
  return { ...tree, ...values };
}
