import * as tf from '@tensorflow/tfjs';
import { describe, expect, test, vi } from 'vitest';
import * as binning from '../src/engine/simd/binning.js';
import {
  AdaBoostClassifier,
  BaggingClassifier,
  BaggingRegressor,
  DecisionTreeClassifier,
  DecisionTreeRegressor,
  ExtraTreesClassifier,
  fromJSON,
  GradientBoostingClassifier,
  GradientBoostingRegressor,
  kFold,
  RandomForestClassifier,
  Ridge,
  StackingClassifier,
  StackingRegressor,
  timeSeriesSplit,
  VotingClassifier,
  VotingRegressor,
} from '../src/index.js';
import { assertAllClose } from './helpers/assert.js';
import { custom } from './helpers/custom.js';
import { column, lossOf, mixedData, randomOf, range, total } from './helpers/data.js';

const { x, amount, binary, three } = mixedData(300);

describe('voting', () => {
  const fixed = (...values) => custom(() => values);
  const probabilitiesOf = async (options) =>
    (
      await (await new VotingClassifier(options).fit([[0], [1]], ['a', 'b'])).predictProba([[0]])
    )[0];

  test('weighs hard votes, soft votes and values', async () => {
    const estimators = [fixed(0.6, 0.4), fixed(0.1, 0.9), fixed(0.5, 0.5)];
    expect(await probabilitiesOf({ estimators, weights: [1, 2, 1] })).toEqual([0.5, 0.5]);
    assertAllClose(
      await probabilitiesOf({ estimators, weights: [1, 2, 1], voting: 'soft' }),
      [0.325, 0.675],
      1e-12,
    );
    const tied = await new VotingClassifier({ estimators: estimators.slice(0, 2) }).fit(
      [[0], [1]],
      ['b', 'a'],
    );
    expect(await tied.predict([[0]])).toEqual(['a']);
    const regressor = await new VotingRegressor({
      estimators: [fixed(1), fixed(5)],
      weights: [3, 1],
    }).fit([[0]], [0]);
    expect(await regressor.predict([[0]])).toEqual([2]);
  });

  test("its members take the ensemble's input, and their own options count", async () => {
    const own = [
      new DecisionTreeClassifier({
        categoricalFeatures: ['steps'],
        maxBins: 9,
        classWeight: 'balanced',
        maxDepth: 4,
      }),
      new RandomForestClassifier({ nEstimators: 3, seed: 5, categoricalFeatures: ['steps'] }),
    ];
    const model = await new VotingClassifier({ estimators: own }).fit(x, three);
    expect(model.estimators[1].predictProbaSync(x)).toEqual(
      (await own[1].clone().fit(x, three)).predictProbaSync(x),
    );
    assertAllClose(model.estimators[0].tree(0)[0].value, [1 / 3, 1 / 3, 1 / 3], 1e-6);
    expect(model.features[2].type).toBe('category');
  });

  test('a member that lacks an ability, or misbehaves, is named', async () => {
    const model = await new VotingRegressor({ estimators: [new Ridge(), fixed(1)] }).fit(
      [[0], [1]],
      [0, 1],
    );
    expect(() => model.predictSync([[0]])).toThrow(/estimators\[1\].* has no predictSync/);
    expect(() => tf.tidy(() => model.predictTensor(tf.zeros([1, 1])))).toThrow(
      /estimators\[1\].* has no predictTensor/,
    );
    expect(() => model.toJSON()).toThrow(/estimators\[1\].* has no toJSON/);
    await expect(probabilitiesOf({ estimators: [fixed(1, 0, 0)] })).rejects.toThrow(
      /estimators\[0\].* shape \[1, 3\], not \[1, 2\]/,
    );
  });

  test("a user's member cannot spoil the others, by NaN or by changing its input", async () => {
    await expect(probabilitiesOf({ estimators: [fixed(NaN, 1)] })).rejects.toThrow(
      /predicted NaN for row 0/,
    );
    const wiping = {
      clone: () => wiping,
      fit: ({ data }) => data.fill(0),
      predictMatrix: ({ data, shape }) => ({ data: data.fill(0), shape }),
    };
    const model = await new VotingRegressor({
      estimators: [wiping, new DecisionTreeRegressor()],
    }).fit([[1], [2]], [2, 4]);
    expect(await model.predict([[1], [2]])).toEqual([1, 2]);
  });

  test("a subclass's own fit is called", async () => {
    class Doubling extends DecisionTreeRegressor {
      fit(rows, y, options) {
        return super.fit(
          rows,
          y.map((value) => 2 * value),
          options,
        );
      }
    }
    const model = await new VotingRegressor({ estimators: [new Doubling()] }).fit(
      [[1], [2]],
      [2, 4],
    );
    expect(model.predictSync([[1], [2]])).toEqual([4, 8]);
  });

  test('a member keeps the options that it was trained with, whatever its constructor does', async () => {
    class Doubling extends GradientBoostingRegressor {
      constructor({ nEstimators, ...options }) {
        super({ ...options, nEstimators: 2 * nEstimators });
      }
    }
    const voting = new VotingRegressor({ estimators: [new Doubling({ nEstimators: 1 })] });
    const [member] = (await voting.fit([[1], [2]], [2, 4])).estimators;
    expect(member.options.nEstimators).toBe(member.nTrees);
  });

  test("a user's wrapper of one of ours has every ability", async () => {
    const wrap = (inner) => {
      const methods = ['fit', 'predictMatrix', 'predictProbaSync', 'predictTensor', 'toJSON'].map(
        (name) => [name, inner[name].bind(inner)],
      );
      return { ...Object.fromEntries(methods), clone: () => wrap(inner.clone()) };
    };
    const model = await new VotingClassifier({
      voting: 'soft',
      estimators: [wrap(new DecisionTreeClassifier({ maxDepth: 3 }))],
    }).fit(x, three);
    const expected = await model.predictProba(x);
    const { data, shape } = model.encode(x);
    assertAllClose(
      tf.tidy(() => model.predictTensor(tf.tensor2d(data, shape)).dataSync()),
      expected.flat(),
      1e-6,
    );
    const loaded = fromJSON(JSON.stringify(model));
    expect([model.predictProbaSync(x), loaded.predictProbaSync(x)]).toEqual([expected, expected]);
    await expect(loaded.fit(x, three)).rejects.toThrow(/code is not saved/);
  });

  test.each([
    [undefined, /estimators is required/],
    [{ estimators: [] }, /one or more classification estimators/],
    [{ estimators: [fixed(1), new Ridge()] }, /received a regression estimator at index 1/],
    [{ estimators: [fixed(1)], weights: [1, 2] }, /one for each of 1 estimators; received 2/],
    [{ estimators: [fixed(1)], weights: [0] }, /not all 0/],
  ])('bad options %# are refused', (options, message) => {
    expect(() => new VotingClassifier(options)).toThrow(message);
  });
});

