// Calibration, thresholds and conformal prediction.
import * as tf from '@tensorflow/tfjs';
import { describe, expect, test } from 'vitest';
import * as library from '../src/index.js';
import { importLightGBM } from '../src/interop/index.js';
import { assertAllClose } from './helpers/assert.js';
import { parseCsv, scratchFolder } from './helpers/cli.js';
import { lossOf, mean, mixedData, randomOf, range, total } from './helpers/data.js';
import { LIGHTGBM } from './helpers/lightgbm-text.mjs';

const {
  calibrate,
  conformalize,
  fromJSON,
  GradientBoostingClassifier,
  GradientBoostingRegressor,
  tuneThreshold,
} = library;
const { write, ok } = scratchFolder();
const [train, held, fresh] = [0, 1, 2].map((seed) => mixedData(4000, seed));
const small = { nEstimators: 60, maxLeaves: 8 };
const booster = await new GradientBoostingClassifier(small).fit(train.x, train.binary);
const onTensor = (model, method, x) =>
  tf.tidy(() => model[method](tf.tensor2d(model.encode(x).data, [x.length, 4])).arraySync());

/** A classifier whose probability of class 1 is 0.1, 0.2, … 0.5 for x of 0 to 4. */
const steps = await new library.DecisionTreeClassifier().fit(
  range(50).map((row) => [row % 5]),
  range(50).map((row) => Number(Math.floor(row / 5) <= row % 5)),
);

describe('calibrate', () => {
  test.each([
    ['binary', { no: 1, yes: 8 }, 'sigmoid', 1.02],
    ['binary', { no: 1, yes: 8 }, 'isotonic', 1.06],
    [
      'three',
      new Map([
        [-1, 6],
        [0, 1],
        [1, 1],
      ]),
      'sigmoid',
      1.02,
    ],
    [
      'three',
      new Map([
        [-1, 6],
        [0, 1],
        [1, 1],
      ]),
      'isotonic',
      1.1,
    ],
  ])('undoes class weights (%#)', async (target, classWeight, method, limit) => {
    const fitWith = (options) =>
      new GradientBoostingClassifier({ ...small, ...options }).fit(train.x, train[target]);
    const [plain, weighted] = [await fitWith({}), await fitWith({ classWeight })];
    const model = await calibrate(weighted, held.x, held[target], { method });
    const ratio = (each) =>
      lossOf(each, fresh.x, fresh[target]) / lossOf(plain, fresh.x, fresh[target]);
    expect(ratio(weighted)).toBeGreaterThan(1.2);
    expect(ratio(model)).toBeLessThan(limit);
    const rows = fresh.x.slice(0, 50);
    const expected = await model.predictProba(rows);
    expect(fromJSON(JSON.stringify(model)).predictProbaSync(rows)).toEqual(expected);
    assertAllClose(onTensor(model, 'predictTensor', rows).flat(), expected.flat(), 2e-3);
    const { values, baseValues } = await library.shapValues(model, rows);
    assertAllClose(
      values.map(([own]) => baseValues[0] + total(own)),
      expected.map(([p]) => p),
      1e-6,
    );
  });

  test('by isotonic regression pools the neighbours that fall', async () => {
    const x = [0, 1, 1, 2, 2, 3, 4, 4].map((value) => [value]);
    const model = await calibrate(steps, x, [0, 1, 1, 0, 1, 0, 1, 1], { method: 'isotonic' });
    assertAllClose(
      model.predictProbaSync(range(5).map((value) => [value])).map(([, p]) => p),
      [0, 0.6, 0.6, 0.6, 1],
      2e-6,
    );
  });

  test("by a sigmoid meets Platt's smoothed targets at two points", async () => {
    const model = await calibrate(
      steps,
      [0, 0, 0, 4, 4].map((value) => [value]),
      [0, 0, 0, 1, 1],
    );
    assertAllClose(
      model.predictProbaSync([[0], [4]]).map(([, p]) => p),
      [1 / 5, 3 / 4],
      1e-4,
    );
  });

  test('takes hard votes and imported models, and outlives a refit of its argument', async () => {
    const forest = await new library.RandomForestClassifier({ nEstimators: 5 }).fit(
      train.x,
      train.binary,
    );
    const model = await calibrate(forest, held.x, held.binary);
    const loss = lossOf(model, fresh.x, fresh.binary);
    expect([loss < 0.6, lossOf(forest, fresh.x, fresh.binary) > 1]).toEqual([true, true]);
    await forest.fit(train.x, train.three);
    expect(lossOf(library.compact(model), fresh.x, fresh.binary)).toBeCloseTo(loss, 6);
    const imported = importLightGBM(LIGHTGBM);
    const x = range(40).map((row) => imported.features.map(() => row - 20));
    const chances = (
      await calibrate(
        imported,
        x,
        range(40).map((row) => Number(row % 4 === 0)),
      )
    ).predictProbaSync(x);
    expect(mean(chances.map(([, p]) => p))).toBeCloseTo(0.26, 1);
  });

  test('refuses what it cannot use', async () => {
    await expect(calibrate(steps, [[0], [1]], [1, 1])).rejects.toThrow('at least two classes');
    await expect(calibrate(steps, [[0], [1]], [0, 2])).rejects.toThrow(
      "not one of the model's classes",
    );
    await expect(calibrate(new library.Ridge(), [[0]], [0])).rejects.toThrow('received a Ridge');
    await expect((await calibrate(steps, [[0], [1]], [0, 1])).fit([[0]], [0])).rejects.toThrow(
      'pass it to calibrate',
    );
  });
});

