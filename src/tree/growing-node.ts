import type { SearchNode, Split, Sums } from './contract.js';

export const NO_SLOT = -1;

/** A node while its tree grows. */
export interface GrowingNode extends SearchNode {
  /** A hash of the turns from the root, for draws that must not depend on the order of growth. */
  readonly path: number;
  readonly parent?: GrowingNode;
  sums: Sums;
  slot: number;
  features?: Uint8Array;
  /** Its best split, if that is worth making. */
  split?: Split;
  gain: number;
  /** Set once the engine has partitioned it, which may be ahead of its turn and in vain. */
  children?: readonly [GrowingNode, GrowingNode];
  /** Whether its split is part of the finished tree. */
  kept: boolean;
}

export function addSums(a: Sums, b: Sums): Sums {
  return {
    count: a.count + b.count,
    hessian: a.hessian + b.hessian,
    gradients: a.gradients.map((gradient, column) => gradient + b.gradients[column]),
  };
}

/** Below this share of a node's own G²/H, a gain is rounding error. */
export const NOISE = 1e-12;

/** Σₖ G_L²/(H_L+λ) + G_R²/(H_R+λ) − G²/(H+λ), arranged so that nothing large cancels. */
export function splitGain({ left, right }: Split, l2: number): number {
  const a = left.hessian + l2;
  const b = right.hessian + l2;
  let between = 0;
  let squares = 0;
  for (let column = 0; column < left.gradients.length; column++) {
    between += (left.gradients[column] / a - right.gradients[column] / b) ** 2;
    squares += (left.gradients[column] + right.gradients[column]) ** 2;
  }
  const own = squares / (a + b - l2);
  const gain = a * (b / (a + b)) * between - (l2 * own) / (a + b);
  return Math.abs(gain) <= NOISE * own ? 0 : gain;
}

/** The nodes of the finished tree in breadth-first order, in which siblings are adjacent. */
export function keptNodes(root: GrowingNode): GrowingNode[] {
  const nodes = [root];
  for (const node of nodes) if (node.kept && node.children) nodes.push(...node.children);
  return nodes;
}

/** The engine's unpartitioned nodes, each with the leaf of the finished tree that it is part of. */
export function leafParts(root: GrowingNode): { part: GrowingNode; leaf: GrowingNode }[] {
  const visits = [{ part: root, leaf: root }];
  for (const { part, leaf } of visits) {
    for (const child of part.children ?? []) {
      visits.push({ part: child, leaf: part.kept ? child : leaf });
    }
  }
  return visits.filter(({ part }) => !part.children);
}
