import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as tf from '@tensorflow/tfjs';
import { beforeAll, describe, expect, test } from 'vitest';
import { checkTrainingFits } from '../src/engine/simd/training-memory.js';
import * as te from '../src/index.js';
import { lossOf, mixedData, normalData, randomOf, range, rankingData } from './helpers/data.js';

beforeAll(() => tf.setBackend('cpu'));

const { x, amount, binary, three } = mixedData(500);
const few = { nEstimators: 6 };
const booster = (options = {}) => new te.GradientBoostingRegressor({ ...few, ...options });
const stump = () => new te.DecisionTreeRegressor({ maxDepth: 2 });

/** A source of equal slices of each array. */
const batched = (arrays, size = 37) =>
  async function* () {
    for (let start = 0; start < arrays.xs.length; start += size) {
      yield Object.fromEntries(
        Object.entries(arrays).map(([name, values]) => [name, values.slice(start, start + size)]),
      );
    }
  };

async function expectSameAsFit(model, xs, ys, perRow = {}, options = {}) {
  const streamed = await model.clone().fitDataset(batched({ xs, ys, ...perRow }), options);
  await model.fit(xs, ys, { ...perRow, ...options });
  expect(streamed.toJSON()).toEqual(model.toJSON());
}

describe('a short stream gives the model that fit gives', () => {
  const sampleWeight = range(500).map((row) => row % 4);
  test.each([
    ['a booster', booster(), amount],
    [
      'early stopping',
      new te.GradientBoostingClassifier({ ...few, earlyStoppingRounds: 2 }),
      three,
    ],
    [
      'balanced classes',
      new te.GradientBoostingClassifier({ ...few, classWeight: 'balanced', maxBins: 16 }),
      binary,
    ],
    ['a class of weight 0', new te.DecisionTreeClassifier({ classWeight: { 0: 0, 1: 2 } }), three],
    ['more categories than bins', booster({ maxBins: 4, categoricalFeatures: ['steps'] }), amount],
    ['two outputs', booster(), amount.map((value, row) => [value, three[row]])],
    ['a forest out of bag', new te.RandomForestClassifier({ ...few, oob: true }), three],
    ['extra trees', new te.ExtraTreesRegressor(few), amount],
    [
      'bagged boosters',
      new te.BaggingRegressor({
        nEstimators: 2,
        estimator: booster({ earlyStoppingRounds: 1 }),
        maxFeaturesPerEstimator: 0.75,
        oob: true,
      }),
      amount,
    ],
    ['AdaBoost', new te.AdaBoostClassifier(few), binary],
    [
      'AdaBoost of boosters',
      new te.AdaBoostRegressor({ nEstimators: 2, estimator: booster() }),
      amount,
    ],
    ['voting', new te.VotingRegressor({ estimators: [booster(), stump()] }), amount],
    ['stacking', new te.StackingRegressor({ estimators: [booster(), stump()], cv: 2 }), amount],
  ])('%s', async (_, model, y) => {
    await expectSameAsFit(model, x, y);
    await expectSameAsFit(model, x, y, { sampleWeight });
  });

  test('a ranker', async () => {
    const { x, y, group } = rankingData(400);
    await expectSameAsFit(new te.GradientBoostingRanker({ ...few, earlyStoppingRounds: 2 }), x, y, {
      group,
    });
  });

  test('validation', async () => {
    const held = mixedData(100, 3);
    await expectSameAsFit(
      booster({ earlyStoppingRounds: 1 }),
      x,
      amount,
      {},
      { validation: { x: held.x, y: held.amount } },
    );
  });

  test('columns, text and dates that first come late, and ignored rows that hold anything', async () => {
    const rows = x.map((record, row) => ({
      ...record,
      steps: row === 480 ? 'many' : record.steps,
      ...(row > 300 && { day: new Date(row * 864e5) }),
      ...(row === 90 && { a: 'junk', junk: 1 }),
    }));
    const sampleWeight = range(500).map((row) => Number(row !== 90));
    await expectSameAsFit(booster(), rows, amount.with(90, NaN), { sampleWeight });
  });

  test('resuming a checkpoint', async () => {
    const initModel = te.fromJSON((await booster({ nEstimators: 3 }).fit(x, amount)).toJSON());
    await expectSameAsFit(booster(), x, amount, {}, { initModel });
  });
});

test("initModel's splits hold on other data with fewer bins", async () => {
  const initModel = await booster({ nEstimators: 5 }).fit(x, amount);
  const other = mixedData(700, 5);
  const model = await booster({ maxBins: 7 }).fitDataset(
    batched({ xs: other.x, ys: other.amount }),
    { initModel },
  );
  // The loss that training tracked from bins is the loss on the values themselves.
  expect(model.trainingInfo.history[0].train).toBeCloseTo(lossOf(model, other.x, other.amount), 5);
});

test('a source may give its rows in another order each time', async () => {
  const { uniform } = randomOf(1);
  const shuffled = () => {
    const order = range(500)
      .map((row) => [uniform(), row])
      .sort((a, b) => a[0] - b[0]);
    const take = (values) => order.map(([, row]) => values[row]);
    return batched({ xs: take(x), ys: take(amount), sampleWeight: take(three).map(Math.abs) })();
  };
  const whole = await booster().fit(x, amount, { sampleWeight: three.map(Math.abs) });
  expect(lossOf(await booster().fitDataset(shuffled), x, amount)).toBeCloseTo(
    lossOf(whole, x, amount),
    4,
  );
});