test.each([
  [{}, (y, labels) => library.f1(y, labels)],
  [{ metric: 'accuracy' }, (y, labels) => library.accuracy(y, labels)],
  [
    { costs: { falsePositive: 1, falseNegative: 5 } },
    (y, labels) =>
      -total(y.map((truth, row) => (truth === labels[row] ? 0 : truth === 'yes' ? 5 : 1))),
  ],
  [
    {
      costs: [
        [0, 9],
        [1, 0],
      ],
    },
    (y, labels) =>
      -total(y.map((truth, row) => (truth === labels[row] ? 0 : truth === 'yes' ? 1 : 9))),
  ],
])('tuneThreshold with %j does as well as trying every threshold', async (options, merit) => {
  const [x, y] = [held.x.slice(0, 300), held.binary.slice(0, 300)];
  const model = fromJSON(JSON.stringify(await tuneThreshold(booster, x, y, options)));
  const chances = booster.predictProbaSync(x).map(([, p]) => p);
  const labelsAt = (threshold) => chances.map((p) => (p >= threshold ? 'yes' : 'no'));
  expect([await model.predict(x), model.predictSync(x)]).toEqual([
    labelsAt(model.threshold),
    labelsAt(model.threshold),
  ]);
  expect(merit(y, model.predictSync(x))).toBe(
    Math.max(...[2, ...chances].map((p) => merit(y, labelsAt(p)))),
  );
});

describe('conformalize', () => {
  const { normal, uniform } = randomOf(0);
  /** The noise grows with the first feature. */
  const sample = () => {
    const x = range(4000).map(() => [uniform(), 0, 0, 0]);
    return { x, y: x.map(([a]) => 3 * a + (0.1 + a) * normal()) };
  };
  const [first, second, third] = [sample(), sample(), sample()];

  test.each([
    [{}, 1],
    [{ loss: 'quantile', quantile: [0.1, 0.5, 0.9] }, 2.5],
  ])('covers 80%% around %j', async (options, widening) => {
    const base = await new GradientBoostingRegressor({ ...small, ...options }).fit(
      first.x,
      first.y,
    );
    const model = fromJSON(
      JSON.stringify(await conformalize(base, second.x, second.y, { coverage: 0.8 })),
    );
    const intervals = await model.predictInterval(third.x);
    expect(
      Math.abs(
        mean(
          intervals.map(([low, high], row) => Number(low <= third.y[row] && third.y[row] <= high)),
        ) - 0.8,
      ),
    ).toBeLessThan(0.02);
    const [narrow, wide] = model
      .predictIntervalSync([
        [0.1, 0, 0, 0],
        [0.9, 0, 0, 0],
      ])
      .map(([low, high]) => high - low);
    expect(wide / narrow).toBeGreaterThan(widening - 1e-9);
    assertAllClose(
      onTensor(model, 'predictIntervalTensor', third.x.slice(0, 20)).flat(),
      intervals.slice(0, 20).flat(),
      1e-4,
    );
  });

  test('takes the ⌈coverage · (n + 1)⌉th miss, and refuses too few rows', async () => {
    const zero = await new library.DecisionTreeRegressor().fit([[0]], [0]);
    const around = (y, coverage) =>
      conformalize(
        zero,
        y.map(() => [0]),
        y,
        { coverage },
      );
    expect((await around([1, -2, 3, -4, 5, -6, 7, -8, 9], 0.7)).predictIntervalSync([[0]])).toEqual(
      [[-7, 7]],
    );
    expect((await around(range(9), 0.9)).predictIntervalSync([[0]])).toEqual([[-8, 8]]);
    await expect(around(range(8), 0.9)).rejects.toThrow('needs at least 9 rows; received 8');
  });

  test('gives a classifier sets', async () => {
    const base = await new GradientBoostingClassifier(small).fit(train.x, train.three);
    const model = fromJSON(JSON.stringify(await conformalize(base, held.x, held.three)));
    const sets = await model.predictSet(fresh.x);
    expect(
      Math.abs(mean(sets.map((set, row) => Number(set.includes(fresh.three[row])))) - 0.9),
    ).toBeLessThan(0.02);
    const masks = onTensor(model, 'predictSetTensor', fresh.x.slice(0, 20));
    expect(masks.map((mask) => model.classes.filter((_, k) => mask[k]))).toEqual(sets.slice(0, 20));
  });
});

