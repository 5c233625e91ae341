import type { Label, Matrix } from '../data/types.js';

/** The share of rows whose labels are equal. */
export function shareCorrect(truth: readonly Label[], predicted: readonly Label[]): number {
  return truth.filter((label, row) => label === predicted[row]).length / truth.length;
}

/** 1 − Σ(y − ŷ)² / Σ(y − ȳ)², averaged over outputs. A constant y scores 1 if matched, or else 0. */
export function explainedShare(truth: readonly Float64Array[], predicted: Matrix): number {
  let total = 0;
  for (const [column, values] of truth.entries()) {
    const mean =
      values[0] + values.reduce((offset, value) => offset + (value - values[0]), 0) / values.length;
    let residual = 0;
    let spread = 0;
    for (let row = 0; row < values.length; row++) {
      residual += (values[row] - predicted.data[row * truth.length + column]) ** 2;
      spread += (values[row] - mean) ** 2;
    }
    total += spread > 0 ? 1 - residual / spread : Number(residual === 0);
  }
  return total / truth.length;
}
