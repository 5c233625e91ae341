import * as tf from '@tensorflow/tfjs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import * as library from '../src/index.js';
import { assertAllClose } from './helpers/assert.js';
import { houses, parseCsv, scratchFolder } from './helpers/cli.js';
import { lossOf, mixedData, randomOf, range, total } from './helpers/data.js';

const { AutoClassifier, AutoRegressor, fromJSON } = library;
const [train, held] = [mixedData(400), mixedData(3000, 1)];
const scratch = scratchFolder();
const quick = { effort: 'quick' } as const;
const blendOf = (model) => model.leaderboard.find(({ name }) => name === 'blend');

describe.each([
  [AutoClassifier, library.GradientBoostingClassifier, 'three'],
  [AutoRegressor, library.GradientBoostingRegressor, 'amount'],
])('%o', async (Auto, Booster, target) => {
  const progress = [];
  const model = await new Auto({ cv: 4 }).fit(train.x, train[target], {
    onProgress: (step) => progress.push(step),
  });
  const loss = lossOf(model, held.x, held[target]);

  test('beats the default booster, and knows its own score', async () => {
    expect(loss).toBeLessThan(
      lossOf(await new Booster().fit(train.x, train[target]), held.x, held[target]),
    );
    expect(Math.abs(blendOf(model).score / loss - 1)).toBeLessThan(0.2);
  });

  test('ranks its members, and keeps only those that have weight', () => {
    const { leaderboard } = model;
    const scores = leaderboard.map(({ score }) => score);
    expect(scores).toEqual(scores.toSorted((a, b) => a - b));
    expect(total(leaderboard.map(({ weight }) => weight))).toBeCloseTo(1, 12);
    expect(model.toJSON().model.members).toHaveLength(
      4 * leaderboard.filter(({ weight }) => weight > 0).length,
    );
    expect(progress.at(-1)).toMatchObject({
      iteration: 28,
      total: 28,
      fold: 4,
      best: blendOf(model).score,
    });
    expect(new Set(progress.map(({ member }) => member))).toEqual(
      new Set(leaderboard.map(({ name }) => name).filter((name) => name !== 'blend')),
    );
  });

  test('saves, compacts, and predicts on tensors', async () => {
    const { data: expected } = await model.predictMatrix(train.x);
    const loaded = fromJSON(JSON.stringify(model));
    expect(loaded.leaderboard).toEqual(
      model.leaderboard.map((entry) => ({ ...entry, seconds: 0 })),
    );
    expect((await loaded.predictMatrix(train.x)).data).toEqual(expected);
    const small = await library.loadModel(
      tf.io.fromMemory(await library.compact(model).save({ save: async (saved) => saved })),
    );
    assertAllClose((await small.predictMatrix(train.x)).data, expected, 1e-6);
    const { data, shape } = model.encode(train.x.slice(0, 20));
    const values = tf.tidy(() => model.predictTensor(tf.tensor2d(data, shape)).dataSync());
    assertAllClose(values, expected.slice(0, values.length), 1e-4);
  });
});

test('a seed gives the same file, and a stream a model as good', async () => {
  const fitOnce = async () =>
    JSON.stringify(await new AutoClassifier(quick).fit(train.x, train.binary));
  const text = await fitOnce();
  expect((await fitOnce()) === text).toBe(true);
  const streamed = await new AutoClassifier(quick).fitDataset(() => [
    { xs: train.x, ys: train.binary },
  ]);
  expect(lossOf(streamed, held.x, held.binary)).toBeCloseTo(
    lossOf(fromJSON(text), held.x, held.binary),
    1,
  );
});

test('with shuffled labels, every score is at chance', async () => {
  const { below } = randomOf(0);
  const x = held.x.map((row) => ({ ...row, shop: `s${below(300)}` }));
  const { leaderboard } = await new AutoClassifier({ ...quick, metric: 'rocAuc' }).fit(
    x,
    x.map(() => below(2)),
  );
  for (const { score } of leaderboard) expect(Math.abs(score - 0.5)).toBeLessThan(0.05);
});

test.each([
  ['30 rows', range(30).map((row) => Number(row > 14))],
  ['a class of one row', range(60).map((row) => (row === 59 ? 2 : Number(row > 29)))],
  ['100 classes', range(500).map((row) => `c${Math.floor(row / 5)}`)],
  ['one class', range(20).map(() => 'only')],
])('copes with %s', async (_, y) => {
  const x = y.map((_, row) => [row]);
  const model = await new AutoClassifier(y.length > 100 ? { ...quick, cv: 2 } : {}).fit(x, y);
  expect([(await model.score(x, y)) > 0.7, blendOf(model).score < 3]).toEqual([true, true]);
});

describe('timeLimit', () => {
  /** Makes the clock advance by 0.1 ms at each reading, so that no real time matters. */
  function countTime() {
    let now = performance.now();
    const clock = vi.spyOn(performance, 'now').mockImplementation(() => (now += 0.1));
    onTestFinished(() => clock.mockRestore());
  }

  test.each([0.001, 0.1, 1])('of %d s gives the best model so far', async (timeLimit) => {
    countTime();
    const model = await new AutoRegressor({ timeLimit, effort: 'best' }).fit(train.x, train.amount);
    expect(model.trainingInfo.seconds).toBeLessThan(1.1 * timeLimit + 0.03);
    expect(await model.score(held.x, held.amount)).toBeGreaterThan(timeLimit < 1 ? 0 : 0.6);
  });

  test('does not hide an abort', async () => {
    const stop = new AbortController();
    const onProgress = ({ iteration }) =>
      iteration === 5 && setImmediate(() => stop.abort('stopped'));
    const model = new AutoRegressor({ ...quick, timeLimit: 1000 });
    await expect(model.fit(held.x, held.amount, { signal: stop.signal, onProgress })).rejects.toBe(
      'stopped',
    );
  });
});

test('--model auto prints its leaderboard, and predicts', async () => {
  const { write, ok } = scratch;
  const rows = houses(300);
  write('houses.csv', rows);
  const { stdout } = await ok(
    'train houses.csv --target price --drop grade --model auto --effort quick --time-limit 600 --out m.bin --report r.html',
  );
  expect(stdout).toMatch(/out-of-fold score +weight\n.*blend/s);
  const predicted = parseCsv((await ok('predict m.bin houses.csv')).stdout).map(
    (row) => row.prediction,
  );
  expect(
    library.rmse(
      rows.map(({ price }) => price),
      predicted,
    ),
  ).toBeLessThan(4);
});
