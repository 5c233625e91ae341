import { pinBackend } from '../backend.js';
import type { Gpu } from './gpu.js';

/** One fit's submissions. A failure in any of them rejects the next readback. */
export class CheckedQueue {
  readonly checkBackend = pinBackend();
  private readonly gpu: Gpu;
  /** Checks on work that nothing has waited for yet. */
  private readonly unchecked: Promise<unknown>[] = [];

  constructor(gpu: Gpu) {
    this.gpu = gpu;
  }

  /** Submits work without waiting for it. */
  send(record: (encoder: GPUCommandEncoder) => void): void {
    const check = this.gpu.watch(() => this.gpu.submit(record));
    check.catch(() => {});
    this.unchecked.push(check);
  }

  /** Waits for a readback, and for the checks on all that was sent before it. */
  async collect<Result>(read: () => Promise<Result>): Promise<Result> {
    this.checkBackend();
    const result = this.gpu.watch(read);
    await Promise.allSettled([result]);
    await Promise.all(this.unchecked.splice(0));
    return result;
  }
}
