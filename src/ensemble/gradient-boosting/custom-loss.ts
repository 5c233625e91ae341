// Sets up boosting on a user's own loss.
import { invalidData } from '../../core/errors.js';
import { sum } from '../../core/math.js';
import type { Dataset } from '../../data/dataset.js';
import { inputRow } from '../../data/rows.js';
import { type AnyTarget, isClassTarget } from '../../data/targets.js';
import { requireGradients } from '../../engine/autodiff.js';
import { requireBackend } from '../../engine/backend.js';
import { type CustomLoss, customLoss, toHostLoss } from '../../loss/custom.js';
import type { LossSetup } from '../../loss/entry.js';
import { logLossLink, logLossObjective } from '../../loss/log-loss.js';
import { type Loss, type Objective, scaledTargets } from '../../loss/loss.js';
import { lineSearch, measureAlong } from './line-search.js';

/** The loss is unknown, so y is not rescaled. A classifier starts from its class priors. */
function objectiveOf(loss: Loss, { target, weights }: Dataset<AnyTarget>): Objective {
  if (isClassTarget(target)) return { ...logLossObjective(target, weights), loss };
  const zeros = target.columns.map(() => 0);
  const scales = zeros.map(() => 1);
  return {
    loss,
    targets: scaledTargets(target.columns, zeros, scales),
    initialScores: zeros,
    baseline: zeros,
    scales,
  };
}

/**
 * Returns [columns] initial scores, after checking that the loss has finite derivatives there. A
 * regressor's are F₀ = argmin Σ L(y, c) over constants c, found by a line search per column.
 */
async function findInitialScores(
  objective: Objective,
  { rows, kept, weights, target }: Dataset<AnyTarget>,
): Promise<number[]> {
  const host = toHostLoss(objective, weights);
  const start = [...objective.initialScores];
  const filled = (valueFor: (column: number) => number): Float32Array =>
    new Float32Array(start.length * rows).map((_, i) => valueFor(Math.floor(i / rows)));
  for (const column of start.keys()) {
    const scores = filled((each) => start[each]);
    const { gradient, hessian } = await host.derivatives(scores);
    const nonFinite = gradient.findIndex((value, i) => !Number.isFinite(value + hessian[i]));
    if (nonFinite >= 0) {
      throw invalidData(
        `The custom loss has no finite derivative for row ${inputRow(kept, nonFinite % rows)} of y at a raw output of ${scores[nonFinite]}.`,
      );
    }
    if (isClassTarget(target)) break;
    const totalGradient = sum(
      gradient
        .subarray(column * rows, (column + 1) * rows)
        .map((value, row) => value * (weights?.[row] ?? 1)),
    );
    const direction = filled((each) => (each === column ? -Math.sign(totalGradient) : 0));
    const size = await lineSearch((each) => measureAlong(host, scores, direction, each, weights));
    start[column] = Math.fround(-Math.sign(totalGradient) * size) + 0;
  }
  return start;
}

export async function setUpCustomLoss(
  own: CustomLoss,
  data: Dataset<AnyTarget>,
): Promise<LossSetup> {
  await requireBackend();
  if (typeof own === 'function') await requireGradients();
  const loss = customLoss(own);
  const objective = objectiveOf(loss, data);
  const start = await findInitialScores(objective, data);
  return {
    objective: { ...objective, initialScores: start, baseline: start },
    link: isClassTarget(data.target) ? logLossLink(data.target) : 'identity',
    async scorer(held, raw) {
      const { rows } = held;
      // `raw` is [rows, columns], but a host loss takes [columns, rows].
      const scores = new Float32Array(raw.length).map(
        (_, i) => raw[(i % rows) * start.length + Math.floor(i / rows)],
      );
      return sum(await toHostLoss(objectiveOf(loss, held), held.weights).totals(scores)) / rows;
    },
    trainingScore: sum,
  };
}
