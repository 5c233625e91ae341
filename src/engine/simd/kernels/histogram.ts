// Builds a node's histogram: Σ gradient, Σ hessian and the row count for each bin of each feature
// (Ke et al., 2017). A task is a range of rows, up to 32 features and one gradient column.
// Scratch:
//   narrow  i64 [32 features, 264 cells, 2] Σ gradient, and Σ (hessian << 16 | 1)
//   pairs   i64 [BLOCK rows, 2]             one row's term of those sums
//   bins    u8  [BLOCK rows, 16 or 32 features]
// The count is packed in the 16 bits below the hessian, so that updating a cell is one vector add. This
// limits a task to 65,535 rows. The task then widens its sums to the float64 cells of the histogram.
import * as addon from './addon';
import { SearchJob, searchFeatures } from './search';
import { Cell, element, FeatureInfo, scratchOf, Training } from './training';

/** Few enough rows that they stay in the L1 cache beside the cells in use. */
const BLOCK: u32 = 512;
/** With this many adds per row, an add to a common bin has finished before the next row's begins. */
const FEATURES_PER_PASS: u32 = 8;
/** The padding keeps the same bin of different features in different cache sets. */
const FEATURE_BYTES: u32 = (256 + 8) * 16;
const PAIRS_AT: u32 = 32 * FEATURE_BYTES;
const BINS_AT: u32 = PAIRS_AT + BLOCK * 16;

// The states of a task's spin lock. The first task to take the lock overwrites the cells; the others add.
const EMPTY = 0;
const BUSY = 1;
const FILLED = 2;

@unmanaged
export class HistogramTask {
  /** The task's rows, as addresses in `Training.order`. */
  begin: usize;
  end: usize;
  /** At most 32 features. */
  firstFeature: u32;
  endFeature: u32;
  /** The gradient column's pairs, and its part of the node's histogram. */
  pairs: usize;
  cells: usize;
  /** i32, at first 0, shared by the tasks that add to the same cells. */
  lock: usize;
  /** The nodes to search while the cells are in the cache. The range is empty if tasks share the cells. */
  firstNode: u32;
  endNode: u32;
}

/**
 * Stands in for the prefetch that WebAssembly lacks: in so short a loop, many cache misses overlap.
 * The result is stored only so that the loads are not optimised away.
 */
function prefetch(bins: usize, stride: u32, pairs: usize, begin: usize, end: usize): u32 {
  const last = min(stride, 32) - 1;
  let bits: u32 = 0;
  for (let at = begin; at < end; at += 4) {
    const row = load<u32>(at);
    const from = bins + row * stride;
    bits ^= <u32>load<u8>(from) ^ <u32>load<u8>(from + last) ^ load<u32>(pairs + (row << 3));
  }
  return bits;
}

/** Copies a block's in-bag rows to contiguous scratch, `step` bytes apart, and returns their number. */
function gather(
  training: Training,
  task: HistogramTask,
  begin: usize,
  step: u32,
  scratch: usize,
): u32 {
  const end = min(begin + BLOCK * 4, task.end);
  const bins = training.bins + task.firstFeature;
  const stride = training.stride;
  const pairs = task.pairs;
  // The processor fetches ahead by itself where the rows are close together.
  if ((load<u32>(end - 4) - load<u32>(begin)) * stride > (end - begin) * 24)
    store<u32>(scratch, prefetch(bins, stride, pairs, begin, end), PAIRS_AT);
  let kept: u32 = 0;
  for (let at = begin; at < end; at += 4) {
    const row = load<u32>(at);
    const from = bins + row * stride;
    const binsTo = scratch + kept * step;
    v128.store(binsTo, v128.load(from), BINS_AT);
    if (step > 16) v128.store(binsTo, v128.load(from, 16), BINS_AT + 16);
    const hessian = <u64>load<u32>(pairs + (row << 3), 4);
    const pairTo = scratch + (kept << 4);
    store<i64>(pairTo, <i64>load<i32>(pairs + (row << 3)), PAIRS_AT);
    store<u64>(pairTo, (hessian << 16) | 1, PAIRS_AT + 8);
    kept += u32(hessian !== 0);
  }
  return kept;
}

