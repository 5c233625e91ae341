// Rules out the features that cannot hold a node's best split, in trees of one gradient column with no
// constraints. Sparse columns have nearly a bin for each entry, so their full histogram is too large for a
// cache. A histogram of groups of bins is a tenth of the size, and bounds the score of every cut in a group.
// Only a group whose bound beats the best cut so far is read entry by entry.
import type { GrowthPolicy } from '../../../tree/contract.js';
import type { SparseCells } from './cells.js';
import { GroupScan, MAGNITUDE, WIDTH } from './group-scan.js';
import { type BinGroups, groupBins } from './groups.js';
import { COUNT, GRADIENTS, HESSIAN, type Range, type TreeRows } from './histogram.js';
import type { SearchedNode } from './search.js';

/** The bytes for the histograms that nodes keep, so that a larger child's comes by subtraction. */
const BUDGET = 2 ** 25;

export class Screen {
  private readonly layout: BinGroups;
  /** By node id, [groups, WIDTH] and the node's rows. */
  private readonly kept = new Map<number, { sums: Float64Array; rows: number }>();
  private readonly spare: Float64Array[] = [];
  private readonly groups: number;
  /** A histogram and [features] counts, both of which are 0 between calls. */
  private readonly scratch: Float64Array;
  private readonly counts: Int32Array;

  constructor(
    private readonly cells: SparseCells,
    private readonly rules: GrowthPolicy['rules'],
  ) {
    this.layout = groupBins(cells, rules.minSamplesLeaf);
    this.groups = this.layout.groupStarts.length - 1;
    this.scratch = new Float64Array(WIDTH * this.groups);
    this.counts = new Int32Array(cells.zeroBin.length);
  }

  beginRound(): void {
    for (const { sums } of this.kept.values()) this.spare.push(sums);
    this.kept.clear();
  }

  /** Hands a parent's histogram to its larger child, less the smaller child's rows, which are `range`. */
  divide(parent: number, [smaller, larger]: readonly number[], rows: TreeRows, range: Range): void {
    const kept = this.kept.get(parent);
    if (!kept) return;
    const { sums } = kept;
    this.kept.delete(parent);
    if (this.entriesIn(rows, range) < this.groups) this.addRows(sums, rows, range, -1);
    else {
      const part = this.build(smaller, rows, range);
      for (let at = 0; at < sums.length; at++) sums[at] -= part[at];
    }
    this.kept.set(larger, { sums, rows: kept.rows - (range[1] - range[0]) });
  }

  /** An estimate, which takes all rows to be equally long. */
  private entriesIn({ order }: TreeRows, [begin, end]: Range): number {
    return ((end - begin) * this.cells.rowCells.length) / order.length;
  }

  /** Returns the features that may hold the best split. */
  candidates(
    id: number,
    rows: TreeRows,
    range: Range,
    node: Omit<SearchedNode, 'histogram'>,
  ): number[] {
    const { layout, scratch, counts } = this;
    let best: number[];
    if (this.entriesIn(rows, range) < this.groups) {
      // In a small node few features can fill a leaf, so only their groups are filled, scanned and cleared.
      const common = this.commonFeatures(rows, range);
      for (const feature of common) counts[feature] = 1;
      this.addRows(scratch, rows, range, 1, counts);
      best = this.bestFeatures(scratch, common, rows, range, node);
      for (const feature of common) {
        counts[feature] = 0;
        scratch.fill(
          0,
          WIDTH * layout.runStarts[2 * feature],
          WIDTH * layout.runStarts[2 * feature + 2],
        );
      }
    } else {
      const sums = this.kept.get(id)?.sums ?? this.build(id, rows, range);
      best = this.bestFeatures(sums, layout.features, rows, range, node);
    }
    return [
      ...new Set(best),
      ...layout.withMissing.filter((feature) => node.allowed?.[feature] !== 0),
    ];
  }

  /** The features that have enough entries in these rows to fill a leaf. */
  private commonFeatures({ order }: TreeRows, [begin, end]: Range): number[] {
    const { rowStarts, rowFeatures } = this.cells;
    const { counts } = this;
    const { minSamplesLeaf } = this.rules;
    const common: number[] = [];
    for (const row of order.subarray(begin, end)) {
      for (let at = rowStarts[row], last = rowStarts[row + 1]; at < last; at++)
        if (++counts[rowFeatures[at]] === minSamplesLeaf) common.push(rowFeatures[at]);
    }
    for (const row of order.subarray(begin, end))
      for (let at = rowStarts[row], last = rowStarts[row + 1]; at < last; at++)
        counts[rowFeatures[at]] = 0;
    return common;
  }

  /** Past the budget, the smallest node gives up its histogram. */
  private build(id: number, rows: TreeRows, range: Range): Float64Array {
    const { kept, spare, groups } = this;
    if (spare.length === 0 && kept.size > 1 && 8 * WIDTH * groups * kept.size > BUDGET) {
      const [smallest, { sums }] = [...kept].reduce((a, b) => (b[1].rows < a[1].rows ? b : a));
      kept.delete(smallest);
      spare.push(sums);
    }
    const sums = spare.pop()?.fill(0) ?? new Float64Array(WIDTH * groups);
    this.addRows(sums, rows, range, 1);
    kept.set(id, { sums, rows: range[1] - range[0] });
    return sums;
  }

  /** With a `sign` of −1 it takes the rows away. `only` is [features], 0 to skip. */
  private addRows(
    sums: Float64Array,
    { order, pairs }: TreeRows,
    [begin, end]: Range,
    sign: number,
    only?: Int32Array,
  ): void {
    const { rowGroups } = this.layout;
    const { rowStarts, rowFeatures } = this.cells;
    for (let position = begin; position < end; position++) {
      const row = order[position];
      const hessian = sign * pairs[2 * row + 1];
      if (hessian === 0) continue;
      const gradient = sign * pairs[2 * row];
      const magnitude = sign * Math.abs(gradient);
      for (let at = rowStarts[row], last = rowStarts[row + 1]; at < last; at++) {
        if (only !== undefined && only[rowFeatures[at]] === 0) continue;
        const cell = WIDTH * rowGroups[at];
        sums[cell + COUNT] += sign;
        sums[cell + HESSIAN] += hessian;
        sums[cell + GRADIENTS] += gradient;
        sums[cell + MAGNITUDE] += magnitude;
      }
    }
  }

  private bestFeatures(
    sums: Float64Array,
    features: readonly number[],
    rows: TreeRows,
    range: Range,
    node: Omit<SearchedNode, 'histogram'>,
  ): number[] {
    const scan = new GroupScan(this.layout, this.rules, node);
    for (const feature of features) if (node.allowed?.[feature] !== 0) scan.bound(sums, feature);
    return scan.refine(rows, range);
  }
}
