// Finds a feature's bin edges, as weighted quantiles of a sample. sort.ts gives the scratch layout.
import { sortValues, WeightedValue } from './sort';
import { element } from './training';

@unmanaged
class EdgesJob {
  /** f64 [features, rows] */
  sample: usize;
  /** f32 [rows] */
  weights: usize;
  rows: u32;
  maxBins: u32;
  /** Out: f64 [features, 256]; a feature's first entry is the number of edges that follow. */
  edges: usize;
  scratch: usize;
  scratchBytes: u32;
}

/** Merges equal values in place, and returns how many distinct ones there are. */
function mergeEqualValues(items: usize, length: u32): u32 {
  let distinct: u32 = 0;
  for (let i: u32 = 0; i < length; i++) {
    const item = element<WeightedValue>(items, i);
    if (distinct > 0 && element<WeightedValue>(items, distinct - 1).value === item.value) {
      element<WeightedValue>(items, distinct - 1).weight += item.weight;
    } else v128.store(items + (distinct++ << 4), v128.load(items + (i << 4)));
  }
  return distinct;
}

/** Returns a value in [low, high), even for adjacent floats, huge values and infinities. */
function midpoint(low: f64, high: f64): f64 {
  const middle = low / 2 + high / 2;
  return middle >= low && middle < high ? middle : low;
}

/**
 * Writes the edges and returns their number. A heavy value, whose weight would fill a bin, gets a bin to
 * itself. The light values share the remaining bins evenly.
 */
function placeEdges(items: usize, distinct: u32, maxBins: u32, edges: usize): u32 {
  let heavyWeight: f64 = distinct <= maxBins ? 0 : Infinity;
  let heavyLeft: u32 = 0;
  let lightLeft: f64 = 0;
  // Setting heavy values aside lowers the share of a bin, which can make more values heavy.
  while (true) {
    heavyLeft = 0;
    lightLeft = 0;
    for (let i: u32 = 0; i < distinct; i++) {
      const weight = element<WeightedValue>(items, i).weight;
      if (weight >= heavyWeight) heavyLeft++;
      else lightLeft += weight;
    }
    const share = lightLeft / <f64>(maxBins - heavyLeft);
    if (heavyLeft >= maxBins || !(share > 0 && share < heavyWeight)) break;
    heavyWeight = share;
  }

  let count: u32 = 0;
  let inBin: f64 = 0;
  for (let i: u32 = 0; i + 1 < distinct && count + 1 < maxBins; i++) {
    const item = element<WeightedValue>(items, i);
    const next = element<WeightedValue>(items, i + 1);
    if (item.weight >= heavyWeight) heavyLeft--;
    else {
      inBin += item.weight;
      const lightBins = <i32>(maxBins - count - heavyLeft);
      // With no bin to spare, light values join the heavy one after them.
      if (lightBins <= 0) continue;
      const isFull = lightBins > 1 && inBin + next.weight / 2 >= lightLeft / <f64>lightBins;
      if (!isFull && next.weight < heavyWeight) continue;
    }
    store<f64>(edges + (count++ << 3), midpoint(item.value, next.value));
    lightLeft -= inBin;
    inBin = 0;
  }
  return count;
}

/** A task is one feature. */
export function findEdges(job: EdgesJob, feature: u32, thread: u32): void {
  const items = job.scratch + thread * job.scratchBytes;
  const length = sortValues(job.sample + ((feature * job.rows) << 3), job.weights, job.rows, items);
  const edges = job.edges + (feature << 11);
  store<f64>(
    edges,
    <f64>placeEdges(items, mergeEqualValues(items, length), job.maxBins, edges + 8),
  );
}
