import { sum } from '../../core/math.js';
import { pinBackend } from '../backend.js';
import { budgetsOf } from './budgets.js';
import type { Buffers } from './buffers.js';
import type { BoundKernel, Gpu } from './gpu.js';

export interface Dispatch extends BoundKernel {
  readonly groups: number;
  /** The most that it can cost, in the units of `Budgets.submissionWork`. */
  readonly work: number;
}

/** A range of a buffer, in 32-bit words. */
export interface Words {
  readonly buffer: GPUBuffer;
  readonly start: number;
  readonly length: number;
}

/** Cuts the dispatches into runs within the budget. One that exceeds it alone gets a run to itself. */
function submissionsOf(dispatches: readonly Dispatch[], budget: number): Dispatch[][] {
  const runs: Dispatch[][] = [];
  let work = Infinity;
  for (const dispatch of dispatches) {
    work += dispatch.work;
    if (work > budget) {
      runs.push([]);
      work = dispatch.work;
    }
    runs[runs.length - 1].push(dispatch);
  }
  return runs;
}

/** One fit's submissions. A failure in any of them rejects the next readback. */
export class CheckedQueue {
  readonly checkBackend = pinBackend();
  private readonly gpu: Gpu;
  private readonly buffers: Buffers;
  /** Checks on work that nothing has waited for yet. */
  private readonly unchecked: Promise<unknown>[] = [];
  /** For each staging buffer, whether a readback is using it. */
  private readonly isStaging: boolean[] = [];

  constructor(gpu: Gpu, buffers: Buffers) {
    this.gpu = gpu;
    this.buffers = buffers;
  }

  /** Runs `work`, which talks to the device, without waiting for the device. */
  checked(work: () => void): void {
    const check = this.gpu.watch(work);
    check.catch(() => {});
    this.unchecked.push(check);
  }

  /** Submits the commands of `record` without waiting for them. */
  send(record: (encoder: GPUCommandEncoder) => void): void {
    this.checked(() => this.gpu.submit(record));
  }

  /** Submits the dispatches in order, in as many submissions as the watchdog calls for. */
  dispatch(dispatches: readonly Dispatch[]): void {
    this.checked(() => {
      for (const run of submissionsOf(dispatches, budgetsOf(this.gpu).submissionWork)) {
        this.gpu.submit((encoder) => {
          const pass = encoder.beginComputePass();
          for (const { pipeline, bindGroup, groups } of run) {
            pass.setPipeline(pipeline);
            pass.setBindGroup(0, bindGroup);
            pass.dispatchWorkgroups(groups);
          }
          pass.end();
        });
      }
    });
  }

  /** Waits for a readback, and for the checks on all that was sent before it. */
  async collect<Result>(read: () => Promise<Result>): Promise<Result> {
    this.checkBackend();
    const earlier = this.unchecked.splice(0);
    const result = this.gpu.watch(read);
    await Promise.allSettled([result]);
    await Promise.all(earlier);
    return result;
  }

  /** Reads back the ranges, as they are after all that was sent before, in one wait. */
  read(ranges: readonly Words[]): Promise<Uint32Array[]> {
    return this.collect(async () => {
      const index = [...this.isStaging, false].indexOf(false);
      const size = 4 * sum(ranges.map(({ length }) => length));
      const staging = this.buffers.reuse(`readback ${index}`, size, GPUBufferUsage.MAP_READ).buffer;
      let end = 0;
      const starts = ranges.map(({ length }) => {
        end += length;
        return end - length;
      });
      this.gpu.submit((encoder) => {
        for (const [at, { buffer, start, length }] of ranges.entries())
          encoder.copyBufferToBuffer(buffer, 4 * start, staging, 4 * starts[at], 4 * length);
      });
      this.isStaging[index] = true;
      await staging.mapAsync(GPUMapMode.READ, 0, size);
      const words = new Uint32Array(staging.getMappedRange(0, size)).slice();
      staging.unmap();
      this.isStaging[index] = false;
      return ranges.map(({ length }, at) => words.subarray(starts[at], starts[at] + length));
    });
  }
}
