// Lays out a binary tree by the contours of its subtrees (Reingold and Tilford, 1981).
import type { TreeNode } from '../tree/inspect.js';

export interface PlacedNode {
  /** The node's index in the list of nodes. */
  readonly index: number;
  /** The horizontal distance from the parent's centre, in pixels. */
  offset: number;
  /** The left and right edge of each level of the subtree, in pixels from the node's centre. */
  readonly contour: readonly (readonly [left: number, right: number])[];
  readonly children: readonly PlacedNode[];
}

const GAP = 12;

/** Places sibling subtrees as close as their contours allow, with the parent midway above. */
export function layOut(
  nodes: readonly TreeNode[],
  levels: number,
  widthOf: (index: number, isCut: boolean) => number,
  index = 0,
): PlacedNode {
  const { left, right } = nodes[index];
  const isLeaf = left === undefined || right === undefined;
  const half = widthOf(index, !isLeaf && levels === 0) / 2;
  if (isLeaf || levels === 0) return { index, offset: 0, contour: [[-half, half]], children: [] };

  const [first, second] = [left, right].map((child) => layOut(nodes, levels - 1, widthOf, child));
  const shared = first.contour.slice(0, second.contour.length);
  // distance = gap + max over levels of (first's right edge − second's left edge)
  const distance =
    GAP + Math.max(...shared.map(([, edge], level) => edge - second.contour[level][0]));
  [first.offset, second.offset] = [-distance / 2, distance / 2];
  const length = Math.max(first.contour.length, second.contour.length);
  const below = Array.from({ length }, (_, level) => {
    const leftmost = level < first.contour.length ? first : second;
    const rightmost = level < second.contour.length ? second : first;
    return [
      leftmost.contour[level][0] + leftmost.offset,
      rightmost.contour[level][1] + rightmost.offset,
    ] as const;
  });
  return { index, offset: 0, contour: [[-half, half], ...below], children: [first, second] };
}
