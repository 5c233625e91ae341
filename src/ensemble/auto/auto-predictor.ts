import type { Tensor2D } from '@tensorflow/tfjs-core';
import { positive } from '../../core/options.js';
import type { Matrix } from '../../data/types.js';
import type { Outputs } from '../../format/model.js';
import {
  decodeValue,
  encodeValue,
  invalidModel,
  readArray,
  readNumbers,
  readRecord,
  type Saved,
} from '../../format/values.js';
import type { ReadContext } from '../algorithm.js';
import { VotingPredictor } from '../members/voting-predictor.js';
import type { DisposeScope, Part, Prediction, Predictor, Request } from '../predictor.js';
import { type Stretch, stretched, stretchedTensor } from './stretch.js';

/** One model that an automatic ensemble tried, or the blend of them. */
export interface LeaderboardEntry {
  /** Such as `'boosting, 8 leaves'`. The ensemble itself is `'blend'`. */
  readonly name: string;
  /** The options of the member's estimator. */
  readonly options: Readonly<Record<string, unknown>>;
  /** The metric on rows that each fold's model was not fitted on. */
  readonly score: number;
  /** The member's share of the blend. At 0 its models are dropped, and the blend's own is 0. */
  readonly weight: number;
  /** The time that its folds took. It is not saved, so that a seed gives the same file, and loads as 0. */
  readonly seconds: number;
}

function readEntry(json: unknown, index: number): LeaderboardEntry {
  const path = `model.leaderboard[${index}]`;
  const entry = { ...readRecord(decodeValue(json, path), path), seconds: 0 } as LeaderboardEntry;
  if (
    typeof entry.name === 'string' &&
    typeof entry.score === 'number' &&
    typeof entry.weight === 'number'
  )
    return entry;
  throw invalidModel(path, 'a name, a score and a weight', json);
}

function readStretch(json: unknown, { classes, width }: Outputs): Stretch {
  const { factor, centres } = readRecord(json, 'model.stretch');
  return {
    factor: readNumbers([factor], 'model.stretch.factor', 1, positive.expects, positive.accepts)[0],
    ...(!classes && { centres: readNumbers(centres, 'model.stretch.centres', width) }),
  };
}

/** The stretched, weighted mean of the chosen members' fold models. */
export class AutoPredictor implements Predictor {
  readonly trees = [];
  readonly width: number;
  readonly parts: readonly Part[];

  static read(json: unknown, context: ReadContext): AutoPredictor {
    const { leaderboard, stretch } = readRecord(json, 'model');
    return new AutoPredictor(
      VotingPredictor.read(json, context),
      readStretch(stretch, context.outputs),
      readArray(leaderboard, 'model.leaderboard').map(readEntry),
    );
  }

  constructor(
    readonly vote: VotingPredictor,
    readonly stretch: Stretch,
    readonly leaderboard: readonly LeaderboardEntry[],
  ) {
    this.width = vote.width;
    this.parts = vote.parts;
  }

  async predict(x: Matrix, request: Request): Promise<Prediction> {
    const mean = await this.vote.predict(x, request);
    return { ...mean, ...stretched(mean, this.stretch) };
  }

  predictSync(x: Matrix, request: Request): Matrix {
    return stretched(this.vote.predictSync(x, request), this.stretch);
  }

  predictTensor(x: Tensor2D, request: Request): Tensor2D {
    const mean = this.vote.predictTensor(x, request);
    return x.shape[0] > 0 ? stretchedTensor(mean, this.stretch) : mean;
  }

  write(): Saved {
    const { factor, centres } = this.stretch;
    return {
      ...(this.vote.write() as Record<string, Saved>),
      stretch: { factor, ...(centres && { centres: [...centres] }) },
      leaderboard: this.leaderboard.map(({ seconds: _, ...entry }) => encodeValue(entry)),
    };
  }

  dispose(scope?: DisposeScope): void {
    this.vote.dispose(scope);
  }
}
