import type { Sums } from './gain.js';
import type { SearchNode, Split } from './splitter.js';

/** A node while its tree grows. */
export interface GrowingNode extends SearchNode {
  /** A hash of the path from the root. It seeds draws that must not depend on the order of growth. */
  readonly path: number;
  readonly parent?: GrowingNode;
  sums: Sums;
  features?: Uint32Array;
  /** The node's best split, if the policy accepts it. */
  split?: Split;
  gain: number;
  /** The children, once the node is partitioned. The split is speculative until `kept` is set. */
  children?: readonly [GrowingNode, GrowingNode];
  /** Whether the node's split is part of the finished tree. */
  kept: boolean;
}

/** The nodes of the finished tree in breadth-first order, in which siblings are adjacent. */
export function keptNodes(root: GrowingNode): GrowingNode[] {
  const nodes = [root];
  for (const node of nodes) if (node.kept && node.children) nodes.push(...node.children);
  return nodes;
}

/** The unpartitioned nodes that hold a leaf's rows: several, if the leaf was expanded speculatively. */
export function leafParts(leaf: GrowingNode): GrowingNode[] {
  const nodes = [leaf];
  if (!leaf.children) return nodes;
  for (const node of nodes) if (node.children) nodes.push(...node.children);
  return nodes.filter((node) => !node.children);
}
