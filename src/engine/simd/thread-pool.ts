import { EnsembleError, messageOf } from '../../core/errors.js';
import { pause, sliceIsSpent } from '../../core/pause.js';
import { type KernelName, PREDICTION_KERNELS } from './generated.js';
import { Heap } from './heap.js';
import { loadKernels, MAY_WAIT, type Program, spawnWorker } from './platform.js';
import { REMAINING, TaskQueue, UNFINISHED } from './task-queue.js';

/** An idle pool is kept this long, so that a run of jobs pays once for threads and pages. */
const IDLE_MS = 5000;
const POLLS_PER_CLOCK_READ = 256;
/** A task that takes this long has probably lost its core, which polling would keep from it. */
const POLLS_BEFORE_NAP = 2 ** 16;
const NAP_MS = 0.05;

const idle = new Map<number, { pool: ThreadPool; timer: ReturnType<typeof setTimeout> }>();

/** A WebAssembly memory and the threads that work on it, the caller's included. One job owns it. */
export class ThreadPool {
  readonly threads: number;
  readonly heap: Heap;
  private readonly program: Program;
  private readonly queue: TaskQueue;
  private readonly workers: { terminate(): unknown }[] = [];
  private fault?: EnsembleError;

  /** Every program can predict. */
  static lease(threads: number, program: Program = PREDICTION_KERNELS): ThreadPool {
    const spare = idle.get(threads);
    idle.delete(threads);
    clearTimeout(spare?.timer);
    const suits = program === PREDICTION_KERNELS || program === spare?.pool.program;
    if (spare && suits && !spare.pool.fault) return spare.pool;
    spare?.pool.destroy();
    return new ThreadPool(threads, program);
  }

  private constructor(threads: number, program: Program) {
    const { module, memory } = loadKernels(program, threads > 1);
    this.program = program;
    this.threads = threads;
    this.queue = new TaskQueue(module, memory, 0);
    this.heap = new Heap(memory, () => this.queue.refresh());
    try {
      for (let thread = 1; thread < threads; thread++)
        this.workers.push(spawnWorker({ module, memory, thread }, (cause) => this.fail(cause)));
    } catch (cause) {
      // The first job reports it, and its release ends the workers that did start.
      this.fail(cause);
    }
  }

  /**
   * Runs a job's tasks on all threads, pausing for the event loop between this thread's. It joins the
   * workers after `meanwhile`, which must not allocate or throw.
   */
  async run(kernel: KernelName, job: number, tasks: number, meanwhile?: () => void): Promise<void> {
    this.start(kernel, job, tasks);
    meanwhile?.();
    while (!this.help()) await pause();
  }

  /** For a pool of one, since a worker's death would go unheard without the event loop. */
  runSync(kernel: KernelName, job: number, tasks: number, meanwhile?: () => void): void {
    this.start(kernel, job, tasks);
    meanwhile?.();
    while (!this.help());
  }

  release(): void {
    if (this.fault || idle.has(this.threads)) {
      this.destroy();
      return;
    }
    this.heap.clear();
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

  /** Works until the job is finished (true) or the time slice is (false). */
  private help(): boolean {
    const { queue } = this;
    for (let polls = 0; !this.fault; ) {
      const unfinished = Atomics.load(queue.control, UNFINISHED);
      if (unfinished === 0) return true;
      try {
        if (!queue.runOne() && ++polls % POLLS_PER_CLOCK_READ !== 0) continue;
      } catch (cause) {
        this.fail(cause);
      }
      if (MAY_WAIT && polls > POLLS_BEFORE_NAP)
        Atomics.wait(queue.control, UNFINISHED, unfinished, NAP_MS);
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
