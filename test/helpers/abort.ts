import assert from 'node:assert/strict';

/** Runs `job` once for each time that it looks at its signal, aborting it there. Returns how often. */
export async function abortEverywhere(job, afterEach = () => {}) {
  for (let moment = 0; ; moment++) {
    const controller = new AbortController();
    const { signal } = controller;
    const reason = new Error(`aborted at moment ${moment}`);
    let looks = 0;
    signal.throwIfAborted = () => {
      if (looks++ === moment) controller.abort(reason);
      AbortSignal.prototype.throwIfAborted.call(signal);
    };
    const [outcome] = await Promise.allSettled([job(signal)]);
    if (!signal.aborted) {
      assert.equal(outcome.reason, undefined);
      assert.ok(moment > 0, 'the job never looked at its signal');
      return moment;
    }
    assert.equal(outcome.reason, reason);
    afterEach();
  }
}
