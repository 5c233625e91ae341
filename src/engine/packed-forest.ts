import { argMax, largest, sum } from '../core/math.js';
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
  /** [nodes, leafWidth] what each leaf adds, after its tree's vote weight. Inner nodes' are unused. */
  readonly values: Float64Array;
}

export type NodeArrays = Omit<PackedForest, 'roots' | 'sets'>;

export function countNodes({ trees }: Forest): number {
  return sum(trees.map(({ feature }) => feature.length));
}

function allocateNodes(nodes: number, leafWidth: number): NodeArrays {
  return {
    test: new Int32Array(nodes),
    left: new Int32Array(nodes),
    threshold: new Float64Array(nodes),
    values: new Float64Array(nodes * leafWidth),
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

function packLeaves(
  { feature, value }: Tree,
  weight: number,
  hard: boolean,
  values: Float64Array,
): void {
  if (!hard) {
    values.set(value);
    if (weight !== 1) for (let at = 0; at < value.length; at++) values[at] *= weight;
    return;
  }
  values.fill(0);
  const width = value.length / feature.length;
  for (let node = 0; node < feature.length; node++) {
    if (feature[node] === LEAF) values[node * width + argMax(value, node * width, width)] = weight;
  }
}

/** Packs one tree at a time and passes it to `take`. The arrays are reused for the next tree. */
export function packTrees(
  { trees, leafWidth, categoryCounts, votes }: Forest,
  take: (part: NodeArrays, root: number) => void,
): Pick<PackedForest, 'roots' | 'sets'> {
  const scratch = allocateNodes(largest([0, ...trees.map(({ left }) => left.length)]), leafWidth);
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
      values: scratch.values.subarray(0, size * leafWidth),
    };
    packSplits(tree, root, part, sets, categoryCounts);
    packLeaves(tree, votes?.weights[index] ?? 1, votes?.hard ?? false, part.values);
    take(part, root);
    roots[index] = root;
    root += size;
  }
  return { roots, sets: Uint32Array.from(sets) };
}

export function packForest({ forest }: ResidentForest): PackedForest {
  const all = allocateNodes(countNodes(forest), forest.leafWidth);
  const rest = packTrees(forest, ({ test, left, threshold, values }, root) => {
    all.test.set(test, root);
    all.left.set(left, root);
    all.threshold.set(threshold, root);
    all.values.set(values, root * forest.leafWidth);
  });
  return { ...all, ...rest };
}

export function isNumberSplit({ test, left }: PackedForest, node: number): boolean {
  return left[node] !== 0 && (test[node] & CATEGORICAL) === 0;
}
