import { EnsembleError, show } from '../core/errors.js';
import { sum } from '../core/math.js';
import { abortSignal, checkOptions, perRow, type Rules, seedRule } from '../core/options.js';
import { CV_RULE, checkFolds, type Fold, kFold } from '../data/folds.js';
import { downloadMatrix, isTensor } from '../data/matrix.js';
import { subsetTarget } from '../data/subset.js';
import { isClassTarget, openValues, readClasses, readNumbers } from '../data/targets.js';
import type { Input, Label, Matrix, Target } from '../data/types.js';
import { readWeights } from '../data/weights.js';
import { outputsOf } from '../ensemble/base.js';
import { type Estimator, isEstimator } from '../ensemble/estimator.js';
import { ExternalPredictor, plainTarget } from '../ensemble/members/external.js';
import { distinctLabels } from '../metrics/inputs.js';
import {
  CLASSIFIER_SCORERS,
  METRIC_RULE,
  type Metric,
  REGRESSOR_SCORERS,
  type Scorer,
} from '../metrics/scorers.js';
import { countRows, takeRows } from './take-rows.js';

export interface CrossValidateOptions {
  /** A number of shuffled folds, stratified for a classifier, or the folds themselves. Default 5. */
  readonly cv?: number | readonly Fold[];
  /** Default `'accuracy'` or `'r2'`. */
  readonly metric?: Metric;
  /** For the fits; scores are not weighted. */
  readonly sampleWeight?: Target<number>;
  readonly seed?: number;
  readonly signal?: AbortSignal;
}

export interface CrossValidation {
  readonly scores: number[];
  readonly mean: number;
  /** Of the scores, as a population. */
  readonly std: number;
}

export const CROSS_VALIDATE_RULES: Rules<CrossValidateOptions> = {
  cv: CV_RULE,
  metric: METRIC_RULE,
  sampleWeight: perRow,
  seed: seedRule,
  signal: abortSignal,
};

function scorerFor(classifies: boolean, metric: Metric = classifies ? 'accuracy' : 'r2'): Scorer {
  if (typeof metric !== 'string') return metric;
  const scorers: Record<string, Scorer> = classifies ? CLASSIFIER_SCORERS : REGRESSOR_SCORERS;
  if (scorers[metric]) return scorers[metric];
  throw new EnsembleError(
    'INVALID_OPTION',
    `Metric ${metric} does not suit a ${classifies ? 'classifier' : 'regressor'}; use ${Object.keys(scorers).join(' or ')}.`,
  );
}

/** Reads the data and draws the folds once, for any number of estimators of one task. */
export async function prepareFolds(
  example: Estimator,
  given: Input,
  y: unknown,
  { cv = 5, metric, sampleWeight, seed = 0, signal }: CrossValidateOptions,
): Promise<{ scorer: Scorer; evaluate(estimator: Estimator): Promise<CrossValidation> }> {
  if (!isEstimator(example))
    throw new EnsembleError(
      'INVALID_OPTION',
      `The estimator must have clone, fit and predictMatrix; received ${show(example)}.`,
    );
  const x = isTensor(given) ? await downloadMatrix(given) : given;
  const rows = countRows(x);
  const classifies = example.task
    ? example.task === 'classification'
    : typeof metric === 'string' && metric in CLASSIFIER_SCORERS;
  const scorer = scorerFor(classifies, metric);
  const target = (classifies ? readClasses : readNumbers)(await openValues(y, 'y', rows), {
    count: rows,
  });
  const weights = sampleWeight && readWeights(await openValues(sampleWeight, 'sampleWeight', rows));
  const stratify = isClassTarget(target) ? target.labels : undefined;
  const folds =
    typeof cv === 'number' ? kFold(rows, { nSplits: cv, stratify, seed }) : checkFolds(cv, rows);
  const outputs = outputsOf(target);

  const scoreFold = async (
    template: Estimator,
    { train, test }: Record<keyof Fold, Int32Array>,
  ): Promise<number> => {
    const estimator = template.clone();
    const yTrain = plainTarget(subsetTarget(target, train));
    try {
      // Estimators get x in the caller's form, so that each fold finds its own schema and bins.
      await estimator.fit(takeRows(x, train) as Matrix, yTrain, {
        sampleWeight: weights && takeRows(weights, train),
        signal,
      });
      const seen = classifies ? distinctLabels(yTrain as Label[]) : undefined;
      const values = await estimator.predictMatrix(takeRows(x, test) as Matrix, {
        absentFeatures: 'missing',
      });
      const aligned = new ExternalPredictor(estimator, 'estimator', outputs, seen).align(
        values,
        test.length,
      );
      return scorer.score(plainTarget(subsetTarget(target, test)), aligned, outputs.classes);
    } finally {
      estimator.dispose?.();
    }
  };
  return {
    scorer,
    async evaluate(estimator) {
      const scores: number[] = [];
      for (const fold of folds) scores.push(await scoreFold(estimator, fold));
      const mean = sum(scores) / scores.length;
      return {
        scores,
        mean,
        std: Math.sqrt(sum(scores.map((score) => (score - mean) ** 2)) / scores.length),
      };
    },
  };
}

/** Fits a clone on each fold's training rows, and scores it on the test rows. */
export async function crossValidate(
  estimator: Estimator,
  x: Input,
  y: Target<Label | bigint>,
  options: CrossValidateOptions = {},
): Promise<CrossValidation> {
  const { evaluate } = await prepareFolds(
    estimator,
    x,
    y,
    checkOptions('crossValidate', CROSS_VALIDATE_RULES, options),
  );
  return evaluate(estimator);
}
