// Groups, times and offsets, and the searches and metrics that go with them.

import * as tf from '@tensorflow/tfjs';
import { describe, expect, test, vi } from 'vitest';
import * as library from '../src/index.js';
import { assertAllClose } from './helpers/assert.js';
import { scratchFolder } from './helpers/cli.js';
import { lossOf, mean, mixedData, randomOf, range, total } from './helpers/data.js';

const {
  crossValidate,
  crossValPredict,
  GradientBoostingClassifier,
  GradientBoostingRegressor,
  randomSearch,
  Ridge,
} = library;
const { write, json } = scratchFolder();

/** Ten nearly equal rows for each customer, whose label is mostly their own whim. */
function customers(count, seed) {
  const { normal } = randomOf(seed);
  const people = range(count).map(() => [normal(), normal(), normal()]);
  const group = range(10 * count).map((row) => row % count);
  return {
    x: group.map((id) => ({ a: people[id][0], b: people[id][1], name: `c${seed}-${id}` })),
    y: group.map((id) => Number(people[id][0] + 1.5 * people[id][2] > 0)),
    group,
  };
}

describe('group', () => {
  const [train, fresh] = [customers(300, 0), customers(1000, 1)];
  const stopping = { nEstimators: 150, earlyStoppingRounds: 5 };

  test.each([
    ['early stopping', () => new GradientBoostingClassifier(stopping)],
    [
      'stacking',
      () =>
        new library.StackingClassifier({
          estimators: [new library.RandomForestClassifier({ nEstimators: 10 })],
        }),
    ],
    ['the automatic ensemble', () => new library.AutoClassifier({ effort: 'quick' })],
  ])('keeps %s from trusting repeated customers', async (_, create) => {
    const loss = async (options) =>
      lossOf(await create().fit(train.x, train.y, options), fresh.x, fresh.y);
    expect(await loss({ group: train.group })).toBeLessThan(0.7);
    expect(await loss({})).toBeGreaterThan(0.68);
  });

  test('comes with the batches of a stream', async () => {
    const create = () => new GradientBoostingClassifier(stopping);
    // The names are left out, because a stream bins their statistics differently.
    const xs = train.x.map(({ a, b }) => [a, b]);
    const streamed = await create().fitDataset(() => [{ xs, ys: train.y, group: train.group }]);
    expect(streamed.bestIteration).toBe(
      (await create().fit(xs, train.y, { group: train.group })).bestIteration,
    );
  });

  test('and stratify give whole groups and even shares', () => {
    const stratify = train.group.map((id) => id < 20);
    for (const { train: kept, test: held } of library.kFold(3000, {
      group: train.group,
      stratify,
    })) {
      const ids = new Set(Array.from(held, (row) => train.group[row]));
      expect([
        kept.some((row) => ids.has(train.group[row])),
        ids.size,
        held.filter((row) => stratify[row]).length,
      ]).toEqual([false, 60, 40]);
    }
  });
});

describe('time', () => {
  // The rows are out of order, and three share each day.
  const days = range(300).map((row) => (row * 37) % 100);
  const time = days.map((day) => new Date(day * 864e5));
  const x = days.map((day) => [day]);

  test('makes early stopping validate on the latest rows', async () => {
    const score = vi.fn(() => 0);
    await new GradientBoostingRegressor({
      nEstimators: 1,
      earlyStoppingRounds: 1,
      metric: { score, greaterIsBetter: true },
    }).fit(x, days, { time });
    expect(score.mock.calls[0][0].toSorted((a, b) => a - b)).toEqual(
      range(30).map((at) => 90 + Math.floor(at / 3)),
    );
  });

  test('makes each fold see only earlier rows', async () => {
    const predicted = await crossValPredict(new library.DecisionTreeRegressor(), x, days, {
      time,
      cv: 4,
    });
    expect(predicted).toEqual(days.map((day) => (day < 20 ? null : 20 * Math.floor(day / 20) - 1)));
  });

  test('makes a statistic use only earlier rows', async () => {
    // Each shop is open on one day, so its other rows would give its target away.
    const shops = range(3000).map((row) => ({ shop: `s${Math.floor(row / 10)}` }));
    const y = range(3000).map((row) => Math.sin(Math.floor(row / 10) ** 2));
    const score = async (options) =>
      (await new GradientBoostingRegressor({ nEstimators: 30 }).fit(shops, y, options)).score(
        shops,
        y,
      );
    expect(await score({})).toBeGreaterThan(0.9);
    expect(await score({ time: range(3000).map((row) => Math.floor(row / 10)) })).toBeLessThan(
      0.01,
    );
  });

  test('on the command line holds out the latest rows', async () => {
    write(
      'days.csv',
      days.map((day, row) => ({ when: time[row].toJSON().slice(0, 10), y: day + 0.5 })),
    );
    const { rows, metrics, features } = await json(
      'train days.csv --target y --time when --model tree --out m.json',
    );
    // Days 80 to 99 all get the prediction of day 79.
    expect([rows.heldOut, metrics.mae.model, features]).toEqual([60, 10.5, ['when']]);
  });

  test('that is missing, or all one, is refused', async () => {
    const model = new GradientBoostingRegressor({ earlyStoppingRounds: 1 });
    await expect(model.fit(x, days, { time: time.with(7, null) })).rejects.toThrow('Row 7 of time');
    await expect(model.fit(x, days, { time: days.map(() => 1) })).rejects.toThrow('the same time');
  });
});