test('the command line calibrates, and then predicts and evaluates by the threshold', async () => {
  const [x, y] = [held.x.slice(0, 500), held.binary.slice(0, 500)];
  write(
    'held.csv',
    x.map((row, at) => ({ ...row, y: y[at] })),
  );
  write('booster.json', JSON.stringify(booster));
  await ok(
    'calibrate booster.json held.csv --target y --method sigmoid --costs 1,5 --coverage 0.9 --out final.json',
  );
  const tuned = await tuneThreshold(await calibrate(booster, x, y), x, y, {
    costs: { falsePositive: 1, falseNegative: 5 },
  });
  const sets = (await conformalize(tuned, x, y)).predictSetSync(x);
  const labels = tuned.predictSync(x);
  expect(parseCsv((await ok('predict final.json held.csv')).stdout)).toEqual(
    labels.map((prediction, row) => ({ prediction, set: sets[row].join('|') })),
  );
  const { metrics } = JSON.parse(
    (await ok('evaluate final.json held.csv --target y --metric recall,brier --json')).stdout,
  );
  expect([metrics.accuracy.model, metrics.recall.model]).toEqual([
    library.accuracy(y, labels),
    library.recall(y, labels),
  ]);
});

describe('models that combine', () => {
  test('refuse an order that would lose the threshold or the sets', async () => {
    const tuned = await tuneThreshold(booster, held.x, held.binary);
    await expect(calibrate(tuned, held.x, held.binary)).rejects.toThrow('Calibrate first');
    const careful = await conformalize(tuned, held.x, held.binary);
    await expect(tuneThreshold(careful, held.x, held.binary)).rejects.toThrow('Calibrate first');
  });

  test('calibration names a class that has no rows', async () => {
    const model = await new GradientBoostingClassifier(small).fit(train.x, train.three);
    await expect(calibrate(model, held.x, Array.from(held.three, Math.abs))).rejects.toThrow(
      'none of -1',
    );
  });

  test.each([0.8, 0.9, 0.95])(
    'sets on tensors keep the ties of a calibration, at %d',
    async (coverage) => {
      const rows = [held.x.slice(0, 400), held.binary.slice(0, 400)];
      const model = await conformalize(
        await calibrate(booster, ...rows, { method: 'isotonic' }),
        ...rows,
        { coverage },
      );
      const x = fresh.x.slice(0, 500);
      const sets = onTensor(model, 'predictSetTensor', x).map((row) =>
        model.classes.filter((_, k) => row[k]),
      );
      expect(sets).toEqual(model.predictSetSync(x));
    },
  );

  test('importances judge the labels that the threshold gives', async () => {
    const x = range(50).map((row) => [row % 5]);
    const y = x.map(([value]) => Number(value >= 2));
    const [{ importance }] = await library.permutationImportance(
      await tuneThreshold(steps, x, y),
      x,
      y,
      { nRepeats: 40 },
    );
    // The labels are all right, and after a shuffle 0.4² + 0.6² of them.
    expect(importance).toBeCloseTo(0.48, 1);
  });
});
