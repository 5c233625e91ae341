// Builds a `Tree` from another library's list of nodes.
import { EnsembleError, show } from '../core/errors.js';
import { largest } from '../core/math.js';
import { allocateTree, setWords, type Tree } from '../tree/tree.js';

/** A node's training rows, training weight and split gain. Each is 0 if the file lacks it. */
interface Statistics {
  readonly count?: number;
  readonly weight?: number;
  readonly gain?: number;
}

export interface ForeignLeaf extends Statistics {
  /** [leafWidth] */
  readonly value: ArrayLike<number>;
}

export interface ForeignSplit extends Statistics {
  readonly feature: number;
  /** `left` and `right` are the children's indices in the same list of nodes. */
  readonly left: number;
  readonly right: number;
  readonly missingLeft: boolean;
  /** In a numeric split, a row goes left if `x <= threshold` in float64. */
  readonly threshold?: number;
  /** In a categorical split, the codes that go left or, with `codesGoRight`, right. */
  readonly codes?: readonly number[];
  readonly codesGoRight?: boolean;
  readonly value?: ArrayLike<number>;
}

export type ForeignNode = ForeignLeaf | ForeignSplit;

/** Bounds the size of a split's bitset, which has a bit for every code up to the largest. */
export const MAX_CATEGORY_CODE = 2 ** 20 - 1;

function appendSet(sets: number[], { codes = [], codesGoRight }: ForeignSplit, path: string): void {
  for (const code of codes) {
    if (Number.isInteger(code) && code >= 0 && code <= MAX_CATEGORY_CODE) continue;
    throw new EnsembleError(
      'INVALID_MODEL',
      `In ${path}, a category must be an integer from 0 to ${MAX_CATEGORY_CODE}; received ${show(code)}.`,
    );
  }
  // The bitset has one extra bit, which stands for every category beyond the largest code.
  const bits = Math.max(largest(codes), -1) + 2;
  const words = new Uint32Array(setWords(bits) - 1);
  for (const code of codes) words[code >> 5] |= 1 << (code & 31);
  sets.push(bits);
  for (const word of words) sets.push(codesGoRight ? ~word >>> 0 : word);
}

/**
 * Builds the tree rooted at `nodes[0]` in breadth-first order, dropping unreachable nodes. `path`
 * names the tree in errors, as in "tree 3 of the ONNX model". `importedModel` checks the features
 * and leaf values later.
 */
export function buildTree(nodes: readonly ForeignNode[], leafWidth: number, path: string): Tree {
  const order: number[] = [];
  const reached = new Uint8Array(nodes.length);
  const reach = (index: number): void => {
    if (!Number.isInteger(index) || !nodes[index])
      throw new EnsembleError('INVALID_MODEL', `In ${path}, there is no node ${show(index)}.`);
    if (reached[index]) {
      const message = `In ${path}, node ${index} is in a cycle or has two parents.`;
      throw new EnsembleError('INVALID_MODEL', message);
    }
    reached[index] = 1;
    order.push(index);
  };
  reach(0);
  for (const index of order) {
    const node = nodes[index];
    if (!('feature' in node)) continue;
    reach(node.left);
    reach(node.right);
  }

  const tree = allocateTree(order.length, leafWidth);
  const sets: number[] = [];
  let nextChild = 1;
  for (const [at, index] of order.entries()) {
    const node = nodes[index];
    if (node.value)
      for (let k = 0; k < leafWidth; k++) tree.value[at * leafWidth + k] = node.value[k];
    tree.count[at] = node.count ?? 0;
    tree.weight[at] = node.weight ?? 0;
    if (!('feature' in node)) continue;
    // Storing a fractional or huge index in an Int32Array could turn it into a valid index.
    if (node.feature !== (node.feature | 0) || node.feature < 0) {
      const message = `In ${path}, node ${index} tests feature ${show(node.feature)}.`;
      throw new EnsembleError('INVALID_MODEL', message);
    }
    tree.feature[at] = node.feature;
    tree.left[at] = nextChild;
    nextChild += 2;
    tree.missingLeft[at] = Number(node.missingLeft);
    tree.gain[at] = node.gain ?? 0;
    if (node.codes) {
      tree.setStart[at] = sets.length;
      appendSet(sets, node, path);
    } else tree.threshold[at] = node.threshold ?? NaN;
  }
  return { ...tree, sets: Uint32Array.from(sets) };
}
