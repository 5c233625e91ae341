// The data, folds and fits that cross-validation, its predictions and searches share.

import { EnsembleError, rethrowNamingMemory, show } from '../core/errors.js';
import { abortSignal, perRow, type Rules, seedRule } from '../core/options.js';
import { binningKey } from '../data/bins.js';
import { CV_RULE, type Fold } from '../data/cv-option.js';
import type { Dataset } from '../data/dataset.js';
import { checkFolds } from '../data/folds.js';
import { InputTable } from '../data/input-table.js';
import { downloadMatrix, isTensor } from '../data/matrix.js';
import { readDataset } from '../data/read-dataset.js';
import { readTimes } from '../data/row-context.js';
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
import type { Input, Label, Matrix, Target, Task, Time } from '../data/types.js';
import { openValues } from '../data/values.js';
import { readWeights } from '../data/weights.js';
import { backendReady } from '../engine/backend.js';
import type { AnyClassifier } from '../ensemble/classifier.js';
import { drawFolds, type RowFold } from '../ensemble/dataset-folds.js';
import { type Estimator, isEstimator } from '../ensemble/estimator.js';
import { targetToArray } from '../ensemble/members/external.js';
import { Member, overridesFit } from '../ensemble/members/member.js';
import { COMMON_DEFAULTS, checkGroup, type SessionOptions } from '../ensemble/options.js';
import { isOwnEstimator, schemaOptionsOf } from '../ensemble/registry.js';
import { createSession, type FitSession } from '../ensemble/session.js';
import { checkMetric } from '../metrics/names.js';
import { CLASSIFIER_SCORERS, type Metric, scorerFor, scorerOptions } from '../metrics/scorers.js';

/** How rows are divided into folds and fitted. */
export interface FoldOptions {
  /** A number of shuffled folds, stratified for a classifier, or the folds themselves. Default 5. */
  readonly cv?: number | readonly Fold[];
  /** An id per row. Folds, and the splits inside each fit, keep a group whole. A ranker gets the groups as its queries. */
  readonly group?: Target<Label | bigint>;
  /** A time per row. Each fold, and each split inside its fit, tests on later rows than it trains on. */
  readonly time?: Target<Time>;
  /** A weight per row, used in the fits. Scores are not weighted. */
  readonly sampleWeight?: Target<number>;
  /** Seeds the shuffling of the folds, and the draws of `randomSearch`. Default 0. */
  readonly seed?: number;
  /** Aborts the fits. */
  readonly signal?: AbortSignal;
}

export const FOLD_RULES: Rules<FoldOptions> = {
  cv: CV_RULE,
  sampleWeight: perRow,
  group: perRow,
  time: perRow,
  seed: seedRule,
  signal: abortSignal,
};

/** Every fold's values and bins are kept from one candidate to the next if they have at most this many cells. */
const MAX_KEPT_CELLS = 2 ** 25;

/** One fold's test rows, and a model's predictions of them. */
export interface FoldResult {
  readonly test: Int32Array;
  readonly values: Matrix;
}

export interface CrossValidator {
  readonly task: Task;
  readonly rows: number;
  readonly target: AnyTarget;
  readonly folds: readonly RowFold[];
  /** Fits a clone of `estimator` on each fold in turn. */
  predictFolds(estimator: Estimator, output?: 'value' | 'raw'): AsyncIterable<FoldResult>;
  score(estimator: Estimator, result: FoldResult): number;
  /** Fits a clone of `estimator` on all the rows. */
  refit(estimator: Estimator): Promise<Estimator>;
}

const optionsOf = (estimator: Estimator): SessionOptions =>
  isOwnEstimator(estimator) ? estimator.options : COMMON_DEFAULTS;

const schemaOf = (estimator: Estimator): SchemaOptions =>
  isOwnEstimator(estimator) ? schemaOptionsOf(estimator) : COMMON_DEFAULTS;

/** Equal for estimators that code and bin a table alike. */
export function preparationKey(estimator: Estimator, rows: number): string {
  const { categoricalFeatures, maxBins, derive } = schemaOf(estimator);
  return `${JSON.stringify(categoricalFeatures)} ${derive} ${binningKey(rows, { ...optionsOf(estimator), maxBins })}`;
}

/** Reads the data and draws the folds. `template` gives the task, and so the default metric. */
export async function createCrossValidator(
  template: Estimator,
  given: Input,
  y: Target<Label | bigint>,
  options: FoldOptions & { readonly metric?: Metric },
): Promise<CrossValidator> {
  const { cv = 5, metric, sampleWeight, group, time, seed = 0, signal } = options;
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
  checkMetric(task, metric);
  const ranks = task === 'ranking';
  if (ranks) checkGroup(task, group);
  const all = { count: rows };
  const groups = group && readQueries(await openValues(group, 'group', rows), all);
  const target = {
    ...(task === 'classification' ? readClasses : readNumbers)(await openValues(y, 'y', rows), all),
    queries: ranks ? groups : undefined,
    groups,
    times: time && readTimes(await openValues(time, 'time', rows), all),
  };
  if (isClassTarget(target)) checkAreClasses(target);
  const weights = sampleWeight && readWeights(await openValues(sampleWeight, 'sampleWeight', rows));
  const folds = typeof cv === 'number' ? drawFolds(target, rows, cv, seed) : checkFolds(cv, rows);

  // Column types and classes are settled on all rows, as a fit would settle them.
  const read = (estimator: Estimator): Promise<Dataset<AnyTarget>> =>
    readDataset({ x: table, y, signal }, schemaOf(estimator), () => target).catch(
      rethrowNamingMemory,
    );
  // The estimator is fitted as the one member of this session, which has no trees of its own.
  const sessionFor = (estimator: Estimator): FitSession =>
    createSession({ ...optionsOf(estimator), signal, leaves: 0 });
  let prepared: { key: string; data: Dataset<AnyTarget>; folds: Dataset<AnyTarget>[] } | undefined;
  return {
    ...{ task, rows, target, folds },
    async *predictFolds(estimator, output) {
      const key = preparationKey(estimator, rows);
      if (prepared?.key !== key) prepared = { key, data: await read(estimator), folds: [] };
      const { data, folds: kept } = prepared;
      for (const [index, { train, test }] of folds.entries()) {
        const foldWeights = new Float64Array(rows);
        for (const row of train) foldWeights[row] += weights?.[row] ?? 1;
        // A detached fold places its bin edges on its own training rows, as a separate fit would.
        const fold = kept[index] ?? data.view(foldWeights).detach();
        if (data.x.data.length * folds.length <= MAX_KEPT_CELLS) kept[index] = fold;
        const session = sessionFor(estimator);
        const member = await Member.fit(estimator, 'estimator', fold, session);
        const { engine: preferred, threads } = session.options;
        const values = await member.predictor
          .predict(subsetMatrix(data.x, { rows: test }), { preferred, threads, signal, output })
          .finally(() => member.dispose());
        yield { test, values };
      }
    },
    score(estimator, { test, values }) {
      const truth = subsetTarget(target, test);
      return scorerFor(task, metric, optionsOf(estimator)).score(
        targetToArray(truth),
        values,
        scorerOptions(truth),
      );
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
        group,
        time,
        signal,
      });
    },
  };
}
