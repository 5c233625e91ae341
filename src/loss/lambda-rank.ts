// LambdaMART (Burges, 2010): a logistic loss on each pair of a query's rows, weighted by the change in
// NDCG from swapping them. The weights depend on the order of all the query's scores, so the host
// computes the derivatives.

import { invalidData } from '../core/errors.js';
import { indices, sum } from '../core/math.js';
import { checkpoint } from '../core/pause.js';
import { discount, discountedGain } from '../core/ranks.js';
import { groupRows } from '../data/row-groups.js';
import { inputRow } from '../data/rows.js';
import type { NumericTarget } from '../data/targets.js';
import { RANKING_DEPTH } from '../metrics/ranking.js';
import { REGRESSOR_SCORERS } from '../metrics/scorers.js';
import type { LossEntry } from './entry.js';
import { binaryLogLoss } from './log-loss.js';
import { type Derivatives, type HostLoss, MIN_ROW_HESSIAN } from './loss.js';

/** A pair counts if one of its rows is ranked this high, which keeps a long query's cost linear. */
const TOP_RANKS = 30;
/** Beyond this, gains of 2^y − 1 leave every other row of a query with nothing. */
const MAX_RELEVANCE = 31;

/** The result's `totals` report the NDCG of each query's first `reportedDepth` results. */
export function lambdaRank(
  relevance: Float64Array,
  queryOf: Int32Array,
  reportedDepth: number,
): HostLoss {
  const gains = relevance.map((value) => 2 ** value - 1);
  const queries = groupRows(indices(gains.length), queryOf, 'group');
  const discounts = Float64Array.from(gains, (_, rank) => discount(rank));
  const ranked = (rows: number[], key: ArrayLike<number>): number[] =>
    rows.sort((a, b) => key[b] - key[a] || a - b);
  const ideals = queries.map((rows) => ({
    top: discountedGain(ranked(rows, gains), gains, gains, TOP_RANKS),
    reported: discountedGain(rows, gains, gains, reportedDepth),
  }));

  function addQuery(
    rows: number[],
    ideal: number,
    scores: Float32Array,
    { gradient, hessian }: Derivatives,
  ): void {
    const isTied = scores[rows[0]] === scores[rows[rows.length - 1]];
    let pull = 0;
    for (let i = 0; i < Math.min(TOP_RANKS, rows.length); i++) {
      for (let j = i + 1; j < rows.length; j++) {
        const gap = gains[rows[i]] - gains[rows[j]];
        if (gap === 0) continue;
        const better = gap > 0 ? rows[i] : rows[j];
        const worse = gap > 0 ? rows[j] : rows[i];
        const margin = scores[better] - scores[worse];
        // The pair weighs |ΔNDCG|, and more if its scores are close, since a small step can swap them.
        const swap =
          (Math.abs(gap) * (discounts[i] - discounts[j])) /
          ideal /
          (isTied ? 1 : 0.01 + Math.abs(margin));
        // The derivatives of swap · ln(1 + e^−margin).
        const wrong = 1 / (1 + Math.exp(margin));
        gradient[better] -= swap * wrong;
        gradient[worse] += swap * wrong;
        hessian[better] += swap * wrong * (1 - wrong);
        hessian[worse] += swap * wrong * (1 - wrong);
        pull += 2 * swap * wrong;
      }
    }
    // A query's total pull grows only as the logarithm of the sum over its pairs.
    const damping = pull > 0 ? Math.log1p(pull) / Math.LN2 / pull : 1;
    for (const row of rows) {
      gradient[row] *= damping;
      hessian[row] = Math.max(hessian[row] * damping, MIN_ROW_HESSIAN);
    }
  }

  return {
    async derivatives(scores) {
      const result = {
        gradient: new Float32Array(scores.length),
        hessian: new Float32Array(scores.length),
      };
      for (const [query, rows] of queries.entries()) {
        addQuery(ranked(rows, scores), ideals[query].top, scores, result);
        if (query % 64 === 0) await checkpoint();
      }
      return result;
    },
    /** Returns the mean NDCG in place of a loss, multiplied by the row count as a loss's total is. */
    async totals(scores) {
      const values = ideals.map(({ reported }, query) =>
        reported > 0
          ? discountedGain(ranked(queries[query], scores), gains, scores, reportedDepth) / reported
          : 1,
      );
      return [(sum(values) / values.length) * scores.length];
    },
  };
}

export const lambdaRankEntry: LossEntry<NumericTarget & { queries: Int32Array }> = {
  checkDomain({ target, kept }) {
    const [relevance] = target.columns;
    const position = relevance.findIndex((value) => value < 0 || value > MAX_RELEVANCE);
    if (position < 0) return;
    throw invalidData(
      `For ranking, row ${inputRow(kept, position)} of y must be a relevance from 0 to ${MAX_RELEVANCE}; received ${relevance[position]}.`,
    );
  },

  setUp: ({ target: { columns, queries } }) => ({
    // Each pair has the binary log loss, so leaves take its limits. Engines never evaluate it here.
    objective: {
      loss: binaryLogLoss,
      targets: Float32Array.from(columns[0]),
      initialScores: [0],
      baseline: [0],
      scales: [1],
    },
    link: 'identity',
    host: lambdaRank(columns[0], queries, RANKING_DEPTH),
    scorer: REGRESSOR_SCORERS.ndcg,
    trainingScore: sum,
  }),
};
