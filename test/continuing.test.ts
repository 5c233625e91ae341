// `validation` and `initModel` outside gradient boosting, which has its own in boosting.test.ts.
import '@tensorflow/tfjs';
import { describe, expect, test } from 'vitest';
import * as library from '../src/index.js';
import { assertAllClose } from './helpers/assert.js';
import { custom } from './helpers/custom.js';
import { column, mixedData, range } from './helpers/data.js';

const { accuracy, fromJSON, r2 } = library;
const [data, held] = [mixedData(400, 1), mixedData(200, 2)];
const sampleWeight = range(200).map((row) => 1 + (row % 3));

describe.each([
  ['Classifier', 'three', 'LogisticRegression', accuracy],
  ['Regressor', 'amount', 'Ridge', r2],
])('a %s', (kind, target, linear, metric) => {
  const make = (family, options) => new library[family + kind](options);
  const [y, yHeld] = [data[target], held[target]];
  const validation = { x: held.x, y: yHeld, sampleWeight };
  const scoreOf = (model, options) =>
    metric(yHeld, model.predictSync(held.x, options), { sampleWeight });
  const scoresIn = ({ trainingInfo }) => trainingInfo.history.map((entry) => entry.validation);
  const estimator = make('GradientBoosting', { nEstimators: 2, maxLeaves: 4, learningRate: 0.5 });
  const estimators = [make('DecisionTree', { maxDepth: 2 }), estimator, make('DecisionTree')];

  describe.each([
    ['RandomForest', {}],
    ['ExtraTrees', { maxLeaves: 9 }],
    ['Bagging', { maxFeaturesPerEstimator: 0.75 }],
    ['Bagging', { estimator }],
    ['AdaBoost', {}],
    ['AdaBoost', { estimator, learningRate: 0.5 }],
  ])('%s (%#)', (family, options) => {
    const create = () => make(family, { ...options, nEstimators: 5 });

    test('scores the validation rows as its first members do', async () => {
      const model = await create().fit(data.x, y, { validation });
      assertAllClose(
        scoresIn(model),
        range(5).map((round) => scoreOf(model, { iterations: round + 1 })),
        1e-6,
      );
    });

    test('continues a checkpoint to the model of an uninterrupted fit', async () => {
      const whole = create();
      const saved = [];
      await whole.fit(data.x, y, {
        validation,
        onProgress: () => saved.push(JSON.stringify(whole)),
      });
      const tolerance = family === 'AdaBoost' ? 1e-5 : 0;
      for (const rounds of [1, 4, 5]) {
        const resumed = await create().fit(data.x, y, {
          validation,
          initModel: fromJSON(saved[rounds - 1]),
        });
        const [actual, expected] = await Promise.all(
          [resumed, whole].map((model) => model.predictMatrix(held.x)),
        );
        assertAllClose(actual.data, expected.data, tolerance);
        assertAllClose(scoresIn(resumed), scoresIn(whole).slice(rounds), tolerance);
        assertAllClose(resumed.estimatorErrors ?? [], whole.estimatorErrors ?? [], tolerance);
      }
    });
  });

  test('that votes has a score from its first member with any weight', async () => {
    const model = await make('Voting', { estimators, weights: [0, 2, 3] }).fit(data.x, y, {
      validation,
    });
    expect(scoresIn(model)).toEqual([
      undefined,
      ...[2, 3].map((iterations) => expect.closeTo(scoreOf(model, { iterations }), 6)),
    ]);
  });

  test.each([
    ['tree', () => make('DecisionTree', { maxDepth: 3 })],
    ['linear model', () => new library[linear]()],
    ['stack', () => make('Stacking', { estimators: [estimator], cv: 2 })],
  ])('that is a %s has a score at its end, and cannot be continued', async (_, create) => {
    const model = await create().fit(data.x, y, { validation });
    expect(scoresIn(model).at(-1)).toBeCloseTo(scoreOf(model), 6);
    await expect(create().fit(data.x, y, { initModel: model })).rejects.toThrow(
      /does not take initModel/,
    );
  });
});

test('a forest continues on a stream of other rows, and keeps its trees', async () => {
  const first = await new library.RandomForestRegressor({ nEstimators: 2 }).fit(
    data.x,
    data.amount,
  );
  const model = await first
    .clone({ nEstimators: 3 })
    .fitDataset(() => [{ xs: held.x, ys: held.amount }], { initModel: first });
  expect([model.tree(1), model.tree(2)[0].weight]).toEqual([first.tree(1), 200]);
});

test('AdaBoost that ended on a perfect learner stays ended', async () => {
  const rows = [column(range(10)), range(10).map((row) => row > 4)];
  const initModel = await new library.AdaBoostClassifier().fit(...rows);
  expect((await initModel.clone().fit(...rows, { initModel })).toJSON()).toEqual(
    initModel.toJSON(),
  );
});

test("a user's members are not disposed for onProgress", async () => {
  let disposals = 0;
  const member = () => ({ ...custom(() => [1]), clone: member, dispose: () => disposals++ });
  const model = new library.BaggingRegressor({ estimator: member(), nEstimators: 3 });
  await model.fit(data.x, data.amount, { onProgress() {} });
  expect([disposals, model.estimators.length]).toEqual([0, 3]);
});

test.each([
  [{ nEstimators: 1 }, /counts its 2 members/],
  [{ oob: true }, /oob cannot go with initModel/],
  [{ estimator: new library.Ridge() }, /are plain trees/],
])('what cannot be continued is refused (%#)', async (options, message) => {
  const initModel = await new library.BaggingRegressor({ nEstimators: 2 }).fit(data.x, data.amount);
  await expect(initModel.clone(options).fit(data.x, data.amount, { initModel })).rejects.toThrow(
    message,
  );
});
