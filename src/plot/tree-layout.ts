// Where the nodes of a binary tree go.
import type { TreeNode } from '../tree/inspect.js';

export interface Placed {
  /** Into the list of nodes. */
  readonly index: number;
  /** From its parent's centre. */
  offset: number;
  /** [levels] how far it and all below it reach to each side of its centre. */
  readonly reach: readonly (readonly [left: number, right: number])[];
  readonly children: readonly Placed[];
}

const GAP = 12;

/** Sets each pair of subtrees as close as their outlines allow, with the parent midway above. */
export function layOut(
  nodes: readonly TreeNode[],
  levels: number,
  widthOf: (index: number, isCut: boolean) => number,
  index = 0,
): Placed {
  const { left, right } = nodes[index];
  const isLeaf = left === undefined || right === undefined;
  const half = widthOf(index, !isLeaf && levels === 0) / 2;
  if (isLeaf || levels === 0) return { index, offset: 0, reach: [[-half, half]], children: [] };

  const [first, second] = [left, right].map((child) => layOut(nodes, levels - 1, widthOf, child));
  const shared = first.reach.slice(0, second.reach.length);
  const apart = GAP + Math.max(...shared.map(([, edge], level) => edge - second.reach[level][0]));
  [first.offset, second.offset] = [-apart / 2, apart / 2];
  const length = Math.max(first.reach.length, second.reach.length);
  const below = Array.from({ length }, (_, level) => {
    const leftmost = level < first.reach.length ? first : second;
    const rightmost = level < second.reach.length ? second : first;
    return [
      leftmost.reach[level][0] + leftmost.offset,
      rightmost.reach[level][1] + rightmost.offset,
    ] as const;
  });
  return { index, offset: 0, reach: [[-half, half], ...below], children: [first, second] };
}
