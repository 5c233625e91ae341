import { type GrowingNode, NO_SLOT } from './growing-node.js';

/**
 * Allocates an engine's histogram slots. When they run out, it evicts the histogram of the node
 * that has waited longest, and both of that node's children are later built from their rows.
 */
export class HistogramPool {
  private readonly capacity: number;
  private readonly freed: number[] = [];
  private readonly waiting = new Set<GrowingNode>();
  private used = 0;

  constructor(capacity: number) {
    this.capacity = capacity;
  }

  acquire(): number {
    if (this.freed.length === 0 && this.used < this.capacity) return this.used++;
    const slot = this.freed.pop();
    if (slot !== undefined) return slot;
    const [oldest] = this.waiting;
    return this.take(oldest);
  }

  /** Keeps a node's histogram until the node is expanded, unless it is evicted first. */
  park(node: GrowingNode): void {
    this.waiting.add(node);
  }

  /** Detaches and returns a node's slot, with its histogram intact, or `NO_SLOT` if it was evicted. */
  take(node: GrowingNode): number {
    const { slot } = node;
    this.waiting.delete(node);
    node.slot = NO_SLOT;
    return slot;
  }

  release(slot: number): void {
    if (slot !== NO_SLOT) this.freed.push(slot);
  }
}
