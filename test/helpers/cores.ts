import { onTestFinished, vi } from 'vitest';

/** A fit gets at most a thread per core, so a test of more threads must pretend to have the cores. */
export function pretendCores(cores) {
  const os = process.getBuiltinModule('node:os');
  const spy = vi.spyOn(os, 'availableParallelism').mockReturnValue(cores);
  onTestFinished(() => spy.mockRestore());
}

const started = [];
process.on('worker', (worker) => started.push(worker));

export const runningWorkers = () => started.filter(({ threadId }) => threadId !== -1);
