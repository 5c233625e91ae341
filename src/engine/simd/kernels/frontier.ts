// The priority queue of best-first growth: a binary max-heap of the addresses of leaves that can split.
// Each function takes the heap's size and returns the new one.
import { childOf, Grower, GrowingNode, nodeAt } from './grower-state';

/** Orders by gain, then by position in the tree, which no batching of expansions changes. */
function precedes(a: GrowingNode, b: GrowingNode): bool {
  if (a.gain !== b.gain) return a.gain > b.gain;
  return a.depth !== b.depth ? a.depth < b.depth : a.path < b.path;
}

/** @inline */
export function entryAt(heap: usize, index: u32): GrowingNode {
  return nodeAt(load<usize>(heap + (index << 2)));
}

/** @inline */
function setEntry(heap: usize, index: u32, node: GrowingNode): void {
  store<usize>(heap + (index << 2), changetype<usize>(node));
}

/** Adds `node` if it has a split. */
export function offer(heap: usize, size: u32, node: GrowingNode): u32 {
  if (node.feature < 0) return size;
  let index = size;
  while (index > 0 && precedes(node, entryAt(heap, (index - 1) >> 1))) {
    setEntry(heap, index, entryAt(heap, (index - 1) >> 1));
    index = (index - 1) >> 1;
  }
  setEntry(heap, index, node);
  return size + 1;
}

/** Removes the best node, and adds its children if it has been expanded. */
export function splitBest(grower: Grower, heap: usize, size: u32): u32 {
  const best = entryAt(heap, 0);
  const rest = size - 1;
  const last = entryAt(heap, rest);
  let index: u32 = 0;
  for (let child: u32 = 1; child < rest; child = 2 * index + 1) {
    if (child + 1 < rest && precedes(entryAt(heap, child + 1), entryAt(heap, child))) child++;
    if (!precedes(entryAt(heap, child), last)) break;
    setEntry(heap, index, entryAt(heap, child));
    index = child;
  }
  setEntry(heap, index, last);
  if (!best.left) return rest;
  return offer(heap, offer(heap, rest, childOf(grower, best, 0)), childOf(grower, best, 1));
}
