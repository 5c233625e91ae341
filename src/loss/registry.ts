import type { AnyTarget } from '../data/targets.js';
import type { LossEntry } from './entry.js';
import { lambdaRankEntry } from './lambda-rank.js';
import { logLossEntry } from './log-loss.js';
import { absoluteErrorEntry, huberEntry, quantileEntry } from './robust.js';
import { squaredErrorEntry } from './squared-error.js';
import { tweedieEntry } from './tweedie.js';

/** Every built-in loss. An estimator's option rules admit only the names that suit its kind of target. */
export const LOSSES = {
  squaredError: squaredErrorEntry,
  absoluteError: absoluteErrorEntry,
  huber: huberEntry,
  quantile: quantileEntry,
  poisson: tweedieEntry(() => 1),
  gamma: tweedieEntry(() => 2),
  tweedie: tweedieEntry(({ tweediePower = 1.5 }) => tweediePower),
  logLoss: logLossEntry,
  lambdaRank: lambdaRankEntry,
} satisfies Record<string, LossEntry<AnyTarget>>;
