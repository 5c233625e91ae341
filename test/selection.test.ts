import * as tf from '@tensorflow/tfjs';
import { describe, expect, test } from 'vitest';
import {
  crossValidate,
  DecisionTreeClassifier,
  DecisionTreeRegressor,
  GradientBoostingClassifier,
  kFold,
  mae,
  randomSearch,
  timeSeriesSplit,
  trainTestSplit,
} from '../src/index.js';
import { column, mean, mixedData, randomOf, range } from './helpers/data.js';

const { x, amount, three } = mixedData(300);
const ascending = (values) => [...values].sort((a, b) => a - b);

describe('trainTestSplit', () => {
  test('keeps rows with their targets, in the form that they came in', () => {
    const ids = range(10);
    const { yTest } = trainTestSplit(column(ids), ids, { testSize: 0.3 });
    const yTrain = ids.filter((id) => !yTest.includes(id));
    const forms = [
      column,
      (rows) => rows.map((id) => ({ id })),
      (rows) => ({ columns: { id: Int16Array.from(rows) } }),
      (rows) => ({ data: Float32Array.from(rows), shape: [rows.length, 1] }),
    ];
    expect(yTest).toHaveLength(3);
    for (const form of forms) {
      expect(trainTestSplit(form(ids), Uint8Array.from(ids), { testSize: { count: 3 } })).toEqual({
        xTrain: form(yTrain),
        xTest: form(yTest),
        yTrain: Uint8Array.from(yTrain),
        yTest: Uint8Array.from(yTest),
      });
    }
    const parts = trainTestSplit(tf.tensor2d(column(ids)), tf.tensor1d(ids), { testSize: 0.3 });
    expect([parts.xTest.arraySync(), parts.yTrain.arraySync()]).toEqual([column(yTest), yTrain]);
  });

  test('shuffles by the seed or not at all, and stratifies', () => {
    const split = (options) => trainTestSplit(column(range(100)), range(100), options).yTest;
    expect(split({ shuffle: false })).toEqual(range(100).slice(75));
    expect(split({ seed: 1 })).not.toEqual(split({}));
    for (const seed of range(5)) {
      expect(
        split({ seed, testSize: 0.2, stratify: range(100).map((row) => row < 10) }).filter(
          (row) => row < 10,
        ),
      ).toHaveLength(2);
    }
    expect(split({ testSize: 0.9, stratify: range(100).map((row) => row === 0) })).not.toContain(0);
    expect(() => split({ stratify: true })).toThrow(/100 distinct labels/);
    expect(() => split({ testSize: { count: 100 } })).toThrow(/leaves a part empty/);
    expect(() => trainTestSplit(x, [1])).toThrow(/x has 300 rows, but y has 1/);
  });
});

describe('folds', () => {
  test.each(range(10))(
    'kFold tests each row once, in even folds, by class or by group (%i)',
    (seed) => {
      const { below } = randomOf(seed);
      const [rows, nSplits] = [30 + below(100), 2 + below(5)];
      const labels = range(rows).map(() => 'abc'[below(3)]);
      const group = range(rows).map((row) => row % 13);
      const spread = (counts) => Math.max(...counts) - Math.min(...counts);
      for (const more of [{}, { shuffle: false }, { stratify: labels }, { group }]) {
        const folds = kFold(rows, { nSplits, seed, ...more });
        expect(ascending(folds.flatMap((fold) => [...fold.test]))).toEqual(range(rows));
        for (const fold of folds)
          expect(ascending([...fold.train, ...fold.test])).toEqual(range(rows));
        if (more.group) {
          for (const fold of folds)
            expect(
              fold.train.some((row) => fold.test.some((other) => group[row] === group[other])),
            ).toBe(false);
        } else expect(spread(folds.map((fold) => fold.test.length))).toBeLessThanOrEqual(1);
        for (const label of more.stratify ? 'abc' : '') {
          expect(
            spread(folds.map((fold) => fold.test.filter((row) => labels[row] === label).length)),
          ).toBeLessThanOrEqual(1);
        }
      }
    },
  );

  test('timeSeriesSplit trains only on the past', () => {
    const folds = timeSeriesSplit(10, { nSplits: 2, gap: 1 }).map((fold) => [
      [...fold.train],
      [...fold.test],
    ]);
    expect(folds).toEqual([
      [range(3), [4, 5, 6]],
      [range(6), [7, 8, 9]],
    ]);
  });

  test('too few rows or groups are refused', () => {
    expect(() => kFold(3)).toThrow(/at least 5 rows; received 3/);
    expect(() => kFold(6, { group: [...'aabbcc'] })).toThrow(/at least 5 groups; received 3/);
    expect(() => timeSeriesSplit(10, { nSplits: 2, gap: 4 })).toThrow(/at least 5 rows before/);
  });
});

