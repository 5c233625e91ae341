// Loads and stores for the loss kernels, four rows at a time, and the conversion of gradients to fixed
// point. A task is `rowsPerTask` rows, and training.ts gives the buffers' layout.
import { Training } from './training';

/** @inline */
export function loadRows(training: Training, buffer: usize, column: u32, row: u32): v128 {
  return v128.load(buffer + ((column * training.pitch + row) << 2));
}

/** @inline */
function loadWeights(training: Training, row: u32): v128 {
  if (training.weights) return loadRows(training, training.weights, 0, row);
  const isRow = i32x4.gt_s(i32x4.splat(training.rows - row), i32x4(0, 1, 2, 3));
  return v128.and(isRow, f32x4.splat(1));
}

/** Returns a mask of the four rows for which `hashRow(sampleSeed, row)` ≤ `sampleLimit`. */
function inSample(training: Training, row: u32): v128 {
  const rows = i32x4.add(i32x4.splat(row), i32x4(0, 1, 2, 3));
  let bits = i32x4.add(i32x4.splat(training.sampleSeed), i32x4.mul(rows, i32x4.splat(0x9e3779b9)));
  bits = i32x4.mul(v128.xor(bits, i32x4.shr_u(bits, 16)), i32x4.splat(0x21f0aaad));
  bits = i32x4.mul(v128.xor(bits, i32x4.shr_u(bits, 15)), i32x4.splat(0x735a2d97));
  return i32x4.le_u(v128.xor(bits, i32x4.shr_u(bits, 15)), i32x4.splat(training.sampleLimit));
}

/** Stores four rows' weighted gradients and hessians in `pairs`, and updates the thread's maxima. */
/** @inline */
export function emit(
  training: Training,
  thread: u32,
  column: u32,
  row: u32,
  g: v128,
  h: v128,
): void {
  let weight = loadWeights(training, row);
  if (training.sampleLimit !== u32.MAX_VALUE) weight = v128.and(weight, inSample(training, row));
  const gradient = f32x4.mul(g, weight);
  const hessian = training.unitHessian ? weight : f32x4.mul(h, weight);
  const low = v128.shuffle<f32>(gradient, hessian, 0, 4, 1, 5);
  const high = v128.shuffle<f32>(gradient, hessian, 2, 6, 3, 7);
  const pairs = training.pairs + ((column * training.pitch + row) << 3);
  v128.store(pairs, low);
  v128.store(pairs, high, 16);
  const maxima = training.maxima + ((thread * training.columns + column) << 4);
  const largest = f32x4.pmax(f32x4.abs(low), f32x4.abs(high));
  const before = v128.load(maxima);
  // Threads' maxima share cache lines, so they are written only when they change.
  if (v128.any_true(f32x4.gt(largest, before))) v128.store(maxima, f32x4.pmax(largest, before));
}

/** @inline */
export function endOf(training: Training, task: u32): u32 {
  return min((task + 1) * training.rowsPerTask, training.pitch);
}

/** @inline */
export function loadScores(training: Training, column: u32, row: u32): v128 {
  const scores = loadRows(training, training.scores, column, row);
  if (training.stepSize === 0) return scores;
  const direction = loadRows(training, training.pairs, column, row);
  return f32x4.add(scores, f32x4.mul(direction, f32x4.splat(<f32>training.stepSize)));
}

/** @inline */
function accumulate(at: usize, terms: v128): void {
  const low = f64x2.promote_low_f32x4(terms);
  const high = f64x2.promote_low_f32x4(v128.shuffle<f32>(terms, terms, 2, 3, 0, 1));
  v128.store(at, f64x2.add(v128.load(at), f64x2.add(low, high)));
}

/** Adds four rows to the task's totals: Σ weight · loss, and the slope Σ weight · g · direction. */
/** @inline */
export function addLoss(
  training: Training,
  task: u32,
  column: u32,
  row: u32,
  value: v128,
  g: v128,
): void {
  const weight = loadWeights(training, row);
  const totals = training.totals + ((task * training.columns + column) << 5);
  accumulate(totals, f32x4.mul(value, weight));
  if (!training.sumsSlope) return;
  accumulate(
    totals + 16,
    f32x4.mul(f32x4.mul(g, weight), loadRows(training, training.pairs, column, row)),
  );
}

/** Turns the pairs into fixed point in place, and lists every row in each tree's root. */
export function quantize(training: Training, task: u32, _thread: u32): void {
  const begin = task * training.rowsPerTask;
  const end = endOf(training, task);
  const pitch = training.pitch;
  for (let column: u32 = 0; column < training.columns; column++) {
    const scale = v128.load64_splat(training.scales + ((column / training.leafWidth) << 3));
    const pairs = training.pairs + ((column * pitch) << 3);
    for (let at = pairs + (begin << 3); at < pairs + (end << 3); at += 16) {
      const pair = v128.load(at);
      const fixed = i32x4.trunc_sat_f32x4_s(f32x4.nearest(f32x4.mul(pair, scale)));
      // A hessian of 0 marks a row as out of the bag, so none may round down to it.
      const vanished = v128.and(f32x4.gt(pair, f32x4.splat(0)), i32x4.eq(fixed, i32x4.splat(0)));
      v128.store(at, v128.or(fixed, v128.and(vanished, i32x4(0, 1, 0, 1))));
    }
  }
  for (let tree: u32 = 0; tree < training.columns / training.leafWidth; tree++) {
    const order = training.order + ((2 * tree * pitch) << 2);
    for (let row = begin; row < end; row += 4) {
      v128.store(order + (row << 2), i32x4.add(i32x4.splat(row), i32x4(0, 1, 2, 3)));
    }
  }
}