describe('offset', () => {
  const exposures = range(200).map((row) => 1 + (row % 7));
  const x = range(200).map((row) => [row % 2]);
  const y = range(200).map((row) => ((row * 13) % 5) * (1 + (row % 2)));
  const offset = exposures.map(Math.log);

  test.each(['simd', 'tensor'])(
    'gives a Poisson model on %s the rates of its groups',
    async (engine) => {
      const model = await new GradientBoostingRegressor({
        loss: 'poisson',
        learningRate: 0.5,
        nEstimators: 20,
        engine,
      }).fit(x, y, { offset, validation: { x, y, offset } });
      const rates = [0, 1].map(
        (side) =>
          total(y.filter((_, row) => row % 2 === side)) /
          total(exposures.filter((_, row) => row % 2 === side)),
      );
      const expected = exposures.map((exposure, row) => exposure * rates[row % 2]);
      assertAllClose(model.predictSync([[0], [1]]), rates, 1e-4);
      assertAllClose(await model.predict(x, { offset }), expected, 1e-3);
      assertAllClose(
        tf.tidy(() =>
          model.predictTensor(tf.tensor2d(x), { offset: tf.tensor1d(offset) }).dataSync(),
        ),
        expected,
        1e-3,
      );
      const { train, validation } = model.trainingInfo.history.at(-1);
      expect(validation).toBeCloseTo(train, 3);
    },
  );

  test.each([
    [GradientBoostingClassifier, 'binary'],
    [GradientBoostingClassifier, 'three'],
    [GradientBoostingRegressor, 'amount'],
  ])("that is another model's margin continues it (%#)", async (Model, target) => {
    const data = mixedData(1500);
    const first = await new Model({ nEstimators: 10 }).fit(data.x, data[target]);
    const margin = await first.predictMatrix(data.x, { output: 'raw' });
    const second = await first
      .clone()
      .fit(data.x, data[target], { offset: { data: margin.data, shape: margin.shape } });
    const whole = await first.clone({ nEstimators: 20 }).fit(data.x, data[target]);
    const [ours, theirs] = [
      await second.predictMatrix(data.x, { offset: margin.data }),
      await whole.predictMatrix(data.x),
    ];
    expect(
      mean(Array.from(ours.data, (value, at) => Math.abs(value - theirs.data[at]))),
    ).toBeLessThan(0.03);
  });

  test('is refused where it would be ignored, or does not fit', async () => {
    await expect(new Ridge().fit(x, y, { offset })).rejects.toThrow('Only gradient boosting');
    await expect((await new Ridge().fit(x, y)).predict(x, { offset })).rejects.toThrow(
      'Only gradient boosting',
    );
    const model = await new GradientBoostingRegressor().fit(x, y, { offset });
    await expect(model.predict(x, { offset: [1] })).rejects.toThrow('each of 200 rows');
    await expect(model.fit(x, y, { offset, validation: { x, y } })).rejects.toThrow(
      'need an offset',
    );
  });
});

