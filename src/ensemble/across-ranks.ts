// Says which fits can run on a cluster, before any rank reads its rows.
import type { Cluster } from '../core/cluster.js';
import { EnsembleError, show } from '../core/errors.js';
import { checkAlike } from '../core/gather.js';
import type { Fitted } from './fitted.js';
import type { EstimatorConfig } from './registry.js';

const FAMILIES = /^(?:GradientBoosting|RandomForest|ExtraTrees)(?:Classifier|Regressor)$/;

export function checkRunsAcrossRanks(
  cluster: Cluster,
  { algorithm: { name }, options }: EstimatorConfig,
  init?: Fitted,
): void {
  const { threads: _, ...settings }: Record<string, unknown> = { ...options };
  const { engine, loss = '', step } = settings;
  const refuse = (what: string, remedy: string): never => {
    throw new EnsembleError('INVALID_OPTION', `${what} cannot run across ranks. ${remedy}.`);
  };
  if (!FAMILIES.test(name))
    refuse(name, 'Boosted classifiers and regressors, random forests and extra trees can');
  if (engine !== 'auto' && engine !== 'simd') refuse(`Option engine ${show(engine)}`, 'Use "simd"');
  if (typeof loss !== 'string') refuse('A loss of your own', 'Use one of the named losses');
  // Its sums of floats would depend on how the rows are shared out.
  if (step === 'lineSearch') refuse('Option step "lineSearch"', 'Leave it out');
  checkAlike(cluster, {
    'the estimator': name,
    ...settings,
    "initModel's trees": init?.predictor.trees.length,
  });
}
