import { EnsembleError, invalidData } from '../../core/errors.js';
import { randomStream } from '../../core/random.js';
import type { Dataset } from '../../data/dataset.js';
import { holdOut } from '../../data/folds.js';
import { groupRows, rowOrder } from '../../data/row-groups.js';
import { type AnyTarget, isClassTarget } from '../../data/targets.js';
import type { PlainTarget } from '../../data/types.js';
import type { AdditiveModel } from '../../format/forest.js';
import type { LossSetup } from '../../loss/entry.js';
import { LINKS } from '../../loss/link.js';
import { type ScorerOptions, scorerOptions } from '../../metrics/scorers.js';
import { AdditivePredictor } from '../additive-predictor.js';
import { targetToArray } from '../members/external.js';
import type { FitSession } from '../session.js';
import { valuesOnRows } from '../training-values.js';

/**
 * Holds out `fraction` of the rows, stratified by class, or for ranking that fraction of the
 * queries.
 */
function holdOutRows(
  target: AnyTarget,
  order: Int32Array,
  fraction: number,
): Record<'train' | 'test', ArrayLike<number> & Iterable<number>> {
  if (isClassTarget(target) || !target.queries) {
    const groups = isClassTarget(target) ? groupRows(order, target.labels, 'y') : [order];
    return holdOut(groups, order.length, Math.ceil(fraction * order.length));
  }
  const queries = groupRows(order, target.queries, 'group');
  const kept = Math.max(queries.length - Math.ceil(fraction * queries.length), 1);
  return { train: queries.slice(0, kept).flat(), test: queries.slice(kept).flat() };
}

/** Splits the data into training rows and the validation rows of early stopping. */
export function splitValidation<Target extends AnyTarget>(
  data: Dataset<Target>,
  fraction: number,
  seed: number,
): [Dataset<Target>, Dataset<Target>] {
  const order = rowOrder(data.rows, randomStream(seed, 'validation'));
  const { train, test } = holdOutRows(data.target, order, fraction);
  if (test.length === 0)
    throw invalidData(`Early stopping cannot hold out any of ${data.rows} rows.`);
  const [kept, held] = [test, train].map((others) => {
    const weights = data.copyWeights();
    for (const row of others) weights[row] = 0;
    return data.view(weights);
  });
  // The held-out rows must outlast a stream's bins, which the trainer releases.
  return [kept, held.detach()];
}

/** Follows a growing model's score on held-out rows. */
export class Validator {
  /** The first round with the best score. */
  bestRound = 0;
  private best = NaN;
  private rounds = 0;
  /** [rows, columns] the raw scores after the rounds seen so far. */
  private raw?: Float64Array;
  private readonly data: Dataset<AnyTarget>;
  private readonly scorer: LossSetup['scorer'];
  private readonly truth: PlainTarget;
  private readonly options: ScorerOptions;

  constructor(data: Dataset<AnyTarget>, scorer: LossSetup['scorer']) {
    const { target, weights } = data;
    this.data = data;
    this.scorer = scorer;
    this.truth = targetToArray(target);
    this.options = scorerOptions(target, weights);
  }

  /** Adds the model's next round to the raw scores, and returns the validation score. */
  async advance({ forest, baseline, link }: AdditiveModel, session: FitSession): Promise<number> {
    const trees = forest.trees.slice(this.rounds * forest.groups, ++this.rounds * forest.groups);
    const round = new AdditivePredictor({
      forest: { ...forest, trees },
      baseline: baseline.map(() => 0),
      link: 'identity',
    });
    const { data: steps, shape } = await valuesOnRows(round, this.data, session);
    this.raw ??= new Float64Array(steps.length).map((_, i) => baseline[i % baseline.length]);
    for (let i = 0; i < steps.length; i++) this.raw[i] += steps[i];

    const { scorer } = this;
    const score =
      typeof scorer === 'function'
        ? await scorer(this.data, this.raw)
        : scorer.score(
            this.truth,
            LINKS[link].apply({ data: this.raw.slice(), shape }),
            this.options,
          );
    if (typeof score !== 'number' || Number.isNaN(score)) {
      throw new EnsembleError(
        'INVALID_OPTION',
        `Option metric gave ${score} on the validation rows.`,
      );
    }
    const greaterIsBetter = 'greaterIsBetter' in scorer && scorer.greaterIsBetter;
    if (this.rounds === 1 || (greaterIsBetter ? score > this.best : score < this.best)) {
      this.best = score;
      this.bestRound = this.rounds;
    }
    return score;
  }
}
