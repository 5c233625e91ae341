import { EnsembleError, messageOf } from '../../core/errors.js';
import { checkpoint, pause, sliceIsSpent } from '../../core/pause.js';
import { type KernelName, PREDICTION_KERNELS } from './generated.js';
import { Heap } from './heap.js';
import { type Link, loadKernels, MAY_WAIT, type Program, spawnWorker } from './platform.js';
import { REMAINING, TaskQueue, UNFINISHED } from './task-queue.js';

/** A released pool is kept this long, so that consecutive calls reuse its threads and memory. */
const IDLE_MS = 5000;
const POLLS_PER_CLOCK_READ = 256;
/** A worker that is this late has probably lost its core, so the caller sleeps to give it one. */
const POLLS_BEFORE_SLEEP = 2 ** 16;
const SLEEP_MS = 0.05;

/**
 * One kernel call: the address of its arguments, and its number of tasks. The calling thread runs
 * `meanwhile`, which must not allocate or throw, before it takes tasks itself.
 */
export type Job = [kernel: KernelName, address: number, tasks: number, meanwhile?: () => void];

/** At most one released pool for each number of threads. */
const idle = new Map<number, { pool: ThreadPool; timer: ReturnType<typeof setTimeout> }>();

/** A WebAssembly memory and the threads that work on it, including the calling thread. */
export class ThreadPool {
  readonly threads: number;
  readonly heap: Heap;
  private readonly program: Program;
  private readonly link?: Link;
  private readonly queue: TaskQueue;
  private readonly workers: { terminate(): unknown }[] = [];
  private fault?: EnsembleError;

  /** Returns a pool for the caller's sole use until `release`. Any idle pool can serve a prediction. */
  static lease(threads: number, program: Program): ThreadPool {
    const spare = idle.get(threads);
    idle.delete(threads);
    clearTimeout(spare?.timer);
    const link = program.link?.();
    const hasKernels =
      program === PREDICTION_KERNELS ||
      (program === spare?.pool.program && link === spare.pool.link);
    if (spare && hasKernels && !spare.pool.fault) return spare.pool;
    spare?.pool.destroy();
    return new ThreadPool(threads, program, link);
  }

  private constructor(threads: number, program: Program, link?: Link) {
    const { module, memory } = loadKernels(program, threads > 1);
    this.program = program;
    this.link = link;
    this.threads = threads;
    this.queue = new TaskQueue(module, memory, 0, link?.imports(memory));
    this.heap = new Heap(memory, () => {
      this.queue.refresh();
      link?.onGrow(memory);
    });
    try {
      for (let thread = 1; thread < threads; thread++) {
        const data = { module, memory, thread, addon: link?.addon };
        this.workers.push(spawnWorker(data, (cause) => this.fail(cause), link?.workerSource));
      }
    } catch (cause) {
      // The first job reports the fault, and `release` ends the workers that did start.
      this.fail(cause);
    }
  }

  /** Runs a job on all threads. The calling thread pauses for the event loop between its tasks. */
  async run(kernel: KernelName, job: number, tasks: number, meanwhile?: () => void): Promise<void> {
    this.start(kernel, job, tasks);
    meanwhile?.();
    while (!this.runTimeSlice()) await pause();
  }

  /** Needs a pool of one thread, since only the event loop can report a worker's death. */
  runSync(kernel: KernelName, job: number, tasks: number, meanwhile?: () => void): void {
    this.start(kernel, job, tasks);
    meanwhile?.();
    while (!this.runTimeSlice());
  }

  /** Runs a short kernel of one task on the calling thread, whose cache has what it left the last time. */
  call(kernel: KernelName, job: number): void {
    try {
      if (!this.fault) this.queue.call(kernel, job);
    } catch (cause) {
      this.fail(cause);
    }
    if (this.fault) throw this.fault;
  }

  release(): void {
    if (this.fault || idle.has(this.threads)) {
      this.destroy();
      return;
    }
    this.heap.clear();
    this.link?.onIdle(this.heap.memory);
    const timer = setTimeout(() => {
      idle.delete(this.threads);
      this.destroy();
    }, IDLE_MS);
    timer.unref?.();
    idle.set(this.threads, { pool: this, timer });
  }

  private start(kernel: KernelName, job: number, tasks: number): void {
    this.queue.publish(kernel, job, tasks);
    if (tasks > 1 && this.threads > 1) Atomics.notify(this.queue.control, REMAINING, tasks - 1);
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
    for (const worker of this.workers.splice(0)) worker.terminate();
  }
}

/** Leases a pool and runs the jobs that `plan` lays out in its memory, one after another. */
export async function runJobs(
  program: Program,
  { threads, signal }: { readonly threads: number; readonly signal?: AbortSignal },
  plan: (pool: ThreadPool) => Iterable<Job>,
): Promise<void> {
  const pool = ThreadPool.lease(threads, program);
  try {
    for (const job of plan(pool)) {
      await checkpoint(signal);
      await pool.run(...job);
    }
  } finally {
    pool.release();
  }
}

/** Like `runJobs`, on the calling thread alone. */
export function runJobsSync(program: Program, plan: (pool: ThreadPool) => Iterable<Job>): void {
  const pool = ThreadPool.lease(1, program);
  try {
    for (const job of plan(pool)) pool.runSync(...job);
  } finally {
    pool.release();
  }
}
