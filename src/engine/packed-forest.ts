import { largest, sum } from '../core/math.js';
import { visitLeaf } from '../tree/leaf-values.js';
import { type Forest, LEAF, NO_SET, setWords, type Tree } from '../tree/tree.js';
import type { ResidentForest } from './resident-forest.js';

/** Flags in the low bits of a node's `test`. */
export const MISSING_RIGHT = 1;
export const CATEGORICAL = 2;
export const FLAG_BITS = 2;

/** A forest's trees, concatenated. Each engine converts this to its traversal kernel's layout. */
export interface PackedForest {
  /** [trees] the index of each tree's root. */
  readonly roots: Int32Array;
  /** [nodes] feature << FLAG_BITS | flags */
  readonly test: Int32Array;
  /** [nodes] the left child; 0 at a leaf. */
  readonly left: Int32Array;
  /** [nodes] the threshold or, in a category split, where its set starts. */
  readonly threshold: Float64Array;
  /** The category sets as in `Tree`, but each is preceded by its feature's number of categories. */
  readonly sets: Uint32Array;
  /** [nodes, leafWidth] what each leaf adds, after its tree's vote weight. Inner nodes' are 0. */
  readonly values: Float64Array;
}

export type NodeArrays = Omit<PackedForest, 'roots' | 'sets' | 'values'>;

export function countNodes({ trees }: Forest): number {
  return sum(trees.map(({ feature }) => feature.length));
}

function allocateNodes(nodes: number): NodeArrays {
  return {
    test: new Int32Array(nodes),
    left: new Int32Array(nodes),
    threshold: new Float64Array(nodes),
  };
}

function packSplits(
  tree: Tree,
  root: number,
  { test, left, threshold }: NodeArrays,
  sets: number[],
  categoryCounts: readonly number[],
): void {
  const { feature: features, left: lefts, missingLeft, setStart } = tree;
  threshold.set(tree.threshold);
  for (let node = 0; node < features.length; node++) {
    const feature = features[node];
    // All ones at a split and 0 at a leaf. A branch here would be mispredicted at every other node.
    const ifSplit = ~(feature >> 31);
    left[node] = (root + lefts[node]) & ifSplit;
    test[node] = ((feature << FLAG_BITS) | (MISSING_RIGHT - missingLeft[node])) & ifSplit;
    const start = setStart[node];
    if (start === NO_SET || feature === LEAF) continue;
    test[node] |= CATEGORICAL;
    threshold[node] = sets.length;
    sets.push(categoryCounts[feature]);
    for (let i = 0; i < setWords(tree.sets[start]); i++) sets.push(tree.sets[start + i]);
  }
}

/** Packs one tree at a time and passes it to `take`. The arrays are reused for the next tree. */
export function packTrees(
  { trees, categoryCounts }: Forest,
  take: (part: NodeArrays, root: number, index: number) => void,
): Pick<PackedForest, 'roots' | 'sets'> {
  const scratch = allocateNodes(largest([0, ...trees.map(({ left }) => left.length)]));
  const roots = new Int32Array(trees.length);
  // A GPU buffer cannot be empty.
  const sets = [0];
  let root = 0;
  for (const [index, tree] of trees.entries()) {
    const size = tree.left.length;
    const part = {
      test: scratch.test.subarray(0, size),
      left: scratch.left.subarray(0, size),
      threshold: scratch.threshold.subarray(0, size),
    };
    packSplits(tree, root, part, sets, categoryCounts);
    take(part, root, index);
    roots[index] = root;
    root += size;
  }
  return { roots, sets: Uint32Array.from(sets) };
}

export function packForest({ forest }: ResidentForest): PackedForest {
  const { trees, leafWidth, votes } = forest;
  const all = allocateNodes(countNodes(forest));
  const values = new Float64Array(all.left.length * leafWidth);
  const rest = packTrees(forest, ({ test, left, threshold }, root, index) => {
    all.test.set(test, root);
    all.left.set(left, root);
    all.threshold.set(threshold, root);
    const weight = votes?.weights[index] ?? 1;
    let node = 0;
    const write = (output: number, value: number): void => {
      values[(root + node) * leafWidth + output] = weight * value;
    };
    for (; node < left.length; node++)
      if (left[node] === 0) visitLeaf(trees[index], node, leafWidth, votes?.hard, write);
  });
  return { ...all, ...rest, values };
}

export function isNumberSplit({ test, left }: PackedForest, node: number): boolean {
  return left[node] !== 0 && (test[node] & CATEGORICAL) === 0;
}
