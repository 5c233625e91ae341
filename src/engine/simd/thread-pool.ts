// The process's one pool of workers. They follow the calling thread from one workspace to the next.
import { NEWS, SERVED, type Summons } from './board.js';
import { WORKER_SOURCE } from './generated.js';
import { type SpawnedWorker, spawnWorker } from './platform.js';

/** A workspace, as the pool sees it. */
export interface Client {
  readonly id: number;
  /** The most threads that may work in it, the calling one included. It never changes. */
  readonly threads: number;
  readonly kernels: Summons['kernels'];
  /** The worker that its kernels need, if the basic one will not do. */
  readonly workerSource?: string;
  fail(cause: unknown): void;
}

/** A worker lets go of a memory only by ending. So the workers are replaced once they pin this much. */
const MAX_PINNED_BYTES = 2 ** 25;
/** Each memory counts for at least this, since it also holds gigabytes of address space. */
const MIN_PINNED_BYTES = 2 ** 22;

let workers: { worker: SpawnedWorker; knows: Set<number> }[] = [];
let board: Int32Array;
/** The source of the running workers, and that of the next to start. */
let [runningSource, nextSource] = [WORKER_SOURCE, WORKER_SOURCE];
let served: Client | undefined;
let pinnedBytes = 0;
/** The workspaces that have ever had workers and still exist, and those with a job under way. */
const [clients, running] = [new Set<Client>(), new Set<Client>()];

function stopWorkers(): void {
  for (const { worker } of workers) worker.terminate();
  [workers, served, pinnedBytes, runningSource] = [[], undefined, 0, nextSource];
}

/** Ending a worker in the middle of a task would leave the task undone, so this waits for a lull. */
function stopWorkersIfStale(): void {
  const isStale =
    clients.size === 0 || pinnedBytes > MAX_PINNED_BYTES || runningSource !== nextSource;
  if (isStale && running.size === 0) stopWorkers();
}

function fail(cause: unknown): void {
  for (const client of [served, ...running]) client?.fail(cause);
  stopWorkers();
}

function announce(sleepers: number): void {
  Atomics.add(board, NEWS, 1);
  Atomics.notify(board, NEWS, sleepers);
}

function summon(client: Client): void {
  const { id, threads, kernels } = client;
  board ??= new Int32Array(new SharedArrayBuffer(8));
  served = client;
  Atomics.store(board, SERVED, id);
  announce(Infinity);
  for (let thread = 1; thread < threads; thread++) {
    const generation = workers;
    workers[thread - 1] ??= {
      worker: spawnWorker(runningSource, (cause) => generation === workers && fail(cause)),
      knows: new Set(),
    };
    const { worker, knows } = workers[thread - 1];
    worker.postMessage({ board, thread, id, kernels: knows.has(id) ? undefined : kernels });
    knows.add(id);
  }
}

/** Brings workers to a job that the client has published, which has `tasks` tasks for them. */
export function callWorkers(client: Client, tasks: number): void {
  nextSource = client.workerSource ?? nextSource;
  clients.add(client);
  stopWorkersIfStale();
  // Until the workers can be replaced by ones that suit it, the calling thread does the job alone.
  if ((client.workerSource ?? runningSource) !== runningSource) return;
  running.add(client);
  try {
    if (served === client) announce(tasks);
    else summon(client);
  } catch (cause) {
    fail(cause);
  }
}

export function endJob(client: Client): void {
  running.delete(client);
  stopWorkersIfStale();
}

/** Forgets a workspace whose memory has `bytes` bytes. */
export function dismiss(client: Client, bytes: number): void {
  if (!clients.delete(client)) return;
  if (served === client) served = undefined;
  pinnedBytes += Math.max(bytes, MIN_PINNED_BYTES);
  endJob(client);
}
