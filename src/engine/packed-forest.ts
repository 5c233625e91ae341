import { argMax, sum } from '../core/math.js';
import { LEAF, NO_SET, setWords, type Tree } from '../tree/tree.js';
import type { ResidentForest } from './resident-forest.js';

/** Flags in the low bits of a node's `test`. */
export const MISSING_RIGHT = 1;
export const CATEGORICAL = 2;
export const FLAG_BITS = 2;

/** A forest's trees end to end, which each engine lays out for its own traversal kernel. */
export interface PackedForest {
  /** [trees] */
  readonly roots: Int32Array;
  /** [nodes] feature << FLAG_BITS | flags */
  readonly test: Int32Array;
  /** [nodes] the left child; 0 at a leaf. */
  readonly left: Int32Array;
  /** [nodes] the threshold or, in a category split, where its set starts. */
  readonly threshold: Float64Array;
  /** As in `Tree`, but each is preceded by its feature's number of categories. */
  readonly sets: Uint32Array;
  /** [nodes, leafWidth] what each leaf adds, its tree's vote applied. */
  readonly values: Float64Array;
}

function packSplits(
  tree: Tree,
  root: number,
  { test, left, threshold }: Omit<PackedForest, 'sets'>,
  sets: number[],
  categoryCounts: readonly number[],
): void {
  for (let node = 0, at = root; node < tree.feature.length; node++, at++) {
    const feature = tree.feature[node];
    if (feature === LEAF) continue;
    left[at] = root + tree.left[node];
    test[at] = (feature << FLAG_BITS) | (tree.missingLeft[node] ? 0 : MISSING_RIGHT);
    threshold[at] = tree.threshold[node];
    const start = tree.setStart[node];
    if (start === NO_SET) continue;
    test[at] |= CATEGORICAL;
    threshold[at] = sets.length;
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
  const width = (value.length / feature.length) | 0;
  for (let node = 0, at = 0; node < feature.length; node++, at += width) {
    if (feature[node] !== LEAF) continue;
    if (hard) values[at + argMax(value, at, width)] = weight;
    else for (let k = at; k < at + width; k++) values[k] = weight * value[k];
  }
}

export function packForest({ forest }: ResidentForest): PackedForest {
  const { trees, leafWidth, categoryCounts, votes } = forest;
  const nodes = sum(trees.map(({ feature }) => feature.length));
  const packed = {
    roots: new Int32Array(trees.length),
    test: new Int32Array(nodes),
    left: new Int32Array(nodes),
    threshold: new Float64Array(nodes),
    values: new Float64Array(nodes * leafWidth),
  };
  // A GPU buffer cannot be empty.
  const sets = [0];
  let root = 0;
  for (const [index, tree] of trees.entries()) {
    packed.roots[index] = root;
    packSplits(tree, root, packed, sets, categoryCounts);
    const values = packed.values.subarray(root * leafWidth);
    packLeaves(tree, votes?.weights[index] ?? 1, votes?.hard ?? false, values);
    root += tree.feature.length;
  }
  return { ...packed, sets: Uint32Array.from(sets) };
}

export function isNumberSplit({ test, left }: PackedForest, node: number): boolean {
  return left[node] !== 0 && (test[node] & CATEGORICAL) === 0;
}
