import { invalidData } from '../core/errors.js';
import { checkOptions, perRow } from '../core/options.js';
import type { RowSelection } from '../data/rows.js';
import { type NumericTarget, readNumbers, readQueries } from '../data/targets.js';
import type { Input, Label, Target } from '../data/types.js';
import { openValues, type Values } from '../data/values.js';
import { ndcg, RANKING_DEPTH } from '../metrics/ranking.js';
import { BaseEstimator } from './base.js';
import type { AnyOptions, SessionOptions } from './options.js';
import {
  type FitOptions,
  PREDICT_RULES,
  type PredictOptions,
  type PredictSyncOptions,
} from './options.js';

export abstract class Ranker<Options extends SessionOptions> extends BaseEstimator<
  Options,
  NumericTarget
> {
  readonly task = 'ranking';

  /** `y` holds each row's relevance to its query, and option `group` that query's id. */
  fit(x: Input, y: Target<number | bigint>, options: FitOptions = {}): Promise<this> {
    return this.train(x, y, options);
  }

  /** Within a query, a higher score ranks first. */
  async predict(x: Input, options: PredictOptions = {}): Promise<number[]> {
    return Array.from(
      (await this.predictMatrix(x, checkOptions('predict', PREDICT_RULES, options))).data,
    );
  }

  /** On the CPU and the calling thread. */
  predictSync(x: Input, options: PredictSyncOptions = {}): number[] {
    return Array.from(this.valuesSync('predictSync', x, options).data);
  }

  /** The mean NDCG@10 of the queries in `group`, or of all rows as one query. */
  async score(
    x: Input,
    y: Target<number | bigint>,
    options: PredictOptions & { readonly group?: Target<Label | bigint> } = {},
  ): Promise<number> {
    const { group, ...rest } = checkOptions('score', { ...PREDICT_RULES, group: perRow }, options);
    const scores = await this.predict(x, rest);
    const all = { count: scores.length };
    const [relevance] = this.readTarget(await openValues(y, 'y', all.count), all).columns;
    return ndcg(relevance, scores, {
      group: group && readQueries(await openValues(group, 'group', all.count), all),
      k: RANKING_DEPTH,
    });
  }

  /** @internal */
  protected readTarget(y: Values, rows: RowSelection): NumericTarget {
    if ((y.width ?? 1) === 1) return { ...readNumbers(y, rows), multiOutput: false };
    throw invalidData(`For ranking, y must hold one relevance per row; received ${y.width}.`);
  }
}

export interface AnyRanker extends Ranker<AnyOptions> {}
