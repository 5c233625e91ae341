import { oneOf, positive, type Rules, type WithDefaults } from '../../core/options.js';
import { CV_RULE, type Fold } from '../../data/cv-option.js';
import { METRIC_RULE } from '../../metrics/names.js';
import type { Metric } from '../../metrics/scorers.js';
import {
  type ClassifierOptions,
  COMMON_DEFAULTS,
  COMMON_RULES,
  type CommonOptions,
} from '../options.js';

export type Effort = 'quick' | 'normal' | 'best';

/** The options of `AutoRegressor`, which `AutoClassifier` also takes. `derive` defaults to `'auto'`. */
export interface AutoOptions extends CommonOptions {
  /** How many members to try, and how finely to train them. Default `'normal'`. */
  readonly effort?: Effort;
  /** The seconds that `fit` may take, after which it gives the best blend so far. Default: no limit. */
  readonly timeLimit?: number;
  /** The metric that chooses the blend, and that the leaderboard shows. Default `'logLoss'` or `'rmse'`. */
  readonly metric?: Metric;
  /** A number of folds, or the folds themselves. Default 4, 8 or 10 by effort, and fewer on large data. */
  readonly cv?: number | readonly Fold[];
}

/** The options of `AutoClassifier`. */
export interface AutoClassifierOptions extends AutoOptions, ClassifierOptions {}

export const DEFAULTS = { ...COMMON_DEFAULTS, derive: 'auto', effort: 'normal' } as const;

export const RULES: Rules<AutoOptions> = {
  ...COMMON_RULES,
  effort: oneOf('quick', 'normal', 'best'),
  timeLimit: positive,
  metric: METRIC_RULE,
  cv: CV_RULE,
};

export type Resolved<Options extends AutoOptions> = WithDefaults<Options, keyof typeof DEFAULTS>;
