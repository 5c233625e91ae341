// Finds a node's best split in a sparse histogram, by the rules of `Split` in tree/splitter.ts. Scores
// are those of kernels/scan.ts, so that the dense form of the rows gives the same trees.
import { BINS, MISSING_BIN } from '../../../data/bins.js';
import { addBin, BIN_SET_WORDS } from '../../../tree/bin-set.js';
import { type GrowthPolicy, isConstrained } from '../../../tree/contract.js';
import { type Bounds, gainOf, newtonStep, type Sums } from '../../../tree/gain.js';
import { cutDrawOf, priorityOf } from '../../../tree/node-features.js';
import type { Split } from '../../../tree/splitter.js';
import type { SparseCells } from './cells.js';
import { COUNT, GRADIENTS, HESSIAN, type SparseHistogram } from './histogram.js';

export interface SearchedNode {
  readonly histogram: SparseHistogram;
  /** The node's sums, in the layout of a cell. */
  readonly totals: Float64Array;
  readonly bounds: Bounds;
  /** [features] the entries of `drawNodeFeatures`, or undefined to allow every feature. */
  readonly allowed?: Uint32Array;
  /** What the gradients and the hessians were multiplied by. */
  readonly scales: readonly [gradient: number, hessian: number];
}

interface Cut {
  readonly score: number;
  /** The last bin on the left. */
  readonly bin: number;
  readonly missingLeft: boolean;
}

const NO_CUT: Cut = { score: -1, bin: 0, missingLeft: false };

export function toSums(cell: Float64Array, [gradient, hessian]: SearchedNode['scales']): Sums {
  const gradients = Array.from(cell.subarray(GRADIENTS), (sum) => sum / gradient);
  return { count: cell[COUNT], hessian: cell[HESSIAN] / hessian, gradients };
}

export class SparseSearch {
  /** [BINS, width] one feature's cells, with that of its zero bin filled in. */
  private readonly bins: Float64Array;
  /** The occupied bins of that feature, without the missing one. */
  private readonly occupied: number[] = [];
  private readonly left: Float64Array;

  constructor(
    private readonly cells: SparseCells,
    private readonly policy: GrowthPolicy,
    private readonly width: number,
  ) {
    this.bins = new Float64Array(BINS * width);
    this.left = new Float64Array(width);
  }

  bestSplit(node: SearchedNode): Split {
    const { histogram, allowed } = node;
    const { policy } = this;
    let [best, bestScore, bestPriority] = [-1, -1, 0];
    for (const feature of histogram.touched) {
      const entry = allowed ? allowed[feature] : 1;
      if (entry === 0 || histogram.counts[feature] < policy.rules.minSamplesLeaf) continue;
      const { score } = this.bestCut(node, feature);
      if (score < 0 || score < bestScore) continue;
      const priority = priorityOf(entry);
      if (score === bestScore && (priority - bestPriority || best - feature) < 0) continue;
      [best, bestScore, bestPriority] = [feature, score, priority];
    }
    return this.describe(node, best);
  }

  private loadBins({ histogram: { sums }, totals }: SearchedNode, feature: number): void {
    const { bins, occupied, width } = this;
    const { firstCell, zeroBin } = this.cells;
    const [first, zero] = [firstCell[feature] * width, zeroBin[feature] * width];
    const count = firstCell[feature + 1] - firstCell[feature];
    for (let k = 0; k < width; k++) bins[zero + k] = totals[k];
    for (let bin = 0, at = 0; bin < count; bin++, at += width) {
      if (at === zero) continue;
      bins[at + COUNT] = sums[first + at + COUNT];
      for (let k = 0; k < width && (bin === MISSING_BIN || bins[at + COUNT] > 0); k++) {
        bins[at + k] = sums[first + at + k];
        bins[zero + k] -= bins[at + k];
      }
    }
    occupied.length = 0;
    for (let bin = 1; bin < count; bin++) if (bins[bin * width + COUNT] > 0) occupied.push(bin);
  }

