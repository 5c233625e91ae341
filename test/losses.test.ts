import * as tf from '@tensorflow/tfjs';
import { describe, expect, test } from 'vitest';
import {
  crossValidate,
  fromJSON,
  GradientBoostingClassifier,
  GradientBoostingRanker,
  GradientBoostingRegressor,
  ndcg,
  randomSearch,
  VotingRegressor,
} from '../src/index.js';
import { customLoss } from '../src/loss/custom.js';
import { lambdaRank } from '../src/loss/lambda-rank.js';
import { binaryLogLoss, softmaxLogLoss } from '../src/loss/log-loss.js';
import { huber, pinball } from '../src/loss/robust.js';
import { squaredError } from '../src/loss/squared-error.js';
import { tweedie } from '../src/loss/tweedie.js';
import { assertAllClose } from './helpers/assert.js';
import { pretendCores } from './helpers/cores.js';
import { column, mixedData, range, rankingData } from './helpers/data.js';

const { x, amount, three, binary } = mixedData(400);
const regress = (options, ...rest) =>
  new GradientBoostingRegressor({ nEstimators: 10, ...options }).fit(...rest);
const squared = (y, raw) => tf.squaredDifference(y, raw);

describe('the tfjs form matches finite differences of its values', () => {
  const numbers = [
    [0.2, 1, 2.5, 0.1],
    [3, 0.4, 1, 1.7],
  ];
  const scores = [
    [0.9, -0.8, 0.3, 1.6],
    [0.1, 1.2, -1, 1.4],
  ];
  test.each([
    ['squared error', squaredError, numbers, true],
    ['binary log loss', binaryLogLoss, [[0, 1, 1, 0]], true, scores.slice(1)],
    ['softmax', softmaxLogLoss, [[0, 1, 1, 0]], true],
    ...[1, 1.4, 2].map((power) => [`Tweedie ${power}`, tweedie(power), numbers, true]),
    [
      'pinball',
      pinball([
        [0.2, 0.8],
        [1, 1],
      ]),
      numbers,
      false,
    ],
    ['Huber', huber([1, 0.5]), numbers, false],
    ['a function', customLoss((y, raw) => tf.sum(tf.cosh(tf.sub(raw, y)), 1)), numbers, false],
  ])('%s', (_, loss, y, hasHessian, raw = scores) => {
    const { gradient, hessian } = loss.derivatives(tf.tensor(y), tf.tensor(raw));
    for (const k of raw.keys()) {
      const [below, at, above] = [-0.02, 0, 0.02].map((step) =>
        tf
          .sum(
            loss.values(
              tf.tensor(y),
              tf.tensor(
                raw.with(
                  k,
                  raw[k].map((value) => value + step),
                ),
              ),
            ),
            0,
          )
          .arraySync(),
      );
      assertAllClose(
        gradient.arraySync()[k],
        at.map((_, i) => (above[i] - below[i]) / 0.04),
        2e-3,
      );
      if (hasHessian)
        assertAllClose(
          hessian.arraySync()[k],
          at.map((_, i) => (above[i] - 2 * at[i] + below[i]) / 4e-4),
          1e-2,
        );
    }
  });
});

test("LambdaMART's derivatives are those of the pairs' logistic loss, weighted by |ΔNDCG|", async () => {
  const [y, scores] = [
    [0, 2, 1, 3, 1],
    [0.9, 0.5, 0.1, -0.3, -1],
  ];
  const pairs = range(5).flatMap((a) =>
    range(5).flatMap((b) => {
      const swap = Math.abs(
        ndcg(y, scores.with(a, scores[b]).with(b, scores[a])) - ndcg(y, scores),
      );
      return y[a] > y[b] ? { a, b, weight: swap / (0.01 + Math.abs(scores[a] - scores[b])) } : [];
    }),
  );
  const lossAt = (row, step) => {
    const at = scores.with(row, scores[row] + step);
    return pairs.reduce(
      (sum, { a, b, weight }) => sum + weight * Math.log1p(Math.exp(at[b] - at[a])),
      0,
    );
  };
  const pull = pairs.reduce(
    (sum, { a, b, weight }) => sum + (2 * weight) / (1 + Math.exp(scores[a] - scores[b])),
    0,
  );
  const damping = Math.log2(1 + pull) / pull;
  const { gradient, hessian } = await lambdaRank(
    Float64Array.from(y),
    new Int32Array(5),
    10,
  ).derivatives(Float32Array.from(scores));
  assertAllClose(
    gradient,
    range(5).map((row) => (damping * (lossAt(row, 1e-4) - lossAt(row, -1e-4))) / 2e-4),
    1e-5,
  );
  assertAllClose(
    hessian,
    range(5).map(
      (row) => (damping * (lossAt(row, 1e-4) - 2 * lossAt(row, 0) + lossAt(row, -1e-4))) / 1e-8,
    ),
    1e-5,
  );
});

