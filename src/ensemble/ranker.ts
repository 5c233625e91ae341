import { checkOptions, perRow } from '../core/options.js';
import type { NumericTarget } from '../data/targets.js';
import type { Input, Label, Target } from '../data/types.js';
import { type AnyOptions, BaseEstimator } from './base.js';
import {
  type FitOptions,
  PREDICT_RULES,
  type PredictOptions,
  type PredictSyncOptions,
  type SessionOptions,
} from './options.js';

/** The methods of every ranker. */
export abstract class Ranker<Options extends SessionOptions> extends BaseEstimator<
  Options,
  NumericTarget
> {
  readonly task = 'ranking';

  /**
   * Trains the model, and resolves to it. A fit that fails leaves the estimator as it was.
   *
   * @param x The training rows: arrays, records, columns, a matrix or a tensor.
   * @param y Each row's relevance to its query, from 0 to 31.
   * @param options `group` is required, and holds each row's query id.
   */
  fit(x: Input, y: Target<number | bigint>, options: FitOptions = {}): Promise<this> {
    return this.train(x, y, options);
  }

  /**
   * Predicts a score for each row. Within a query, a higher score ranks first.
   *
   * @param x Rows with the features that the model was fitted on.
   * @param options The engine, the number of rounds to use, and an abort signal.
   */
  async predict(x: Input, options: PredictOptions = {}): Promise<number[]> {
    return Array.from(
      (await this.predictMatrix(x, checkOptions('predict', PREDICT_RULES, options))).data,
    );
  }

  /**
   * Does what `predict` does, on the CPU and the calling thread.
   *
   * @param x Rows with the features that the model was fitted on.
   * @param options As for `predict`, without `signal`.
   */
  predictSync(x: Input, options: PredictSyncOptions = {}): number[] {
    return Array.from(this.valuesSync('predictSync', x, options).data);
  }

  /**
   * Returns the mean NDCG@10 of the queries.
   *
   * @param x Rows with the features that the model was fitted on.
   * @param y Each row's true relevance.
   * @param options As for `predict`, plus `group`: each row's query id. Without it, all rows form
   *   one query.
   */
  async score(
    x: Input,
    y: Target<number | bigint>,
    options: PredictOptions & { readonly group?: Target<Label | bigint> } = {},
  ): Promise<number> {
    const { group, ...rest } = checkOptions('score', { ...PREDICT_RULES, group: perRow }, options);
    const scores = await this.predict(x, rest);
    return (await import('./score.js')).ndcgOf(y, scores, group);
  }
}

/** A ranker of any class, such as a loaded one. `instanceof` narrows it to one class. */
export interface AnyRanker extends Ranker<AnyOptions> {}
