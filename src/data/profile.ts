// A short description of each feature's training values, which a model saves so that `drift` can compare new rows.
import { hashRow } from '../core/random.js';
import type { Feature, Matrix } from './types.js';

/** The shares come from this many rows, spread evenly, which leaves a PSI of about 0.005 as noise. */
const SAMPLE_ROWS = 2000;
/** The least and greatest values come from at most this many cells. */
const RANGE_CELLS = 2 ** 21;
const DECILES = 10;
const COMMON_CATEGORIES = 20;

/** A feature's values in the training rows. */
export interface FeatureProfile {
  /** Of a number: ascending cuts, with `value <= cut` below each. Of a category: the indices of the commonest. */
  readonly cuts: readonly number[];
  /** The share of the rows at each cut, then that of all other values, and then that of missing ones. */
  readonly shares: readonly number[];
  /** Of a number: the least and the greatest finite value, if there was any. */
  readonly range?: readonly number[];
}

/** Takes one row at random from each of equal blocks. A fixed stride could fall in step with panel data. */
export function profileRows(rows: number): Int32Array {
  const count = Math.min(rows, SAMPLE_ROWS);
  return new Int32Array(count).map((_, at) => ((at + hashRow(0, at) / 2 ** 32) * rows) / count);
}

/** Counts coded values in the parts that `FeatureProfile.shares` has. */
export function countParts(
  values: Float64Array,
  cuts: readonly number[],
  isCategory: boolean,
): number[] {
  const counts = new Array<number>(cuts.length + 2).fill(0);
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    let part = 0;
    while (part < cuts.length && !(isCategory ? value === cuts[part] : value <= cuts[part])) part++;
    counts[Number.isNaN(value) ? part + 1 : part]++;
  }
  return counts;
}

function commonest(codes: Float64Array): number[] {
  const counts = new Map<number, number>();
  for (let row = 0; row < codes.length; row++)
    counts.set(codes[row], (counts.get(codes[row]) ?? 0) + 1);
  counts.delete(NaN);
  return [...counts]
    .sort((a, b) => b[1] - a[1] || a[0] - b[0])
    .slice(0, COMMON_CATEGORIES)
    .map(([code]) => code);
}

/** Sorts `values`, which puts the missing ones last. */
function deciles(values: Float64Array): number[] {
  let present = values.sort().length;
  while (Number.isNaN(values[present - 1])) present--;
  const cuts = Array.from(
    { length: DECILES - 1 },
    (_, at) => values[Math.floor(((at + 1) * (present - 1)) / DECILES)] + 0,
  );
  // A value that fills a tenth of the rows gets a part to itself, or a move to below it would not show.
  const below = cuts
    .filter((cut, at) => cut === cuts[at + 1])
    .map((cut) => cut - (Math.abs(cut) * 1e-6 || 1e-30));
  return [...new Set([...cuts, ...below])].filter(Number.isFinite).sort((a, b) => a - b);
}

function rangeOf({ data, shape: [rows, width] }: Matrix, column: number): number[] | undefined {
  const step = Math.ceil((rows * width) / RANGE_CELLS);
  let [low, high] = [Infinity, -Infinity];
  for (let first = 0; first < rows; first += step) {
    const row = step > 1 ? Math.min(first + (hashRow(0, first) % step), rows - 1) : first;
    const value = data[row * width + column];
    if (value < low && value > -Infinity) low = value;
    if (value > high && value < Infinity) high = value;
  }
  return low <= high ? [low + 0, high + 0] : undefined;
}

/** `numbers` holds the training rows or a large sample. `coded` holds the `profileRows`, and serves the categories. */
export function profileOf(
  features: readonly Feature[],
  numbers: Matrix,
  coded: Matrix,
): FeatureProfile[] {
  const [sampled, all] = [numbers, coded].map(({ shape }) => profileRows(shape[0]));
  return features.map(({ type }, column) => {
    const isCategory = type === 'category';
    const [{ data, shape }, rows] = isCategory ? [coded, all] : [numbers, sampled];
    const values = new Float64Array(rows.length);
    for (let at = 0; at < rows.length; at++) values[at] = data[rows[at] * shape[1] + column];
    const cuts = (isCategory ? commonest : deciles)(values);
    const shares = countParts(values, cuts, isCategory).map(
      (count) => Math.round((1e4 * count) / rows.length) / 1e4,
    );
    const range = isCategory ? undefined : rangeOf(numbers, column);
    return { cuts, shares, ...(range && { range }) };
  });
}
