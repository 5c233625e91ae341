import { spans } from '../../core/math.js';
import { nonNegative, type WithDefaults } from '../../core/options.js';
import type { Dataset } from '../../data/dataset.js';
import { type AnyTarget, isClassTarget } from '../../data/targets.js';
import type { Label } from '../../data/types.js';
import { requireBackend } from '../../engine/backend.js';
import { STOCK_OPS_ENGINE, selectEngine } from '../../engine/select.js';
import { logLossLink, logLossObjective } from '../../loss/log-loss.js';
import { squaredErrorObjective } from '../../loss/squared-error.js';
import type { Trained } from '../algorithm.js';
import { Classifier } from '../classifier.js';
import {
  CLASSIFIER_RULES,
  type ClassifierOptions,
  COMMON_DEFAULTS,
  COMMON_RULES,
  type CommonOptions,
} from '../options.js';
import { type RegressionValue, Regressor } from '../regressor.js';
import type { FitSession } from '../session.js';
import { fitDesign, inputCount } from './design.js';
import { LinearPredictor } from './linear-predictor.js';
import { solve } from './solve.js';

export interface LinearOptions extends CommonOptions {
  /** The penalty on the coefficients of the standardised inputs. Default 1. */
  readonly l2?: number;
}

export interface LogisticRegressionOptions extends LinearOptions, ClassifierOptions {}

const DEFAULTS = { ...COMMON_DEFAULTS, l2: 1 };
const RULES = { ...COMMON_RULES, l2: nonNegative };

type Resolved<Options extends LinearOptions> = WithDefaults<Options, keyof typeof DEFAULTS>;

async function train(
  data: Dataset<AnyTarget>,
  { l2 }: Resolved<LinearOptions>,
  session: FitSession,
): Promise<Trained> {
  const { target, weights } = data;
  await requireBackend();
  selectEngine(session.options.engine, { kind: 'fit', size: 0 });
  session.noteEngine(STOCK_OPS_ENGINE, 1);
  const objective = isClassTarget(target)
    ? logLossObjective(target, weights)
    : squaredErrorObjective(target.columns, weights);
  const design = fitDesign(data, session.options.maxBins);
  const solution = await solve(data, design, objective, l2, session.signal);

  const { baseline, initialScores, scales } = objective;
  const coefficients = spans(solution.length, inputCount(design) + 1).map((span, column) => {
    const own = Array.from(solution.subarray(...span), (value) => value * scales[column] + 0);
    own[own.length - 1] += baseline[column] - initialScores[column] * scales[column];
    return own;
  });
  await session.report(1, 1);
  return {
    predictor: new LinearPredictor({
      design,
      coefficients,
      link: isClassTarget(target) ? logLossLink(target) : 'identity',
    }),
  };
}

const shared = { defaults: DEFAULTS, train, read: LinearPredictor.read };

/** Minimises Σ log loss + ½·l2·‖β‖² on standardised inputs, with tfjs ops. */
export class LogisticRegression<L extends Label = Label> extends Classifier<
  L,
  Resolved<LogisticRegressionOptions>
> {
  constructor(options: LogisticRegressionOptions = {}) {
    super(
      { ...shared, name: 'LogisticRegression', rules: { ...RULES, ...CLASSIFIER_RULES } },
      options,
    );
  }
}

/** Minimises Σ (y − ŷ)² + l2·‖β‖² on standardised inputs, with tfjs ops. */
export class Ridge<Y extends RegressionValue = number> extends Regressor<
  Y,
  Resolved<LinearOptions>
> {
  constructor(options: LinearOptions = {}) {
    super({ ...shared, name: 'Ridge', rules: RULES }, options);
  }
}
