import { EnsembleError, show } from '../core/errors.js';
import type { Label, Matrix } from '../data/types.js';

function checkHasRows(rows: number): void {
  if (rows === 0) throw new EnsembleError('INVALID_DATA', 'A score needs at least one row.');
}

/** The share of rows whose labels are equal. */
export function shareCorrect(truth: readonly Label[], predicted: readonly Label[]): number {
  checkHasRows(truth.length);
  if (
    !predicted.some((label) => typeof label === typeof truth[0]) &&
    truth.every((label) => typeof label === typeof truth[0])
  ) {
    throw new EnsembleError(
      'INVALID_DATA',
      `True labels such as ${show(truth[0])} and predicted ones such as ${show(predicted[0])} differ in type.`,
    );
  }
  return truth.filter((label, row) => label === predicted[row]).length / truth.length;
}

/** 1 − Σ(y − ŷ)² / Σ(y − ȳ)², averaged over outputs. A constant y scores 1 if matched, or else 0. */
export function explainedShare(truth: readonly Float64Array[], predicted: Matrix): number {
  checkHasRows(predicted.shape[0]);
  let total = 0;
  for (const [column, values] of truth.entries()) {
    const mean =
      values[0] + values.reduce((offset, value) => offset + (value - values[0]), 0) / values.length;
    // Squares of huge or tiny values would leave float64's range.
    const unit = values.reduce((top, value) => Math.max(top, Math.abs(value - mean)), 0) || 1;
    let residual = 0;
    let spread = 0;
    for (let row = 0; row < values.length; row++) {
      residual += ((values[row] - predicted.data[row * truth.length + column]) / unit) ** 2;
      spread += ((values[row] - mean) / unit) ** 2;
    }
    total += spread > 0 ? 1 - residual / spread : Number(residual === 0);
  }
  return total / truth.length;
}
