import { EnsembleError, rethrowNamingMemory, show } from '../core/errors.js';
import { sum } from '../core/math.js';
import { abortSignal, checkOptions, perRow, type Rules, seedRule } from '../core/options.js';
import { type Dataset, readDataset } from '../data/dataset.js';
import { CV_RULE, checkFolds, type Fold, kFold } from '../data/folds.js';
import { downloadMatrix, isTensor } from '../data/matrix.js';
import { subsetDataset, subsetMatrix, subsetTarget } from '../data/subset.js';
import {
  type AnyTarget,
  checkAreClasses,
  isClassTarget,
  readClasses,
  readNumbers,
  readQueries,
} from '../data/targets.js';
import type { Input, Label, Target } from '../data/types.js';
import { openValues } from '../data/values.js';
import { readWeights } from '../data/weights.js';
import { backendReady } from '../engine/backend.js';
import type { AnyClassifier } from '../ensemble/classifier.js';
import { type Estimator, isEstimator } from '../ensemble/estimator.js';
import { internals, isOurs } from '../ensemble/internals.js';
import { plainTarget } from '../ensemble/members/external.js';
import { Member, valuesDuringFit } from '../ensemble/members/member.js';
import { COMMON_DEFAULTS, checkGroup } from '../ensemble/options.js';
import { FitSession } from '../ensemble/session.js';
import {
  CLASSIFIER_SCORERS,
  METRIC_RULE,
  type Metric,
  type Scorer,
  scorerFor,
  scorerOptions,
} from '../metrics/scorers.js';
import { countRows } from './take-rows.js';

export interface CrossValidateOptions {
  /** A number of shuffled folds, stratified for a classifier, or the folds themselves. Default 5. */
  readonly cv?: number | readonly Fold[];
  /** An id per row. Folds keep each group whole, and a ranker gets the groups as its queries. */
  readonly group?: Target<Label | bigint>;
  /** Default `'accuracy'`, `'r2'` or `'ndcg'`. */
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
  group: perRow,
  seed: seedRule,
  signal: abortSignal,
};

/** The part of a search that is the same for every estimator of one task. */
interface Experiment {
  readonly scorer: Scorer;
  evaluate(estimator: Estimator): Promise<CrossValidation>;
  /** A clone, fitted on all rows. */
  refit(estimator: Estimator): Promise<Estimator>;
}

export async function prepareExperiment(
  example: Estimator,
  given: Input,
  y: Target<Label | bigint>,
  options: CrossValidateOptions,
): Promise<Experiment> {
  const { cv = 5, metric, sampleWeight, group, seed = 0, signal } = options;
  if (!isEstimator(example)) {
    throw new EnsembleError(
      'INVALID_OPTION',
      `The estimator must have clone, fit and predictMatrix; received ${show(example)}.`,
    );
  }
  await backendReady();
  const x = isTensor(given) ? await downloadMatrix(given) : given;
  const rows = countRows(x);
  const task =
    example.task ??
    (typeof metric === 'string' && metric in CLASSIFIER_SCORERS ? 'classification' : 'regression');
  const scorer = scorerFor(task, metric);
  const ranks = task === 'ranking';
  if (ranks) checkGroup(task, group);
  const all = { count: rows };
  const groups = group && readQueries(await openValues(group, 'group', rows), all);
  const target = {
    ...(task === 'classification' ? readClasses : readNumbers)(await openValues(y, 'y', rows), all),
    queries: ranks ? groups : undefined,
  };
  if (isClassTarget(target)) checkAreClasses(target);
  const weights = sampleWeight && readWeights(await openValues(sampleWeight, 'sampleWeight', rows));
  const stratify = isClassTarget(target) && !groups ? target.labels : undefined;
  const folds =
    typeof cv === 'number'
      ? kFold(rows, { nSplits: cv, stratify, group: groups, seed })
      : checkFolds(cv, rows);

  // Column types and classes are settled on all rows, as a fit would settle them.
  const open = async (
    estimator: Estimator,
  ): Promise<{ data: Dataset<AnyTarget>; session: FitSession }> => ({
    data: await readDataset(
      { x, y, signal },
      isOurs(estimator) ? estimator[internals].schemaOptions() : COMMON_DEFAULTS,
      () => target,
    ).catch(rethrowNamingMemory),
    session: new FitSession(isOurs(estimator) ? estimator.options : COMMON_DEFAULTS, { signal }),
  });
  return {
    scorer,
    async evaluate(estimator) {
      const { data, session } = await open(estimator);
      const scores: number[] = [];
      for (const { train, test } of folds) {
        const own = new Float64Array(rows);
        for (const row of train) own[row] += weights?.[row] ?? 1;
        // With no origin to share, each fold is binned on its own training rows.
        const member = await Member.fit(
          estimator,
          'estimator',
          { ...subsetDataset(data, own), origin: undefined },
          session,
        );
        const values = await valuesDuringFit(
          member,
          subsetMatrix(data.x, { rows: test }),
          session,
        ).finally(() => member.dispose());
        const held = subsetTarget(target, test);
        scores.push(scorer.score(plainTarget(held), values, scorerOptions(held)));
      }
      const mean = sum(scores) / scores.length;
      return {
        scores,
        mean,
        std: Math.sqrt(sum(scores.map((score) => (score - mean) ** 2)) / scores.length),
      };
    },
    async refit(estimator) {
      if (isOurs(estimator)) {
        const model = estimator.clone() as AnyClassifier;
        return model.fit(x, y as Target<Label>, {
          sampleWeight: weights,
          group: ranks ? group : undefined,
          signal,
        });
      }
      const { data, session } = await open(estimator);
      return (await Member.fit(estimator, 'estimator', data, session, { weights })).estimator;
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
  const { evaluate } = await prepareExperiment(
    estimator,
    x,
    y,
    checkOptions('crossValidate', CROSS_VALIDATE_RULES, options),
  );
  return evaluate(estimator);
}
