// Searches a booster's options, then stacks the best with a forest and an estimator of one's own.
import assert from 'node:assert/strict';
import {
  crossValidate,
  type Estimator,
  GradientBoostingRegressor,
  kFold,
  type Matrix,
  mae,
  RandomForestRegressor,
  Ridge,
  randomSearch,
  StackingRegressor,
  timeSeriesSplit,
  VotingRegressor,
} from 'tfjs-ensemble';

/** Predicts the target of the training row that is nearest in the first column. */
export class Nearest implements Estimator {
  readonly task = 'regression';
  private points: { at: number; value: number }[] = [];

  clone(): Nearest {
    return new Nearest();
  }
  async fit(x: Matrix, y: ArrayLike<number>): Promise<this> {
    this.points = Array.from(y, (value, row) => ({ at: x.data[row * x.shape[1]] ?? NaN, value }));
    return this;
  }
  async predictMatrix({ data, shape: [rows, columns] }: Matrix) {
    const nearest = (to: number) =>
      this.points.reduce((best, point) =>
        Math.abs(point.at - to) < Math.abs(best.at - to) ? point : best,
      );
    const firsts = data.filter((_, cell) => cell % columns === 0);
    return { data: firsts.map((at) => nearest(at).value), shape: [rows, 1] };
  }
}

const x = Array.from({ length: 200 }, (_, i) => [((i * 61) % 200) / 20, i % 5]);
const y = x.map(([a = 0, b = 0]) => 3 * Math.sin(a) + b / 4);
const cv = kFold(x.length, { nSplits: 3, seed: 1 });

const booster = new GradientBoostingRegressor({ nEstimators: 20 });
const space = {
  maxLeaves: [2, 16],
  learningRate: { min: 0.05, max: 0.4, log: true },
  maxFeatures: ['sqrt', 'all'],
};
export const search = await randomSearch(booster, space, x, y, { cv, nIter: 3, metric: 'rmse' });
assert.equal(search.bestScore, Math.min(...search.trials.map(({ mean }) => mean)));
assert.equal(search.bestEstimator.bestIteration, 20);
const tuned = booster.clone(search.bestOptions);
assert.equal((await crossValidate(tuned, x, y, { cv, metric: 'rmse' })).mean, search.bestScore);

const estimators = [tuned, new RandomForestRegressor({ nEstimators: 10 }), new Nearest()];
export const stack = await new StackingRegressor({
  estimators,
  finalEstimator: new Ridge({ l2: 0.1 }),
  cv,
}).fit(x, y);
const fitted: number[] = await stack.predict(x);
assert(mae(y, fitted) < 0.25);
const [first, , third] = stack.estimators;
assert(third instanceof Nearest);
assert(first instanceof GradientBoostingRegressor && first !== tuned && first.nTrees === 20);

const vote = new VotingRegressor({ estimators, weights: [2, 1, 1] });
export const worst = await crossValidate(vote, x, y, {
  cv: timeSeriesSplit(x.length, { nSplits: 2, gap: 5 }),
  metric: {
    score: (yTrue, { data }) => Math.max(...data.map((value, row) => Math.abs(value - yTrue[row]))),
    greaterIsBetter: false,
  },
});
assert(worst.scores.length === 2 && worst.mean < 2);
assert((await crossValidate(new Nearest(), x, y, { cv })).mean > 0.8);
console.log('ok');
