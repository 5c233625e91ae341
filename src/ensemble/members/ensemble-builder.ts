import { EnsembleError } from '../../core/errors.js';
import { sum } from '../../core/math.js';
import type { Dataset } from '../../data/dataset.js';
import { type AnyTarget, targetWidth } from '../../data/targets.js';
import type { Tree } from '../../tree/tree.js';
import { MedianPredictor } from '../adaboost/median-predictor.js';
import { AdditivePredictor } from '../additive-predictor.js';
import type { Trained } from '../fitted.js';
import type { Predictor } from '../predictor.js';
import type { FitSession } from '../session.js';
import { scoreValues, valuesOnRows } from '../training-values.js';
import { Member } from './member.js';
import { runningMedian, runningVote, type Tally } from './running-median.js';
import { VotingPredictor } from './voting-predictor.js';

/** A ensemble holds one kind or the other. */
export type Voter = Tree | Member;

/** How voters' outputs become one. */
export type Rule = 'hard' | 'soft' | 'median';

const isMember = (voter: Voter): voter is Member => voter instanceof Member;

function refuse(reason: string): never {
  throw new EnsembleError('INVALID_OPTION', `Option initModel cannot be continued: ${reason}.`);
}

/** The voters of a model that is to be continued up to `total`, with trees or with other members. */
export function votersOf(
  { predictor }: Trained,
  ofTrees: boolean,
  total: number,
): readonly Voter[] {
  const voters = predictor instanceof VotingPredictor ? predictor.members : predictor.trees;
  if (ofTrees === predictor instanceof VotingPredictor)
    refuse(`its members are ${ofTrees ? 'not ' : ''}plain trees, unlike option estimator`);
  if (predictor instanceof AdditivePredictor) {
    const { link, baseline } = predictor.model;
    if (link !== 'identity' || baseline.some(Boolean))
      refuse('it is imported, and more than the mean of its trees');
  }
  if (voters.length > total)
    refuse(`option nEstimators counts its ${voters.length} members too, and is ${total}`);
  return voters;
}

/** An ensemble that votes, as its voters are fitted. It follows their score on any validation rows. */
export class EnsembleBuilder {
  readonly voters: Voter[] = [];
  readonly weights: number[] = [];
  private readonly data: Dataset<AnyTarget>;
  private readonly rule: Rule;
  private readonly session: FitSession;
  private readonly validation?: { readonly data: Dataset<AnyTarget>; readonly tally: Tally };

  constructor(
    data: Dataset<AnyTarget>,
    rule: Rule,
    session: FitSession,
    validation?: Dataset<AnyTarget>,
  ) {
    this.data = data;
    this.rule = rule;
    this.session = session;
    this.validation = validation && {
      data: validation,
      tally: rule === 'median' ? runningMedian() : runningVote(rule === 'hard'),
    };
  }

  get predictor(): Predictor {
    const { voters, rule, data } = this;
    const votes = { hard: rule === 'hard', weights: [...this.weights] };
    if (voters.every(isMember))
      return new VotingPredictor(
        [...voters],
        targetWidth(data.target),
        votes,
        rule === 'median' ? rule : 'mean',
      );
    const trees = [...voters] as Tree[];
    return rule === 'median'
      ? new MedianPredictor(trees, votes.weights, data.encoder.features)
      : AdditivePredictor.voting(trees, votes, data.encoder.features);
  }

  /** One voter, as something that predicts. */
  predictorOf(voter: Voter): Pick<Predictor, 'predict' | 'dispose'> {
    return isMember(voter) ? voter : AdditivePredictor.ofTree(voter, this.data.encoder.features);
  }

  async add(voter: Voter, weight = 1): Promise<void> {
    this.voters.push(voter);
    this.weights.push(weight);
    if (!this.validation) return;
    const { data, tally } = this.validation;
    tally.add(await valuesOnRows(this.predictorOf(voter), data, this.session), weight);
  }

  /** Records the last voter as a round. With `summary`, `onProgress` can use the model so far. */
  report(total: number, summary?: Trained['summary']): Promise<void> {
    const { validation } = this;
    const hasScore = validation && sum(this.weights) > 0;
    return this.session.progress.report(this.voters.length, total, {
      validation: hasScore ? scoreValues(validation.tally.result(), validation.data) : undefined,
      soFar: summary && (() => ({ predictor: this.predictor, summary })),
    });
  }
}
