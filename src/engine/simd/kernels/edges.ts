// Weighted quantiles of one sampled feature. Scratch: Item [rows] twice, then u32 [2048] counts.
import { element } from './training';

@unmanaged
class EdgesJob {
  /** f64 [rows, features] */
  sample: usize;
  /** f32 [rows] */
  weights: usize;
  rows: u32;
  features: u32;
  maxBins: u32;
  /** Out: f64 [features, 256]; the first of each is how many edges follow. */
  edges: usize;
  scratch: usize;
  scratchBytes: u32;
}

@unmanaged
class Item {
  key: u64;
  weight: f64;
}

const DIGIT_BITS: u64 = 11;
const DIGITS: u32 = 1 << (<u32>DIGIT_BITS);
const SIGN: u64 = (<u64>1) << 63;

/** Keys order as their values do. Negation keeps trailing zeros, so the sort can skip them. */
/** @inline */
function toKey(value: f64): u64 {
  const magnitude = reinterpret<u64>(abs(value));
  return value < 0 ? SIGN - magnitude : SIGN + magnitude;
}

/** @inline */
function fromKey(key: u64): f64 {
  return key < SIGN ? -reinterpret<f64>(SIGN - key) : reinterpret<f64>(key - SIGN);
}

/** A radix sort on the bits set in `varying`. Returns whichever buffer holds the result. */
function sort(items: usize, spare: usize, length: u32, varying: u64, counts: usize): usize {
  let from = items;
  let to = spare;
  for (let shift = ctz(varying); shift < 64 && varying >> shift !== 0; shift += DIGIT_BITS) {
    memory.fill(counts, 0, DIGITS << 2);
    for (let i: u32 = 0; i < length; i++) {
      const count = counts + ((<u32>(element<Item>(from, i).key >> shift) & (DIGITS - 1)) << 2);
      store<u32>(count, load<u32>(count) + 1);
    }
    for (let digit: u32 = 0, start: u32 = 0; digit < DIGITS; digit++) {
      const count = load<u32>(counts + (digit << 2));
      store<u32>(counts + (digit << 2), start);
      start += count;
    }
    for (let i: u32 = 0; i < length; i++) {
      const cursor = counts + ((<u32>(element<Item>(from, i).key >> shift) & (DIGITS - 1)) << 2);
      v128.store(to + (load<u32>(cursor) << 4), v128.load(from + (i << 4)));
      store<u32>(cursor, load<u32>(cursor) + 1);
    }
    const sorted = to;
    to = from;
    from = sorted;
  }
  return from;
}

/** Merges equal keys in place, and returns how many distinct ones there are. */
function collapse(items: usize, length: u32): u32 {
  let distinct: u32 = 0;
  for (let i: u32 = 0; i < length; i++) {
    const item = element<Item>(items, i);
    if (distinct > 0 && element<Item>(items, distinct - 1).key === item.key) {
      element<Item>(items, distinct - 1).weight += item.weight;
    } else v128.store(items + (distinct++ << 4), v128.load(items + (i << 4)));
  }
  return distinct;
}

/** At least `low` and below `high`, even for neighbours, huge values and infinities. */
function midpoint(low: f64, high: f64): f64 {
  const middle = low / 2 + high / 2;
  return middle >= low && middle < high ? middle : low;
}

/** Values that would fill a bin get one to themselves; the others share the rest evenly. */
function cut(items: usize, distinct: u32, maxBins: u32, edges: usize): u32 {
  let heavyFrom: f64 = distinct <= maxBins ? 0 : Infinity;
  let heavyLeft: u32 = 0;
  let lightLeft: f64 = 0;
  // Setting heavy values aside lowers the share of a bin, which can make more values heavy.
  while (true) {
    heavyLeft = 0;
    lightLeft = 0;
    for (let i: u32 = 0; i < distinct; i++) {
      const weight = element<Item>(items, i).weight;
      if (weight >= heavyFrom) heavyLeft++;
      else lightLeft += weight;
    }
    const share = lightLeft / <f64>(maxBins - heavyLeft);
    if (heavyLeft >= maxBins || !(share > 0 && share < heavyFrom)) break;
    heavyFrom = share;
  }

  let count: u32 = 0;
  let inBin: f64 = 0;
  for (let i: u32 = 0; i + 1 < distinct && count + 1 < maxBins; i++) {
    const item = element<Item>(items, i);
    const next = element<Item>(items, i + 1);
    if (item.weight >= heavyFrom) heavyLeft--;
    else {
      inBin += item.weight;
      const lightBins = <i32>(maxBins - count - heavyLeft);
      // With no bin to spare, light values join the heavy one after them.
      if (lightBins <= 0) continue;
      const isFull = lightBins > 1 && inBin + next.weight / 2 >= lightLeft / <f64>lightBins;
      if (!isFull && next.weight < heavyFrom) continue;
    }
    store<f64>(edges + (count++ << 3), midpoint(fromKey(item.key), fromKey(next.key)));
    lightLeft -= inBin;
    inBin = 0;
  }
  return count;
}

/** A task is one feature. */
export function findEdges(job: EdgesJob, feature: u32, thread: u32): void {
  const rows = job.rows;
  const items = job.scratch + thread * job.scratchBytes;
  const values = job.sample + (feature << 3);
  let length: u32 = 0;
  let varying: u64 = 0;
  for (let row: u32 = 0; row < rows; row++) {
    const value = load<f64>(values + ((row * job.features) << 3));
    if (isNaN(value)) continue;
    const item = element<Item>(items, length++);
    item.key = toKey(value);
    item.weight = <f64>load<f32>(job.weights + (row << 2));
    varying |= item.key ^ element<Item>(items, 0).key;
  }
  const sorted = sort(items, items + (rows << 4), length, varying, items + (rows << 5));
  const edges = job.edges + (feature << 11);
  store<f64>(edges, <f64>cut(sorted, collapse(sorted, length), job.maxBins, edges + 8));
}
