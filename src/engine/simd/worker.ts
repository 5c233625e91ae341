// A worker's whole program. The build inlines it as text, so that no bundler has to find it.
import { REMAINING, TaskQueue } from './task-queue.js';

export interface WorkerData {
  readonly module: WebAssembly.Module;
  readonly memory: WebAssembly.Memory;
  readonly thread: number;
}

/** The next job of a tree comes within microseconds, and waking from sleep takes longer. */
const POLLS_BEFORE_SLEEP = 20_000;

function work({ module, memory, thread }: WorkerData): never {
  const queue = new TaskQueue(module, memory, thread);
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
