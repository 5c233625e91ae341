import { sum } from '../core/math.js';
import { abortSignal, checkOptions, integer, perRow, seedRule } from '../core/options.js';
import { checkpoint } from '../core/pause.js';
import { randomStream, sampleWithoutReplacement } from '../core/random.js';
import { alignTarget, readClasses, readNumbers, readQueries } from '../data/targets.js';
import type { Input, Label, Target } from '../data/types.js';
import { openValues } from '../data/values.js';
import type { AnyModel } from '../ensemble/from-json.js';
import { plainTarget } from '../ensemble/members/external.js';
import { checkGroup } from '../ensemble/options.js';
import { METRIC_RULE, type Metric, scorerFor, scorerOptions } from '../metrics/scorers.js';
import type { FeatureImportance } from './importances.js';
import { readColumn, subjectOf, workingCopy, writeColumn } from './subject.js';

export interface PermutationImportance extends FeatureImportance {
  /** Over the repeats, as a population. */
  readonly std: number;
}

export interface PermutationImportanceOptions {
  /** Default `'accuracy'`, `'r2'` or `'ndcg'`. */
  readonly metric?: Metric;
  /** Shuffles of each feature. Default 5. */
  readonly nRepeats?: number;
  /** For a ranker, each row's query id. */
  readonly group?: Target<Label | bigint>;
  readonly seed?: number;
  readonly signal?: AbortSignal;
}

/** How much worse the score gets when a feature's values are shuffled among the rows. */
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
  const subject = subjectOf(caller, model);
  const { encoder, outputs, predictor, request } = subject;
  const scorer = scorerFor(model.task, metric);
  checkGroup(model.task, group);
  const coded = await workingCopy(subject, x, signal);
  const [rows] = coded.shape;
  const all = { count: rows };
  const given = (outputs.classes ? readClasses : readNumbers)(await openValues(y, 'y', rows), all);
  const target = {
    // A model of several quantiles has more columns than its y, for a metric of the caller's own.
    ...(outputs.classes ? alignTarget(given, all, outputs) : given),
    queries: group && readQueries(await openValues(group, 'group', rows), all),
  };
  const truth = plainTarget(target);
  const merit = async (): Promise<number> => {
    await checkpoint(signal);
    const prediction = await predictor.predict(coded, { ...request, signal });
    const score = scorer.score(truth, prediction, scorerOptions(target));
    return scorer.greaterIsBetter ? score : -score;
  };

  const intact = await merit();
  const result: PermutationImportance[] = [];
  for (const [column, { name }] of encoder.features.entries()) {
    const cells = readColumn(coded, column);
    const random = randomStream(seed, `permutation ${column}`);
    const drops: number[] = [];
    while (drops.length < nRepeats) {
      const order = sampleWithoutReplacement(rows, rows, random);
      writeColumn(coded, column, (row) => cells[order[row]]);
      drops.push(intact - (await merit()));
    }
    writeColumn(coded, column, (row) => cells[row]);
    const importance = sum(drops) / nRepeats;
    const std = Math.sqrt(sum(drops.map((drop) => (drop - importance) ** 2)) / nRepeats);
    result.push({ feature: name, importance, std });
  }
  return result;
}
