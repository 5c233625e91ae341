// Losses, line search, leaf refits and constraints on one engine, against formulas worked here.
import assert from 'node:assert/strict';
import * as tf from '@tensorflow/tfjs-core';

import {
  fromJSON,
  GradientBoostingClassifier,
  GradientBoostingRanker,
  GradientBoostingRegressor,
} from '../../src/index.js';
import { assertAllClose, assertClose } from '../helpers/assert.js';
import { column, mean, mixedData, randomOf, range, rankingData, total } from '../helpers/data.js';

const pinball =
  (level) =>
  (y, [raw]) =>
    (y > raw ? level : level - 1) * (y - raw);
const huber =
  (delta) =>
  (y, [raw]) =>
    Math.abs(y - raw) <= delta ? (y - raw) ** 2 / 2 : delta * (Math.abs(y - raw) - delta / 2);
const logCosh = (y, [raw]) => Math.log(Math.cosh(raw - y));
const tensorLogCosh = (y, raw) =>
  tf.log(tf.mul(tf.add(tf.exp(tf.sub(raw, y)), tf.exp(tf.sub(y, raw))), 0.5));

const data = mixedData(1200, 5);
const sampleWeight = data.amount.map((_, row) => 1 + (row % 3));
// Of mean 1, so that the loss is the same in the library's unit.
const positive = data.amount.map(Math.exp);
const unit = total(positive.map((y, row) => y * sampleWeight[row])) / total(sampleWeight);
const amounts = positive.map((y) => y / unit);

/** name: [options, y, the loss of one row]. */
const LOSSES = {
  squaredError: [{}, data.amount, (y, [raw]) => (y - raw) ** 2 / 2],
  absoluteError: [{ loss: 'absoluteError' }, data.amount, (y, [raw]) => Math.abs(y - raw)],
  quantile: [{ loss: 'quantile', quantile: 0.8 }, data.amount, pinball(0.8)],
  huber: [{ loss: 'huber', huberDelta: 0.5 }, data.amount, huber(0.5)],
  poisson: [{ loss: 'poisson' }, amounts, (y, [raw]) => Math.exp(raw) - y * raw],
  gamma: [{ loss: 'gamma' }, amounts, (y, [raw]) => raw + y * Math.exp(-raw)],
  tweedie: [
    { loss: 'tweedie' },
    amounts,
    (y, [raw]) => 2 * Math.exp(raw / 2) + 2 * y * Math.exp(-raw / 2),
  ],
  'a function': [{ loss: tensorLogCosh }, data.amount, logCosh],
  binary: [{}, data.binary, (y, [raw]) => Math.log1p(Math.exp(y === 'yes' ? -raw : raw))],
  multiclass: [{}, data.three, (y, raw) => Math.log(total(raw.map(Math.exp))) - raw[y + 1]],
};

/** By golden sections, with no derivative. */
function minimise(lossAt, low, high) {
  for (let step = 0; step < 60; step++) {
    const [a, b] = [0.382, 0.618].map((share) => low + share * (high - low));
    [low, high] = lossAt(a) < lossAt(b) ? [low, b] : [a, high];
  }
  return low;
}

async function rawRows(model, x, options) {
  const { data, shape } = await model.predictMatrix(x, {
    output: 'raw',
    engine: 'simd',
    ...options,
  });
  return range(shape[0]).map((row) => [...data.subarray(row * shape[1], (row + 1) * shape[1])]);
}