// For each gathered row and each of `width` features: cells[feature][bin] += the row's pair.
// The features are written out, since an instruction's offset must be a constant.
/** @inline */
function addUnrolled(scratch: usize, rows: u32, step: u32, first: u32, width: u32): void {
  const cells = scratch + first * FEATURE_BYTES;
  let bins = scratch + first;
  for (let at = scratch, end = scratch + (rows << 4); at < end; at += 16, bins += step) {
    const pair = v128.load(at, PAIRS_AT);
    let cell = cells + ((<u32>load<u8>(bins, BINS_AT)) << 4);
    v128.store(cell, i64x2.add(v128.load(cell), pair));
    if (width === 1) continue;
    cell = cells + ((<u32>load<u8>(bins, BINS_AT + 1)) << 4);
    v128.store(cell, i64x2.add(v128.load(cell, FEATURE_BYTES), pair), FEATURE_BYTES);
    if (width === 2) continue;
    cell = cells + ((<u32>load<u8>(bins, BINS_AT + 2)) << 4);
    v128.store(cell, i64x2.add(v128.load(cell, 2 * FEATURE_BYTES), pair), 2 * FEATURE_BYTES);
    if (width === 3) continue;
    cell = cells + ((<u32>load<u8>(bins, BINS_AT + 3)) << 4);
    v128.store(cell, i64x2.add(v128.load(cell, 3 * FEATURE_BYTES), pair), 3 * FEATURE_BYTES);
    if (width === 4) continue;
    cell = cells + ((<u32>load<u8>(bins, BINS_AT + 4)) << 4);
    v128.store(cell, i64x2.add(v128.load(cell, 4 * FEATURE_BYTES), pair), 4 * FEATURE_BYTES);
    if (width === 5) continue;
    cell = cells + ((<u32>load<u8>(bins, BINS_AT + 5)) << 4);
    v128.store(cell, i64x2.add(v128.load(cell, 5 * FEATURE_BYTES), pair), 5 * FEATURE_BYTES);
    if (width === 6) continue;
    cell = cells + ((<u32>load<u8>(bins, BINS_AT + 6)) << 4);
    v128.store(cell, i64x2.add(v128.load(cell, 6 * FEATURE_BYTES), pair), 6 * FEATURE_BYTES);
    if (width === 7) continue;
    cell = cells + ((<u32>load<u8>(bins, BINS_AT + 7)) << 4);
    v128.store(cell, i64x2.add(v128.load(cell, 7 * FEATURE_BYTES), pair), 7 * FEATURE_BYTES);
  }
}

/** Gives each width a loop of its own, from which the compiler drops the tests of `width`. */
function addFeatures(scratch: usize, rows: u32, step: u32, first: u32, width: u32): void {
  if (width === 8) addUnrolled(scratch, rows, step, first, 8);
  else if (width === 7) addUnrolled(scratch, rows, step, first, 7);
  else if (width === 6) addUnrolled(scratch, rows, step, first, 6);
  else if (width === 5) addUnrolled(scratch, rows, step, first, 5);
  else if (width === 4) addUnrolled(scratch, rows, step, first, 4);
  else if (width === 3) addUnrolled(scratch, rows, step, first, 3);
  else if (width === 2) addUnrolled(scratch, rows, step, first, 2);
  else addUnrolled(scratch, rows, step, first, 1);
}

/** Unpacks one feature's integer sums into the float64 cells at `wide`. */
function widen(narrow: usize, wide: usize, binCount: u32, overwrite: bool): void {
  // Adding an integer below 2⁵¹ to the bits of 1.5·2⁵² adds it to that float, which converts the integer.
  const offset = f64x2.splat(6755399441055744);
  let cell = wide;
  for (let at = narrow, end = narrow + (binCount << 4); at < end; at += 16) {
    const packed = v128.load(at);
    const whole = v128.shuffle<i64>(packed, i64x2.shr_u(packed, 16), 0, 3);
    let sums = f64x2.sub(i64x2.add(whole, offset), offset);
    let count = <f64>(<i32>load<u16>(at, 8));
    if (!overwrite) {
      sums = f64x2.add(sums, v128.load(cell));
      count += load<f64>(cell, 16);
    }
    v128.store(cell, sums);
    store<f64>(cell, count, 16);
    cell += offsetof<Cell>();
  }
}

/** Adds the task's rows to its cells. native/histogram.h does the same. */
function sumRows(training: Training, task: HistogramTask, scratch: usize): void {
  const features = task.endFeature - task.firstFeature;
  for (let feature: u32 = 0; feature < features; feature++) {
    const info = element<FeatureInfo>(training.featureInfo, task.firstFeature + feature);
    memory.fill(scratch + feature * FEATURE_BYTES, 0, info.binCount << 4);
  }

  const step: u32 = features > 16 ? 32 : 16;
  const passes = (features + FEATURES_PER_PASS - 1) / FEATURES_PER_PASS;
  for (let begin = task.begin; begin < task.end; begin += BLOCK * 4) {
    const rows = gather(training, task, begin, step, scratch);
    for (let first: u32 = 0, left = passes; left > 0; left--) {
      const width = (features - first) / left;
      addFeatures(scratch, rows, step, first, width);
      first += width;
    }
  }

  let state = BUSY;
  while (state === BUSY) state = atomic.xchg<i32>(task.lock, BUSY);
  for (let feature: u32 = 0; feature < features; feature++) {
    const info = element<FeatureInfo>(training.featureInfo, task.firstFeature + feature);
    const wide = changetype<usize>(element<Cell>(task.cells, info.firstCell));
    widen(scratch + feature * FEATURE_BYTES, wide, info.binCount, state === EMPTY);
  }
  atomic.store<i32>(task.lock, FILLED);
}

export function buildHistogram(job: SearchJob, index: u32, thread: u32): void {
  const training = job.training;
  const task = element<HistogramTask>(job.builds, index);
  const scratch = scratchOf(training, thread);
  if (addon.loaded) addon.sumRows(changetype<usize>(training), changetype<usize>(task), scratch);
  else sumRows(training, task, scratch);
  for (let node = task.firstNode; node < task.endNode; node++)
    searchFeatures(job, node, task.firstFeature, task.endFeature, thread);
}
