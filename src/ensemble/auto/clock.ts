import type { FitSession } from '../session.js';

/** A booster stops growing after this share of its time, and has the rest to predict its fold. */
const GROWING_SHARE = 0.85;
const OUT_OF_TIME = Symbol('out of time');
/** The longest delay that a timer takes. */
const MAX_DELAY = 2 ** 31 - 1;

/** Keeps a fit within its time limit, which counts from the call of `fit`. */
export class Clock {
  constructor(
    private readonly session: FitSession,
    private readonly limit = Infinity,
  ) {}

  private get left(): number {
    return this.limit - this.session.progress.seconds;
  }

  allows(seconds: number): boolean {
    return seconds < this.left;
  }

  /**
   * Runs one of `fits` fits that share the time left. A booster ends with the rounds that it has. If the fit
   * `mayFail`, it is also aborted at the limit, and the result is undefined.
   */
  async run<Result>(
    fits: number,
    mayFail: boolean,
    work: (session: FitSession) => Promise<Result>,
  ): Promise<Result | undefined> {
    const { session, left } = this;
    if (left === Infinity) return work(session);
    const deadline = performance.now() + (1000 * GROWING_SHARE * left) / fits;
    const timed = { ...session, options: { ...session.options, deadline } };
    if (!mayFail) return work(timed);
    if (left <= 0) return undefined;
    session.signal?.throwIfAborted();
    const stop = new AbortController();
    const passOn = (): void => stop.abort(session.signal?.reason);
    const timer = setTimeout(() => stop.abort(OUT_OF_TIME), Math.min(1000 * left, MAX_DELAY));
    session.signal?.addEventListener('abort', passOn);
    try {
      return await work({ ...timed, signal: stop.signal });
    } catch (error) {
      if (error === OUT_OF_TIME) return undefined;
      throw error;
    } finally {
      clearTimeout(timer);
      session.signal?.removeEventListener('abort', passOn);
    }
  }
}
