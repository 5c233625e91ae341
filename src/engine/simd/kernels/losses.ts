// The losses of src/loss, four rows at a time. A kernel writes each row's gradient g and hessian h to
// `Training.pairs`, sums the loss L in `Training.totals`, or does both. Below, s is the row's score, y is
// its target and e = s − y.
import { exp, log } from './exp';
import { addLoss, emit, endOf, loadRows, loadScores } from './gradients';
import { scratchOf, Training } from './training';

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

/** Huber (1964): g = clamp(e, ±limit), L = g·(e − g/2), h = 1. An infinite limit gives the squared error. */
/** @inline */
function clippedError(training: Training, task: u32, thread: u32, column: u32, limit: v128): void {
  for (let row = task * training.rowsPerTask, end = endOf(training, task); row < end; row += 4) {
    const error = loadErrors(training, column, row);
    const gradient = f32x4.pmin(f32x4.pmax(error, f32x4.neg(limit)), limit);
    if (training.totals) {
      const value = f32x4.mul(gradient, f32x4.sub(error, f32x4.mul(gradient, f32x4.splat(0.5))));
      addLoss(training, task, column, row, value, gradient);
    }
    if (training.writesPairs) emit(training, thread, column, row, gradient, f32x4.splat(1));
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

/** g = `below` if e > 0 and −`above` if e < 0, L = g·e, h = 1. */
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
      if (training.totals)
        addLoss(training, task, column, row, f32x4.mul(gradient, error), gradient);
      if (training.writesPairs) emit(training, thread, column, row, gradient, f32x4.splat(1));
    }
  }
}

/**
 * With power p: g = exp((2−p)·s) − y·exp((1−p)·s), h = ∂g/∂s, and
 * L = exp((2−p)·s)/(2−p) − y·exp((1−p)·s)/(1−p). A term with a zero divisor becomes s or y·s.
 */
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
        addLoss(training, task, column, row, value, gradient);
      }
      if (!training.writesPairs) continue;
      const curvature = f32x4.sub(f32x4.mul(high, expected), f32x4.mul(low, observed));
      const hessian = f32x4.pmax(curvature, f32x4.splat(MIN_ROW_HESSIAN));
      emit(training, thread, column, row, gradient, hessian);
    }
  }
}

/** Returns 1 − 2y for four rows. */
/** @inline */
function loadSigns(training: Training, row: u32): v128 {
  const y = loadRows(training, training.targets, 0, row);
  return f32x4.sub(f32x4.splat(1), f32x4.add(y, y));
}

/** @inline */
function logisticGradient(sign: v128, margin: v128, odds: v128): v128 {
  const likely = f32x4.div(f32x4.splat(1), f32x4.add(f32x4.splat(1), odds));
  const isWrong = f32x4.gt(margin, f32x4.splat(0));
  return f32x4.mul(sign, v128.bitselect(likely, f32x4.mul(odds, likely), isWrong));
}

/**
 * With margin m = (1 − 2y)·s: L = ln(1 + eᵐ), g = σ(s) − y, h = σ(s)·(1 − σ(s)). Each step is a long chain
 * of dependent operations, so it has a loop of its own, in which the processor can overlap several rows.
 */
export function binaryLogLoss(training: Training, task: u32, thread: u32): void {
  const one = f32x4.splat(1);
  const zero = f32x4.splat(0);
  const begin = task * training.rowsPerTask;
  const end = endOf(training, task);
  // Scratch: f32 [rows] exp(−|m|), which cannot overflow, and gives both probabilities without cancellation.
  const allOdds = scratchOf(training, thread) - (begin << 2);
  for (let row = begin; row < end; row += 4)
    v128.store(allOdds + (row << 2), exp(f32x4.neg(f32x4.abs(loadScores(training, 0, row)))));

  for (let row = begin; row < end && training.totals; row += 4) {
    const sign = loadSigns(training, row);
    const margin = f32x4.mul(sign, loadScores(training, 0, row));
    const odds = v128.load(allOdds + (row << 2));
    const value = f32x4.add(f32x4.pmax(margin, zero), log(f32x4.add(one, odds)));
    addLoss(
      training,
      task,
      0,
      row,
      value,
      training.sumsSlope ? logisticGradient(sign, margin, odds) : zero,
    );
  }

  for (let row = begin; row < end && training.writesPairs; row += 4) {
    const sign = loadSigns(training, row);
    const odds = v128.load(allOdds + (row << 2));
    const gradient = logisticGradient(sign, f32x4.mul(sign, loadScores(training, 0, row)), odds);
    const likely = f32x4.div(one, f32x4.add(one, odds));
    const hessian = f32x4.mul(likely, f32x4.mul(odds, likely));
    emit(training, thread, 0, row, gradient, f32x4.pmax(hessian, f32x4.splat(MIN_ROW_HESSIAN)));
  }
}

/** With p = softmax(s): L = −ln p_y, gₖ = pₖ − [k = y], hₖ = pₖ·(1 − pₖ). */
export function softmaxLogLoss(training: Training, task: u32, thread: u32): void {
  const one = f32x4.splat(1);
  const classes = training.columns;
  // Scratch: f32 [classes, 4 rows] exp(sₖ − maxScore).
  const exps = training.scratch + thread * training.scratchBytes;
  const end = endOf(training, task);
  for (let row = task * training.rowsPerTask; row < end; row += 4) {
    let maxScore = f32x4.splat(-Infinity);
    for (let k: u32 = 0; k < classes; k++)
      maxScore = f32x4.pmax(maxScore, loadScores(training, k, row));
    let total = f32x4.splat(0);
    for (let k: u32 = 0; k < classes; k++) {
      const value = exp(f32x4.sub(loadScores(training, k, row), maxScore));
      v128.store(exps + (k << 4), value);
      total = f32x4.add(total, value);
    }
    const y = loadRows(training, training.targets, 0, row);
    const logTotal = log(total);
    for (let k: u32 = 0; k < classes; k++) {
      const isOwn = f32x4.eq(y, f32x4.splat(<f32>k));
      const p = f32x4.div(v128.load(exps + (k << 4)), total);
      const gradient = f32x4.sub(p, v128.and(one, isOwn));
      // Only a row's own class adds to its loss.
      if (training.totals && (training.sumsSlope || v128.any_true(isOwn))) {
        const value = f32x4.add(logTotal, f32x4.sub(maxScore, loadScores(training, k, row)));
        addLoss(training, task, k, row, v128.and(value, isOwn), gradient);
      }
      if (!training.writesPairs) continue;
      const hessian = f32x4.pmax(f32x4.mul(p, f32x4.sub(one, p)), f32x4.splat(MIN_ROW_HESSIAN));
      emit(training, thread, k, row, gradient, hessian);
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
