import type { GrowingNode } from './growing-node.js';

/** Orders by gain, then by position in the tree. Ids would depend on how expansions were batched. */
function precedes(a: GrowingNode, b: GrowingNode): boolean {
  return (b.gain - a.gain || a.depth - b.depth || a.path - b.path) < 0;
}

/**
 * The priority queue of best-first growth: a binary max-heap, by gain, of the leaves that can
 * split.
 */
export class Frontier {
  private readonly heap: GrowingNode[];

  constructor(heap: GrowingNode[] = []) {
    this.heap = heap;
  }

  get best(): GrowingNode | undefined {
    return this.heap[0];
  }

  copy(): Frontier {
    return new Frontier(this.heap.slice());
  }

  /** Adds `node` if it has a split. */
  offer(node: GrowingNode): void {
    if (!node.split) return;
    const { heap } = this;
    let index = heap.length;
    while (index > 0 && precedes(node, heap[(index - 1) >> 1])) {
      heap[index] = heap[(index - 1) >> 1];
      index = (index - 1) >> 1;
    }
    heap[index] = node;
  }

  /** Removes the best node, and adds its children if it has been expanded. */
  splitBest(): void {
    const { heap } = this;
    const children = heap[0].children ?? [];
    const last = heap.pop();
    if (last && heap.length > 0) {
      let index = 0;
      for (let child = 1; child < heap.length; child = 2 * index + 1) {
        if (child + 1 < heap.length && precedes(heap[child + 1], heap[child])) child++;
        if (!precedes(heap[child], last)) break;
        heap[index] = heap[child];
        index = child;
      }
      heap[index] = last;
    }
    for (const child of children) this.offer(child);
  }
}
