// The losses that the device evaluates by itself, so that it can start a round without the host. Their
// definitions are in src/loss. Below, s is a row's score and y is its target.
import { type Loss, MIN_ROW_HESSIAN } from '../../../loss/loss.js';
import { MAX_LOG_SCORE } from '../../../loss/tweedie.js';

export const DEVICE_LOSSES: readonly Loss['kernel'][] = [
  'squaredError',
  'binaryLogLoss',
  'softmaxLogLoss',
  'tweedie',
];

/** Declares `prepareLoss(row)`, and `termsOf(column, row)`, which returns the gradient, the hessian and the loss. */
export const LOSSES = /* wgsl */ `
fn squaredError(score: f32, y: f32, column: u32) -> vec3f {
  let error = score - y;
  return vec3f(error, 1.0, 0.5 * error * error);
}

// With margin m = (1 − 2y)·s: L = ln(1 + eᵐ), g = σ(s) − y, h = σ(s)·(1 − σ(s)).
fn binaryLogLoss(score: f32, y: f32, column: u32) -> vec3f {
  let direction = 1.0 - 2.0 * y;
  let margin = direction * score;
  // exp(−|m|) cannot overflow, and gives both probabilities without cancellation.
  let odds = exp(-abs(margin));
  let likely = 1.0 / (1.0 + odds);
  let unlikely = odds * likely;
  // ln(1 + x) is x − x²/2 where adding 1 would lose the digits of x.
  let logTerm = select(log(1.0 + odds), odds * (1.0 - 0.5 * odds), odds < 1e-2);
  return vec3f(direction * select(unlikely, likely, margin > 0.0), likely * unlikely, max(margin, 0.0) + logTerm);
}

const SOFTMAX = ${DEVICE_LOSSES.indexOf('softmaxLogLoss')}u;
// The row's highest score, and the sum of its exponentials once that is taken off.
var<private> highestScore: f32;
var<private> expTotal: f32;

fn prepareLoss(row: u32) {
  if (fit.loss != SOFTMAX) {
    return;
  }
  highestScore = scores[row];
  for (var column = 1u; column < fit.columns; column++) {
    highestScore = max(highestScore, scores[column * fit.rows + row]);
  }
  expTotal = 0.0;
  for (var column = 0u; column < fit.columns; column++) {
    expTotal += exp(scores[column * fit.rows + row] - highestScore);
  }
}

// With p = softmax(s): L = −ln p_y, gₖ = pₖ − [k = y], hₖ = pₖ·(1 − pₖ).
fn softmaxLogLoss(score: f32, y: f32, column: u32) -> vec3f {
  let shifted = score - highestScore;
  let p = exp(shifted) / expTotal;
  let isOwn = column == u32(y);
  return vec3f(p - f32(isOwn), p * (1.0 - p), select(0.0, log(expTotal) - shifted, isOwn));
}

// With power p: g = exp((2−p)·s) − y·exp((1−p)·s), h = ∂g/∂s, and
// L = exp((2−p)·s)/(2−p) − y·exp((1−p)·s)/(1−p). A term with a zero divisor becomes s or y·s.
fn tweedie(rawScore: f32, y: f32, column: u32) -> vec3f {
  let low = 1.0 - fit.power;
  let high = 2.0 - fit.power;
  let score = clamp(rawScore, -${MAX_LOG_SCORE}.0, ${MAX_LOG_SCORE}.0);
  let observed = y * exp(low * score);
  let expected = exp(high * score);
  let value = select(expected / high, score, high == 0.0) - select(observed / low, y * score, low == 0.0);
  return vec3f(expected - observed, high * expected - low * observed, value);
}

fn termsOf(column: u32, row: u32) -> vec3f {
  // A forest's trees all read the same columns, and under softmax all columns read the same class.
  let cell = column % fit.columns * fit.rows + row;
  let score = scores[cell];
  let y = targets[select(cell, row, fit.loss == SOFTMAX)];
  var terms: vec3f;
  switch (fit.loss) {
    ${DEVICE_LOSSES.map((name, index) => `case ${index}u: { terms = ${name}(score, y, column); }`).join('')}
    default: {}
  }
  terms.y = select(max(terms.y, ${MIN_ROW_HESSIAN}), 1.0, fit.unitHessian == 1u);
  return terms;
}
`;
