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

/** Nothing is known of the loss, so y keeps its units. A classifier starts from its priors. */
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

/** Checks the loss at its start and, for a regressor, moves each column to its best constant. */
async function findStart(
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
    const fault = gradient.findIndex((value, i) => !Number.isFinite(value + hessian[i]));
    if (fault >= 0) {
      throw invalidData(
        `The custom loss has no finite derivative for row ${inputRow(kept, fault % rows)} of y at a raw output of ${scores[fault]}.`,
      );
    }
    if (isClassTarget(target)) break;
    const pull = sum(
      gradient
        .subarray(column * rows, (column + 1) * rows)
        .map((value, row) => value * (weights?.[row] ?? 1)),
    );
    const direction = filled((each) => (each === column ? -Math.sign(pull) : 0));
    const size = await lineSearch((each) => measureAlong(host, scores, direction, each, weights));
    start[column] = Math.fround(-Math.sign(pull) * size) + 0;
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
  const start = await findStart(objective, data);
  return {
    objective: { ...objective, initialScores: start, baseline: start },
    link: isClassTarget(data.target) ? logLossLink(data.target) : 'identity',
    async scorer(held, raw) {
      const { rows } = held;
      const scores = new Float32Array(raw.length).map(
        (_, i) => raw[(i % rows) * start.length + Math.floor(i / rows)],
      );
      return sum(await toHostLoss(objectiveOf(loss, held), held.weights).totals(scores)) / rows;
    },
    trainingScore: sum,
  };
}
