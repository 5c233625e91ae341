/**
 * How threads share out a job's tasks, through the first words of their memory. The calling thread
 * describes a job and sets REMAINING; any thread, the caller too, claims a task by decrementing it.
 * So a job never waits for a worker that has not started yet.
 */
export const REMAINING = 0;
const TOTAL = 1;
const KERNEL = 2;
const JOB = 3;
const PAGES = 4;
/** On a cache line of its own, away from the word that idle workers poll. */
export const UNFINISHED = 16;
export const CONTROL_WORDS = 32;

export const PAGE_BYTES = 65_536;

type Kernel = (job: number, task: number, thread: number) => void;

/** One thread's view of the shared job. */
export class TaskQueue {
  readonly kernelNames: readonly string[];
  private readonly kernels: readonly Kernel[];
  private readonly memory: WebAssembly.Memory;
  private readonly thread: number;
  private pages = 0;
  control: Int32Array;

  constructor(module: WebAssembly.Module, memory: WebAssembly.Memory, thread: number) {
    const { exports } = new WebAssembly.Instance(module, { env: { memory } });
    this.kernelNames = Object.keys(exports);
    this.kernels = Object.values(exports) as Kernel[];
    this.memory = memory;
    this.thread = thread;
    this.control = new Int32Array(memory.buffer, 0, CONTROL_WORDS);
  }

  /** Growing a memory that is not shared detaches its views. */
  refresh(): void {
    const { buffer } = this.memory;
    this.control = new Int32Array(buffer, 0, CONTROL_WORDS);
    this.pages = buffer.byteLength / PAGE_BYTES;
  }

  publish(kernel: string, job: number, tasks: number): void {
    const { control } = this;
    control[TOTAL] = tasks;
    control[KERNEL] = this.kernelNames.indexOf(kernel);
    control[JOB] = job;
    control[PAGES] = this.pages;
    Atomics.store(control, UNFINISHED, tasks);
    Atomics.store(control, REMAINING, tasks);
  }

  /** Runs one task, if there is one to claim. */
  runOne(): boolean {
    const { control } = this;
    if (Atomics.load(control, REMAINING) <= 0) return false;
    const ticket = Atomics.sub(control, REMAINING, 1);
    if (ticket <= 0) return false;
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
