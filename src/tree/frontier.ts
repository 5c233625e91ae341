import type { GrowingNode } from './growing-node.js';

/** Ties are broken by position, never by id, which depends on how expansions were batched. */
function precedes(a: GrowingNode, b: GrowingNode): boolean {
  return (b.gain - a.gain || a.depth - b.depth || a.path - b.path) < 0;
}

/** The leaves that could be split, as a binary heap with the highest gain on top. */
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

  /** Replaces the best node by those of its children that are known. */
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
