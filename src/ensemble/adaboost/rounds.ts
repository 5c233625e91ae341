// AdaBoost's loop, whatever the learner and wherever the weights are kept.
import { invalidData } from '../../core/errors.js';
import type { Reweigher } from '../../tree/contract.js';
import type { FitSession } from '../session.js';

/** Keeps α finite for a perfect learner. */
const MIN_ERROR = 1e-16;
/** Errors are summed in float32, so one this close to chance is at chance. */
const ROUNDING = 1e-6;

/** Starts with weights in proportion to the rows' own. A wrong label is an error of 1. */
export interface WeakLearner<Learned> extends Reweigher {
  /** Fits on the present weights, so that `measure` gives the result's errors. */
  fit(round: number): Promise<Learned>;
}

interface Boosted<Learned> {
  readonly learned: Learned[];
  readonly estimatorWeights: number[];
  readonly estimatorErrors: number[];
}

/** With a number of `classes`, this is SAMME, which for two is the original. Without, AdaBoost.R2. */
export async function adaBoost<Learned>(
  learner: WeakLearner<Learned>,
  {
    nEstimators,
    learningRate,
    classes,
  }: { nEstimators: number; learningRate: number; classes?: number },
  session: FitSession,
): Promise<Boosted<Learned>> {
  const result: Boosted<Learned> = { learned: [], estimatorWeights: [], estimatorErrors: [] };
  const choices = Math.max(classes ?? 2, 2);
  for (let round = 1; round <= nEstimators; round++) {
    const learned = await learner.fit(round);

    // ε = Σ wᵢ·Lᵢ, where Lᵢ is 1 for a wrong label or, in regression, |error| over the largest.
    const { mean, largest } = await learner.measure();
    const error = largest > 0 ? mean / largest : 0;
    const isUseless = error >= 1 - 1 / choices - ROUNDING;
    if (isUseless && round > 1) break;
    if (isUseless && classes) {
      throw invalidData(
        `AdaBoost's first learner is no better than chance: its error is ${error.toFixed(3)}. Use a stronger estimator.`,
      );
    }

    // α = ν · ½ [ln((1 − ε)/ε) + ln(K − 1)]; R2 leaves out the ½. A lone regressor just gets 1.
    const logOdds =
      learningRate * (Math.log((1 - error) / Math.max(error, MIN_ERROR)) + Math.log(choices - 1));
    result.estimatorWeights.push(isUseless ? 1 : classes ? logOdds / 2 : logOdds);
    result.estimatorErrors.push(error);
    result.learned.push(learned);
    await session.report(round, nEstimators);
    if (largest === 0 || isUseless) break;

    // wᵢ ← wᵢ · e^(−α·yᵢ·hᵢ), normalised: wrong rows gain e^(2α) over right ones.
    await learner.reweigh(logOdds / largest);
  }
  return result;
}
