// AdaBoost's loop (Freund and Schapire, 1997), as SAMME for K classes (Zhu et al., 2009) and as
// AdaBoost.R2 with the linear loss for regression (Drucker, 1997).
import { invalidData } from '../../core/errors.js';
import type { Reweighter } from '../../tree/contract.js';
import type { Trained } from '../fitted.js';
import type { EnsembleBuilder, Voter } from '../members/ensemble-builder.js';

/** Keeps α finite for a perfect learner. */
const MIN_ERROR = 1e-16;
/** Errors are summed in float32, so an error this close to chance counts as chance. */
const CHANCE_TOLERANCE = 1e-6;

/** Its row weights start in proportion to the sample weights. A wrong label is an error of 1. */
export interface WeakLearner extends Reweighter {
  /** Fits a voter on the current row weights. `measure` then returns that voter's errors. */
  fit(round: number): Promise<Voter>;
}

/** The rounds so far. `ensemble` holds each round's voter and weight α, and `errors` its error ε. */
export interface Rounds {
  readonly ensemble: EnsembleBuilder;
  readonly errors: number[];
}

export interface Settings {
  readonly nEstimators: number;
  readonly learningRate: number;
  /** The number of classes K, or undefined in regression. */
  readonly classes?: number;
}

export function summaryOf({ ensemble, errors }: Rounds): Trained['summary'] {
  return { estimatorWeights: [...ensemble.weights], estimatorErrors: [...errors] };
}

/** Whether ε ≥ 1 − 1/K, the error of random guessing. In regression the bound is ½. */
export function isAtChance(error: number, classes = 2): boolean {
  return error >= 1 - 1 / Math.max(classes, 2) - CHANCE_TOLERANCE;
}

export async function adaBoost(
  learner: WeakLearner,
  rounds: Rounds,
  { nEstimators, learningRate, classes }: Settings,
): Promise<void> {
  const { ensemble, errors } = rounds;
  const wrongClasses = Math.max((classes ?? 2) - 1, 1);
  for (let round = errors.length + 1; round <= nEstimators; round++) {
    const voter = await learner.fit(round);

    // ε = Σ wᵢ·Lᵢ, where Lᵢ is 1 for a wrong label or, in regression, |errorᵢ| / max |error|.
    const { mean, largest } = await learner.measure();
    const error = largest > 0 ? mean / largest : 0;
    const isUseless = isAtChance(error, classes);
    if (isUseless && round > 1) break;
    if (isUseless && classes) {
      throw invalidData(
        `AdaBoost's first learner is no better than chance: its error is ${error.toFixed(3)}. Use a stronger estimator.`,
      );
    }

    // α = ν · ½ [ln((1 − ε)/ε) + ln(K − 1)] for learning rate ν, and in regression ν · ln((1 − ε)/ε).
    // A first regressor that is no better than chance is kept as the only voter, with α = 1.
    const logOdds =
      learningRate * (Math.log((1 - error) / Math.max(error, MIN_ERROR)) + Math.log(wrongClasses));
    await ensemble.add(voter, isUseless ? 1 : classes ? logOdds / 2 : logOdds);
    errors.push(error);
    await ensemble.report(nEstimators, () => summaryOf(rounds));
    if (largest === 0 || isUseless) break;

    // wᵢ ← wᵢ · e^(2α·Lᵢ), normalised, which for two classes is the textbook's wᵢ · e^(−α·yᵢ·hᵢ).
    // In regression, wᵢ ← wᵢ · e^(α·Lᵢ).
    await learner.reweight(logOdds / largest);
  }
}