  /** The last occupied bin, short of the highest, whose position is at most the drawn one. */
  private drawnCut(feature: number, entry: number, positions: Float32Array): number {
    const at = (index: number): number => positions[feature * BINS + this.occupied[index]];
    const last = this.occupied.length - 1;
    const drawn = at(0) + (cutDrawOf(entry) / 256) * (at(last) - at(0));
    let index = 0;
    while (index + 1 < last && at(index + 1) <= drawn) index++;
    return index;
  }

  /** The general scan, with missing values on the right and then on the left. */
  private bestCut(node: SearchedNode, feature: number): Cut {
    const { bins, occupied, left, width } = this;
    const { randomCuts } = this.policy;
    this.loadBins(node, feature);
    const only = randomCuts && this.drawnCut(feature, node.allowed?.[feature] ?? 1, randomCuts);
    let best = NO_CUT;
    for (const missingLeft of bins[COUNT] > 0 ? [false, true] : [false]) {
      for (let k = 0; k < width; k++) left[k] = missingLeft ? bins[k] : 0;
      for (let index = 0; index < occupied.length; index++) {
        for (let k = 0; k < width; k++) left[k] += bins[occupied[index] * width + k];
        if (index !== (only ?? index)) continue;
        const score = this.scoreOfLeft(node, feature, index === occupied.length - 1);
        if (score > best.score) best = { score, bin: occupied[index], missingLeft };
      }
    }
    return best;
  }

  /** Returns −1 if the rules forbid the cut whose left side is `this.left`. */
  private scoreOfLeft(
    { totals, scales, bounds }: SearchedNode,
    feature: number,
    onlyMissingGoRight: boolean,
  ): number {
    const { left, policy } = this;
    const { l2, minSamplesLeaf, minHessian } = policy.rules;
    const rightHessian = totals[HESSIAN] - left[HESSIAN];
    if (Math.min(left[COUNT], totals[COUNT] - left[COUNT]) < minSamplesLeaf) return -1;
    if (Math.min(left[HESSIAN], rightHessian) < minHessian * scales[1]) return -1;
    if (isConstrained(policy)) {
      const sides = [left, totals.map((total, k) => total - left[k])].map((side) =>
        toSums(side, scales),
      );
      const [low, high] = sides.map((side) => newtonStep(side, policy.rules, bounds));
      const direction = onlyMissingGoRight ? 0 : (policy.monotone?.[feature] ?? 0);
      if ((high - low) * direction < 0) return -1;
      // A split that loses is still allowed, and the grower refuses it.
      return Math.max(gainOf(sides[0], sides[1], policy, bounds), 0);
    }
    const a = left[HESSIAN] + l2 * scales[1];
    const b = rightHessian + l2 * scales[1];
    let squares = 0;
    for (let k = GRADIENTS; k < left.length; k++)
      squares += (left[k] * b - (totals[k] - left[k]) * a) ** 2;
    return squares / (a * b);
  }

  private describe(node: SearchedNode, feature: number): Split {
    const { bins, occupied, width } = this;
    const { totals, scales, allowed } = node;
    const [leftBins, rightBins] = [0, 1].map(() => new Uint32Array(BIN_SET_WORDS));
    const left = feature < 0 ? totals : new Float64Array(width);
    if (feature >= 0) {
      const cut = this.bestCut(node, feature);
      for (const bin of bins[COUNT] > 0 ? [MISSING_BIN, ...occupied] : occupied) {
        const isLeft = bin === MISSING_BIN ? cut.missingLeft : bin <= cut.bin;
        addBin(isLeft ? leftBins : rightBins, bin);
        for (let k = 0; isLeft && k < width; k++) left[k] += bins[bin * width + k];
      }
    }
    const right = totals.map((total, k) => total - left[k]);
    const cutDraw = cutDrawOf(allowed?.[feature] ?? 0);
    return {
      feature,
      leftBins,
      rightBins,
      cutDraw,
      left: toSums(left, scales),
      right: toSums(right, scales),
    };
  }
}
