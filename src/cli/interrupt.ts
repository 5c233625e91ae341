// Handles Ctrl-C (SIGINT), and the SIGTERM that a scheduler sends before it kills a job.

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;
type Signal = (typeof SIGNALS)[number];

export class Interrupted extends Error {
  readonly signal: Signal;

  constructor(signal: Signal, message = 'Interrupted.') {
    super(message);
    this.signal = signal;
  }
}

/** Lets `work` tidy up after the first interrupt. A second interrupt ends the process. */
export async function interruptible<Result>(
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const controller = new AbortController();
  const release = (): void => {
    for (const name of SIGNALS) process.off(name, abort);
  };
  const abort = (name: Signal): void => {
    release();
    controller.abort(new Interrupted(name));
  };
  for (const name of SIGNALS) process.on(name, abort);
  try {
    return await work(controller.signal);
  } finally {
    release();
  }
}
