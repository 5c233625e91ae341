import { pause } from '../../core/pause.js';

/** The items of a generator. An abort ends the wait for one, which a stalled download never would. */
export async function* untilAborted<Item>(
  items: AsyncGenerator<Item>,
  signal?: AbortSignal,
): AsyncGenerator<Item> {
  if (!signal) return yield* items;
  let interrupt: ((reason: unknown) => void) | undefined;
  const onAbort = (): void => interrupt?.(signal.reason);
  signal.addEventListener('abort', onAbort);
  try {
    for (;;) {
      signal.throwIfAborted();
      const next = await new Promise<IteratorResult<Item>>((resolve, reject) => {
        interrupt = reject;
        items.next().then(resolve, reject);
      });
      interrupt = undefined;
      if (next.done) return;
      yield next.value;
    }
  } finally {
    signal.removeEventListener('abort', onAbort);
    // A generator that is still working on an item closes after it, and nobody is left to hear.
    const closing = items.return(undefined);
    await (interrupt ? Promise.race([closing.catch(() => {}), pause()]) : closing);
  }
}
