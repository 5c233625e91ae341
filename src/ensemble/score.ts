// The work of each task's `score` method. This file is loaded on demand.
import { targetMatrix } from '../data/subset.js';
import { type NumericTarget, readQueries } from '../data/targets.js';
import type { Label, Matrix } from '../data/types.js';
import { openValues } from '../data/values.js';
import { labelsOf } from '../metrics/inputs.js';
import { accuracy } from '../metrics/labels.js';
import { ndcg, RANKING_DEPTH } from '../metrics/ranking.js';
import { r2 } from '../metrics/regression.js';
import { readRelevance, readTargetOf } from './read-target.js';
import type { EstimatorConfig } from './registry.js';

export async function accuracyOf(y: unknown, predicted: Label[]): Promise<number> {
  return accuracy(labelsOf(await openValues(y, 'y', predicted.length)), predicted);
}

export async function r2Of(
  estimator: EstimatorConfig,
  y: unknown,
  predicted: Matrix,
): Promise<number> {
  const [count] = predicted.shape;
  const target = readTargetOf(estimator, await openValues(y, 'y', count), { count });
  return r2(targetMatrix(target as NumericTarget), predicted);
}

export async function ndcgOf(y: unknown, scores: number[], group?: object): Promise<number> {
  const all = { count: scores.length };
  const [relevance] = readRelevance(await openValues(y, 'y', all.count), all).columns;
  return ndcg(relevance, scores, {
    group: group && readQueries(await openValues(group, 'group', all.count), all),
    k: RANKING_DEPTH,
  });
}
