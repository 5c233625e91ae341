// Runs a call's jobs in its program's one workspace. Calls that overlap take turns, so that many cost
// no more memory than one.
import { checkpoint } from '../../core/pause.js';
import type { Program } from './platform.js';
import { type Job, Workspace } from './workspace.js';

/** Lays out jobs in the workspace's memory, and yields them one after another. */
type Plan = (workspace: Workspace) => Iterable<Job>;

/** For each program, a promise that settles when the last call in line has had its turn. */
const lines = new Map<Program, Promise<unknown>>();
const inUse = new Map<Program, Workspace>();

export function runJobs(
  program: Program,
  { threads, signal }: { readonly threads: number; readonly signal?: AbortSignal },
  plan: Plan,
): Promise<void> {
  const takeTurn = async (): Promise<void> => {
    await checkpoint(signal);
    const workspace = Workspace.lease(threads, program);
    try {
      for (const job of plan(workspace)) {
        inUse.set(program, workspace);
        await workspace.run(...job);
        await checkpoint(signal);
      }
    } finally {
      inUse.delete(program);
      workspace.release();
    }
  };
  const turn = (lines.get(program) ?? Promise.resolve()).then(takeTurn);
  lines.set(
    program,
    turn.catch(() => {}),
  );
  return turn;
}

/** Like `runJobs`, on the calling thread alone. It cannot wait, so it works above any paused call. */
export function runJobsSync(program: Program, plan: Plan): void {
  const borrowed = inUse.get(program);
  const workspace = borrowed ?? Workspace.lease(1, program);
  const { top } = workspace.heap;
  try {
    for (const [kernel, job, tasks, meanwhile] of plan(workspace)) {
      meanwhile?.();
      workspace.call(kernel, job, tasks);
    }
  } finally {
    if (borrowed) workspace.heap.top = top;
    else workspace.release();
  }
}
