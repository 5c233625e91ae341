import { EnsembleError, messageOf } from '../../core/errors.js';
import { pause, sliceIsSpent } from '../../core/pause.js';
import type { KernelName } from './generated.js';
import { Heap } from './heap.js';
import { type Link, loadKernels, MAY_WAIT, type Program } from './platform.js';
import { Residents } from './residents.js';
import { TaskQueue, UNFINISHED } from './task-queue.js';
import { type Client, callWorkers, dismiss, endJob } from './thread-pool.js';

/** A workspace is kept this long after the last job that needed half of it. */
const IDLE_MS = 5000;
/** A workspace of up to this size is worth keeping for any job. */
const SMALL_BYTES = 2 ** 24;
const POLLS_PER_CLOCK_READ = 256;
/** A worker that is this late has probably lost its core, so the caller sleeps to give it one. */
const POLLS_BEFORE_SLEEP = 2 ** 16;
const SLEEP_MS = 0.05;

/**
 * One kernel call: the address of its arguments, and its number of tasks. The calling thread runs
 * `meanwhile`, which must not allocate or throw, before it takes tasks itself.
 */
export type Job = [kernel: KernelName, address: number, tasks: number, meanwhile?: () => void];

/** At most one released workspace for each program. */
const idle = new Map<Program, Workspace>();
let clientsSoFar = 0;

/** A WebAssembly memory, and the kernels that the calling thread and the pool's workers run on it. */
export class Workspace {
  readonly heap: Heap;
  readonly residents: Residents;
  /** The threads of the present lease, the calling one included. */
  threads = 1;
  private readonly queue: TaskQueue;
  private readonly kernels: Client['kernels'];
  /** What the pool knows the workspace as. A lease of another number of threads makes a new one. */
  private client?: Client;
  private fault?: EnsembleError;
  private lastNeeded = 0;
  private timer?: ReturnType<typeof setTimeout>;

  /** Returns a workspace for the caller's sole use until `release`. */
  static lease(threads: number, program: Program): Workspace {
    const link = program.link?.();
    let workspace = idle.get(program);
    idle.delete(program);
    if (
      !workspace ||
      workspace.fault ||
      workspace.link !== link ||
      (threads > 1 && !workspace.isShared)
    ) {
      workspace?.destroy();
      workspace = new Workspace(program, threads > 1, link);
    }
    workspace.useThreads(threads);
    return workspace;
  }

  private constructor(
    private readonly program: Program,
    private readonly isShared: boolean,
    private readonly link?: Link,
  ) {
    const { module, memory } = loadKernels(program, isShared);
    this.kernels = { module, memory, addon: link?.addon };
    this.queue = new TaskQueue(module, memory, 0, link?.imports(memory));
    this.heap = new Heap(memory, () => {
      this.queue.refresh();
      link?.onGrow(memory);
    });
    this.residents = new Residents(this.heap);
  }

  /** Runs a job on all threads. The calling thread pauses for the event loop between its tasks. */
  async run(kernel: KernelName, job: number, tasks: number, meanwhile?: () => void): Promise<void> {
    const client = tasks > 1 && this.threads > 1 ? this.client : undefined;
    this.queue.publish(kernel, job, tasks, this.threads);
    try {
      if (client) callWorkers(client, tasks - 1);
      meanwhile?.();
      while (!this.runTimeSlice()) {
        await pause();
        // Another job may have taken the workers in the meantime.
        if (client && !this.fault) callWorkers(client, tasks - 1);
      }
    } finally {
      if (client) endJob(client);
    }
  }

  /** Runs tasks on the calling thread and unseen by the workers, so it may interrupt a job of theirs. */
  call(kernel: KernelName, job: number, tasks = 1): void {
    try {
      for (let task = 0; task < tasks && !this.fault; task++) this.queue.call(kernel, job, task);
    } catch (cause) {
      this.fail(cause);
    }
    if (this.fault) throw this.fault;
  }

  release(): void {
    const { heap, residents } = this;
    const now = performance.now();
    const needed = heap.peak - residents.end + residents.bytesUsedSince(now - IDLE_MS);
    if (heap.u8.length <= 2 * needed + SMALL_BYTES) this.lastNeeded = now;
    if (this.fault || idle.has(this.program) || now - this.lastNeeded > IDLE_MS) {
      this.destroy();
      return;
    }
    heap.peak = heap.top = residents.end;
    this.link?.onIdle(heap.memory);
    idle.set(this.program, this);
    if (!this.timer) this.expireIn(IDLE_MS);
  }

  private expireIn(delay: number): void {
    this.timer = setTimeout(() => {
      this.timer = undefined;
      if (idle.get(this.program) !== this) return;
      const left = this.lastNeeded + IDLE_MS - performance.now();
      if (left > 0) return this.expireIn(left);
      idle.delete(this.program);
      this.destroy();
    }, delay);
    this.timer.unref?.();
  }

  private useThreads(threads: number): void {
    this.threads = threads;
    if (threads <= (this.client?.threads ?? 1)) return;
    if (this.client) dismiss(this.client, 0);
    this.client = {
      id: ++clientsSoFar,
      threads,
      kernels: this.kernels,
      workerSource: this.link?.workerSource,
      fail: (cause) => this.fail(cause),
    };
  }

  /** Runs tasks, and returns true once the job is finished, or false once the time slice is spent. */
  private runTimeSlice(): boolean {
    const { queue } = this;
    for (let polls = 0; !this.fault; ) {
      const unfinished = Atomics.load(queue.control, UNFINISHED);
      if (unfinished === 0) return true;
      try {
        if (!queue.runOne() && ++polls % POLLS_PER_CLOCK_READ !== 0) continue;
      } catch (cause) {
        this.fail(cause);
      }
      if (MAY_WAIT && polls > POLLS_BEFORE_SLEEP)
        Atomics.wait(queue.control, UNFINISHED, unfinished, SLEEP_MS);
      if (sliceIsSpent()) return false;
    }
    throw this.fault;
  }

  private fail(cause: unknown): void {
    const message = `A thread of the simd engine failed: ${messageOf(cause)}`;
    this.fault ??= new EnsembleError('ENGINE_FAILED', message, { cause });
  }

  private destroy(): void {
    const bytes = this.heap.u8.length;
    clearTimeout(this.timer);
    if (this.client) dismiss(this.client, bytes);
    if (bytes > SMALL_BYTES) promptCollection();
  }
}

/**
 * Only a full garbage collection frees a memory, and V8 does not count a shared one as a reason to run
 * one. It does count an ordinary buffer, whose pages cost nothing while they are untouched.
 */
function promptCollection(): void {
  setTimeout(() => {
    try {
      new ArrayBuffer(2 ** 28);
    } catch {
      // A refusal has run a collection too.
    }
  }, 100).unref?.();
}
