// Partitions and searches the nodes of sparse rows, for the TypeScript grower. The work for a node is in
// proportion to its entries, or to those of the columns that it drew.
import { checkpoint } from '../../../core/pause.js';
import type { SparseTable } from '../../../data/binned-table.js';
import { hasBin } from '../../../tree/bin-set.js';
import { isConstrained, type RoundDraw, type TrainingTask } from '../../../tree/contract.js';
import type { Sums } from '../../../tree/gain.js';
import type { NodeSplitter } from '../../../tree/grower.js';
import type { GrowingNode } from '../../../tree/growing-node.js';
import { visitNodeFeatures } from '../../../tree/node-features.js';
import type { Partition, Split } from '../../../tree/splitter.js';
import { listCells, type SparseCells } from './cells.js';
import {
  COUNT,
  GRADIENTS,
  HESSIAN,
  type Range,
  SparseHistogram,
  type TreeRows,
} from './histogram.js';
import { Screen } from './screen.js';
import { type SearchedNode, SparseSearch } from './search.js';

export interface RoundTree extends TreeRows {
  readonly scales: SearchedNode['scales'];
}

export class SparseSplitter implements NodeSplitter {
  readonly nodesPerStep: number;
  readonly drawsFeatures = true;
  /** By node id. */
  ranges: Range[] = [];
  private readonly cells: SparseCells;
  private readonly search: SparseSearch;
  private readonly scratch: SparseHistogram;
  /** [features] the entries of the node that is being searched. */
  private readonly allowed: Uint32Array;
  private readonly screen?: Screen;
  /** [features] 1 for each whose cells are being filled. */
  private readonly passed: Uint32Array;
  private trees: readonly RoundTree[] = [];
  private draw: RoundDraw = { trees: [] };
  private signal?: AbortSignal;

  constructor(
    private readonly task: TrainingTask,
    table: SparseTable,
  ) {
    const { policy, leafWidth } = task;
    const width = GRADIENTS + leafWidth;
    // A tree with no limit on leaves keeps every split, so expanding all at once wastes nothing.
    this.nodesPerStep = policy.maxLeaves < table.rows ? 2 : 2 ** 16;
    this.cells = listCells(table, policy.rules.minSamplesLeaf);
    this.search = new SparseSearch(this.cells, policy, width);
    this.scratch = new SparseHistogram(this.cells, width);
    this.allowed = new Uint32Array(table.features.length);
    this.passed = new Uint32Array(table.features.length);
    if (leafWidth === 1 && !isConstrained(policy) && !policy.randomCuts)
      this.screen = new Screen(this.cells, policy.rules);
  }

  beginRound(trees: readonly RoundTree[], draw: RoundDraw, signal?: AbortSignal): void {
    this.screen?.beginRound();
    Object.assign(this, { trees, draw, signal });
    this.ranges = trees.map(() => [0, this.task.table.rows]);
  }

  async step(
    partitions: readonly Partition[],
    nodes: readonly GrowingNode[],
    count: number,
  ): Promise<Split[]> {
    for (const partition of partitions) this.partition(partition);
    const splits: Split[] = [];
    for (const node of nodes) {
      await checkpoint(this.signal);
      splits.push(this.bestSplit(node, count));
    }
    return splits;
  }

  /** Whether the node's rows of the sample all have the same numeric targets. */
  hasOneTarget({ id, tree }: GrowingNode, targets: readonly Float64Array[]): boolean {
    const { order, pairs } = this.trees[tree];
    let first = -1;
    for (let [position, end] = this.ranges[id]; position < end; position++) {
      const row = order[position];
      if (pairs[2 * row + 1] === 0) continue;
      if (first < 0) first = row;
      for (const values of targets) if (values[row] !== values[first]) return false;
    }
    return true;
  }

