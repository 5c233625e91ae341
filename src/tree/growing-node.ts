import type { Sums } from './gain.js';
import type { SearchNode, Split } from './splitter.js';

export const NO_SLOT = -1;

/** A node while its tree grows. */
export interface GrowingNode extends SearchNode {
  /** A hash of the turns from the root, for draws that must not depend on the order of growth. */
  readonly path: number;
  readonly parent?: GrowingNode;
  sums: Sums;
  slot: number;
  features?: Uint32Array;
  /** The node's best split, if the policy accepts it. */
  split?: Split;
  gain: number;
  /** Set once the node is partitioned, which may be speculative. */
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
