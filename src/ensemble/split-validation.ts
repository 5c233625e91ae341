import { invalidData } from '../core/errors.js';
import { randomStream } from '../core/random.js';
import type { Dataset } from '../data/dataset.js';
import { holdOut } from '../data/folds.js';
import { groupRows, rowOrder } from '../data/row-groups.js';
import { type AnyTarget, isClassTarget } from '../data/targets.js';

/**
 * Holds out `fraction` of the rows, stratified by class, or for ranking that fraction of the
 * queries.
 */
function holdOutRows(
  target: AnyTarget,
  order: Int32Array,
  fraction: number,
): Record<'train' | 'test', ArrayLike<number> & Iterable<number>> {
  if (isClassTarget(target) || !target.queries) {
    const groups = isClassTarget(target) ? groupRows(order, target.labels, 'y') : [order];
    return holdOut(groups, order.length, Math.ceil(fraction * order.length));
  }
  const queries = groupRows(order, target.queries, 'group');
  const kept = Math.max(queries.length - Math.ceil(fraction * queries.length), 1);
  return { train: queries.slice(0, kept).flat(), test: queries.slice(kept).flat() };
}

/** Splits the data into training rows and the validation rows of early stopping. */
export function splitValidation<Target extends AnyTarget>(
  data: Dataset<Target>,
  fraction: number,
  seed: number,
): [Dataset<Target>, Dataset<Target>] {
  const order = rowOrder(data.rows, randomStream(seed, 'validation'));
  const { train, test } = holdOutRows(data.target, order, fraction);
  if (test.length === 0)
    throw invalidData(`Early stopping cannot hold out any of ${data.rows} rows.`);
  const [kept, held] = [test, train].map((others) => {
    const weights = data.copyWeights();
    for (const row of others) weights[row] = 0;
    return data.view(weights);
  });
  // The held-out rows must outlast a stream's bins, which the trainer releases.
  return [kept, held.detach()];
}
