// The host cannot see how far the device has got without waiting for it, so it submits waves by estimate.
// Too few cost another wait, and too many cost only waves that find nothing to do.
import { clamp } from '../../../core/math.js';
import type { DeviceTask, Layout } from './layout.js';

/** How long a batch should take: twice a readback in Firefox, and short enough for progress to look live. */
const BATCH_MS = 200;
/** The waves to submit beyond the estimate, in rounds. */
const MARGIN_ROUNDS = 0.5;
const MIN_WAVES = 4;
const MAX_WAVES = 256;
/** However slow a device is, a batch has the waves that visit this many cells, up to `SURE_WAVES`. */
const SURE_WORK = 2 ** 26;
const SURE_WAVES = 64;
/** A forest's round takes many waves, and has nothing to report before its end. */
const SURE_FOREST_WAVES = 1024;

/** The fields of the device's `Progress` that pacing needs. */
export interface WaveCounts {
  readonly settled: number;
  readonly busyWaves: number;
  readonly settledWaves: number;
}

/** Decides how many waves to submit between two readbacks. */
export class Pacer {
  private readonly minWaves: number;
  private readonly maxWaves: number;
  private batchWaves: number;
  private wavesPerRound: number;
  private counts: WaveCounts = { settled: 0, busyWaves: 0, settledWaves: 0 };

  constructor(
    { table, objective, policy, copies }: DeviceTask,
    layout: Layout,
    fixedWaves?: number,
  ) {
    const { trees, planners, leaves, jobs } = layout;
    const cells =
      table.rows * table.features.length * (copies ? 1 : objective.initialScores.length);
    const sure = copies ? SURE_FOREST_WAVES : SURE_WAVES;
    this.minWaves = fixedWaves ?? clamp(Math.floor(SURE_WORK / cells), MIN_WAVES, sure);
    this.maxWaves = fixedWaves ?? Math.max(MAX_WAVES, sure);
    // A tree takes about a wave for each level, and is about twice as deep as a balanced one.
    const levels = Math.min(policy.maxDepth, 2 * Math.log2(leaves) + leaves / (4 * jobs));
    this.wavesPerRound = Math.ceil(trees / planners) * levels + 2;
    // The first batch is one round, so that the first report of progress comes early.
    this.batchWaves = fixedWaves ?? Math.min(this.wavesFor(1), this.minWaves);
  }

  /** The rounds to order ahead of those that have been read, so that two batches find work. */
  get lookahead(): number {
    return Math.ceil((2 * this.batchWaves) / this.wavesPerRound) + 1;
  }

  /** The waves of the next batch, or 0 if those in flight should finish the `rounds` that are not yet read. */
  nextBatch(rounds: number, wavesInFlight: number): number {
    const spent = this.counts.busyWaves - this.counts.settledWaves;
    const needed = this.wavesFor(rounds) - spent - wavesInFlight;
    if (wavesInFlight > 0) return needed < MIN_WAVES ? 0 : Math.min(needed, this.batchWaves);
    // A round that has outlasted its estimate may be very deep, so its batches grow with it.
    return Math.min(Math.max(needed, spent, MIN_WAVES), this.batchWaves);
  }

  /** Learns from a batch of `waves` that took `ms`. */
  record(counts: WaveCounts, waves: number, ms: number): void {
    const rounds = counts.settled - this.counts.settled;
    if (rounds > 0) {
      const latest = (counts.settledWaves - this.counts.settledWaves) / rounds;
      this.wavesPerRound = Math.max(latest, (latest + this.wavesPerRound) / 2);
    }
    this.counts = counts;
    const timed = Math.min(Math.floor((waves * BATCH_MS) / ms), 2 * this.batchWaves);
    this.batchWaves = clamp(timed, this.minWaves, this.maxWaves);
  }

  private wavesFor(rounds: number): number {
    return Math.ceil((rounds + MARGIN_ROUNDS) * this.wavesPerRound);
  }
}
