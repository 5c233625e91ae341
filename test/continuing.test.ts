// `validation` and `initModel` outside gradient boosting, which has its own in boosting.test.ts.
import '@tensorflow/tfjs';
import { describe, expect, test } from 'vitest';
import * as library from '../src/index.js';
import { assertAllClose } from './helpers/assert.js';
import { custom } from './helpers/custom.js';
import { column, mixedData, range, total } from './helpers/data.js';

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
  const model = await initModel.clone().fit(...rows, { initModel });
  expect([model.toJSON(), model.trainingInfo.engine]).toEqual([initModel.toJSON(), 'none']);
});

describe("a user's members, which do not survive being disposed, are spared", () => {
  const { BaggingRegressor, VotingRegressor } = library;
  const fragile = () => ({
    ...custom(() => [1]),
    clone: fragile,
    dispose() {
      this.predictMatrix = undefined;
    },
  });
  const bag = (estimator, nEstimators = 2) => new BaggingRegressor({ estimator, nEstimators });
  const vote = (member) => new VotingRegressor({ estimators: [member] });
  const options = { validation: { x: held.x, y: held.amount }, onProgress() {} };

  test.each([() => bag(fragile()), () => bag(vote(fragile())), () => vote(bag(fragile()))])(
    'by validation and onProgress (%#)',
    async (create) => {
      const model = await create().fit(data.x, data.amount, options);
      expect(await model.predict(held.x.slice(0, 1))).toEqual([1]);
      model.dispose();
      await expect(model.predict(held.x)).rejects.toThrow(/not a function/);
    },
  );

  test('when a model continues itself', async () => {
    const model = await bag(fragile()).fit(data.x, data.amount);
    await model.fit(data.x, data.amount, { ...options, initModel: model });
    expect(await model.predict(held.x.slice(0, 1))).toEqual([1]);
  });
});

test('AdaBoost of trees continues on a stream of other rows with the weights that fit gives', async () => {
  const model = new library.AdaBoostClassifier({ nEstimators: 4, maxBins: 16 });
  const initModel = await model.clone({ nEstimators: 3, maxBins: 255 }).fit(data.x, data.three);
  const source = () => [{ xs: held.x, ys: held.three }];
  await model.fitDataset(source, { initModel });
  const isWrong = model.estimators.map((member) =>
    member.predictSync(held.x).map((label, row) => label !== held.three[row]),
  );
  const weights = held.x.map((_, row) =>
    Math.exp(
      total(initModel.estimatorWeights.map((alpha, round) => 2 * alpha * isWrong[round][row])),
    ),
  );
  expect(model.estimatorErrors[3]).toBeCloseTo(
    total(weights.filter((_, row) => isWrong[3][row])) / total(weights),
    5,
  );

  const other = model.clone({
    estimator: new library.RandomForestClassifier({ nEstimators: 1, maxDepth: 2 }),
  });
  await expect(
    other.clone().fitDataset(source, { initModel: await other.fit(data.x, data.three) }),
  ).rejects.toThrow(/needs fit/);
});

test.each([
  [{ nEstimators: 1 }, /counts its 2 members/],
  [{ oob: true }, /oob cannot go with initModel/],
  [{ estimator: new library.Ridge() }, /are decision trees/],
])('what cannot be continued is refused (%#)', async (options, message) => {
  const initModel = await new library.BaggingRegressor({ nEstimators: 2 }).fit(data.x, data.amount);
  await expect(initModel.clone(options).fit(data.x, data.amount, { initModel })).rejects.toThrow(
    message,
  );
});
