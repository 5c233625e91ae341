// Columns of many categories: as noise, as the signal, and new to a continued model.
import * as tf from '@tensorflow/tfjs';
import * as ort from 'onnxruntime-web';
import { describe, expect, test } from 'vitest';
import * as library from '../src/index.js';
import { exportOnnx } from '../src/interop/index.js';
import { assertAllClose } from './helpers/assert.js';
import { noiseColumns, stores } from './helpers/category-data.mjs';
import { lossOf, range, total } from './helpers/data.js';

const { fromJSON, GradientBoostingClassifier, GradientBoostingRegressor } = library;
const testLoss = async (model, { train, test }) =>
  lossOf(await model.fit(train.x, train.y), test.x, test.y);

test.each([[[60]], [[250]], [[60, 120, 250]]])(
  'noise columns of %j categories cost under 8%',
  async (levels) => {
    const loss = (data) => testLoss(new GradientBoostingClassifier(), data);
    expect((await loss(noiseColumns(levels))) / (await loss(noiseColumns([])))).toBeLessThan(1.08);
  },
);

test.each([
  [GradientBoostingRegressor, {}, 0.65],
  [library.RandomForestRegressor, { nEstimators: 10 }, 0.75],
])('%o keeps the signal of 3,000 stores', async (Model, options, limit) => {
  expect(await testLoss(new Model(options), stores(3000, 25))).toBeLessThan(limit);
});

test('a list of quantiles stops early on many stores, with one statistic of them', async () => {
  const { train, test: held } = stores(400, 20);
  const model = await new GradientBoostingRegressor({
    ...{ loss: 'quantile', quantile: [0.1, 0.9], nEstimators: 60, earlyStoppingRounds: 5 },
  }).fit(train.x, train.y);
  expect(model.trainingInfo.derived).toEqual(['target(store)']);
  const intervals = await model.predict(held.x);
  const inside = intervals.filter(([low, high], row) => low <= held.y[row] && held.y[row] <= high);
  expect(inside.length / held.y.length).toBeCloseTo(0.8, 0.7);
});

describe('a model of more categories than bins', async () => {
  const { train, test: held } = stores(400, 10);
  const model = await new GradientBoostingRegressor({ nEstimators: 40 }).fit(train.x, train.y);
  const x = [...held.x.slice(0, 450), { size: 0, store: 'new' }, { size: 0, store: null }];
  const expected = model.predictSync(x);
  const { data, shape } = model.encode(x);

  test('lists what it derived, and shows only the given features', () => {
    expect(model.trainingInfo.derived).toEqual(['target(store)']);
    expect(library.featureImportances(model).map(({ feature }) => feature)).toEqual([
      'size',
      'store',
    ]);
    // A split on the statistic is shown as one on the stores.
    const [{ feature, categories, left }] = model.tree(0);
    const goingLeft = train.x.filter(({ store }) => categories.includes(store));
    expect([feature, goingLeft.length / model.tree(0)[left].count]).toEqual([
      1,
      expect.closeTo(1, 1),
    ]);
    expect([expected.at(-2), model.bestIteration]).toEqual([expected.at(-1), 40]);
  });

  test('saves, compacts, and predicts on tensors', async () => {
    expect(fromJSON(JSON.stringify(model)).predictSync(x)).toEqual(expected);
    const artifacts = await library.compact(model).save({ save: async (saved) => saved });
    assertAllClose(
      (await library.loadModel(tf.io.fromMemory(artifacts))).predictSync(x),
      expected,
      1e-6,
    );
    for (const engine of ['simd', 'tensor'])
      assertAllClose(
        tf.tidy(() => model.predictTensor(tf.tensor2d(data, shape), { engine }).dataSync()),
        expected,
        1e-5,
      );
  });

  test('explains by the given features', async () => {
    const { values, baseValues } = await library.shapValues(model, x);
    assertAllClose(
      values.map(([row]) => baseValues[0] + total(row)),
      expected,
      1e-6,
    );
    const size = (feature) => total(values.map(([row]) => Math.abs(row[feature])));
    expect([values[0][0].length, size(1) > 1.5 * size(0)]).toEqual([2, true]);
  });

  test('exports to ONNX', async () => {
    const session = await ort.InferenceSession.create(exportOnnx(model));
    const outputs = await session.run({ input: new ort.Tensor(data, shape) });
    assertAllClose(outputs[session.outputNames[0]].data, expected, 1e-4);
  });

  test('is as good from a stream, and resumes to the same model', async () => {
    const streamed = await model.clone().fitDataset(() => [{ xs: train.x, ys: train.y }]);
    expect(lossOf(streamed, held.x, held.y)).toBeCloseTo(lossOf(model, held.x, held.y), 1);
    const initModel = await model.clone({ nEstimators: 15 }).fit(train.x, train.y);
    assertAllClose(
      (await model.clone().fit(train.x, train.y, { initModel })).predictSync(x),
      expected,
      1e-4,
    );
  });
});

test('each tree in estimators has the statistics of its ensemble', async () => {
  const { train, test: held } = stores(400, 10);
  const x = held.x.slice(0, 50);
  const model = await new library.BaggingRegressor({ nEstimators: 3 }).fit(train.x, train.y);
  expect(model.trainingInfo.derived).toEqual(['target(store)']);
  const each = model.estimators.map((tree) => fromJSON(JSON.stringify(tree)).predictSync(x));
  assertAllClose(
    x.map((_, row) => total(each.map((values) => values[row])) / 3),
    model.predictSync(x),
    1e-6,
  );
  expect(model.estimators[1].tree(0)).toEqual(model.tree(1));
});

describe.each([
  ['few', 6, 60],
  ['many', 600, 10],
])('initModel learns new categories among %s', (_, count, rowsEach) => {
  const { train } = stores(count, rowsEach);
  const isOld = (_, row) => row % count < count / 2;
  const isNew = (_, row) => !isOld(_, row);

  test.each([
    ['memory', (model, options) => model.fit(train.x, train.y, options)],
    [
      'a stream',
      (model, options) => model.fitDataset(() => [{ xs: train.x, ys: train.y }], options),
    ],
  ])('from %s, and its earlier rounds stay as they were', async (_, continued) => {
    const initModel = await new GradientBoostingRegressor({ nEstimators: 30 }).fit(
      train.x.filter(isOld),
      train.y.filter(isOld),
    );
    const model = await continued(initModel.clone({ nEstimators: 100 }), { initModel });
    const loss = (each) => lossOf(each, train.x.filter(isNew), train.y.filter(isNew));
    expect([loss(initModel) > 1.2, loss(model) < 0.75]).toEqual([true, true]);
    expect(fromJSON(JSON.stringify(model)).predictSync(train.x, { iterations: 30 })).toEqual(
      initModel.predictSync(train.x),
    );
  });
});

test('with shuffled labels, no statistic scores above chance', async () => {
  const { train, test: held } = noiseColumns([30, 300, 2000], 1);
  const y = range(3000).map((row) => train.y[(row * 7 + 11) % 3000]);
  const model = new GradientBoostingClassifier({ derive: 'auto', nEstimators: 30 });
  const { mean } = await library.crossValidate(model, train.x, y, { metric: 'rocAuc' });
  expect(Math.abs(mean - 0.5)).toBeLessThan(0.04);
  await model.fit(train.x, y);
  expect(Math.abs(library.rocAuc(held.y, model.predictProbaSync(held.x)) - 0.5)).toBeLessThan(0.1);
});
