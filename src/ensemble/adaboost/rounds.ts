// AdaBoost's loop, whatever the learner and wherever the weights are kept.
import { invalidData } from '../../core/errors.js';
import type { Reweighter } from '../../tree/contract.js';
import type { Trained } from '../fitted.js';
import type { EnsembleBuilder, Voter } from '../members/ensemble-builder.js';

/** Keeps α finite for a perfect learner. */
const MIN_ERROR = 1e-16;
/** Errors are summed in float32, so one this close to chance is at chance. */
const ROUNDING = 1e-6;

/** Starts with weights in proportion to the rows' own. A wrong label is an error of 1. */
export interface WeakLearner extends Reweighter {
  /** Fits on the present weights, so that `measure` gives the result's errors. */
  fit(round: number): Promise<Voter>;
}

/** The rounds so far: each one's learner and α, and its ε. */
export interface Rounds {
  readonly ensemble: EnsembleBuilder;
  readonly errors: number[];
}

export interface Settings {
  readonly nEstimators: number;
  readonly learningRate: number;
  /** With it, this is SAMME, which for two classes is the original. Without, AdaBoost.R2. */
  readonly classes?: number;
}

export function summaryOf({ ensemble, errors }: Rounds): Trained['summary'] {
  return { estimatorWeights: [...ensemble.weights], estimatorErrors: [...errors] };
}

export function isAtChance(error: number, classes = 2): boolean {
  return error >= 1 - 1 / Math.max(classes, 2) - ROUNDING;
}

export async function adaBoost(
  learner: WeakLearner,
  rounds: Rounds,
  { nEstimators, learningRate, classes }: Settings,
): Promise<void> {
  const { ensemble, errors } = rounds;
  const choices = Math.max(classes ?? 2, 2);
  for (let round = errors.length + 1; round <= nEstimators; round++) {
    const learned = await learner.fit(round);

    // ε = Σ wᵢ·Lᵢ, where Lᵢ is 1 for a wrong label or, in regression, |error| over the largest.
    const { mean, largest } = await learner.measure();
    const error = largest > 0 ? mean / largest : 0;
    const isUseless = isAtChance(error, classes);
    if (isUseless && round > 1) break;
    if (isUseless && classes) {
      throw invalidData(
        `AdaBoost's first learner is no better than chance: its error is ${error.toFixed(3)}. Use a stronger estimator.`,
      );
    }

    // α = ν · ½ [ln((1 − ε)/ε) + ln(K − 1)]; R2 leaves out the ½. A lone regressor just gets 1.
    const logOdds =
      learningRate * (Math.log((1 - error) / Math.max(error, MIN_ERROR)) + Math.log(choices - 1));
    await ensemble.add(learned, isUseless ? 1 : classes ? logOdds / 2 : logOdds);
    errors.push(error);
    await ensemble.report(nEstimators, summaryOf(rounds));
    if (largest === 0 || isUseless) break;

    // wᵢ ← wᵢ · e^(−α·yᵢ·hᵢ), normalised: wrong rows gain e^(2α) over right ones.
    await learner.reweight(logOdds / largest);
  }
}
