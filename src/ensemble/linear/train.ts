import { spans } from '../../core/math.js';
import type { Dataset } from '../../data/dataset.js';
import { type AnyTarget, isClassTarget } from '../../data/targets.js';
import { HOST_ENGINE, selectEngine } from '../../engine/select.js';
import { logLossLink, logLossObjective } from '../../loss/log-loss.js';
import { squaredErrorObjective } from '../../loss/squared-error.js';
import type { Extras } from '../algorithm.js';
import type { Trained } from '../fitted.js';
import type { FitSession } from '../session.js';
import { reportFinalRound } from '../training-values.js';
import { inputCount, sumAtZero } from './design.js';
import { designRows, fitDesign } from './fit-design.js';
import { LinearPredictor } from './linear-predictor.js';
import type { LinearOptions, Resolved } from './options.js';
import { solve } from './solve.js';

export async function train(
  data: Dataset<AnyTarget>,
  { l2 }: Resolved<LinearOptions>,
  session: FitSession,
  { validation }: Extras<AnyTarget>,
): Promise<Trained> {
  const { target, weights } = data;
  // Training always runs on the CPU, but naming an engine that is unavailable must still throw.
  selectEngine(session.options.engine, { kind: 'fit', size: 0, sparse: data.isSparse });
  session.progress.noteEngine(HOST_ENGINE, 1);
  session.progress.noteKernels('js');
  const objective = isClassTarget(target)
    ? logLossObjective(target, weights)
    : squaredErrorObjective(target.columns, weights);
  const design = fitDesign(data);
  const solution = await solve(designRows(design, data), inputCount(design), objective, {
    l2,
    weights,
    signal: session.signal,
    isRough: session.options.isRough,
  });

  // Convert the coefficients from the objective's units to those of y. Adding 0 turns −0 into 0.
  const { baseline, initialScores, scales } = objective;
  const coefficients = spans(solution.length, inputCount(design) + 1).map((span, column) => {
    const own = Array.from(solution.subarray(...span), (value) => value * scales[column] + 0);
    if (data.isSparse) own[own.length - 1] -= sumAtZero(design, own);
    own[own.length - 1] += baseline[column] - initialScores[column] * scales[column];
    return own;
  });
  const link = isClassTarget(target) ? logLossLink(target) : 'identity';
  const predictor = new LinearPredictor({ design, coefficients, link });
  await reportFinalRound(predictor, 1, session, validation);
  return { predictor };
}
