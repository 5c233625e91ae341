export const LEAF = -1;
export const NO_SET = -1;

/** A fitted tree. Node 0 is the root, children follow their parent, and right is left + 1. */
export interface Tree {
  /** [nodes] the feature tested, or `LEAF`. */
  readonly feature: Int32Array;
  /** [nodes] the left child; 0 at a leaf. */
  readonly left: Int32Array;
  /** [nodes] in a number split, `x <= threshold` goes left. */
  readonly threshold: Float64Array;
  /** [nodes] 1 if missing values and unseen categories go left. */
  readonly missingLeft: Uint8Array;
  /** [nodes] where a category split's set starts in `sets`, or `NO_SET`. */
  readonly setStart: Int32Array;
  /**
   * Each set is its length in bits, then the words that hold them. Bit c is 1 if category c goes
   * left, and the last bit also stands for every later category.
   */
  readonly sets: Uint32Array;
  /** [nodes, leafWidth], or in a sparse tree the leaves' values that are not 0. See leaf-values.ts. */
  readonly value: Float64Array;
  /** A node's values are from `start[node]` to `start[node + 1]`, and `output` says which each is. */
  readonly sparse?: {
    readonly width: number;
    readonly start: Int32Array;
    readonly output: Int32Array;
  };
  /** [nodes] the number of training rows. It is empty in a compact tree, as are the next two. */
  readonly count: Float64Array;
  /** [nodes] training weight, where the mean row weighs 1. */
  readonly weight: Float64Array;
  /** [nodes] the gain of the node's split. */
  readonly gain: Float64Array;
}

/** Allocates a tree of `size` nodes, each of which starts as a leaf. */
export function allocateTree(size: number, leafWidth: number): Omit<Tree, 'sets'> {
  return {
    feature: new Int32Array(size).fill(LEAF),
    left: new Int32Array(size),
    threshold: new Float64Array(size),
    missingLeft: new Uint8Array(size),
    setStart: new Int32Array(size).fill(NO_SET),
    value: new Float64Array(size * leafWidth),
    count: new Float64Array(size),
    weight: new Float64Array(size),
    gain: new Float64Array(size),
  };
}

/** How many words of `Tree.sets` a set of `bits` bits takes, its length included. */
export function setWords(bits: number): number {
  return 1 + Math.ceil(bits / 32);
}

/** Whether category `code` goes left under the set that starts at `sets[start]`. */
export function setHas(sets: ArrayLike<number>, start: number, code: number): boolean {
  const bit = Math.min(code, sets[start] - 1);
  return ((sets[start + 1 + (bit >> 5)] >>> (bit & 31)) & 1) === 1;
}

export function treeDepth({ feature, left }: Tree): number {
  const depths = new Int32Array(feature.length);
  let deepest = 0;
  for (let node = 0; node < feature.length; node++) {
    if (feature[node] === LEAF) continue;
    depths.fill(depths[node] + 1, left[node], left[node] + 2);
    deepest = Math.max(deepest, depths[node] + 1);
  }
  return deepest;
}

/** Trees whose leaf values add up. */
export interface Forest {
  /** Tree t adds to the `leafWidth` outputs from (t mod groups)·leafWidth on. */
  readonly trees: readonly Tree[];
  readonly groups: number;
  readonly leafWidth: number;
  /**
   * [features] each feature's number of categories, or 0 if numeric. A code out of range is
   * missing.
   */
  readonly categoryCounts: readonly number[];
  /** If given, the trees' outputs are averaged, not added. */
  readonly votes?: Votes;
}

export interface Votes {
  /** Whether each voter gives all of its weight to its likeliest class. */
  readonly hard: boolean;
  /** [voters] the weight of each tree or member. */
  readonly weights: readonly number[];
}

/** The leaf reached by the coded row that starts at `x[offset]`. Every kernel agrees with this. */
export function findLeaf(
  tree: Tree,
  categoryCounts: readonly number[],
  x: ArrayLike<number>,
  offset: number,
): number {
  const { feature, left, threshold, missingLeft, setStart, sets } = tree;
  let node = 0;
  while (feature[node] !== LEAF) {
    const value = x[offset + feature[node]];
    let goesLeft = missingLeft[node] === 1;
    if (setStart[node] === NO_SET) {
      if (!Number.isNaN(value)) goesLeft = value <= threshold[node];
    } else if (Number.isInteger(value) && value >= 0 && value < categoryCounts[feature[node]]) {
      goesLeft = setHas(sets, setStart[node], value);
    }
    node = left[node] + (goesLeft ? 0 : 1);
  }
  return node;
}
