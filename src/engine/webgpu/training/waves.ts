// Keeps the device supplied with waves. The device decides what each wave does and starts each round
// itself, so the host only orders rounds ahead, and reads back whichever have settled after each batch.

import { checkpoint } from '../../../core/pause.js';
import { unlessAborted } from '../../../core/unless-aborted.js';
import type { RoundDraw } from '../../../tree/contract.js';
import { budgetsOf } from '../budgets.js';
import { Progress, State } from '../shaders/structs.js';
import type { DeviceFit } from './device-fit.js';
import { Pacer, type WaveCounts } from './pacer.js';
import { RoundRing, type TreeWords } from './round-ring.js';

/** With a second batch behind the first, the device stays busy while the host reads. */
const BATCHES_IN_FLIGHT = 2;

interface Batch {
  readonly waves: number;
  readonly submittedAt: number;
  /** The round that `rounds` starts from. */
  readonly firstRound: number;
  /** The progress after the batch, and the `rangesOf` each round that was ordered but not read before it. */
  readonly result: Promise<{ counts: WaveCounts; rounds: Uint32Array[][] }>;
}

function take<Item>(iterator: Iterator<Item>, count: number): Item[] {
  const items: Item[] = [];
  while (items.length < count) {
    const next = iterator.next();
    if (next.done) break;
    items.push(next.value);
  }
  return items;
}

export class Waves {
  private readonly fit: DeviceFit;
  private readonly ring: RoundRing;
  private readonly pacer: Pacer;
  private roundsRead = 0;
  private lastReadAt = 0;

  constructor(fit: DeviceFit) {
    this.fit = fit;
    this.ring = new RoundRing(fit);
    this.pacer = new Pacer(fit.task, fit.layout, budgetsOf(fit.gpu).batchWaves);
  }

  /** Yields the trees of a round for each draw. `flags` are of `ORDER`. */
  async *grow(
    draws: Iterable<RoundDraw>,
    flags: number,
    signal?: AbortSignal,
  ): AsyncIterable<TreeWords[]> {
    const waiting = draws[Symbol.iterator]();
    const inFlight: Batch[] = [];
    await checkpoint(signal);
    this.topUp(inFlight, waiting, flags);
    while (this.roundsRead < this.ring.ordered) {
      const rounds = await this.receive(inFlight.splice(0, 1)[0], signal);
      this.topUp(inFlight, waiting, flags);
      for (const trees of rounds) {
        this.fit.queue.checkBackend();
        yield trees;
      }
      await checkpoint(signal);
    }
  }

  /** Grows one round. */
  async growOne(draw: RoundDraw, flags: number, signal?: AbortSignal): Promise<TreeWords[]> {
    const trees: TreeWords[] = [];
    for await (const round of this.grow([draw], flags, signal)) trees.push(...round);
    return trees;
  }

  private topUp(inFlight: Batch[], waiting: Iterator<RoundDraw>, flags: number): void {
    const { ring, pacer } = this;
    this.fit.queue.checkBackend();
    const ahead = Math.min(pacer.lookahead, this.fit.layout.ring);
    ring.order(take(waiting, this.roundsRead + ahead - ring.ordered), flags);
    while (inFlight.length < BATCHES_IN_FLIGHT && this.roundsRead < ring.ordered) {
      const waves = pacer.nextBatch(ring.ordered - this.roundsRead, inFlight[0]?.waves ?? 0);
      if (waves === 0) return;
      inFlight.push(this.submit(waves));
    }
  }

  private submit(waves: number): Batch {
    const { queue, wave, shared } = this.fit;
    const submittedAt = performance.now();
    const firstRound = this.roundsRead;
    queue.dispatch(Array.from({ length: waves }, () => wave).flat());
    const ranges = Array.from({ length: this.ring.ordered - firstRound }, (_, index) =>
      this.ring.rangesOf(firstRound + index),
    );
    const progress = { buffer: shared.state, start: State.at.progress, length: Progress.words };
    const result = queue.read([progress, ...ranges.flat()]).then(([words, ...rest]) => ({
      counts: {
        settled: words[Progress.at.settled],
        busyWaves: words[Progress.at.busyWaves],
        settledWaves: words[Progress.at.settledWaves],
      },
      rounds: ranges.map(({ length }) => rest.splice(0, length)),
    }));
    // Nothing waits for a batch that is still in flight when the fit ends.
    result.catch(() => {});
    return { waves, submittedAt, firstRound, result };
  }

  /** Waits for a batch, and returns the rounds that settled in it. */
  private async receive(batch: Batch, signal?: AbortSignal): Promise<TreeWords[][]> {
    const { counts, rounds } = await unlessAborted(batch.result, signal);
    const startedAt = Math.max(batch.submittedAt, this.lastReadAt);
    this.lastReadAt = performance.now();
    this.pacer.record(counts, batch.waves, this.lastReadAt - startedAt);
    const settled: TreeWords[][] = [];
    for (; this.roundsRead < counts.settled; this.roundsRead++)
      settled.push(
        await this.ring.treesOf(this.roundsRead, rounds[this.roundsRead - batch.firstRound]),
      );
    return settled;
  }
}