describe('robust losses', () => {
  const LOSSES = [
    { loss: 'absoluteError' },
    { loss: 'huber' },
    { loss: 'quantile', quantile: [0.1, 0.9] },
    { loss: 'huber', step: 'lineSearch' },
  ];

  test.each(LOSSES)('%j follows a change of unit, and fits a constant', async (options) => {
    const expected = (await regress(options, x, amount)).predictSync(x).flat();
    for (const scale of [2 ** -27, 2 ** 40]) {
      const model = await regress(
        options,
        x,
        amount.map((y) => y * scale),
      );
      assertAllClose(
        model
          .predictSync(x)
          .flat()
          .map((y) => y / scale),
        expected,
        1e-9,
      );
    }
    expect(
      new Set(
        (
          await regress(
            options,
            x,
            amount.map(() => 7),
          )
        )
          .predictSync(x)
          .flat(),
      ),
    ).toEqual(new Set([7]));
  });

  test.each(LOSSES)('%j resumes exactly, on any number of threads', async (options) => {
    pretendCores(3);
    const common = { ...options, subsample: 0.7, monotoneConstraints: { steps: 1 } };
    const initModel = fromJSON(
      JSON.stringify(await regress({ ...common, nEstimators: 4, threads: 3 }, x, amount)),
    );
    const [resumed, straight] = [
      await regress(common, x, amount, { initModel }),
      await regress(common, x, amount),
    ];
    expect(resumed.toJSON()).toEqual(straight.toJSON());
  });

  test('options that cannot apply are refused', async () => {
    expect(() => new GradientBoostingRegressor({ quantile: 0.9 })).toThrow(
      /needs loss: 'quantile'/,
    );
    expect(() => new GradientBoostingRegressor({ loss: 'quantile', quantile: [0.9, 0.1] })).toThrow(
      /ascending/,
    );
    const interval = new GradientBoostingRegressor({ loss: 'quantile', quantile: [0.1, 0.9] });
    await expect(
      interval.fit(
        x,
        amount.map((y) => [y, y]),
      ),
    ).rejects.toThrow(/one column/);
    await expect(new VotingRegressor({ estimators: [interval] }).fit(x, amount)).rejects.toThrow(
      /inside an ensemble/,
    );
  });
});

describe('a custom loss', () => {
  test('starts from its best constant, whatever link it implies', async () => {
    const model = await regress(
      { loss: (y, raw) => tf.sub(tf.exp(raw), tf.mul(y, raw)), nEstimators: 1 },
      column([1, 1]),
      [500, 1500],
    );
    expect(model.predictSync([[1]])[0]).toBeCloseTo(Math.log(1000), 3);
  });

  test('is not saved, and the loaded model says so if it is fitted again', async () => {
    const model = await regress({ loss: squared }, x, amount);
    const loaded = fromJSON(JSON.stringify(model));
    expect(loaded.predictSync(x)).toEqual(model.predictSync(x));
    await expect(loaded.clone().fit(x, amount)).rejects.toThrow(/pass it to clone/);
    expect((await loaded.clone({ loss: squared }).fit(x, amount)).stepSizes).toEqual(
      model.stepSizes,
    );
  });

  test.each([
    [(y, raw) => tf.mean(squared(y, raw)), /shape \[400, 1\], with no sum or mean/],
    [(y, raw) => tf.sqrt(tf.sub(y, raw)), /no finite derivative for row \d+/],
    [(_, raw) => tf.neg(raw), /no minimum/],
    [() => JSON.parse('{'), /custom loss failed/],
    [(y, raw) => tf.cumprod(squared(y, raw), 1), /custom loss failed/],
  ])('%s is a clear error, and leaks nothing', async (loss, message) => {
    const before = tf.memory().numTensors;
    await expect(regress({ loss }, x, amount)).rejects.toThrow(message);
    expect(tf.memory().numTensors).toBe(before);
  });
});

test('monotone constraints are checked against the data', async () => {
  const constrain = (monotoneConstraints, y = binary) =>
    new GradientBoostingClassifier({ nEstimators: 1, monotoneConstraints }).fit(x, y);
  await expect(constrain([1])).rejects.toThrow(/each of 4 features/);
  await expect(constrain({ height: 1 })).rejects.toThrow(/"height"/);
  await expect(constrain({ town: 1 })).rejects.toThrow(/no order/);
  await expect(constrain({ a: 1 }, three)).rejects.toThrow(/two classes/);
});

describe('the ranker', () => {
  const { x, y, group } = rankingData(1000);
  const ranker = new GradientBoostingRanker({ nEstimators: 20 });

  test('stops early on whole queries, and saves', async () => {
    const model = await ranker
      .clone({ nEstimators: 500, earlyStoppingRounds: 5 })
      .fit(x, y, { group });
    expect(model.bestIteration).toBeLessThan(100);
    expect(model.tree(0)[0].count).toBe(900);
    expect(await fromJSON(JSON.stringify(model), { task: 'ranking' }).predict(x)).toEqual(
      model.predictSync(x),
    );
  });

  test('validates by NDCG@10 within queries', async () => {
    const validation = rankingData(400, 9);
    const model = await ranker.clone().fit(x, y, { group, validation });
    expect(model.trainingInfo.history.at(-1).validation).toBeCloseTo(
      ndcg(validation.y, model.predictSync(validation.x), { group: validation.group, k: 10 }),
      9,
    );
  });

  test('is cross-validated and tuned by query', async () => {
    expect((await crossValidate(ranker, x, y, { group })).mean).toBeGreaterThan(0.85);
    expect(
      (await randomSearch(ranker, { maxLeaves: [2, 8] }, x, y, { group, cv: 2 })).bestEstimator
        .task,
    ).toBe('ranking');
  });

  test('names what is wrong with its input', async () => {
    await expect(ranker.fit(x, y)).rejects.toThrow(/needs option group/);
    await expect(ranker.fit(x, y, { group: [500, 500] })).rejects.toThrow(/group has 2/);
    await expect(ranker.fit(x, y.with(3, -1), { group })).rejects.toThrow(/row 3 of y/);
  });
});
