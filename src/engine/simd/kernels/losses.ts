// The CPU form of each loss in src/loss. A kernel emits derivatives or, given `totals`, tallies values.
import { exp, log } from './exp';
import { emit, endOf, loadRows, loadScores, tally } from './gradients';
import { Training } from './training';

const MIN_ROW_HESSIAN: f32 = 1e-16;
const MAX_LOG_SCORE: f32 = 40;

/** @inline */
function parameter(training: Training, column: u32, index: u32): v128 {
  return v128.load32_splat(training.parameters + ((2 * column + index) << 2));
}

/** @inline */
function loadErrors(training: Training, column: u32, row: u32): v128 {
  return f32x4.sub(
    loadScores(training, column, row),
    loadRows(training, training.targets, column, row),
  );
}

/** With no limit on the gradient, this is the squared error. */
/** @inline */
function clippedError(training: Training, task: u32, thread: u32, column: u32, limit: v128): void {
  for (let row = task * training.rowsPerTask, end = endOf(training, task); row < end; row += 4) {
    const error = loadErrors(training, column, row);
    const gradient = f32x4.pmin(f32x4.pmax(error, f32x4.neg(limit)), limit);
    if (training.totals) {
      const value = f32x4.mul(gradient, f32x4.sub(error, f32x4.mul(gradient, f32x4.splat(0.5))));
      tally(training, task, column, row, value, gradient);
    } else emit(training, thread, column, row, gradient, f32x4.splat(1));
  }
}

export function squaredError(training: Training, task: u32, thread: u32): void {
  for (let column: u32 = 0; column < training.columns; column++)
    clippedError(training, task, thread, column, f32x4.splat(Infinity));
}

export function huber(training: Training, task: u32, thread: u32): void {
  for (let column: u32 = 0; column < training.columns; column++)
    clippedError(training, task, thread, column, parameter(training, column, 0));
}

export function pinball(training: Training, task: u32, thread: u32): void {
  const zero = f32x4.splat(0);
  const end = endOf(training, task);
  for (let column: u32 = 0; column < training.columns; column++) {
    const above = parameter(training, column, 0);
    const below = parameter(training, column, 1);
    for (let row = task * training.rowsPerTask; row < end; row += 4) {
      const error = loadErrors(training, column, row);
      const gradient = f32x4.sub(
        v128.and(below, f32x4.gt(error, zero)),
        v128.and(above, f32x4.lt(error, zero)),
      );
      if (training.totals) tally(training, task, column, row, f32x4.mul(gradient, error), gradient);
      else emit(training, thread, column, row, gradient, f32x4.splat(1));
    }
  }
}

export function tweedie(training: Training, task: u32, thread: u32): void {
  const power = load<f32>(training.parameters);
  const low = f32x4.splat(1 - power);
  const high = f32x4.splat(2 - power);
  const limit = f32x4.splat(MAX_LOG_SCORE);
  const end = endOf(training, task);
  for (let column: u32 = 0; column < training.columns; column++) {
    for (let row = task * training.rowsPerTask; row < end; row += 4) {
      const score = f32x4.pmax(
        f32x4.pmin(loadScores(training, column, row), limit),
        f32x4.neg(limit),
      );
      const y = loadRows(training, training.targets, column, row);
      const observed = f32x4.mul(y, exp(f32x4.mul(low, score)));
      const expected = exp(f32x4.mul(high, score));
      const gradient = f32x4.sub(expected, observed);
      if (training.totals) {
        const value = f32x4.sub(
          power === 2 ? score : f32x4.div(expected, high),
          power === 1 ? f32x4.mul(y, score) : f32x4.div(observed, low),
        );
        tally(training, task, column, row, value, gradient);
        continue;
      }
      const curvature = f32x4.sub(f32x4.mul(high, expected), f32x4.mul(low, observed));
      emit(
        training,
        thread,
        column,
        row,
        gradient,
        f32x4.pmax(curvature, f32x4.splat(MIN_ROW_HESSIAN)),
      );
    }
  }
}

export function binaryLogLoss(training: Training, task: u32, thread: u32): void {
  const one = f32x4.splat(1);
  const end = endOf(training, task);
  for (let row = task * training.rowsPerTask; row < end; row += 4) {
    const y = loadRows(training, training.targets, 0, row);
    const sign = f32x4.sub(one, f32x4.add(y, y));
    const margin = f32x4.mul(sign, loadScores(training, 0, row));
    const odds = exp(f32x4.neg(f32x4.abs(margin)));
    const likely = f32x4.div(one, f32x4.add(one, odds));
    const unlikely = f32x4.mul(odds, likely);
    const gradient = f32x4.mul(
      sign,
      v128.bitselect(likely, unlikely, f32x4.gt(margin, f32x4.splat(0))),
    );
    if (training.totals) {
      const value = f32x4.add(f32x4.pmax(margin, f32x4.splat(0)), log(f32x4.add(one, odds)));
      tally(training, task, 0, row, value, gradient);
      continue;
    }
    emit(
      training,
      thread,
      0,
      row,
      gradient,
      f32x4.pmax(f32x4.mul(likely, unlikely), f32x4.splat(MIN_ROW_HESSIAN)),
    );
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
    for (let k: u32 = 0; k < classes; k++) top = f32x4.pmax(top, loadScores(training, k, row));
    let total = f32x4.splat(0);
    for (let k: u32 = 0; k < classes; k++) {
      const value = exp(f32x4.sub(loadScores(training, k, row), top));
      v128.store(exps + (k << 4), value);
      total = f32x4.add(total, value);
    }
    const y = loadRows(training, training.targets, 0, row);
    const logTotal = log(total);
    for (let k: u32 = 0; k < classes; k++) {
      const isOwn = f32x4.eq(y, f32x4.splat(<f32>k));
      const p = f32x4.div(v128.load(exps + (k << 4)), total);
      const gradient = f32x4.sub(p, v128.and(one, isOwn));
      if (training.totals) {
        const value = f32x4.add(logTotal, f32x4.sub(top, loadScores(training, k, row)));
        tally(training, task, k, row, v128.and(value, isOwn), gradient);
        continue;
      }
      emit(
        training,
        thread,
        k,
        row,
        gradient,
        f32x4.pmax(f32x4.mul(p, f32x4.sub(one, p)), f32x4.splat(MIN_ROW_HESSIAN)),
      );
    }
  }
}

/** Stands in for a loss kernel when the host has computed the derivatives. */
export function givenDerivatives(training: Training, task: u32, thread: u32): void {
  const end = endOf(training, task);
  for (let column: u32 = 0; column < training.columns; column++) {
    for (let row = task * training.rowsPerTask; row < end; row += 4) {
      const gradient = loadRows(training, training.derivatives, column, row);
      const hessian = loadRows(training, training.derivatives, training.columns + column, row);
      emit(training, thread, column, row, gradient, hessian);
    }
  }
}
