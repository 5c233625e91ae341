import { invalidData } from '../core/errors.js';
import type { RowSelection } from '../data/rows.js';
import { type AnyTarget, type NumericTarget, readClasses, readNumbers } from '../data/targets.js';
import type { Values } from '../data/values.js';
import type { EstimatorConfig } from './registry.js';

export function readRelevance(y: Values, rows: RowSelection): NumericTarget {
  if ((y.width ?? 1) === 1)
    return { ...readNumbers(y, rows), multiOutput: false, isRelevance: true };
  throw invalidData(`For ranking, y must hold one relevance per row; received ${y.width}.`);
}

/** A booster's list of quantiles becomes one output per quantile, each with the same target. */
export function readTargetOf(
  { task, options }: EstimatorConfig,
  y: Values,
  rows: RowSelection,
): AnyTarget {
  if (task !== 'regression') return (task === 'ranking' ? readRelevance : readClasses)(y, rows);
  const target = readNumbers(y, rows);
  const quantile: unknown = Reflect.get(options, 'quantile');
  if (!Array.isArray(quantile)) return target;
  if (target.columns.length === 1)
    return { columns: quantile.map(() => target.columns[0]), multiOutput: true };
  throw invalidData(
    `A list of quantiles needs one column of y; received ${target.columns.length}.`,
  );
}
