import type { Label } from '../../data/types.js';
import { checkMetric } from '../../metrics/names.js';
import type { Train } from '../algorithm.js';
import { Classifier } from '../classifier.js';
import type { Fitted } from '../fitted.js';
import { CLASSIFIER_RULES } from '../options.js';
import { type RegressionValue, Regressor } from '../regressor.js';
import { AutoPredictor, type LeaderboardEntry } from './auto-predictor.js';
import {
  type AutoClassifierOptions,
  type AutoOptions,
  DEFAULTS,
  type Resolved,
  RULES,
} from './options.js';

const train: Train<Resolved<AutoOptions>> = async (...args) =>
  (await import('./train.js')).train(...args);

// It chooses its members as it trains, so it lists none beforehand.
const shared = {
  defaults: DEFAULTS,
  members: (): [] => [],
  prefersValues: true,
  train,
  read: AutoPredictor.read,
};

const leaderboardOf = ({ predictor }: Fitted): LeaderboardEntry[] =>
  (predictor as AutoPredictor).leaderboard.map((entry) => ({
    ...entry,
    options: { ...entry.options },
  }));

/**
 * A classifier that needs no tuning. It fits boosters, forests and a linear model on folds of the rows, and
 * blends those whose out-of-fold predictions do best together (Caruana et al., 2004).
 *
 * @example
 * ```js
 * const auto = await new AutoClassifier({ timeLimit: 60 }).fit(x, y);
 * await auto.predict([{ age: 55, job: 'pilot' }]); // [1]
 * const [{ name, score }] = auto.leaderboard;
 * ```
 */
export class AutoClassifier<L extends Label = Label> extends Classifier<
  L,
  Resolved<AutoClassifierOptions>
> {
  /** @param options The effort, the time limit, the metric and the folds. */
  constructor(options: AutoClassifierOptions = {}) {
    const check = ({ metric }: AutoOptions): void => checkMetric('classification', metric);
    super(
      { ...shared, name: 'AutoClassifier', rules: { ...RULES, ...CLASSIFIER_RULES }, check },
      options,
    );
  }

  /** The members that were tried and their blend, with the best score first. */
  get leaderboard(): LeaderboardEntry[] {
    return leaderboardOf(this.fitted);
  }
}

/**
 * A regressor that needs no tuning, made as `AutoClassifier` is.
 *
 * @example
 * ```js
 * const ages = rows.map(({ age }) => age);
 * const auto = await new AutoRegressor({ effort: 'quick' }).fit(x, ages);
 * const predicted = await auto.predict(x);
 * ```
 */
export class AutoRegressor<Y extends RegressionValue = number> extends Regressor<
  Y,
  Resolved<AutoOptions>
> {
  /** @param options The effort, the time limit, the metric and the folds. */
  constructor(options: AutoOptions = {}) {
    const check = ({ metric }: AutoOptions): void => checkMetric('regression', metric);
    super({ ...shared, name: 'AutoRegressor', rules: RULES, check }, options);
  }

  /** The members that were tried and their blend, with the best score first. */
  get leaderboard(): LeaderboardEntry[] {
    return leaderboardOf(this.fitted);
  }
}
