/** How long work may hold the event loop: about one frame. */
const SLICE_MS = 16;

let sliceStart = 0;

export function sliceIsSpent(): boolean {
  return performance.now() - sliceStart > SLICE_MS;
}

/** Lets timers, I/O and rendering run. Awaiting a resolved promise would not. */
export async function pause(): Promise<void> {
  await new Promise<void>((resolve) => {
    if (typeof setImmediate === 'function') setImmediate(resolve);
    else {
      // Browsers clamp nested timers to 4 ms, and to a second in a hidden tab; messages are not.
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

/** A point in a long job where the event loop may run and an abort takes effect. */
export async function checkpoint(signal?: AbortSignal): Promise<void> {
  if (sliceIsSpent()) await pause();
  signal?.throwIfAborted();
}
