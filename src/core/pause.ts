/** How long work may hold the event loop: about one frame. */
const SLICE_MS = 16;

let sliceStart = 0;

/** Whether more than `SLICE_MS` has passed since the last `pause`. */
export function sliceIsSpent(): boolean {
  return performance.now() - sliceStart > SLICE_MS;
}

/** Lets timers, I/O and rendering run. Awaiting a resolved promise would not. */
export async function pause(): Promise<void> {
  await new Promise<void>((resolve) => {
    if (typeof setImmediate === 'function') setImmediate(resolve);
    // Jest's jsdom environment has neither.
    else if (typeof MessageChannel !== 'function') setTimeout(resolve);
    else {
      // Browsers delay nested timers by 4 ms, or a second in a hidden tab, but not messages.
      const { port1, port2 } = new MessageChannel();
      port1.addEventListener('message', () => {
        port1.close();
        resolve();
      });
      port1.start();
      port2.postMessage(null);
    }
  });
  sliceStart = performance.now();
}

/** Yields to the event loop if the time slice is spent, and throws if `signal` has aborted. */
export async function checkpoint(signal?: AbortSignal): Promise<void> {
  if (sliceIsSpent()) await pause();
  signal?.throwIfAborted();
}
