import * as tf from '@tensorflow/tfjs';
import { describe, expect, test } from 'vitest';
import { DERIVATIONS, numberIn } from '../src/data/derived.js';
import * as library from '../src/index.js';
import { assertAllClose } from './helpers/assert.js';
import { parseCsv, scratchFolder } from './helpers/cli.js';
import { lossOf, randomOf, range, total } from './helpers/data.js';

const { fromJSON, GradientBoostingRegressor, Ridge } = library;
const { write, ok } = scratchFolder();
const DAY = 86_400_000;

/** The target rises at weekends, with the power, and with the days from order to delivery. */
function orders(count, seed) {
  const { below, normal } = randomOf(seed);
  const rows = range(count).map(() => {
    const [ordered, wait, power] = [
      new Date(Date.UTC(2020, 0, 1 + below(1500))),
      below(10),
      50 + below(1000) / 10,
    ];
    const x = {
      ordered: ordered.toJSON().slice(0, 10),
      delivered: new Date(+ordered + wait * DAY),
      power: `${power} bhp`,
    };
    return [x, 6 * Number(ordered.getUTCDay() % 6 === 0) + wait + power / 10 + 0.3 * normal()];
  });
  return { x: rows.map(([x]) => x), y: rows.map(([, y]) => y) };
}
const [train, held] = [orders(1200, 0), orders(300, 1)];
const heldLoss = (model) => lossOf(model, held.x, held.y);
const few = { nEstimators: 20 };
const members = () => [new GradientBoostingRegressor({ nEstimators: 40 }), new Ridge()];

test.each([
  ['74 bhp', 74],
  ['$1,200.50', 1200.5],
  ['8,5 kg', 8.5],
  ['19M', 19e6],
  ['10000+', 10_000],
  ['-3.5°C', -3.5],
  ['190Nm@ 2000rpm', 190],
  ['-$5', -5],
  ['$ -5', -5],
  ['−5 °C', -5],
  ['0,125 kg', 0.125],
  ['1.234 kg', 1.234],
  ['1.234,5 kg', 1234.5],
  ['1.200.000 €', 1_200_000],
  ['₹12,34,567', 1_234_567],
  ['1.5e-3 m', 0.0015],
  ['4 eggs', 4],
  ['4.0.3 and up', 4],
  ['.5 l', 0.5],
  ['-$', NaN],
  ['Varies', NaN],
])('the number in %j is %d', (text, value) => expect(numberIn(text)).toBe(value));

test.each([
  ['0001-01-01', 1],
  ['1969-12-31T23:59:59Z', 365],
  ['2024-12-31T12:00:00Z', 366],
])('%s is day %d of its year', (text, day) =>
  expect(DERIVATIONS.dayOfYear(text, undefined)).toBe(day),
);

test.each([
  ['GradientBoostingRegressor', {}],
  ['RandomForestRegressor', few],
  ['ExtraTreesRegressor', few],
  ['DecisionTreeRegressor', {}],
  ['BaggingRegressor', few],
  ['AdaBoostRegressor', few],
  ['Ridge', {}],
  ['VotingRegressor', { estimators: members() }],
  ['StackingRegressor', { estimators: members(), cv: 2 }],
])('%s finds the weekday, the wait and the power, and saves them', async (name, options) => {
  const model = await new library[name]({ ...options, derive: 'auto' }).fit(train.x, train.y);
  // The target's deviation is 4.9.
  expect(heldLoss(model)).toBeLessThan(2.5);
  expect(model.features.map((each) => each.name)).toEqual(['ordered', 'delivered', 'power']);
  expect(model.trainingInfo.derived).toEqual(
    expect.arrayContaining(['weekday(ordered)', 'days(delivered, ordered)', 'number(power)']),
  );
  const expected = model.predictSync(held.x);
  const loaded = fromJSON(JSON.stringify(model));
  expect(await loaded.predict(held.x)).toEqual(expected);
  const { data, shape } = loaded.encode(held.x);
  assertAllClose(
    tf.tidy(() => loaded.predictTensor(tf.tensor2d(data, shape)).dataSync()),
    expected,
    1e-2,
  );
});

