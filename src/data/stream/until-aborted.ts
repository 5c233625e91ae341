import { pause } from '../../core/pause.js';

/** Yields a generator's items. An abort ends the wait for an item, even if its download has stalled. */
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
    // A generator that is busy closes only after its current item, so do not wait for that. Nobody
    // is left to receive its error.
    const closing = items.return(undefined);
    await (interrupt ? Promise.race([closing.catch(() => {}), pause()]) : closing);
  }
}
