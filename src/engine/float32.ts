// How a forest of float64 thresholds and values runs on a float32 device and reaches the same leaves.
import type { Matrix } from '../data/types.js';
import { FLAG_BITS, isNumberSplit, packForest } from './packed-forest.js';
import type { ResidentForest } from './resident-forest.js';

const single = new Float32Array(1);
const singleBits = new Int32Array(single.buffer);

/** For float32 x, `x <= value` exactly when `x <= floorToFloat32(value)`. */
export function floorToFloat32(value: number): number {
  single[0] = value;
  if (single[0] > value) singleBits[0] += singleBits[0] < 0 ? 1 : -1;
  return single[0];
}

/** How many of the ascending `thresholds` are below `value`. */
export function rank(thresholds: Float64Array, value: number): number {
  let low = 0;
  let high = thresholds.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (thresholds[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** [features] each feature's distinct thresholds, ascending. */
function listThresholds(resident: ResidentForest): Float64Array[] {
  const packed = resident.onHost(packForest);
  const seen = resident.forest.categoryCounts.map(() => new Set<number>());
  for (let node = 0; node < packed.test.length; node++) {
    if (isNumberSplit(packed, node))
      seen[packed.test[node] >> FLAG_BITS].add(packed.threshold[node]);
  }
  return seen.map((thresholds) => Float64Array.from(thresholds).sort());
}

/** [nodes] the thresholds for float32 input or, if `ranked`, for input from `toRanks`. */
export function deviceThresholds(resident: ResidentForest, ranked: boolean): Float32Array {
  const packed = resident.onHost(packForest);
  const lists = ranked ? resident.onHost(listThresholds) : undefined;
  const thresholds = new Float32Array(packed.test.length);
  for (let node = 0; node < thresholds.length; node++) {
    if (!isNumberSplit(packed, node)) continue;
    const value = packed.threshold[node];
    thresholds[node] = lists
      ? rank(lists[packed.test[node] >> FLAG_BITS], value)
      : floorToFloat32(value);
  }
  return thresholds;
}

/** Replaces each number by its rank among its feature's thresholds, which float32 holds exactly. */
export function toRanks(resident: ResidentForest, x: Matrix['data']): Float32Array {
  const lists = resident.onHost(listThresholds);
  const { categoryCounts } = resident.forest;
  const ranks = new Float32Array(x.length);
  for (const [feature, thresholds] of lists.entries()) {
    for (let i = feature; i < x.length; i += lists.length) {
      if (categoryCounts[feature] > 0) ranks[i] = Number.isInteger(x[i]) ? x[i] : NaN;
      else ranks[i] = Number.isNaN(x[i]) ? NaN : rank(thresholds, x[i]);
    }
  }
  return ranks;
}

/** Divides the leaf values by `scale`, a power of two, so that they are within float32's range. */
export function deviceValues(resident: ResidentForest): { values: Float32Array; scale: number } {
  const { values } = resident.onHost(packForest);
  let largest = 0;
  for (const value of values) largest = Math.max(largest, Math.abs(value));
  const scale = largest > 0 ? 2 ** Math.floor(Math.log2(largest)) : 1;
  return { values: new Float32Array(values.map((value) => value / scale)), scale };
}
