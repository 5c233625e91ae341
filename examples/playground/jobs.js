// One job at a time, since tfjs's backend is global.
import { byId } from './view/dom.js';

let queue = Promise.resolve();
let latest = new AbortController();

export function showStatus(text) {
  byId('status').textContent = text;
}

export function showError(error) {
  byId('error').textContent = error?.message ?? '';
  if (error) byId('error').scrollIntoView({ block: 'nearest' });
}

export const stop = () => latest.abort();

/** Runs `job` when those before it have ended. */
export function enqueue(job) {
  queue = queue.then(job).catch(showError);
}

/** Stops the job in hand, and runs `job(signal)` in its place. */
export function start(job) {
  stop();
  latest = new AbortController();
  const { signal } = latest;
  enqueue(async () => {
    if (signal.aborted) return;
    showError(undefined);
    byId('stop').disabled = false;
    try {
      await job(signal);
    } catch (error) {
      const wasStopped = error === signal.reason;
      showStatus(wasStopped ? 'Stopped.' : 'Could not finish.');
      if (!wasStopped) throw error;
    } finally {
      if (document.activeElement === byId('stop')) byId('train').focus();
      byId('stop').disabled = true;
    }
  });
}