describe('stacking', () => {
  const remembers = (log) =>
    custom(([row], seen) => [Number(seen.x.some(([other]) => other === row))], log);

  test.each(
    [4, kFold(40, { nSplits: 3, shuffle: false }), timeSeriesSplit(40, { nSplits: 3 })].map(
      (cv) => [cv],
    ),
  )('the final estimator sees only out-of-fold predictions (%#)', async (cv) => {
    const [members, finals] = [[], []];
    const finalEstimator = custom((row) => [row[0]], finals);
    const model = await new StackingRegressor({
      estimators: [remembers(members)],
      finalEstimator,
      cv,
      passthrough: true,
    }).fit(column(range(40)), range(40));
    const [{ x: inputs, y }] = finals;
    expect(inputs).toEqual(y.map((row) => [0, row]));
    expect(new Set(y).size).toBe(cv.length ? total(cv.map(({ test: rows }) => rows.length)) : 40);
    expect([members.length, members.at(-1).y]).toEqual([(cv.length ?? cv) + 1, range(40)]);
    expect(await model.predict([[3], [0.5]])).toEqual([1, 0]);
  });

  test('folds that leak or name no row are refused', async () => {
    const attempt = (fold) =>
      new StackingRegressor({ estimators: [new Ridge()], cv: [fold] }).fit(
        column(range(4)),
        range(4),
      );
    await expect(attempt({ train: [0, 1], test: [1, 2] })).rejects.toThrow(/row 1 in both/);
    await expect(attempt({ train: [0], test: [4] })).rejects.toThrow(
      /names row 4, but x has 4 rows/,
    );
  });

  test('with shuffled labels it scores at chance, though its members remember every row', async () => {
    const { below } = randomOf(1);
    const [train, held] = [mixedData(1500, 1), mixedData(1500, 2)];
    const [y, yHeld] = [train, held].map((part) => part.x.map(() => below(2)));
    const estimators = [
      new RandomForestClassifier({ nEstimators: 30 }),
      new ExtraTreesClassifier({ nEstimators: 30 }),
      new GradientBoostingClassifier({ nEstimators: 30 }),
    ];
    const model = await new StackingClassifier({ estimators }).fit(train.x, y);
    expect(await model.estimators[1].score(train.x, y)).toBeGreaterThan(0.98);
    // A leak would make it trust them, and so be confidently wrong.
    expect(Math.abs(lossOf(model, held.x, yHeld) - Math.LN2)).toBeLessThan(0.01);
    expect(Math.abs((await model.score(held.x, yHeld)) - 0.5)).toBeLessThan(0.04);
  });

  test('columns stay aligned when a fold lacks a class', async () => {
    const y = ['b', ...range(30).map((row) => (row < 15 ? 'a' : 'c'))];
    const rows = column([-100, ...range(30).map((row) => (row < 15 ? 0 : 1))]);
    const theirs = custom(([value], seen) =>
      [...new Set(seen.y)].sort().map((label) => Number(label === (value === 1 ? 'c' : 'a'))),
    );
    const finals = [];
    const estimators = [
      new DecisionTreeClassifier(),
      new GradientBoostingClassifier({ minSamplesLeaf: 1 }),
      theirs,
    ];
    await new StackingClassifier({
      estimators,
      finalEstimator: custom(() => [1, 0, 0], finals),
      cv: 3,
    }).fit(rows, y);
    const expected = finals[0].y.map((label) =>
      range(3).flatMap(() => (label === 'c' ? [0, 0, 1] : [1, 0, 0])),
    );
    expect(finals[0].x.map((row) => row.map(Math.round))).toEqual(expected);
  });

  test('nested ensembles bin once', async () => {
    const spy = vi.spyOn(binning, 'binDataset');
    const bagged = new BaggingClassifier({
      nEstimators: 2,
      estimator: new GradientBoostingClassifier({ nEstimators: 2 }),
      maxFeaturesPerEstimator: 0.5,
    });
    await new StackingClassifier({
      cv: 2,
      estimators: [
        bagged,
        new VotingClassifier({
          estimators: [
            new AdaBoostClassifier({ nEstimators: 2 }),
            new ExtraTreesClassifier({ nEstimators: 2 }),
          ],
        }),
      ],
    }).fit(x, binary);
    expect(spy).toHaveBeenCalledTimes(1);
    spy.mockRestore();
  });
});

