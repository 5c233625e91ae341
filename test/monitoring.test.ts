// Drift, and the isolation forest.
import * as tf from '@tensorflow/tfjs';
import { describe, expect, test } from 'vitest';
import {
  compact,
  DecisionTreeRegressor,
  drift,
  fromJSON,
  GradientBoostingRegressor,
  IsolationForest,
  rocAuc,
} from '../src/index.js';
import { importLightGBM } from '../src/interop/index.js';
import { assertAllClose } from './helpers/assert.js';
import { parseCsv, scratchFolder } from './helpers/cli.js';
import { mixedData, range, total } from './helpers/data.js';
import { LIGHTGBM } from './helpers/lightgbm-text.mjs';

const { write, ok, json } = scratchFolder();
const [train, fresh] = [mixedData(3000), mixedData(3000, 1)];

describe('drift', async () => {
  const model = await new DecisionTreeRegressor({ maxDepth: 2 }).fit(train.x, train.amount);
  const moved = fresh.x.map((row, at) => ({
    ...row,
    a: row.a + 3,
    town: at % 10 ? row.town : 'Oz',
  }));

  test('is small on like rows, and ranks the features that moved', async () => {
    expect((await drift(model, fresh.x))[0].psi).toBeLessThan(0.03);
    const streamed = await model.clone().fitDataset(() => [{ xs: train.x, ys: train.amount }]);
    expect(streamed.metadata).toEqual(model.metadata);
    const [a, town] = await drift(fromJSON(JSON.stringify(compact(model))), moved);
    const highest = Math.max(...train.x.map((row) => row.a));
    expect(a).toMatchObject({
      feature: 'a',
      missing: 0,
      unseen: 0,
      outOfRange: moved.filter((row) => row.a > highest).length / 3000,
    });
    expect(town).toMatchObject({
      feature: 'town',
      unseen: 0.1,
      missing: moved.filter((row) => !row.town).length / 3000,
    });
  });

  test('follows the formula of the PSI', async () => {
    const rowsOf = (counts) =>
      counts.flatMap((count, at) => range(count).map(() => [[1, 2, null][at]]));
    const tree = await new DecisionTreeRegressor().fit(rowsOf([50, 30, 20]), range(100));
    const expected = total(
      [
        [0.2, 0.5],
        [0.7, 0.3],
        [0.1, 0.2],
      ].map(([now, then]) => (now - then) * Math.log(now / then)),
    );
    expect((await drift(tree, rowsOf([2, 7, 1])))[0].psi).toBeCloseTo(expected, 12);
  });

  test('says that an older or imported model has no profile', async () => {
    for (const other of [
      fromJSON({ ...model.toJSON(), metadata: undefined }),
      importLightGBM(LIGHTGBM),
    ])
      await expect(drift(other, fresh.x)).rejects.toThrow('has no profile');
  });

  test('is a command', async () => {
    write('moved.csv', moved);
    write('tree.json', JSON.stringify(model));
    expect((await json('drift tree.json moved.csv')).features).toEqual(await drift(model, moved));
    expect((await ok('drift tree.json moved.csv')).stdout).toMatch(/\na .*large move/);
  });
});

describe('IsolationForest', async () => {
  const forest = await new IsolationForest().fit(train.x);
  const odd = range(50).map((row) => ({ a: 5, b: -5, steps: row % 5, town: 'Oz' }));
  const x = [...fresh.x.slice(0, 200), ...odd];
  const scores = await forest.anomalyScores(x);

  test('ranks odd rows above usual ones with missing values and categories', () => {
    expect(
      rocAuc(
        range(250).map((row) => row >= 200),
        scores,
      ),
    ).toBeGreaterThan(0.97);
    expect(scores.every((score) => score > 0 && score <= 1)).toBe(true);
  });

  test.each([
    [0, 1],
    ['a', 'b'],
    [1, null],
  ])('scores %j three times and %j once by their depths', async (usual, rare) => {
    const model = await new IsolationForest({ nEstimators: 3 }).fit([
      [usual],
      [usual],
      [usual],
      [rare],
    ]);
    const c = (n) => 2 * (Math.log(n - 1) + 0.5772156649) - (2 * (n - 1)) / n;
    assertAllClose(
      await model.anomalyScores([[usual], [rare]]),
      [2 ** (-(1 + c(3)) / c(4)), 2 ** (-1 / c(4))],
      1e-9,
    );
  });

  test('saves, predicts on tensors, and takes options in place of y', async () => {
    expect(await fromJSON(JSON.stringify(forest)).anomalyScores(x)).toEqual(scores);
    const { data, shape } = forest.encode(x);
    assertAllClose(
      tf.tidy(() =>
        forest.predictTensor(tf.tensor2d(data, shape), { engine: 'tensor' }).dataSync(),
      ),
      scores,
      1e-5,
    );
    await expect(
      forest.clone().fit(train.x, { signal: AbortSignal.abort('stopped') }),
    ).rejects.toBe('stopped');
  });

  test('is a command', async () => {
    write('rows.csv', x);
    await ok('isolate rows.csv --n-estimators 10 --out forest.json');
    const predicted = parseCsv((await ok('predict forest.json rows.csv')).stdout).map(
      (row) => row.prediction,
    );
    assertAllClose(
      predicted,
      await (await new IsolationForest({ nEstimators: 10 }).fit(x)).anomalyScores(x),
      1e-12,
    );
  });
});

test('drift sees a fall from a tied value, and nothing in the order of panel data', async () => {
  const x = Array.from({ length: 4000 }, (_, row) => ({
    flag: Number(row % 20 > 0),
    side: 'ab'[row % 2],
    hour: 10 * (row % 2) + Math.sin(row),
  }));
  const model = await new GradientBoostingRegressor({ nEstimators: 1 }).fit(
    x,
    x.map(({ hour }) => hour),
  );
  expect((await drift(model, x))[0].psi).toBeLessThan(0.02);
  const [moved] = await drift(
    model,
    x.map((row) => ({ ...row, flag: 0 })),
  );
  expect([moved.feature, moved.psi > 5]).toEqual(['flag', true]);
});