export function lossCases(engine) {
  const brief = { engine, nEstimators: 3, maxLeaves: 5, maxBins: 16, learningRate: 0.5 };
  const regress = (options, ...rest) =>
    new GradientBoostingRegressor({ ...brief, ...options }).fit(...rest);
  const cases = {};

  for (const [name, [options, y, lossOf]] of Object.entries(LOSSES)) {
    const Model =
      y === data.binary || y === data.three
        ? GradientBoostingClassifier
        : GradientBoostingRegressor;
    const meanLoss = (raws) =>
      total(raws.map((raw, row) => sampleWeight[row] * lossOf(y[row], raw))) / total(sampleWeight);
    cases[`line search fits the negative gradient, and finds the best step: ${name}`] =
      async () => {
        const model = await new Model({ ...brief, ...options, l2: 0, step: 'lineSearch' }).fit(
          data.x,
          y,
          {
            sampleWeight,
            validation: { x: data.x, y, sampleWeight },
          },
        );
        const stages = await Promise.all(
          [1, 2, 3].map((iterations) => rawRows(model, data.x, { iterations })),
        );
        const leaves = (await model.predictMatrix(data.x, { output: 'leaf', engine: 'simd' })).data;
        const width = stages[0][0].length;
        for (const round of [1, 2]) {
          const [before, after] = stages.slice(round - 1);
          const gamma = model.stepSizes[round];
          const h = after.map((raw, row) =>
            raw.map((value, k) => (value - before[row][k]) / (0.5 * gamma)),
          );
          // The tree of the first column is the mean in each leaf of −∂L/∂F, by finite differences.
          const leafOf = (row) => leaves[(row * 3 + round) * width];
          const rows = range(y.length).filter((row) => leafOf(row) === leafOf(0));
          const nudged = (row, step) => lossOf(y[row], before[row].with(0, before[row][0] + step));
          const descent = total(
            rows.map(
              (row) => (sampleWeight[row] * (nudged(row, -1e-6) - nudged(row, 1e-6))) / 2e-6,
            ),
          );
          // A line search on a kinked loss ends with some row on the kink, where either slope is right.
          assertClose(
            h[0][0],
            descent / total(rows.map((row) => sampleWeight[row])),
            ['absoluteError', 'quantile'].includes(name) ? 4 / rows.length : 1e-3,
            'leaf',
          );

          const lossAt = (size) =>
            meanLoss(before.map((raw, row) => raw.map((value, k) => value + size * h[row][k])));
          assertClose(gamma / minimise(lossAt, 0, 10 * gamma), 1, 2e-3, 'γ');
          if (name === 'squaredError') assert.equal(gamma, 1);
          assert.ok(meanLoss(after) < meanLoss(before));
        }
        // The engine's training loss against the host's metric on the same rows.
        for (const { train, validation } of model.trainingInfo.history)
          assertClose(train / validation, 1, 1e-4, 'train');
        assert.deepEqual(fromJSON(JSON.stringify(model)).stepSizes, model.stepSizes);
      };
  }

  for (const name of ['absoluteError', 'quantile', 'huber']) {
    const [options, , lossOf] = LOSSES[name];
    cases[`refits each leaf to its best value, beside outliers: ${name}`] = async () => {
      const y = data.amount.map((value, row) => (row % 97 === 0 ? 1e6 : value));
      const model = await regress({ ...options, nEstimators: 1, learningRate: 1 }, data.x, y, {
        sampleWeight,
      });
      const predicted = model.predictSync(data.x);
      assert.equal(new Set(predicted).size, 5);
      for (const value of new Set(predicted)) {
        const rows = range(y.length).filter((row) => predicted[row] === value);
        const lossAt = (raw) => total(rows.map((row) => sampleWeight[row] * lossOf(y[row], [raw])));
        assertClose(lossAt(value), lossAt(minimise(lossAt, -10, 10)), 1e-4);
      }
    };
  }

  return {
    ...cases,

    async 'refits leaves whose residuals are far beyond the typical one'() {
      const x = column(range(1500).map((row) => Number(row >= 1400)));
      const y = range(1500).map((row) => (row >= 1400 ? 1e5 : (row % 3) - 1));
      const model = await regress({ loss: 'absoluteError', nEstimators: 1, learningRate: 1 }, x, y);
      assertAllClose(model.predictSync([[0], [1]]), [0, 1e5], 0.03);
    },

    async 'keeps a list of quantiles in order, on the host and on tensors'() {
      const quantile = [0.3, 0.45, 0.5, 0.7];
      const model = await regress(
        { loss: 'quantile', quantile, learningRate: 1 },
        data.x,
        data.amount,
      );
      const raw = await rawRows(model, data.x);
      const sorted = raw.map((row) => row.toSorted((a, b) => a - b));
      assert.notDeepEqual(raw, sorted);
      assert.deepEqual(fromJSON(JSON.stringify(model)).predictSync(data.x), sorted);
      for (const [k, level] of quantile.entries())
        assertClose(mean(raw.map((row, i) => Number(data.amount[i] <= row[k]))), level, 0.01);
      const { data: cells, shape } = model.encode(data.x);
      const result = tf.tidy(() =>
        model.predictTensor(tf.tensor2d(cells, shape), { engine: 'auto' }),
      );
      assertAllClose(await result.data(), sorted.flat(), 1e-4);
      tf.dispose(result);
      model.dispose();
    },

    async 'takes Newton steps on a loss given with its derivatives, as on the built-in one'() {
      const loss = {
        loss: (y, raw) => tf.neg(tf.sum(tf.mul(y, tf.log(tf.softmax(raw))), 1)),
        gradient: (y, raw) => tf.sub(tf.softmax(raw), y),
        hessian: (_, raw) => tf.mul(tf.softmax(raw), tf.sub(1, tf.softmax(raw))),
      };
      const [own, builtIn] = await Promise.all(
        [loss, 'logLoss'].map((each) =>
          new GradientBoostingClassifier({ ...brief, loss: each }).fit(data.x, data.three, {
            sampleWeight,
          }),
        ),
      );
      assertAllClose(
        own.predictProbaSync(data.x).flat(),
        builtIn.predictProbaSync(data.x).flat(),
        1e-4,
      );
      assertClose(own.trainingInfo.history[2].train, builtIn.trainingInfo.history[2].train, 1e-4);
      assert.equal(own.trainingInfo.engine, engine);
    },

    async 'shrinks each leaf by l1, in the units of y'() {
      // The mean is 30, so the leaves have G = ±15,000 over 500 rows.
      const [x, y] = [
        column(range(1000).map((row) => row % 2)),
        range(1000).map((row) => 60 * (row % 2)),
      ];
      const whole = { nEstimators: 1, learningRate: 1 };
      const model = await regress({ ...whole, l1: 5000 }, x, y);
      assertAllClose(model.predictSync([[0], [1]]), [10, 50], 1e-3);
      assertClose(model.tree(0)[0].gain, (2 * 10_000 ** 2) / 500, 1);
      assert.equal((await regress({ ...whole, l1: 15_001 }, x, y)).tree(0).length, 1);
    },

    async 'stays monotone on random data, with missing values, refits and line searches'() {
      const variants = [
        {},
        { loss: 'quantile', quantile: [0.2, 0.9] },
        { loss: 'absoluteError', subsample: 0.6 },
        { loss: 'huber' },
        { loss: 'poisson', l1: 0.5 },
        { step: 'lineSearch', loss: 'absoluteError' },
      ];
      for (const [seed, options] of variants.entries()) {
        const { below, normal, uniform } = randomOf(seed);
        const x = range(1000).map(() => range(3).map(() => (uniform() < 0.15 ? null : below(8))));
        const y = x.map(([a, b, c]) =>
          Math.exp((Math.sin(a * (1 + c)) + 0.2 * a - Math.cos(b * 2) - 0.2 * b + normal()) / 2),
        );
        const model = await regress(
          {
            ...options,
            maxLeaves: 12,
            minSamplesLeaf: 5,
            learningRate: 1,
            monotoneConstraints: [1, -1, 0],
          },
          x,
          y,
        );
        for (const [feature, direction] of [1, -1].entries()) {
          const steps = range(8).map((value) =>
            model.predictSync(x.slice(0, 200).map((row) => row.with(feature, value))).flat(),
          );
          const rises = steps
            .slice(1)
            .flatMap((values, step) =>
              values.map((value, i) => direction * (value - steps[step][i])),
            );
          assert.ok(
            Math.min(...rises) >= 0 && Math.max(...rises) > 0,
            `seed ${seed}, feature ${feature}`,
          );
        }
      }
    },

    async 'learns that a monotone feature is missing, in either direction'() {
      const x = column(range(1000).map((row) => (row % 2 ? null : 1)));
      for (const sign of [1, -1]) {
        const model = await regress(
          { nEstimators: 1, learningRate: 1, monotoneConstraints: [1] },
          x,
          range(1000).map((row) => sign * (row % 2)),
        );
        assertAllClose(model.predictSync([[1], [null]]), [0, sign], 1e-5);
      }
    },

    async 'ranks, and reports the NDCG that it scores'() {
      const [train, test] = [1, 2].map((seed) => rankingData(1200, seed));
      const model = await new GradientBoostingRanker({ ...brief, nEstimators: 6 }).fit(
        train.x,
        train.y,
        { group: train.group },
      );
      assert.ok((await model.score(test.x, test.y, { group: test.group, engine: 'simd' })) > 0.85);
      assertClose(
        model.trainingInfo.history[5].train,
        await model.score(train.x, train.y, { group: train.group, engine: 'simd' }),
        1e-3,
      );
      assert.equal(model.trainingInfo.engine, engine);
    },
  };
}
