// The CPU form of each loss in src/loss, four rows at a time. A task is `rowsPerTask` rows.
import { exp } from './exp';
import { Training } from './training';

const MIN_ROW_HESSIAN: f32 = 1e-16;
const MAX_LOG_SCORE: f32 = 40;

/** @inline */
function loadRows(training: Training, buffer: usize, column: u32, row: u32): v128 {
  return v128.load(buffer + ((column * training.pitch + row) << 2));
}

/** `hashRow` of four rows, against the limit. */
function inSample(training: Training, row: u32): v128 {
  const rows = i32x4.add(i32x4.splat(row), i32x4(0, 1, 2, 3));
  let bits = i32x4.add(i32x4.splat(training.sampleSeed), i32x4.mul(rows, i32x4.splat(0x9e3779b9)));
  bits = i32x4.mul(v128.xor(bits, i32x4.shr_u(bits, 16)), i32x4.splat(0x21f0aaad));
  bits = i32x4.mul(v128.xor(bits, i32x4.shr_u(bits, 15)), i32x4.splat(0x735a2d97));
  return i32x4.le_u(v128.xor(bits, i32x4.shr_u(bits, 15)), i32x4.splat(training.sampleLimit));
}

/** Weighs and stores four rows' derivatives, and keeps track of the largest. */
/** @inline */
function emit(training: Training, thread: u32, column: u32, row: u32, g: v128, h: v128): void {
  let weight = loadRows(training, training.weights, 0, row);
  if (training.sampleLimit !== u32.MAX_VALUE) weight = v128.and(weight, inSample(training, row));
  const gradient = f32x4.mul(g, weight);
  const hessian = f32x4.mul(h, weight);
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
function endOf(training: Training, task: u32): u32 {
  return min((task + 1) * training.rowsPerTask, training.pitch);
}

export function squaredError(training: Training, task: u32, thread: u32): void {
  const end = endOf(training, task);
  for (let column: u32 = 0; column < training.columns; column++) {
    for (let row = task * training.rowsPerTask; row < end; row += 4) {
      const score = loadRows(training, training.scores, column, row);
      const y = loadRows(training, training.targets, column, row);
      emit(training, thread, column, row, f32x4.sub(score, y), f32x4.splat(1));
    }
  }
}

export function tweedie(training: Training, task: u32, thread: u32): void {
  const low = f32x4.splat(<f32>(1 - training.power));
  const high = f32x4.splat(<f32>(2 - training.power));
  const limit = f32x4.splat(MAX_LOG_SCORE);
  const end = endOf(training, task);
  for (let column: u32 = 0; column < training.columns; column++) {
    for (let row = task * training.rowsPerTask; row < end; row += 4) {
      const raw = loadRows(training, training.scores, column, row);
      const score = f32x4.pmax(f32x4.pmin(raw, limit), f32x4.neg(limit));
      const observed = f32x4.mul(
        loadRows(training, training.targets, column, row),
        exp(f32x4.mul(low, score)),
      );
      const expected = exp(f32x4.mul(high, score));
      const curvature = f32x4.sub(f32x4.mul(high, expected), f32x4.mul(low, observed));
      const hessian = f32x4.pmax(curvature, f32x4.splat(MIN_ROW_HESSIAN));
      emit(training, thread, column, row, f32x4.sub(expected, observed), hessian);
    }
  }
}

export function binaryLogLoss(training: Training, task: u32, thread: u32): void {
  const one = f32x4.splat(1);
  const end = endOf(training, task);
  for (let row = task * training.rowsPerTask; row < end; row += 4) {
    const y = loadRows(training, training.targets, 0, row);
    const sign = f32x4.sub(one, f32x4.add(y, y));
    const margin = f32x4.mul(sign, loadRows(training, training.scores, 0, row));
    const odds = exp(f32x4.neg(f32x4.abs(margin)));
    const likely = f32x4.div(one, f32x4.add(one, odds));
    const unlikely = f32x4.mul(odds, likely);
    const wrong = v128.bitselect(likely, unlikely, f32x4.gt(margin, f32x4.splat(0)));
    const hessian = f32x4.pmax(f32x4.mul(likely, unlikely), f32x4.splat(MIN_ROW_HESSIAN));
    emit(training, thread, 0, row, f32x4.mul(sign, wrong), hessian);
  }
}

export function softmaxLogLoss(training: Training, task: u32, thread: u32): void {
  const one = f32x4.splat(1);
  const classes = training.columns;
  // f32 [classes, 4]
  const exps = training.scratch + thread * training.scratchBytes;
  const end = endOf(training, task);
  for (let row = task * training.rowsPerTask; row < end; row += 4) {
    let top = f32x4.splat(-Infinity);
    for (let k: u32 = 0; k < classes; k++) {
      top = f32x4.pmax(top, loadRows(training, training.scores, k, row));
    }
    let total = f32x4.splat(0);
    for (let k: u32 = 0; k < classes; k++) {
      const value = exp(f32x4.sub(loadRows(training, training.scores, k, row), top));
      v128.store(exps + (k << 4), value);
      total = f32x4.add(total, value);
    }
    const y = loadRows(training, training.targets, 0, row);
    for (let k: u32 = 0; k < classes; k++) {
      const p = f32x4.div(v128.load(exps + (k << 4)), total);
      const gradient = f32x4.sub(p, v128.and(one, f32x4.eq(y, f32x4.splat(<f32>k))));
      const hessian = f32x4.pmax(f32x4.mul(p, f32x4.sub(one, p)), f32x4.splat(MIN_ROW_HESSIAN));
      emit(training, thread, k, row, gradient, hessian);
    }
  }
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