  /** The rows of the zero bin stay where they are, and those of the other side move to the range's end. */
  private partition({ parent, left, right, feature, leftBins }: Partition): void {
    const { columnStarts, columnRows, columnBins, zeroBin } = this.cells;
    const rows = this.trees[parent.tree];
    const { order, positions } = rows;
    const [begin, end] = this.ranges[parent.id];
    const zeroGoesLeft = hasBin(leftBins, zeroBin[feature]);
    let middle = end;
    for (let at = columnStarts[feature]; at < columnStarts[feature + 1]; at++) {
      const row = columnRows[at];
      const position = positions[row];
      if (position < begin || position >= end || hasBin(leftBins, columnBins[at]) === zeroGoesLeft)
        continue;
      const other = order[--middle];
      order[position] = other;
      positions[other] = position;
      order[middle] = row;
      positions[row] = middle;
    }
    const [stays, moves] = zeroGoesLeft ? [left, right] : [right, left];
    this.ranges[stays.id] = [begin, middle];
    this.ranges[moves.id] = [middle, end];

    const [smaller, larger] = middle - begin < end - middle ? [stays, moves] : [moves, stays];
    this.screen?.divide(parent.id, [smaller.id, larger.id], rows, this.ranges[smaller.id]);
  }

  private entriesOf(features: readonly number[]): number {
    const { columnStarts } = this.cells;
    return features.reduce(
      (sum, feature) => sum + columnStarts[feature + 1] - columnStarts[feature],
      0,
    );
  }

  /** Fills `scratch` for some features, by their columns or by the node's rows, whichever reads less. */
  private fill(rows: TreeRows, range: Range, features: readonly number[]): void {
    const { scratch, passed } = this;
    const rowEntries = ((range[1] - range[0]) * this.cells.rowCells.length) / rows.order.length;
    if (this.entriesOf(features) < rowEntries) {
      for (const feature of features) scratch.addColumn(rows, range, feature);
      return;
    }
    for (const feature of features) passed[feature] = 1;
    scratch.addRows(rows, range, passed);
    for (const feature of features) passed[feature] = 0;
  }

  private bestSplit(node: GrowingNode, count: number): Split {
    const { task, allowed, scratch } = this;
    const rows = this.trees[node.tree];
    const range = this.ranges[node.id];
    const drawn: number[] = [];
    const isLimited = visitNodeFeatures(
      task,
      this.draw.trees[node.tree],
      node,
      count,
      (feature, entry) => {
        allowed[feature] = entry;
        drawn.push(feature);
      },
    );
    const searched = {
      totals: node.parent ? toCell(node.sums, rows.scales) : sumRows(rows, range, scratch.width),
      bounds: node.bounds,
      allowed: isLimited ? allowed : undefined,
      scales: rows.scales,
    };
    // The screen's histogram has every feature, which repays its cost only if the node searches many.
    const isWide = !isLimited || 8 * this.entriesOf(drawn) > this.cells.rowCells.length;
    const screened = isWide ? this.screen?.candidates(node.id, rows, range, searched) : undefined;
    if (screened || isLimited) this.fill(rows, range, screened ?? drawn);
    else scratch.addRows(rows, range);
    const split = this.search.bestSplit({ ...searched, histogram: scratch });
    scratch.clear();
    for (const feature of drawn) allowed[feature] = 0;
    return split;
  }
}

/** The scales are powers of two, so this undoes `toSums` exactly. */
function toCell({ count, hessian, gradients }: Sums, scales: RoundTree['scales']): Float64Array {
  return Float64Array.of(count, hessian * scales[1], ...gradients.map((sum) => sum * scales[0]));
}

function sumRows(
  { order, pairs, pitch }: TreeRows,
  [begin, end]: Range,
  width: number,
): Float64Array {
  const totals = new Float64Array(width);
  for (let position = begin; position < end; position++) {
    const row = order[position];
    if (pairs[2 * row + 1] === 0) continue;
    totals[COUNT]++;
    totals[HESSIAN] += pairs[2 * row + 1];
    for (let k = 0; k < width - GRADIENTS; k++)
      totals[GRADIENTS + k] += pairs[2 * (k * pitch + row)];
  }
  return totals;
}
