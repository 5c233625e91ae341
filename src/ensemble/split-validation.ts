import { invalidData } from '../core/errors.js';
import { clamp } from '../core/math.js';
import { randomStream } from '../core/random.js';
import type { Dataset } from '../data/dataset.js';
import { assignGroups, holdOut } from '../data/folds.js';
import { groupRows, rowOrder } from '../data/row-groups.js';
import { type AnyTarget, isClassTarget } from '../data/targets.js';
import { forwardFolds, placesInTime } from '../data/time-order.js';

/** Holds out `fraction` of the rows: the latest, or else that fraction of the groups, or else a share of each class. */
function holdOutRows(
  target: AnyTarget,
  order: Int32Array,
  fraction: number,
): Record<'train' | 'test', ArrayLike<number> & Iterable<number>> {
  if (target.times) return forwardFolds(placesInTime(target.times, target.groups), 1, fraction)[0];
  if (!target.groups) {
    const classes = isClassTarget(target) ? groupRows(order, target.labels, 'y') : [order];
    return holdOut(classes, order.length, Math.ceil(fraction * order.length));
  }
  const groups = groupRows(order, target.groups, 'group');
  // A rare class could otherwise be left out of the validation rows, or out of the training rows.
  if (isClassTarget(target) && groups.length > 1) {
    const foldOf = assignGroups(
      groups,
      clamp(Math.round(1 / Math.min(fraction, 1 - fraction)), 2, groups.length),
      target.labels,
    );
    const [smaller, larger] = [true, false].map((side) =>
      order.filter((row) => (foldOf[row] === foldOf[groups[groups.length - 1][0]]) === side),
    );
    return fraction <= 0.5 ? { train: larger, test: smaller } : { train: smaller, test: larger };
  }
  const kept = Math.max(groups.length - Math.ceil(fraction * groups.length), 1);
  return { train: groups.slice(0, kept).flat(), test: groups.slice(kept).flat() };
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
    throw invalidData(
      `Early stopping cannot hold out any of ${data.rows} rows${data.target.groups ? ', which are one group' : ''}.`,
    );
  const [kept, held] = [test, train].map((others) => {
    const weights = data.copyWeights();
    for (const row of others) weights[row] = 0;
    return data.view(weights);
  });
  // The held-out rows must outlast a stream's bins, which the trainer releases.
  return [kept, held.detach()];
}
