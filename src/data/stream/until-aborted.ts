import { pause } from '../../core/pause.js';
import { unlessAborted } from '../../core/unless-aborted.js';

/** Yields a generator's items. An abort ends the wait for an item, even if its download has stalled. */
export async function* untilAborted<Item>(
  items: AsyncGenerator<Item>,
  signal?: AbortSignal,
): AsyncGenerator<Item> {
  if (!signal) return yield* items;
  let isBusy = false;
  try {
    for (;;) {
      signal.throwIfAborted();
      isBusy = true;
      const next = await unlessAborted(items.next(), signal);
      isBusy = false;
      if (next.done) return;
      yield next.value;
    }
  } finally {
    // A generator that is busy closes only after its current item, so do not wait for that. Nobody
    // is left to receive its error.
    const closing = items.return(undefined);
    await (isBusy ? Promise.race([closing.catch(() => {}), pause()]) : closing);
  }
}
