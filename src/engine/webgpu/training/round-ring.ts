// The host's side of the rings through which it orders rounds and gets their trees back.
import { EnsembleError } from '../../../core/errors.js';
import { spans } from '../../../core/math.js';
import { ALL_ROWS, type RoundDraw } from '../../../tree/contract.js';
import type { Words } from '../checked-queue.js';
import {
  ORDER,
  RoundOrder,
  Schedule,
  State,
  TreeCounters,
  TreeOrder,
  treeStructs,
} from '../shaders/structs.js';
import type { DeviceFit } from './device-fit.js';

/** A round with room for more words of records than this is read in two steps: its sizes, and then that much. */
const INLINE_WORDS = 2 ** 20;

/** A finished tree as the device left it: its `TreeCounters` with the sums after them, and its records. */
export interface TreeWords {
  readonly counters: Uint32Array;
  readonly records: Uint32Array;
}

export class RoundRing {
  /** How many rounds have been ordered. */
  ordered = 0;
  private readonly fit: DeviceFit;
  private readonly recordWords: number;
  /** The room for one tree's records. */
  private readonly treeRecordWords: number;

  constructor(fit: DeviceFit) {
    this.fit = fit;
    this.recordWords = treeStructs(fit.task.leafWidth).Record.words;
    this.treeRecordWords = (2 * fit.layout.leaves - 1) * this.recordWords;
  }

  /** Orders a round for each draw. Their entries in the ring must have been read. `flags` are of `ORDER`. */
  order(draws: readonly RoundDraw[], flags: number): void {
    if (draws.length === 0) return;
    const { buffers, queue, shared } = this.fit;
    const first = this.ordered;
    this.ordered += draws.length;
    queue.send((encoder) => {
      for (const [index, draw] of draws.entries()) {
        this.writeOrder(first + index, draw, flags);
        const { buffer, start, length } = this.countersOf(first + index);
        encoder.clearBuffer(buffer, 4 * start, 4 * length);
      }
      buffers.write(shared.schedule, Uint32Array.of(this.ordered), 4 * Schedule.at.ordered);
    });
  }

  /** What to read back along with the progress, in case the round has settled. */
  rangesOf(round: number): Words[] {
    const { trees } = this.fit.layout;
    const length = trees * this.treeRecordWords;
    const counters = this.countersOf(round);
    return length > INLINE_WORDS ? [counters] : [counters, this.recordsOf(round, 0, length)];
  }

  /** Returns a settled round's trees, given the words of its `rangesOf`. */
  async treesOf(round: number, [all, inline]: readonly Uint32Array[]): Promise<TreeWords[]> {
    const { layout, queue } = this.fit;
    // A forest's last round may have fewer trees, and the others then have no records.
    const counters = spans(all.length, layout.treeWords)
      .map((span) => all.subarray(...span))
      .filter((words) => words[TreeCounters.at.records] > 0);
    if (counters.some((words) => words[TreeCounters.at.isCutShort])) {
      throw new EnsembleError(
        'OUT_OF_MEMORY',
        `A tree needs more than the ${layout.leaves} leaves that fit in one GPU buffer. ` +
          "Limit maxLeaves, maxDepth or minSamplesLeaf, or use engine 'simd'.",
      );
    }
    const sizes = counters.map((words) => words[TreeCounters.at.records] * this.recordWords);
    const records = inline
      ? sizes.map((size, tree) => inline.subarray(tree * this.treeRecordWords).subarray(0, size))
      : await queue.read(sizes.map((size, tree) => this.recordsOf(round, tree, size)));
    return counters.map((words, tree) => ({ counters: words, records: records[tree] }));
  }

  private writeOrder(round: number, { trees, sample }: RoundDraw, flags: number): void {
    const { buffers, shared, layout, task } = this.fit;
    const entry = round % layout.ring;
    const { seed: sampleSeed, limit: sampleLimit } = sample ?? ALL_ROWS;
    const allFlags = flags | (sample ? ORDER.isSampled : 0);
    const order = RoundOrder.pack({
      sampleSeed,
      sampleLimit,
      trees: trees.length,
      flags: allFlags,
    });
    buffers.write(shared.schedule, order, entry * order.byteLength);

    const stride = TreeOrder.words + task.table.features.length;
    const words = new Uint32Array(layout.trees * stride);
    for (const [tree, { seed, features }] of trees.entries()) {
      const minGain = task.policy.minGain === 'untilPure' ? 0 : task.policy.minGain[tree];
      words.set(TreeOrder.pack({ seed, minGain, features: features.length }), tree * stride);
      words.set(features, tree * stride + TreeOrder.words);
    }
    buffers.write(shared.draws, words, entry * words.byteLength);
  }

  private countersOf(round: number): Words {
    const { ring, trees, treeWords, spanWords } = this.fit.layout;
    const length = trees * treeWords;
    const start = State.at.counters + spanWords + (round % ring) * length;
    return { buffer: this.fit.shared.state, start, length };
  }

  private recordsOf(round: number, tree: number, length: number): Words {
    const { ring, trees } = this.fit.layout;
    const start = ((round % ring) * trees + tree) * this.treeRecordWords;
    return { buffer: this.fit.shared.records, start, length };
  }
}
