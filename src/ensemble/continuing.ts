// The checks of an `initModel` that all estimators share.
import { checkNotCompact } from '../tree/leaf-values.js';
import type { Predictor } from './predictor.js';

export function checkContinuable({ trees, parts = [] }: Predictor): void {
  checkNotCompact(trees[0], 'Option initModel');
  for (const { predictor } of parts) checkContinuable(predictor);
}

/** This is no error, since a job that resumes from its last checkpoint may find it complete. */
export function warnNothingToAdd(rounds: number): void {
  console.warn(
    `tfjs-ensemble: initModel already has ${rounds} rounds, which is all of nEstimators, so none was ` +
      'added. Option nEstimators is the total: raise it to train further.',
  );
}
