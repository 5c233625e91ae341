// A worker's whole program. The build inlines it as text, so that no bundler has to find it.
import { NEWS, SERVED, type Summons } from './board.js';
import { importsOf } from './native-loops.js';
import { TaskQueue } from './task-queue.js';

/** The build makes two workers. Only the one for the training binary has its imports. */
declare const FOR_TRAINING: boolean;

/** The next job of a tree comes within microseconds, and waking from sleep takes longer. */
const POLLS_BEFORE_SLEEP = 20_000;
const queues = new Map<number, TaskQueue>();

/** Takes one workspace's tasks until the workers are wanted elsewhere, which another message says. */
function serve({ board, thread, id, kernels }: Summons): void {
  if (kernels) {
    const { module, memory, addon } = kernels;
    const imports = FOR_TRAINING ? importsOf(memory, addon) : {};
    queues.set(id, new TaskQueue(module, memory, thread, imports));
  }
  const queue = queues.get(id) as TaskQueue;
  for (let idlePolls = 0; ; ) {
    // This is read first, so that any news after the checks below ends the sleep.
    const news = Atomics.load(board, NEWS);
    if (Atomics.load(board, SERVED) !== id) return;
    if (queue.runOne()) idlePolls = 0;
    else if (++idlePolls > POLLS_BEFORE_SLEEP) {
      Atomics.wait(board, NEWS, news);
      idlePolls = 0;
    }
  }
}

if (typeof process === 'object')
  process.getBuiltinModule('node:worker_threads').parentPort?.on('message', serve);
else self.onmessage = ({ data }) => serve(data);
