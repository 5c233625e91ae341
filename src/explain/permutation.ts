import { sum } from '../core/math.js';
import { abortSignal, checkOptions, integer, perRow, seedRule } from '../core/options.js';
import { checkpoint } from '../core/pause.js';
import { randomStream, sampleWithoutReplacement } from '../core/random.js';
import { sourcesOf } from '../data/derived.js';
import { alignTarget, readClasses, readNumbers, readQueries } from '../data/targets.js';
import type { Input, Label, Matrix, Target } from '../data/types.js';
import { openValues } from '../data/values.js';
import { targetToArray } from '../ensemble/members/external.js';
import { checkGroup } from '../ensemble/options.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import { METRIC_RULE } from '../metrics/names.js';
import { type Metric, scorerFor, scorerOptions } from '../metrics/scorers.js';
import type { FeatureImportance } from './importances.js';
import { readColumn, rederive, snapshotOf, workingCopy, writeColumn } from './snapshot.js';

/** One feature's result from `permutationImportance`. */
export interface PermutationImportance extends FeatureImportance {
  /** The population standard deviation of the drop in score, over the repeats. */
  readonly std: number;
}

/** Options of `permutationImportance`. */
export interface PermutationImportanceOptions {
  /** The metric to score with. Default `'accuracy'`, `'r2'` or `'ndcg'`, by the model's task. */
  readonly metric?: Metric;
  /** How many times each feature is shuffled. Default 5. */
  readonly nRepeats?: number;
  /** Each row's query id, which a ranker requires. Default: none. */
  readonly group?: Target<Label | bigint>;
  /** Seeds the shuffles. Default 0. */
  readonly seed?: number;
  /** Cancels the computation. Default: none. */
  readonly signal?: AbortSignal;
}

/** A metric of labels takes the likeliest class, which under a threshold need not be the model's label. */
function asJudged(model: AnyModel, values: Matrix, metric: Metric = 'accuracy'): Matrix {
  if (
    model.task !== 'classification' ||
    !['accuracy', 'f1', 'precision', 'recall'].includes(metric as string)
  )
    return values;
  const { classes } = model;
  const data = new Float64Array(values.data.length);
  for (const [row, label] of model.decide(values).entries())
    data[row * classes.length + classes.indexOf(label)] = 1;
  return { data, shape: values.shape };
}

/**
 * Permutation importance (Breiman, 2001): how much worse the score gets when one feature's values
 * are shuffled among the rows.
 *
 * @param model A fitted model.
 * @param x The rows to score, ideally held out from training.
 * @param y The true labels or values of `x`.
 * @param options The metric, the number of shuffles and their seed, and a ranker's queries.
 * @returns An entry per feature, in the order of `model.features`.
 * @example
 * ```js
 * const importances = await permutationImportance(model, x, y, { nRepeats: 3 });
 * importances.map(({ feature }) => feature); // ['age', 'job']
 * ```
 */
export async function permutationImportance(
  model: AnyModel,
  x: Input,
  y: Target<Label | bigint>,
  options: PermutationImportanceOptions = {},
): Promise<PermutationImportance[]> {
  const caller = 'permutationImportance';
  const rules = {
    metric: METRIC_RULE,
    nRepeats: integer(1),
    group: perRow,
    seed: seedRule,
    signal: abortSignal,
  };
  const { metric, nRepeats = 5, group, seed = 0, signal } = checkOptions(caller, rules, options);
  const snapshot = snapshotOf(caller, model);
  const { encoder, outputs, predictor, request } = snapshot;
  const scorer = scorerFor(model.task, metric);
  checkGroup(model.task, group);
  const coded = await workingCopy(snapshot, x, signal);
  const [rows] = coded.shape;
  const all = { count: rows };
  const given = (outputs.classes ? readClasses : readNumbers)(await openValues(y, 'y', rows), all);
  const target = {
    // Numbers are not aligned, since a custom metric may score several quantiles against one y.
    ...(outputs.classes ? alignTarget(given, all, outputs) : given),
    queries: group && readQueries(await openValues(group, 'group', rows), all),
  };
  const truth = targetToArray(target);
  const signedScore = async (): Promise<number> => {
    await checkpoint(signal);
    const prediction = await predictor.predict(coded, { ...request, signal });
    const score = scorer.score(truth, asJudged(model, prediction, metric), scorerOptions(target));
    return scorer.greaterIsBetter ? score : -score;
  };

  const derived = [...encoder.features.keys()].slice(encoder.given.length);
  const baseScore = await signedScore();
  const result: PermutationImportance[] = [];
  for (const [column, { name, type }] of encoder.given.entries()) {
    // What derives from this feature alone moves with it, since a text that is unseen has no code.
    const affected = [
      column,
      ...derived.filter((each) => sourcesOf(encoder.features, each).includes(column)),
    ];
    const cells = affected.map((each) => readColumn(coded, each));
    const arrange = (rowOf: (row: number) => number): void => {
      for (const [at, each] of affected.entries())
        writeColumn(coded, each, (row) => cells[at][rowOf(row)]);
      if (type === 'date') rederive(snapshot, coded, column);
    };
    const random = randomStream(seed, `permutation ${column}`);
    const drops: number[] = [];
    while (drops.length < nRepeats) {
      const order = sampleWithoutReplacement(rows, rows, random);
      arrange((row) => order[row]);
      drops.push(baseScore - (await signedScore()));
    }
    arrange((row) => row);
    // importance = the mean over repeats of (score − score with the feature shuffled)
    const importance = sum(drops) / nRepeats;
    const std = Math.sqrt(sum(drops.map((drop) => (drop - importance) ** 2)) / nRepeats);
    result.push({ feature: name, importance, std });
  }
  return result;
}
