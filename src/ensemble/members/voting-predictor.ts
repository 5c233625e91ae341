import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError } from '../../core/errors.js';
import { sum } from '../../core/math.js';
import { joinColumns } from '../../data/subset.js';
import type { Matrix } from '../../data/types.js';
import { readVotes, writeVotes } from '../../format/forest.js';
import {
  invalidModel,
  readArray,
  readChoice,
  readRecord,
  type Saved,
} from '../../format/values.js';
import type { Votes } from '../../tree/tree.js';
import type { Algorithm, ReadContext } from '../algorithm.js';
import type { Estimator } from '../estimator.js';
import {
  type DisposeScope,
  type Prediction,
  type Predictor,
  type Request,
  refuseLeaves,
  roundsFor,
} from '../predictor.js';
import { runningVote, voteTensor, weightedMedian, weightedMedianTensor } from './aggregate.js';
import { Member } from './member.js';

type Rule = 'mean' | 'median';
type Reader = Algorithm<unknown, unknown>['read'];

export function readMembers(json: unknown, context: ReadContext): Member[] {
  const members = readArray(json, 'model.members');
  if (members.length === 0) throw invalidModel('model.members', 'an array of at least 1', json);
  return Array.from(members, (member, index) => Member.read(member, `members[${index}]`, context));
}

/** Reads an ensemble that was saved either as members or, if they are decision trees, as a forest. */
export function readMembersOr(readForest: Reader): Reader {
  return (json, context) =>
    (readRecord(json, 'model').members ? VotingPredictor.read : readForest)(json, context);
}

/** The members predict one at a time, since each may use every thread. */
export async function predictEach(
  members: readonly Member[],
  x: Matrix,
  request: Request,
): Promise<Prediction[]> {
  const parts: Prediction[] = [];
  for (const member of members) parts.push(await member.predict(x, request));
  return parts;
}

/** Predicts the weighted vote, mean or median of any estimators. */
export class VotingPredictor implements Predictor {
  readonly trees = [];
  readonly estimators: readonly Estimator[];
  readonly width: number;
  readonly members: readonly Member[];
  readonly votes: Votes;
  readonly rule: Rule;

  static read(json: unknown, context: ReadContext): VotingPredictor {
    const saved = readRecord(json, 'model');
    const members = readMembers(saved.members, context);
    const { width } = context.outputs;
    const rule = readChoice<Rule>(
      saved.rule,
      'model.rule',
      width === 1 ? ['mean', 'median'] : ['mean'],
    );
    return new VotingPredictor(
      members,
      width,
      readVotes(saved.votes, 'model.votes', members.length),
      rule,
    );
  }

  constructor(members: readonly Member[], width: number, votes: Votes, rule: Rule = 'mean') {
    this.members = members;
    this.estimators = members.map(({ estimator }) => estimator);
    this.width = width;
    this.votes = votes;
    this.rule = rule;
  }

  get parts(): readonly Member[] {
    return this.members;
  }

  async predict(x: Matrix, request: Request): Promise<Prediction> {
    const parts = await predictEach(this.voters(request), x, request);
    return { ...parts[0], ...this.aggregate(parts) };
  }

  predictSync(x: Matrix, request: Request): Matrix {
    return this.aggregate(this.voters(request).map((member) => member.predictSync(x, request)));
  }

  predictTensor(x: tf.Tensor2D, request: Request): tf.Tensor2D {
    const voters = this.voters(request);
    if (x.shape[0] === 0) return tf.zeros([0, this.width]);
    const parts = voters.map((member) => tf.tidy(() => member.predictTensor(x, request)));
    const votes = this.firstVotes(parts.length);
    return this.rule === 'mean'
      ? voteTensor(parts, votes)
      : weightedMedianTensor(tf.concat(parts, 1), votes.weights);
  }

  write(): Saved {
    return {
      rule: this.rule,
      votes: writeVotes(this.votes),
      members: this.members.map((member) => member.write()),
    };
  }

  dispose(scope?: DisposeScope): void {
    for (const member of this.members) member.dispose(scope);
  }

  /** Option `iterations` limits the vote to that many members, from the first. */
  private voters(request: Request): readonly Member[] {
    refuseLeaves(request);
    const count = roundsFor(request, this.members.length);
    if (sum(this.firstVotes(count).weights) > 0) return this.members.slice(0, count);
    throw new EnsembleError('INVALID_OPTION', `The first ${count} members have no weight.`);
  }

  private firstVotes(count: number): Votes {
    return { ...this.votes, weights: this.votes.weights.slice(0, count) };
  }

  /** Combines the members' predictions. */
  aggregate(parts: readonly Matrix[]): Matrix {
    const { hard, weights } = this.firstVotes(parts.length);
    if (this.rule === 'median') return weightedMedian(joinColumns(parts), weights);
    const vote = runningVote(hard);
    for (const [voter, values] of parts.entries()) vote.add(values, weights[voter]);
    return vote.result();
  }
}
