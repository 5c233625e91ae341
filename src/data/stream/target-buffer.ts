// Accumulates the target, weight and query of each row of a stream.
import type { Cluster } from '../../core/cluster.js';
import { invalidData } from '../../core/errors.js';
import { checkLimit, MAX_ROWS } from '../../core/limits.js';
import { isDate, toScalar } from '../cells.js';
import type { RowValues } from '../read-dataset.js';
import { filterRows, type RowSelection } from '../rows.js';
import { readLabel, type Values } from '../values.js';
import { type ClassWeight, namedWeights } from '../weights.js';
import type { OpenBatch } from './batches.js';

const PAGE_BITS = 16;
const PAGE_CELLS = 2 ** PAGE_BITS;

interface Page {
  /** The page's values, in float32 until one of them needs float64. */
  numbers: Float32Array | Float64Array;
  /** 1 where the value is not a number. `numbers` then holds its index in `others`. */
  isOther?: Uint8Array;
}

/** Concatenates many batches' values in pages of typed arrays, which are off the JavaScript heap. */
class ValueBuffer implements Values {
  readonly name: string;
  readonly width?: number;
  rows = 0;
  private readonly pages: Page[] = [];
  private readonly others: unknown[] = [];
  private readonly codes = new Map<unknown, number>();

  constructor({ name, width }: Values) {
    this.name = name;
    this.width = width;
  }

  append(values: Values): void {
    const { width = 1 } = this;
    if ((values.width ?? 1) !== width) {
      throw invalidData(
        `Row ${this.rows} of ${this.name} has ${values.width ?? 1} values, but row 0 has ${width}.`,
      );
    }
    for (let row = 0, at = this.rows * width; row < values.rows; row++) {
      for (let column = 0; column < width; column++) this.write(at++, values.read(row, column));
    }
    this.rows += values.rows;
  }

  /** Returns a buffer of all the ranks' values. It is undefined if none has any. */
  static gather(cluster: Cluster, own?: ValueBuffer): ValueBuffer | undefined {
    let all: ValueBuffer | undefined;
    for (const part of cluster.gather(own)) {
      if (!part) continue;
      all ??= new ValueBuffer(part);
      // A buffer arrives as its fields alone.
      all.append(Object.assign(new ValueBuffer(part), part));
    }
    return all;
  }

  read(row: number, column: number): unknown {
    const at = row * (this.width ?? 1) + column;
    const { numbers, isOther } = this.pages[at >>> PAGE_BITS];
    const value = numbers[at % PAGE_CELLS];
    return isOther?.[at % PAGE_CELLS] ? this.others[value] : value;
  }

  private write(at: number, cell: unknown): void {
    if (at % PAGE_CELLS === 0) this.pages.push({ numbers: new Float32Array(PAGE_CELLS) });
    const page = this.pages[at >>> PAGE_BITS];
    const isNumber =
      typeof cell === 'number' ||
      isDate(cell) ||
      (typeof cell === 'bigint' && Number.isSafeInteger(Number(cell)));
    const value = isNumber ? Number(cell) : this.codeOf(cell);
    if (!isNumber) {
      page.isOther ??= new Uint8Array(PAGE_CELLS);
      page.isOther[at % PAGE_CELLS] = 1;
    }
    if (page.numbers.BYTES_PER_ELEMENT === 4 && Math.fround(value) !== value)
      page.numbers = new Float64Array(page.numbers);
    page.numbers[at % PAGE_CELLS] = value;
  }

  private codeOf(cell: unknown): number {
    if (!this.codes.has(cell)) this.codes.set(cell, this.others.push(cell) - 1);
    return this.codes.get(cell) ?? NaN;
  }
}

export class TargetBuffer implements RowValues {
  readonly y: ValueBuffer;
  readonly sampleWeight?: ValueBuffer;
  readonly group?: ValueBuffer;
  readonly time?: ValueBuffer;
  readonly offset?: ValueBuffer;
  private readonly classWeights?: ReturnType<typeof namedWeights>;

  /** Creates an empty buffer for batches that have the same fields as `first`. */
  constructor(first: OpenBatch, classWeight?: ClassWeight) {
    this.y = new ValueBuffer(first.y);
    this.sampleWeight = first.sampleWeight && new ValueBuffer(first.sampleWeight);
    this.group = first.group && new ValueBuffer(first.group);
    this.time = first.time && new ValueBuffer(first.time);
    this.offset = first.offset && new ValueBuffer(first.offset);
    if (classWeight && classWeight !== 'balanced') this.classWeights = namedWeights(classWeight);
  }

  /** Appends a batch, and returns its rows whose weight is not 0. */
  append(batch: OpenBatch): RowSelection {
    const { rows, firstRow } = batch.x;
    for (const name of ['y', 'sampleWeight', 'group', 'time', 'offset'] as const) {
      const values = batch[name];
      if (Boolean(values) !== Boolean(this[name])) {
        throw invalidData(
          `Every batch must have ${name}, or none; the one from row ${firstRow} differs from the first.`,
        );
      }
      if (values) this[name]?.append(values);
    }
    if (!this.sampleWeight && !this.classWeights) return { count: rows };
    return filterRows({ count: rows }, (row) => this.hasWeight(firstRow + row));
  }

  private hasWeight(row: number): boolean {
    if (this.sampleWeight && toScalar(this.sampleWeight.read(row, 0)) === 0) return false;
    const { classWeights } = this;
    return classWeights?.given.get(classWeights.keyOf(readLabel(this.y, row))) !== 0;
  }
}

/** Returns the values of every rank's rows. A rank with no rows has no buffer. */
export function gatherTargets(cluster: Cluster, own?: TargetBuffer): RowValues | undefined {
  const y = ValueBuffer.gather(cluster, own?.y);
  if (!y) return undefined;
  checkLimit('x has', y.rows, 'rows', MAX_ROWS);
  const others = (['sampleWeight', 'group', 'time', 'offset'] as const).map((name) => {
    const values = ValueBuffer.gather(cluster, own?.[name]);
    if (values && values.rows !== y.rows)
      throw invalidData(`Every rank must have ${name}, or none.`);
    return [name, values];
  });
  return { y, ...Object.fromEntries(others) };
}
