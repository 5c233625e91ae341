import type { SparseCells } from './cells.js';

/** One tree's rows and their fixed-point derivatives, as views of WebAssembly memory. */
export interface TreeRows {
  /** [rows] the rows, of which each node has a range. */
  readonly order: Uint32Array;
  /** [rows] where each row is in `order`. */
  readonly positions: Int32Array;
  /** [leafWidth, pitch, 2] a gradient and a hessian. A hessian of 0 marks a row outside the sample. */
  readonly pairs: Int32Array;
  readonly pitch: number;
}

/** A node's rows, as positions in `TreeRows.order`. */
export type Range = readonly [begin: number, end: number];

export const COUNT = 0;
export const HESSIAN = 1;
export const GRADIENTS = 2;

/** A node's sums in each cell but the zero bins', which follow from the node's totals. They are exact. */
export class SparseHistogram {
  /** [cells, width] a count, a hessian and the gradients. */
  readonly sums: Float64Array;
  /** [features] the rows that are outside the zero bin. */
  readonly counts: Int32Array;
  /** The features that have had a row since the last `clear`. */
  readonly touched: number[] = [];

  constructor(
    private readonly cells: SparseCells,
    /** 2 + the number of gradient columns. */
    readonly width: number,
  ) {
    const features = cells.zeroBin.length;
    this.sums = new Float64Array(cells.firstCell[features] * width);
    this.counts = new Int32Array(features);
  }

  /** Adds a node's rows. `allowed` is [features], 0 to skip. */
  addRows({ order, pairs, pitch }: TreeRows, [begin, end]: Range, allowed?: Uint32Array): void {
    const { rowStarts, rowFeatures, rowCells } = this.cells;
    const { sums, counts, touched, width } = this;
    for (let position = begin; position < end; position++) {
      const row = order[position];
      const gradient = pairs[2 * row];
      const hessian = pairs[2 * row + 1];
      if (hessian === 0) continue;
      for (let at = rowStarts[row], last = rowStarts[row + 1]; at < last; at++) {
        const feature = rowFeatures[at];
        if (allowed !== undefined && allowed[feature] === 0) continue;
        if (counts[feature] === 0) touched.push(feature);
        counts[feature]++;
        const cell = rowCells[at] * width;
        sums[cell + COUNT]++;
        sums[cell + HESSIAN] += hessian;
        sums[cell + GRADIENTS] += gradient;
        for (let k = 1; k < width - GRADIENTS; k++)
          sums[cell + GRADIENTS + k] += pairs[2 * (k * pitch + row)];
      }
    }
  }

  /** Adds a node's rows for one feature, by going down its column. */
  addColumn({ positions, pairs, pitch }: TreeRows, [begin, end]: Range, feature: number): void {
    const { columnStarts, columnRows, columnBins, firstCell } = this.cells;
    const { sums, counts, touched, width } = this;
    for (let at = columnStarts[feature]; at < columnStarts[feature + 1]; at++) {
      const row = columnRows[at];
      if (positions[row] < begin || positions[row] >= end || pairs[2 * row + 1] === 0) continue;
      if (counts[feature]++ === 0) touched.push(feature);
      const cell = (firstCell[feature] + columnBins[at]) * width;
      sums[cell + COUNT]++;
      sums[cell + HESSIAN] += pairs[2 * row + 1];
      for (let k = 0; k < width - GRADIENTS; k++)
        sums[cell + GRADIENTS + k] += pairs[2 * (k * pitch + row)];
    }
  }

  clear(): void {
    const { sums, counts, width } = this;
    const { firstCell } = this.cells;
    for (const feature of this.touched) {
      counts[feature] = 0;
      for (
        let at = firstCell[feature] * width, end = firstCell[feature + 1] * width;
        at < end;
        at++
      )
        sums[at] = 0;
    }
    this.touched.length = 0;
  }
}
