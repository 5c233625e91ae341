import { EnsembleError, rethrowNamingMemory, show } from '../core/errors.js';
import { sum } from '../core/math.js';
import { abortSignal, checkOptions, perRow, type Rules, seedRule } from '../core/options.js';
import { binningKey } from '../data/bins.js';
import { CV_RULE, type Fold } from '../data/cv-option.js';
import type { Dataset } from '../data/dataset.js';
import { checkFolds, kFold } from '../data/folds.js';
import { InputTable } from '../data/input-table.js';
import { downloadMatrix, isTensor } from '../data/matrix.js';
import { readDataset } from '../data/read-dataset.js';
import type { SchemaOptions } from '../data/schema.js';
import { subsetMatrix, subsetTarget } from '../data/subset.js';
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
import { targetToArray } from '../ensemble/members/external.js';
import { Member, overridesFit, valuesDuringFit } from '../ensemble/members/member.js';
import { COMMON_DEFAULTS, checkGroup, type SessionOptions } from '../ensemble/options.js';
import { isOwnEstimator, schemaOptionsOf } from '../ensemble/registry.js';
import { createSession, type FitSession } from '../ensemble/session.js';
import { METRIC_RULE } from '../metrics/names.js';
import {
  CLASSIFIER_SCORERS,
  type Metric,
  type Scorer,
  scorerFor,
  scorerOptions,
} from '../metrics/scorers.js';

export interface CrossValidateOptions {
  /** A number of shuffled folds, stratified for a classifier, or the folds themselves. Default 5. */
  readonly cv?: number | readonly Fold[];
  /** An id per row. Folds keep each group whole, and a ranker gets the groups as its queries. */
  readonly group?: Target<Label | bigint>;
  /** The score of a fold. Default: `'accuracy'` to classify, `'r2'` to regress and `'ndcg'` to rank. */
  readonly metric?: Metric;
  /** A weight per row, used in the fits. Scores are not weighted. */
  readonly sampleWeight?: Target<number>;
  /** Seeds the shuffling of the folds, and the draws of `randomSearch`. Default 0. */
  readonly seed?: number;
  /** Aborts the fits. */
  readonly signal?: AbortSignal;
}

/** An estimator's scores on the test rows of each fold. */
export interface CrossValidation {
  /** One score per fold. */
  readonly scores: number[];
  readonly mean: number;
  /** The population standard deviation of the scores. */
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

/** Holds the data, folds and metric that all the candidates of a search share. */
interface CrossValidator {
  readonly scorer: Scorer;
  evaluate(candidates: readonly Estimator[]): Promise<CrossValidation[]>;
  /** Fits a clone of `estimator` on all the rows. */
  refit(estimator: Estimator): Promise<Estimator>;
}

const optionsOf = (estimator: Estimator): SessionOptions =>
  isOwnEstimator(estimator) ? estimator.options : COMMON_DEFAULTS;

const schemaOf = (estimator: Estimator): SchemaOptions =>
  isOwnEstimator(estimator) ? schemaOptionsOf(estimator) : COMMON_DEFAULTS;

/**
 * Groups the indices of the candidates that code and bin a table alike. Groups with the same coding
 * are adjacent, so that the table can reuse it.
 */
function groupByBinning(candidates: readonly Estimator[], rows: number): number[][] {
  const groups = new Map<string, number[]>();
  for (const [index, candidate] of candidates.entries()) {
    const { categoricalFeatures, maxBins, derive } = schemaOf(candidate);
    const key = `${JSON.stringify(categoricalFeatures)} ${derive} ${binningKey(rows, { ...optionsOf(candidate), maxBins })}`;
    if (!groups.get(key)?.push(index)) groups.set(key, [index]);
  }
  const byKey = [...groups].sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true }));
  return byKey.map(([, group]) => group);
}

function summarize(scores: number[]): CrossValidation {
  const mean = sum(scores) / scores.length;
  const std = Math.sqrt(sum(scores.map((score) => (score - mean) ** 2)) / scores.length);
  return { scores, mean, std };
}

