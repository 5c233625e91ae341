import type { Heap } from './heap.js';

/** Stands for one thing to upload, such as a forest in the layout of one kernel. */
export interface Ticket {
  /** Whether it has been asked for more than once. */
  isReused?: boolean;
}

interface Entry {
  readonly ticket: Ticket;
  readonly start: number;
  readonly bytes: number;
  readonly addresses: unknown;
  lastUsed: number;
}

/** Past this many bytes of models, the memory starts afresh with the next that is not in it. */
const MAX_BYTES = 2 ** 30;

/** The models that stay at the bottom of a heap from one job to the next. */
export class Residents {
  /** The address above the last model. */
  end: number;
  private readonly start: number;
  private readonly entries = new Map<Ticket, Entry>();
  private newest?: Entry;

  constructor(private readonly heap: Heap) {
    this.start = this.end = heap.top;
  }

  /** Returns the addresses that `upload` returned for this ticket, and calls it only if need be. */
  place<Addresses>(ticket: Ticket, upload: () => Addresses): Addresses {
    const { heap, entries, newest } = this;
    const known = entries.get(ticket);
    ticket.isReused = ticket.isReused !== undefined;
    if (known) {
      known.lastUsed = performance.now();
      return known.addresses as Addresses;
    }
    // In the middle of another job, the model can only go on top of that job's buffers, for one use.
    if (heap.top !== this.end) return upload();
    if (this.end > MAX_BYTES) {
      entries.clear();
      this.end = this.start;
    } else if (newest && !newest.ticket.isReused) {
      // Training predicts once with each of many models, which must not pile up.
      entries.delete(newest.ticket);
      this.end = newest.start;
    }
    this.newest = undefined;
    const start = this.end;
    heap.top = start;
    const addresses = upload();
    this.end = heap.top;
    this.newest = {
      ticket,
      start,
      bytes: this.end - start,
      addresses,
      lastUsed: performance.now(),
    };
    entries.set(ticket, this.newest);
    return addresses;
  }

  bytesUsedSince(time: number): number {
    let total = 0;
    for (const { bytes, lastUsed } of this.entries.values()) if (lastUsed >= time) total += bytes;
    return total;
  }
}