describe('crossValidate', () => {
  test('gives the scores of a loop over the folds', async () => {
    const model = new DecisionTreeRegressor({ maxDepth: 3 });
    const cv = kFold(300, { nSplits: 3 });
    const scores = [];
    for (const fold of cv) {
      const [train, held] = [fold.train, fold.test].map((rows) =>
        [x, amount].map((all) => Array.from(rows, (row) => all[row])),
      );
      scores.push(mae(held[1], (await model.clone().fit(...train)).predictSync(held[0])));
    }
    const std = Math.sqrt(mean(scores.map((score) => (score - mean(scores)) ** 2)));
    expect(await crossValidate(model, x, amount, { cv, metric: 'mae' })).toEqual({
      scores,
      mean: mean(scores),
      std,
    });
    expect(
      (
        await crossValidate(model, x, amount, {
          cv: 3,
          metric: { score: (y, values) => mae(y, values), greaterIsBetter: false },
        })
      ).scores,
    ).toEqual(scores);
    expect(() => model.features).toThrow(/not fitted/);
  });

  test.each(['accuracy', 'f1', 'logLoss', 'rocAuc', 'averagePrecision'])(
    '%s copes with a class and a key that only one fold has',
    async (metric) => {
      const model = new GradientBoostingClassifier({ nEstimators: 5 });
      const { scores } = await crossValidate(
        model,
        x.with(0, { ...x[0], rare: 1 }),
        three.with(0, -5),
        { metric },
      );
      expect(scores).toHaveLength(5);
      for (const score of scores) expect(score).toBeGreaterThan(0.35);
    },
  );

  test('accepts whatever a fit on all rows does', async () => {
    const rows = x
      .with(0, { ...x[0], a: 'n/a', rare: 1 })
      .map((row) => ({ ...row, a: typeof row.a === 'number' ? Math.round(row.a) : row.a }));
    const model = new DecisionTreeClassifier({
      categoricalFeatures: ['rare'],
      classWeight: { 7: 2 },
    });
    expect((await crossValidate(model, rows, three.with(0, 7))).mean).toBeGreaterThan(0.5);
  });

  test("gives a user's own estimator a Matrix", async () => {
    const scaling = (factor) => ({
      options: { factor },
      clone: (overrides) => scaling(overrides?.factor ?? factor),
      fit({ shape }) {
        this.shape = shape;
      },
      predictMatrix: ({ data, shape }) => ({ data: data.map((value) => factor * value), shape }),
    });
    const result = await randomSearch(
      scaling(0),
      { factor: [1, 2, 3] },
      column(range(20)),
      range(20).map((row) => 2 * row),
    );
    expect([result.bestOptions, result.bestScore, result.bestEstimator.shape]).toEqual([
      { factor: 2 },
      1,
      [20, 1],
    ]);
  });

  test('keeps groups whole for any task, so that remembering a group scores nothing', async () => {
    const { below } = randomOf(2);
    const labels = range(100).map(() => below(2));
    const group = range(400).map((row) => row % 100);
    const data = [column(group), group.map((id) => labels[id])];
    const tree = new DecisionTreeClassifier();
    expect((await crossValidate(tree, ...data)).mean).toBeGreaterThan(0.95);
    const { bestScore, bestEstimator } = await randomSearch(tree, {}, ...data, { group });
    expect(bestScore).toBeLessThan(0.65);
    expect(await bestEstimator.score(...data)).toBe(1);
  });

  test('a metric of the other task is refused', async () => {
    await expect(
      crossValidate(new DecisionTreeClassifier(), x, three, { metric: 'rmse' }),
    ).rejects.toThrow(/does not suit a classifier/);
  });
});

describe('randomSearch', () => {
  test.each([
    ['rmse', Math.min],
    ['r2', Math.max],
  ])('tries each choice once, and refits the best by %s', async (metric, best) => {
    const result = await randomSearch(
      new DecisionTreeRegressor(),
      { maxDepth: [1, 5, 2] },
      x,
      amount,
      { metric, cv: 3 },
    );
    expect(ascending(result.trials.map(({ options }) => options.maxDepth))).toEqual([1, 2, 5]);
    expect([result.bestScore, result.bestOptions]).toEqual([
      best(...result.trials.map((trial) => trial.mean)),
      { maxDepth: 5 },
    ]);
    expect(result.bestEstimator.toJSON()).toEqual(
      (await new DecisionTreeRegressor({ maxDepth: 5 }).fit(x, amount)).toJSON(),
    );
  });

  test('draws from ranges', async () => {
    const space = {
      learningRate: { min: 1e-4, max: 1, log: true },
      maxLeaves: { min: 2, max: 4, integer: true },
    };
    const { trials } = await randomSearch(
      new GradientBoostingClassifier({ nEstimators: 1 }),
      space,
      x,
      three,
      { nIter: 60, cv: 2 },
    );
    expect(new Set(trials.map(({ options }) => options.maxLeaves))).toEqual(new Set([2, 3, 4]));
    expect(
      Math.abs(mean(trials.map(({ options }) => Math.log10(options.learningRate))) + 2),
    ).toBeLessThan(0.5);
  });

  test('a bad space is refused', async () => {
    const search = (space) => randomSearch(new DecisionTreeRegressor(), space, x, amount);
    await expect(search({ maxDepth: 3 })).rejects.toThrow(/maxDepth must be a list of choices/);
    await expect(search({ max_depth: [3] })).rejects.toThrow(/Did you mean maxDepth/);
  });
});