/** Reads the data and draws the folds. `template` gives the task, and so the default metric. */
export async function createCrossValidator(
  template: Estimator,
  given: Input,
  y: Target<Label | bigint>,
  options: CrossValidateOptions,
): Promise<CrossValidator> {
  const { cv = 5, metric, sampleWeight, group, seed = 0, signal } = options;
  if (!isEstimator(template)) {
    throw new EnsembleError(
      'INVALID_OPTION',
      `The estimator must have clone, fit and predictMatrix; received ${show(template)}.`,
    );
  }
  await backendReady();
  const x = isTensor(given) ? await downloadMatrix(given) : given;
  const table = await InputTable.open(x);
  const { rows } = table.source;
  const task =
    template.task ??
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
  const read = (estimator: Estimator): Promise<Dataset<AnyTarget>> =>
    readDataset({ x: table, y, signal }, schemaOf(estimator), () => target).catch(
      rethrowNamingMemory,
    );
  // The estimator is fitted as the one member of this session, which has no trees of its own.
  const sessionFor = (estimator: Estimator): FitSession =>
    createSession({ ...optionsOf(estimator), signal, leaves: 0 });
  return {
    scorer,
    async evaluate(candidates) {
      const scores = candidates.map((): number[] => []);
      for (const alike of groupByBinning(candidates, rows)) {
        const data = await read(candidates[alike[0]]);
        // Candidates take turns within a fold, so that only one fold's values and bins are held.
        for (const { train, test } of folds) {
          const foldWeights = new Float64Array(rows);
          for (const row of train) foldWeights[row] += weights?.[row] ?? 1;
          // A detached fold places its bin edges on its own training rows, as a separate fit would.
          const fold = data.view(foldWeights).detach();
          const [testX, testTarget] = [
            subsetMatrix(data.x, { rows: test }),
            subsetTarget(target, test),
          ];
          for (const index of alike) {
            const session = sessionFor(candidates[index]);
            const member = await Member.fit(candidates[index], 'estimator', fold, session);
            const values = await valuesDuringFit(member, testX, session).finally(() =>
              member.dispose(),
            );
            scores[index].push(
              scorer.score(targetToArray(testTarget), values, scorerOptions(testTarget)),
            );
          }
        }
      }
      return scores.map(summarize);
    },
    async refit(estimator) {
      if (!isOwnEstimator(estimator)) {
        const data = await read(estimator);
        return (await Member.fit(estimator, 'estimator', data, sessionFor(estimator), { weights }))
          .estimator;
      }
      // The library's own `fit` takes the table, and reuses its coding. A user's `fit` gets the input.
      const input = overridesFit(estimator) ? x : (table as unknown as Input);
      const model = estimator.clone() as AnyClassifier;
      return model.fit(input, y as Target<Label>, {
        sampleWeight: weights,
        group: ranks ? group : undefined,
        signal,
      });
    },
  };
}

/**
 * Cross-validates an estimator: fits a clone on each fold's training rows and scores it on the
 * fold's test rows.
 *
 * @param estimator The estimator to clone, which is left unchanged.
 * @param x The rows.
 * @param y The label or value of each row.
 * @param options The folds, the metric, and any row weights or groups.
 * @example
 * ```js
 * const forest = new RandomForestClassifier({ nEstimators: 20 });
 * const { mean, std } = await crossValidate(forest, x, y, { cv: 3, metric: 'rocAuc' });
 * ```
 */
export async function crossValidate(
  estimator: Estimator,
  x: Input,
  y: Target<Label | bigint>,
  options: CrossValidateOptions = {},
): Promise<CrossValidation> {
  const { evaluate } = await createCrossValidator(
    estimator,
    x,
    y,
    checkOptions('crossValidate', CROSS_VALIDATE_RULES, options),
  );
  const [result] = await evaluate([estimator]);
  return result;
}
