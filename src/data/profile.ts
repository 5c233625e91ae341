// A short description of each feature's training values, which a model saves so that `drift` can compare new rows.
import { sum } from '../core/math.js';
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
  const picks = new Int32Array(count);
  for (let at = 0; at < count; at++) picks[at] = ((at + hashRow(0, at) / 2 ** 32) * rows) / count;
  return picks;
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

/** A feature's cuts, and the number of sampled rows in each part. */
type Parts = { cuts: number[]; counts: number[] };

function commonest(codes: Float64Array, categories: number): Parts {
  const all = new Int32Array(categories + 1);
  for (let row = 0; row < codes.length; row++) all[codes[row] >= 0 ? codes[row] : categories]++;
  const cuts = [...all.keys()]
    .filter((code) => code < categories && all[code] > 0)
    .sort((a, b) => all[b] - all[a] || a - b)
    .slice(0, COMMON_CATEGORIES);
  const [common, missing] = [cuts.map((code) => all[code]), all[categories]];
  return { cuts, counts: [...common, codes.length - sum(common) - missing, missing] };
}

/** How many of the sorted values are at most `limit`. The missing ones, which are last, never are. */
function countUpTo(sorted: Float64Array, limit: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Sorts `values`. A first fit runs this before V8 has optimised it, so it visits no row in JavaScript. */
function deciles(values: Float64Array): Parts {
  const present = countUpTo(values.sort(), Infinity);
  const cuts = Array.from(
    { length: DECILES - 1 },
    (_, at) => values[Math.floor(((at + 1) * (present - 1)) / DECILES)] + 0,
  );
  // A value that fills a tenth of the rows gets a part to itself, or a move to below it would not show.
  const below = cuts
    .filter((cut, at) => cut === cuts[at + 1])
    .map((cut) => cut - (Math.abs(cut) * 1e-6 || 1e-30));
  const all = [...new Set([...cuts, ...below])].filter(Number.isFinite).sort((a, b) => a - b);
  const ends = [...all.map((cut) => countUpTo(values, cut)), present, values.length];
  return { cuts: all, counts: ends.map((end, at) => end - (ends[at - 1] ?? 0)) };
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

/** `numbers` holds the training rows or a large sample. A stream's `coded` holds the `profileRows`, and serves the categories. */
export function profileOf(
  features: readonly Feature[],
  numbers: Matrix,
  coded: Matrix = numbers,
): FeatureProfile[] {
  const sampled = profileRows(numbers.shape[0]);
  const all = coded === numbers ? sampled : profileRows(coded.shape[0]);
  return features.map(({ type, categories = [] }, column) => {
    const isCategory = type === 'category';
    const [{ data, shape }, rows] = isCategory ? [coded, all] : [numbers, sampled];
    const values = new Float64Array(rows.length);
    for (let at = 0; at < rows.length; at++) values[at] = data[rows[at] * shape[1] + column];
    const { cuts, counts } = isCategory ? commonest(values, categories.length) : deciles(values);
    const shares = counts.map((count) => Math.round((1e4 * count) / rows.length) / 1e4);
    const range = isCategory ? undefined : rangeOf(numbers, column);
    return { cuts, shares, ...(range && { range }) };
  });
}