describe('a search', () => {
  const { x, amount } = mixedData(200);
  const space = { l2: [1, 10, 100, 1000] };

  test('reports each trial, and an abort keeps those that finished', async () => {
    const stop = new AbortController();
    const steps = [];
    const onProgress = (step) => steps.push(step) === 2 && stop.abort();
    const error = await randomSearch(new Ridge(), space, x, amount, {
      onProgress,
      signal: stop.signal,
    }).catch((reason) => reason);
    const { trials } = await randomSearch(new Ridge(), space, x, amount);
    expect([error === stop.signal.reason, error.trials]).toEqual([true, trials.slice(0, 2)]);
    expect(steps[1]).toMatchObject({
      iteration: 2,
      total: 4,
      score: trials[1].mean,
      best: Math.max(trials[0].mean, trials[1].mean),
    });
  });

  test('out of time gives the best of what it tried', async () => {
    const result = await randomSearch(new Ridge(), space, x, amount, { timeLimit: 1e-9 });
    expect([result.timedOut, result.trials.length, result.bestEstimator.options.l2]).toEqual([
      true,
      1,
      result.bestOptions.l2,
    ]);
    expect(await crossValidate(new Ridge(), x, amount, { timeLimit: 1e-9 })).toMatchObject({
      timedOut: true,
      std: 0,
    });
  });

  test("reaches a member's options", async () => {
    const vote = new library.VotingRegressor({
      estimators: [new Ridge(), new library.BaggingRegressor({ nEstimators: 3 })],
    });
    const { bestEstimator } = await randomSearch(
      vote,
      { 'estimators.0.l2': [1, 1e6], 'estimators.1.estimator.maxDepth': [4] },
      x,
      amount,
    );
    const [ridge, bag] = bestEstimator.estimators;
    expect([ridge.options.l2, bag.options.estimator.options.maxDepth]).toEqual([1, 4]);
    await expect(randomSearch(vote, { 'estimators.2.l2': [1] }, x, amount)).rejects.toThrow(
      'leads to no member',
    );
  });
});

test("crossValPredict gives each row its fold's prediction", async () => {
  const { x, binary } = mixedData(120);
  const cv = library.kFold(120, { nSplits: 2 });
  const pick = (list, rows) => Array.from(rows, (row) => list[row]);
  const model = await new library.LogisticRegression().fit(
    pick(x, cv[1].train),
    pick(binary, cv[1].train),
  );
  const predicted = async (output) =>
    pick(await crossValPredict(model, x, binary, { cv, output }), cv[1].test);
  expect(await predicted()).toEqual(model.predictSync(pick(x, cv[1].test)));
  assertAllClose(
    (await predicted('value')).flat(),
    model.predictProbaSync(pick(x, cv[1].test)).flat(),
    1e-6,
  );
});

test('the newer metrics follow their formulas, and serve for early stopping', async () => {
  const [truth, labels] = [
    [1, 1, 1, 0, 0],
    [1, 0, 0, 1, 0],
  ];
  expect([library.precision(truth, labels), library.recall(truth, labels)]).toEqual([1 / 2, 1 / 3]);
  expect(library.recall(truth, labels, { average: 'macro' })).toBe((1 / 3 + 1 / 2) / 2);
  expect(library.brier([1, 0], [0.75, 0.5])).toBe((1 / 16 + 1 / 4) / 2);
  expect(library.brier([2], [[0.25, 0.25, 0.5]])).toBe(3 / 8);
  expect(library.pinball([1, 4], [2, 2], { quantile: 0.75 })).toBe((0.25 + 1.5) / 2);
  expect(library.poissonDeviance([0, 2], [1, 1])).toBeCloseTo((2 + 2 * (2 * Math.LN2 - 1)) / 2, 12);
  const { x, amount } = mixedData(200);
  const quantile = [0.1, 0.9];
  const model = await new GradientBoostingRegressor({
    nEstimators: 3,
    loss: 'quantile',
    quantile,
    metric: 'pinball',
  }).fit(x, amount, { validation: { x, y: amount } });
  expect(model.trainingInfo.history[2].validation).toBeCloseTo(
    library.pinball(amount, model.predictSync(x), { quantile }),
    9,
  );
});
