// A worker's whole program. The build inlines it as text, so that no bundler has to find it.
import { type Addon, importsOf } from './native-loops.js';
import { REMAINING, TaskQueue } from './task-queue.js';

export interface WorkerData {
  readonly module: WebAssembly.Module;
  readonly memory: WebAssembly.Memory;
  readonly thread: number;
  readonly addon?: Addon;
}

/** The build makes two workers. Only the one for the training binary has its imports. */
declare const FOR_TRAINING: boolean;

/** The next job of a tree comes within microseconds, and waking from sleep takes longer. */
const POLLS_BEFORE_SLEEP = 20_000;

function work({ module, memory, thread, addon }: WorkerData): never {
  const queue = new TaskQueue(module, memory, thread, FOR_TRAINING ? importsOf(memory, addon) : {});
  for (let idlePolls = 0; ; ) {
    if (queue.runOne()) idlePolls = 0;
    else if (++idlePolls > POLLS_BEFORE_SLEEP) {
      const remaining = Atomics.load(queue.control, REMAINING);
      if (remaining <= 0) Atomics.wait(queue.control, REMAINING, remaining);
      idlePolls = 0;
    }
  }
}

if (typeof process === 'object') work(process.getBuiltinModule('node:worker_threads').workerData);
else self.onmessage = ({ data }) => work(data);
