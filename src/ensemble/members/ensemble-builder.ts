import { EnsembleError } from '../../core/errors.js';
import { sum } from '../../core/math.js';
import type { Dataset } from '../../data/dataset.js';
import { type AnyTarget, targetWidth } from '../../data/targets.js';
import type { Tree } from '../../tree/tree.js';
import { MedianPredictor } from '../adaboost/median-predictor.js';
import { AdditivePredictor } from '../additive-predictor.js';
import { warnNothingToAdd } from '../continuing.js';
import type { Trained } from '../fitted.js';
import type { Predictor } from '../predictor.js';
import type { FitSession } from '../session.js';
import { scoreValues, valuesOnRows } from '../training-values.js';
import { type Aggregator, runningVote } from './aggregate.js';
import { Member } from './member.js';
import { runningMedian } from './running-median.js';
import { VotingPredictor } from './voting-predictor.js';

/** An ensemble's voters are either all trees, which predict as one forest, or all `Member`s. */
export type Voter = Tree | Member;

type Aggregation = 'hard' | 'soft' | 'median';

const isMember = (voter: Voter): voter is Member => voter instanceof Member;

function refuse(reason: string): never {
  throw new EnsembleError('INVALID_OPTION', `Option initModel cannot be continued: ${reason}.`);
}

/** Returns the voters of `initModel`, after checking that a fit of `total` voters can continue it. */
export function initialVoters(
  { predictor }: Trained,
  ofTrees: boolean,
  total: number,
): readonly Voter[] {
  const voters = predictor instanceof VotingPredictor ? predictor.members : predictor.trees;
  if (ofTrees === predictor instanceof VotingPredictor)
    refuse(`its members are ${ofTrees ? 'not ' : ''}decision trees, unlike option estimator`);
  if (predictor instanceof AdditivePredictor) {
    const { link, baseline } = predictor.model;
    if (link !== 'identity' || baseline.some(Boolean))
      refuse('it is imported, and more than the mean of its trees');
  }
  if (voters.length > total)
    refuse(`option nEstimators counts its ${voters.length} members too, and is ${total}`);
  if (voters.length === total) warnNothingToAdd(total);
  return voters;
}

/** Collects voters as they are fitted, scores them on any validation rows, and builds the predictor. */
export class EnsembleBuilder {
  readonly voters: Voter[] = [];
  readonly weights: number[] = [];
  private readonly data: Dataset<AnyTarget>;
  private readonly aggregation: Aggregation;
  private readonly session: FitSession;
  private readonly validation?: {
    readonly data: Dataset<AnyTarget>;
    readonly aggregator: Aggregator;
  };

  constructor(
    data: Dataset<AnyTarget>,
    aggregation: Aggregation,
    session: FitSession,
    validation?: Dataset<AnyTarget>,
  ) {
    this.data = data;
    this.aggregation = aggregation;
    this.session = session;
    this.validation = validation && {
      data: validation,
      aggregator: aggregation === 'median' ? runningMedian() : runningVote(aggregation === 'hard'),
    };
  }

  get predictor(): Predictor {
    const { voters, aggregation, data } = this;
    const votes = { hard: aggregation === 'hard', weights: [...this.weights] };
    if (voters.every(isMember))
      return new VotingPredictor(
        [...voters],
        targetWidth(data.target),
        votes,
        aggregation === 'median' ? aggregation : 'mean',
      );
    const trees = [...voters] as Tree[];
    return aggregation === 'median'
      ? new MedianPredictor(trees, votes.weights, data.encoder.features)
      : AdditivePredictor.voting(trees, votes, data.encoder.features);
  }

  predictorOf(voter: Voter): Pick<Predictor, 'predict' | 'dispose'> {
    return isMember(voter) ? voter : AdditivePredictor.ofTree(voter, this.data.encoder.features);
  }

  async add(voter: Voter, weight = 1): Promise<void> {
    this.voters.push(voter);
    this.weights.push(weight);
    if (!this.validation) return;
    const { data, aggregator } = this.validation;
    aggregator.add(await valuesOnRows(this.predictorOf(voter), data, this.session), weight);
  }

  /** Reports the newest voter as a round. Given `summarize`, `onProgress` can use the model so far. */
  report(total: number, summarize?: () => Trained['summary']): Promise<void> {
    const { validation } = this;
    const hasScore = validation && sum(this.weights) > 0;
    return this.session.progress.report(this.voters.length, total, {
      validation: hasScore
        ? scoreValues(validation.aggregator.result(), validation.data)
        : undefined,
      soFar: summarize && (() => ({ predictor: this.predictor, summary: summarize() })),
    });
  }
}
