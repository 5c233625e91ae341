// SHAP values, importances and ONNX for ensembles of other estimators.
import * as ort from 'onnxruntime-web';
import { describe, expect, test } from 'vitest';
import * as library from '../src/index.js';
import { exportOnnx } from '../src/interop/index.js';
import { assertAllClose } from './helpers/assert.js';
import { mixedData, total } from './helpers/data.js';

const { featureImportances, shapValues, shapValuesSync } = library;
const data = mixedData(500);
const x = data.x.map((row, at) => ({ ...row, constant: 1, shop: `s${(at * 7) % 40}` }));
const rows = [...x.slice(0, 30), { ...x[0], a: Infinity, town: 'new' }];
const make = (name, options) => new library[name](options);
const members = (kind) => [
  make(`GradientBoosting${kind}`, { nEstimators: 10, derive: 'auto' }),
  make(`RandomForest${kind}`, { nEstimators: 4, maxDepth: 4 }),
  make(kind === 'Regressor' ? 'Ridge' : 'LogisticRegression'),
];

describe.each([
  ['VotingRegressor', { estimators: members('Regressor'), weights: [3, 2, 1] }, 'amount'],
  ['VotingClassifier', { estimators: members('Classifier'), voting: 'soft' }, 'binary'],
  ['VotingClassifier', { estimators: members('Classifier'), voting: 'hard' }, 'three'],
  ['StackingRegressor', { estimators: members('Regressor'), cv: 2 }, 'amount'],
  ['StackingClassifier', { estimators: members('Classifier'), cv: 2 }, 'three'],
  ['StackingRegressor', { estimators: members('Regressor'), cv: 2, passthrough: true }, 'amount'],
  [
    'BaggingRegressor',
    { estimator: make('Ridge'), nEstimators: 6, maxFeaturesPerEstimator: 0.7 },
    'amount',
  ],
  ['AutoClassifier', { effort: 'quick', cv: 2 }, 'three'],
  ['AutoRegressor', { cv: 2 }, 'amount'],
  ['Ridge', {}, 'amount'],
])('%s (%#)', async (name, options, target) => {
  const model = await make(name, options).fit(x, data[target]);
  const { data: expected } = await model.predictMatrix(rows, { output: 'raw' });

  test('has SHAP values that add up to its output, and none for a constant', async () => {
    const { values, baseValues } = await shapValues(model, rows);
    assertAllClose(
      values.flatMap((row) => row.map((own, k) => baseValues[k] + total(own))),
      expected,
      1e-6,
    );
    assertAllClose(
      values.flatMap((row) => row.map((own) => own[4])),
      expected.map(() => 0),
      1e-9,
    );
    expect(shapValuesSync(model, rows)).toEqual({ values, baseValues });
  });

  test('has importances that add up to 1', () => {
    const shares = featureImportances(model).map(({ importance }) => importance);
    expect([total(shares), shares[4], shares[0] > 0.02]).toEqual([expect.closeTo(1, 9), 0, true]);
  });

  test('exports to ONNX', async () => {
    const session = await ort.InferenceSession.create(exportOnnx(model));
    const coded = model.encode(rows);
    const outputs = await session.run({ input: new ort.Tensor(coded.data, coded.shape) });
    assertAllClose((outputs.probabilities ?? outputs.values).data, expected, 1e-4);
  });
});

test("a linear combination has that combination of its members' values", async () => {
  const estimators = members('Regressor').slice(1);
  const vote = await make('VotingRegressor', { estimators, weights: [3, 1] }).fit(x, data.amount);
  const stack = await make('StackingRegressor', { estimators, cv: 2 }).fit(x, data.amount);
  const slopes = stack.finalEstimator.coefficients.map(({ coefficient }) => coefficient);
  for (const [model, weights] of [
    [vote, [0.75, 0.25]],
    [stack, slopes],
  ]) {
    const [first, second] = model.estimators.map((member) =>
      shapValuesSync(member, rows).values.flat(2),
    );
    assertAllClose(
      shapValuesSync(model, rows).values.flat(2),
      first.map((value, at) => weights[0] * value + weights[1] * second[at]),
      1e-9,
    );
  }
});

test("through a link, two features get the Shapley values of their members' contributions", async () => {
  const two = x.map(({ a, steps }) => ({ a, steps }));
  const vote = await make('VotingClassifier', {
    estimators: [make('LogisticRegression')],
    voting: 'soft',
  }).fit(two, data.binary);
  const {
    values: [[[a, b]]],
    baseValues: [base],
  } = shapValuesSync(vote.estimators[0], [two[3]]);
  const p = (sum) => 1 / (1 + Math.exp(-base - sum));
  assertAllClose(
    shapValuesSync(vote, [two[3]]).values[0][1],
    [(p(a) - p(0) + p(a + b) - p(b)) / 2, (p(b) - p(0) + p(a + b) - p(a)) / 2],
    1e-12,
  );
});

test('a part that cannot be explained or exported is named', async () => {
  const estimators = [make('Ridge'), make('AdaBoostRegressor', { nEstimators: 3 })];
  const vote = await make('VotingRegressor', { estimators }).fit(x, data.amount);
  expect(() => exportOnnx(vote)).toThrow(
    'estimator 1 of this VotingRegressor, which is a weighted median',
  );
  expect(() => shapValuesSync(vote, rows)).toThrow('estimator 1 of this VotingRegressor');
});
