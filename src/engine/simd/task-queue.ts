// A lock-free task queue in the first words of shared memory. The calling thread publishes a job and
// sets REMAINING. Any thread, the caller too, claims a task by decrementing REMAINING, so a job never
// waits for a worker that has not started yet.

/** Indices into the control words. REMAINING counts the tasks that no thread has claimed. */
const REMAINING = 0;
const TASK_MASK = 2 ** 24 - 1;
const TOTAL = 1;
const KERNEL = 2;
const JOB = 3;
const PAGES = 4;
const THREADS = 5;
/** Counts the tasks not yet finished. It is on another cache line than REMAINING, which workers poll. */
export const UNFINISHED = 16;
export const CONTROL_WORDS = 32;

export const PAGE_BYTES = 65_536;

type Kernel = (job: number, task: number, thread: number) => void;

/** One thread's view of the queue, with its own instance of the kernels. */
export class TaskQueue {
  readonly kernelNames: readonly string[];
  private readonly kernels: readonly Kernel[];
  private readonly memory: WebAssembly.Memory;
  private readonly thread: number;
  private pages = 0;
  control: Int32Array;

  constructor(
    module: WebAssembly.Module,
    memory: WebAssembly.Memory,
    thread: number,
    imports?: WebAssembly.Imports,
  ) {
    const { exports } = new WebAssembly.Instance(module, { ...imports, env: { memory } });
    this.kernelNames = Object.keys(exports);
    this.kernels = Object.values(exports) as Kernel[];
    this.memory = memory;
    this.thread = thread;
    this.control = new Int32Array(memory.buffer, 0, CONTROL_WORDS);
  }

  /** Call this after the memory grows, which detaches the views of a memory that is not shared. */
  refresh(): void {
    const { buffer } = this.memory;
    this.control = new Int32Array(buffer, 0, CONTROL_WORDS);
    this.pages = buffer.byteLength / PAGE_BYTES;
  }

  publish(kernel: string, job: number, tasks: number, threads: number): void {
    const { control } = this;
    control[THREADS] = threads;
    control[TOTAL] = tasks;
    control[KERNEL] = this.kernelNames.indexOf(kernel);
    control[JOB] = job;
    control[PAGES] = this.pages;
    Atomics.store(control, UNFINISHED, tasks);
    Atomics.store(control, REMAINING, (control[REMAINING] | TASK_MASK) + 1 + tasks);
  }

  /** Runs a task on this thread, with no word to the others. */
  call(kernel: string, job: number, task: number): void {
    this.kernels[this.kernelNames.indexOf(kernel)](job, task, this.thread);
  }

  /** Runs one task, if there is one to claim. */
  runOne(): boolean {
    const { control } = this;
    // A job has scratch for only its own number of threads. The word's top bits count the jobs, so a
    // claim fails if another job has come since that number was read.
    const state = Atomics.load(control, REMAINING);
    const ticket = state & TASK_MASK;
    if (ticket === 0 || this.thread >= control[THREADS]) return false;
    if (Atomics.compareExchange(control, REMAINING, state, state - 1) !== state)
      return this.runOne();
    // The job cannot change until this task is counted as finished.
    if (control[PAGES] > this.pages) {
      // Bulk memory instructions check a per-thread size, which this brings up to date.
      this.pages = this.memory.grow(0);
    }
    this.kernels[control[KERNEL]](control[JOB], control[TOTAL] - ticket, this.thread);
    Atomics.sub(control, UNFINISHED, 1);
    return true;
  }
}
