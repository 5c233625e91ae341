// Finds the best cuts of one node in a histogram of groups of bins. With a = H_L+λ, b = H_R+λ and
// μ = G/(a+b), a cut's score is (G_L − μa)²/(a·b), up to a factor that the node's cuts share.
import type { GrowthPolicy } from '../../../tree/contract.js';
import type { BinGroups } from './groups.js';
import { COUNT, GRADIENTS, HESSIAN, type Range, type TreeRows } from './histogram.js';
import type { SearchedNode } from './search.js';

/** A group's cell also holds the sum of the gradients' magnitudes. */
export const MAGNITUDE = 3;
export const WIDTH = 4;
/** A score this close to the best may equal it, once the full search has rounded in its own way. */
const CLOSE = 1 - 1e-9;

/** A group that may hold the best cut, with the sums of its run's earlier groups. */
interface Suspect {
  readonly feature: number;
  readonly group: number;
  readonly bound: number;
  readonly count: number;
  readonly hessian: number;
  readonly gradient: number;
}

export class GroupScan {
  private readonly suspects: Suspect[] = [];
  /** Just under the best score so far. */
  private bar = 0;
  private readonly penalty: number;
  private readonly leastHessian: number;
  /** a + b, and μ. */
  private readonly whole: number;
  private readonly mean: number;
  private readonly totals: Float64Array;

  constructor(
    private readonly layout: BinGroups,
    private readonly rules: GrowthPolicy['rules'],
    { totals, scales }: Pick<SearchedNode, 'totals' | 'scales'>,
  ) {
    this.totals = totals;
    this.penalty = rules.l2 * scales[1];
    this.leastHessian = rules.minHessian * scales[1];
    this.whole = totals[HESSIAN] + 2 * this.penalty;
    this.mean = totals[GRADIENTS] / this.whole;
  }

  /** Returns a cut's score, or −1 if the rules forbid it, and raises the bar to it. */
  private score(count: number, hessian: number, gradient: number): number {
    const { totals, rules, whole } = this;
    if (count < rules.minSamplesLeaf || totals[COUNT] - count < rules.minSamplesLeaf) return -1;
    if (hessian < this.leastHessian || totals[HESSIAN] - hessian < this.leastHessian) return -1;
    const a = hessian + this.penalty;
    const excess = gradient - this.mean * a;
    const score = (excess * excess) / (a * (whole - a));
    if (CLOSE * score > this.bar) this.bar = CLOSE * score;
    return score;
  }

  /** Scores the cuts between a feature's groups, and notes each group whose inner cuts could beat them. */
  bound(sums: Float64Array, feature: number): void {
    const { penalty, whole, mean } = this;
    const { runStarts } = this.layout;
    const { minSamplesLeaf } = this.rules;
    for (let run = 2 * feature; run < 2 * feature + 2; run++) {
      let rows = 0;
      let hessians = 0;
      let gradients = 0;
      for (let group = runStarts[run], last = runStarts[run + 1]; group < last; group++) {
        const cell = WIDTH * group;
        const count = rows;
        const hessian = hessians;
        const gradient = gradients;
        rows += sums[cell + COUNT];
        hessians += sums[cell + HESSIAN];
        gradients += sums[cell + GRADIENTS];
        if (rows < minSamplesLeaf || rows === count) continue;
        // Any part of the group leaves 2(G_L − μa) within `slack` of its value half way through.
        const low = hessian + penalty;
        const high = hessians + penalty;
        const slack = sums[cell + MAGNITUDE] + Math.abs(mean) * (high - low);
        const most = 0.5 * (Math.abs(gradient + gradients - mean * (low + high)) + slack);
        const square = most * most;
        const lowProduct = low * (whole - low);
        const highProduct = high * (whole - high);
        if (square < this.bar * lowProduct && square < this.bar * highProduct) continue;
        this.score(rows, hessians, gradients);
        const product = Math.min(lowProduct, highProduct);
        const bound = product > 0 ? square / product : Infinity;
        this.suspects.push({ feature, group, bound, count, hessian, gradient });
      }
    }
  }

  /** Reads the suspect groups entry by entry, and returns the features of the best cuts. */
  refine({ positions, pairs }: TreeRows, [begin, end]: Range): number[] {
    const { groupStarts, entries } = this.layout;
    const found: [feature: number, score: number][] = [];
    for (const suspect of this.suspects) {
      if (suspect.bound < this.bar) continue;
      let { count, hessian, gradient } = suspect;
      for (
        let at = groupStarts[suspect.group], stop = groupStarts[suspect.group + 1];
        at < stop;
        at++
      ) {
        const pair = entries[at] & -2;
        const position = positions[pair >> 1];
        if (position >= begin && position < end && pairs[pair + 1] !== 0) {
          count++;
          gradient += pairs[pair];
          hessian += pairs[pair + 1];
        }
        const score = entries[at] === pair ? -1 : this.score(count, hessian, gradient);
        if (score >= this.bar) found.push([suspect.feature, score]);
      }
    }
    return found.filter(([, score]) => score >= this.bar).map(([feature]) => feature);
  }
}
