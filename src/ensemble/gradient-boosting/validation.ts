import { EnsembleError } from '../../core/errors.js';
import type { Dataset } from '../../data/dataset.js';
import type { AnyTarget } from '../../data/targets.js';
import type { PlainTarget } from '../../data/types.js';
import type { AdditiveModel } from '../../format/forest.js';
import type { LossSetup } from '../../loss/entry.js';
import { LINKS } from '../../loss/link.js';
import { type ScorerOptions, scorerOptions } from '../../metrics/scorers.js';
import { AdditivePredictor } from '../additive-predictor.js';
import { targetToArray } from '../members/external.js';
import type { FitSession } from '../session.js';
import { valuesOnRows } from '../training-values.js';
import { offsetsOf } from './offset.js';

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
    const width = baseline.length;
    const offsets = offsetsOf(this.data.target, width);
    this.raw ??= new Float64Array(steps.length).map(
      (_, i) => baseline[i % width] + (offsets?.[i % width][Math.floor(i / width)] ?? 0),
    );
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