describe('members that hold tensors', () => {
  const holder = (fits) => ({
    ...custom(() => [0]),
    clone: () => holder(fits),
    async fit() {
      if (fits.left-- === 0) throw new Error('out of luck');
      this.held = tf.scalar(1);
    },
    dispose() {
      this.held?.dispose();
    },
  });
  const stack = (member) =>
    new StackingRegressor({ estimators: [member], finalEstimator: member, cv: 3 });

  test.each([
    ['bagging', (member) => new BaggingRegressor({ estimator: member })],
    ['stacking', stack],
    [
      'nested voting',
      (member) =>
        new VotingRegressor({
          estimators: [
            new BaggingRegressor({ estimator: member, nEstimators: 2 }),
            new BaggingRegressor({ estimator: member }),
          ],
        }),
    ],
  ])('are disposed when a later one fails in %s', async (_, create) => {
    const before = tf.memory().numTensors;
    await expect(create(holder({ left: 4 })).fit(x, amount)).rejects.toThrow('out of luck');
    expect(tf.memory().numTensors).toBe(before);
  });

  test('are disposed once their fold is done', async () => {
    const before = tf.memory().numTensors;
    const model = await stack(holder({ left: Infinity })).fit(x, amount);
    expect(tf.memory().numTensors).toBe(before + 2);
    model.dispose();
    expect(tf.memory().numTensors).toBe(before);
  });
});
