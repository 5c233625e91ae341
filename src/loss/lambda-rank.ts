// LambdaMART: a logistic loss on each pair of a query's rows, weighted by what swapping them would
// do to its NDCG. The weights depend on the order of all the query's scores, so it runs on the host.

import { invalidData } from '../core/errors.js';
import { indices, sum } from '../core/math.js';
import { checkpoint } from '../core/pause.js';
import { discount, discountedGain } from '../core/ranks.js';
import { groupRows } from '../data/folds.js';
import { inputRow, type RowSelection } from '../data/rows.js';

import type { Derivatives, HostLoss } from './given.js';
import { MIN_ROW_HESSIAN } from './loss.js';

/** A pair counts if one of its rows is ranked this high, which keeps a long query's cost linear. */
const TOP_RANKS = 30;
/** Beyond this, gains of 2^y − 1 leave every other row of a query with nothing. */
const MAX_RELEVANCE = 31;

export function checkRelevance(values: Float64Array, kept: RowSelection): void {
  const position = values.findIndex((value) => value < 0 || value > MAX_RELEVANCE);
  if (position < 0) return;
  throw invalidData(
    `For ranking, row ${inputRow(kept, position)} of y must be a relevance from 0 to ${MAX_RELEVANCE}; received ${values[position]}.`,
  );
}

/** It reports the NDCG of the first `reportedDepth` results. */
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
        // |ΔNDCG|, and more for close scores, whose order a small step can change.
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
    // A query with many pairs counts for more, but only by the logarithm.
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
    /** Not a loss but the mean NDCG, times the rows as a loss's total is. */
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