test('a sorted stream longer than the sample is binned evenly, from a reused buffer', async () => {
  const values = new Float64Array(10_000);
  function* source() {
    for (let start = 0; start < 600_000; start += values.length) {
      for (let i = 0; i < values.length; i++) values[i] = start + i;
      yield { xs: { columns: { values } }, ys: values };
    }
  }
  const model = await new te.DecisionTreeRegressor({ maxBins: 8 }).fitDataset(source);
  const cuts = model
    .tree(0)
    .flatMap(({ threshold }) => threshold ?? [])
    .sort((a, b) => a - b);
  expect(cuts.map((cut) => Math.round(cut / 7500))).toEqual([10, 20, 30, 40, 50, 60, 70]);
});

describe('tf.data', () => {
  test('tensors, which are disposed', async () => {
    const { x, y } = normalData(200, 3);
    const rows = y.map((ys, row) => ({ xs: [...x.data.subarray(3 * row, 3 * row + 3)], ys }));
    const model = new te.GradientBoostingClassifier(few);
    const before = tf.memory().numTensors;
    await model.fitDataset(tf.data.array(rows).batch(64));
    await expect(
      model.clone().fitDataset(
        tf.data
          .array(rows)
          .batch(64)
          .map(({ xs }) => ({ xs })),
      ),
    ).rejects.toThrow('{ xs, ys');
    expect(tf.memory().numTensors).toBe(before);
    expect(model.toJSON()).toEqual((await model.clone().fit(x, y)).toJSON());
  });

  test('a CSV file with text and empty cells', async ({ onTestFinished }) => {
    const folder = mkdtempSync(join(tmpdir(), 'stream-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const rows = x.map(({ b, town }) => ({ b: b && Math.round(8 * b) / 8, town: town ?? 'none' }));
    const lines = rows.map(({ b, town }, row) => `${b ?? ''},${town},${binary[row]}`);
    writeFileSync(join(folder, 'rows.csv'), ['b,town,label', ...lines].join('\n'));
    const csv = tf.data.csv(`file://${join(folder, 'rows.csv')}`, {
      columnConfigs: { label: { isLabel: true } },
    });
    const model = await new te.GradientBoostingClassifier(few).fitDataset(csv.batch(64));
    expect(model.toJSON()).toEqual((await model.clone().fit(rows, binary)).toJSON());
    await expect(model.fitDataset(csv)).rejects.toThrow('Call batch(size)');
    await expect(model.fitDataset(tf.data.array(rows).batch(64).repeat())).rejects.toThrow(
      'never ends',
    );
  });
});

describe('errors', () => {
  const good = { xs: x, ys: amount };
  const once = batched(good)();
  let reads = 0;
  const numbers = range(9000);
  test.each([
    ['500 rows on its first read and 0 on its second', () => once],
    [
      'and more on its second',
      () => batched({ xs: x.slice(0, 100 * ++reads), ys: amount.slice(0, 100 * reads) })(),
    ],
    ['read twice', batched(good)()],
    ['no rows', () => []],
    ['Call batch(size)', tf.data.array([{ xs: [1, 2], ys: 3 }])],
    ['Row 321 of y must be a finite number', batched({ ...good, ys: amount.with(321, null) })],
    ['Row 321 of x must be a record', batched({ ...good, xs: x.with(321, 7) })],
    ['Row 321 of number column "a"', batched({ ...good, xs: x.with(321, { a: {} }) })],
    [
      'Row 321 of sampleWeight must not be negative',
      batched({ ...good, sampleWeight: range(500).with(321, -1) }),
    ],
    ['Row 1 of x has 2 values, but row 0 has 1', batched({ xs: [[1], [1, 2]], ys: [1, 2] }, 1)],
    ['Every batch must have sampleWeight', () => [good, { ...good, sampleWeight: range(500) }]],
    [
      'Row 8999 of column "a" holds "n/a"',
      batched({ xs: numbers.with(8999, 'n/a').map((a) => ({ a })), ys: numbers }, 1000),
    ],
  ])('%s', (message, source) => expect(booster().fitDataset(source)).rejects.toThrow(message));

  test('what needs the values says so', async () => {
    const unread = () => expect.unreachable();
    for (const model of [
      new te.Ridge(),
      new te.VotingRegressor({ estimators: [stump(), new te.Ridge()] }),
    ])
      await expect(model.fitDataset(unread)).rejects.toThrow('need fit(x, y)');
    const stack = new te.StackingRegressor({ estimators: [stump(), stump()], passthrough: true });
    await expect(stack.fitDataset(batched(good))).rejects.toThrow('need fit(x, y)');
  });

  test('an abort closes the source', async () => {
    const controller = new AbortController();
    let closed = false;
    function* endless() {
      try {
        for (;;) {
          yield good;
          controller.abort(new Error('enough'));
        }
      } finally {
        closed = true;
      }
    }
    await expect(booster().fitDataset(endless, { signal: controller.signal })).rejects.toThrow(
      'enough',
    );
    expect(closed).toBe(true);
  });

  test('a job that is too large states its size', async () => {
    expect(() => checkTrainingFits(1e8, 28, 1)).toThrow('needs 8000000000 bytes');
    let reads = 0;
    const ys = range(60_000).map((row) => row % 4000);
    const source = () => {
      reads++;
      return [{ xs: { columns: { ys } }, ys }];
    };
    await expect(new te.GradientBoostingClassifier().fitDataset(source)).rejects.toMatchObject({
      code: 'OUT_OF_MEMORY',
    });
    expect(reads).toBe(1);
  });
});
