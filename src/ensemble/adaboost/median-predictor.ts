import * as tf from '@tensorflow/tfjs-core';
import { indices } from '../../core/math.js';
import { subsetMatrix } from '../../data/subset.js';
import type { Feature, Matrix } from '../../data/types.js';
import { countCategories, readAdditiveModel, readVotes, writeVotes } from '../../format/forest.js';
import { invalidModel, readRecord, type Saved } from '../../format/values.js';
import type { Tree } from '../../tree/tree.js';
import { AdditivePredictor } from '../additive-predictor.js';
import type { ReadContext } from '../algorithm.js';
import { weightedMedian, weightedMedianTensor } from '../members/aggregate.js';
import { type Prediction, type Predictor, type Request, roundsFor } from '../predictor.js';

/** Predicts the weighted median of trees. One traversal puts each tree's output in its own column. */
export class MedianPredictor implements Predictor {
  readonly width = 1;
  readonly trees: readonly Tree[];
  private readonly weights: readonly number[];
  private readonly columns: AdditivePredictor;

  static read(json: unknown, { features }: ReadContext): MedianPredictor {
    const saved = readRecord(json, 'model');
    const { trees, leafWidth } = readAdditiveModel(saved.columns, 'model.columns', features).forest;
    if (leafWidth !== 1) throw invalidModel('model.columns.leafWidth', '1', leafWidth);
    return new MedianPredictor(
      trees,
      readVotes(saved.votes, 'model.votes', trees.length).weights,
      features,
    );
  }

  constructor(trees: readonly Tree[], weights: readonly number[], features: readonly Feature[]) {
    const forest = {
      trees,
      groups: trees.length,
      leafWidth: 1,
      categoryCounts: countCategories(features),
    };
    this.trees = trees;
    this.weights = weights;
    this.columns = new AdditivePredictor({
      forest,
      baseline: trees.map(() => 0),
      link: 'identity',
    });
  }

  async predict(x: Matrix, request: Request): Promise<Prediction> {
    const columns = await this.columns.predict(x, { ...request, iterations: undefined });
    return { ...columns, ...this.aggregate(columns, request) };
  }

  predictSync(x: Matrix, request: Request): Matrix {
    return this.aggregate(
      this.columns.predictSync(x, { ...request, iterations: undefined }),
      request,
    );
  }

  predictTensor(x: tf.Tensor2D, request: Request): tf.Tensor2D {
    const rounds = roundsFor(request, this.trees.length);
    if (x.shape[0] === 0) return tf.zeros([0, request.output === 'leaf' ? rounds : 1]);
    const columns = this.columns.predictTensor(x, { ...request, iterations: undefined });
    return request.output === 'leaf'
      ? tf.slice(columns, [0, 0], [-1, rounds])
      : weightedMedianTensor(columns, this.weights.slice(0, rounds));
  }

  write(): Saved {
    return {
      votes: writeVotes({ hard: false, weights: this.weights }),
      columns: this.columns.write(),
    };
  }

  dispose(): void {
    this.columns.dispose();
  }

  private aggregate(columns: Matrix, request: Request): Matrix {
    const rounds = roundsFor(request, this.trees.length);
    return request.output === 'leaf'
      ? subsetMatrix(columns, { columns: [...indices(rounds)] })
      : weightedMedian(columns, this.weights.slice(0, rounds));
  }
}