describe('a booster', async () => {
  const model = await new GradientBoostingRegressor({ derive: 'auto' }).fit(train.x, train.y);

  test('is far better than without, and as good from a stream', async () => {
    const plain = await model.clone({ derive: 'none' }).fit(train.x, train.y);
    const streamed = await model.clone().fitDataset(() => [{ xs: train.x, ys: train.y }]);
    expect([heldLoss(plain) > 3, heldLoss(model) < 0.7, heldLoss(streamed) < 0.7]).toEqual([
      true,
      true,
      true,
    ]);
  });

  test('explains by the given columns', async () => {
    const { values, baseValues } = await library.shapValues(model, held.x);
    expect(values[0][0]).toHaveLength(3);
    assertAllClose(
      values.map(([row]) => baseValues[0] + total(row)),
      model.predictSync(held.x),
      1e-6,
    );
    const importances = library.featureImportances(model).map(({ importance }) => importance);
    expect([importances.length, total(importances)]).toEqual([3, expect.closeTo(1, 9)]);
    const shuffled = await library.permutationImportance(model, held.x, held.y);
    expect(shuffled.map(({ importance }) => importance > 0.2)).toEqual([true, true, true]);
  });

  test('takes text that is no date or number as missing', () => {
    const [odd, blank] = model.predictSync([
      { ...held.x[0], ordered: 'soon', power: 'n/a' },
      { ...held.x[0], ordered: null, power: null },
    ]);
    expect(odd).toBe(blank);
  });

  test('is refused if a derivation is damaged', () => {
    for (const derived of [
      { kind: 'constructor', from: [0] },
      { kind: 'year', from: [4] },
      undefined,
    ]) {
      const saved = model.toJSON();
      saved.features[5].derived = derived;
      expect(() => fromJSON(saved)).toThrow('features[5].derived');
    }
  });
});

test('the command line derives, says what, and predicts', async () => {
  const records = ({ x, y }) => x.map((row, at) => ({ ...row, y: y[at] }));
  write('train.csv', records(train));
  write('held.csv', records(held));
  const { stderr } = await ok('train train.csv --target y --derive auto --out m.json');
  expect(stderr).toMatch(/Derived .*"number\(power\)"/);
  const predicted = parseCsv((await ok('predict m.json held.csv')).stdout).map(
    (row) => row.prediction,
  );
  expect(library.rmse(held.y, predicted)).toBeLessThan(0.8);
});

test("a linear model's coefficients are in the units of its features", async () => {
  const x = range(300).map((row) => ({ size: 1000 + (row % 17), kind: 'abc'[row % 3] }));
  const y = x.map(({ size, kind }) => 2 * size + { a: -1, b: 0, c: 1 }[kind] + 5);
  const model = await new Ridge({ l2: 1e-6 }).fit(x, y);
  const term = (more, value) => ({ ...more, coefficient: expect.closeTo(value, 3) });
  expect(model.coefficients).toEqual([
    term({ feature: 'size' }, 2),
    ...[-1, 0, 1].map((value, at) => term({ feature: 'kind', category: 'abc'[at] }, value)),
  ]);
  expect(model.intercepts).toEqual([expect.closeTo(5, 1)]);

  const classifier = await new library.LogisticRegression().fit(
    x,
    x.map(({ size }) => size % 3),
  );
  const { data } = await classifier.predictMatrix([x[4]], { output: 'raw' });
  const sums = classifier.classes.map(
    (label, k) =>
      classifier.intercepts[k] +
      total(
        classifier.coefficients
          .filter(({ output }) => output === label)
          .map(
            ({ category, coefficient }) =>
              coefficient * (category ? Number(category === x[4].kind) : x[4].size),
          ),
      ),
  );
  assertAllClose(sums, data, 1e-6);
});
