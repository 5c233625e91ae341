// Whole fits on one engine: agreement with the others, and the inputs that break tree libraries.

import assert from 'node:assert/strict';
import * as tf from '@tensorflow/tfjs-core';
import {
  fromJSON,
  GradientBoostingClassifier,
  GradientBoostingRegressor,
} from '../../src/index.js';
import { abortEverywhere } from '../helpers/abort.js';
import { assertAllClose, assertClose } from '../helpers/assert.js';
import { column, lossOf, mixedData, randomOf, range, total } from '../helpers/data.js';
import { yardstickFor } from './yardstick.js';

const reload = (model) => fromJSON(JSON.stringify(model));
const structure = (model) =>
  range(model.nTrees).map((index) =>
    model
      .tree(index)
      .map(({ feature, threshold, categories, count }) => [feature, threshold, categories, count]),
  );

export function boostingCases(engine) {
  const regress = (options, ...data) =>
    new GradientBoostingRegressor({ engine, ...options }).fit(...data);
  const classify = (options, ...data) =>
    new GradientBoostingClassifier({ engine, ...options }).fit(...data);
  /** One tree that takes its whole step, so that its leaves are the means of their rows. */
  const exact = { nEstimators: 1, learningRate: 1, minSamplesLeaf: 1 };
  const brief = { nEstimators: 3, maxLeaves: 6, maxBins: 32, learningRate: 0.3 };

  return {
    async 'learns, within 2% of another engine’s loss, and says what ran'() {
      const [train, test] = [mixedData(2000, 1), mixedData(2000, 2)];
      const options = { nEstimators: 10, maxLeaves: 8, maxBins: 63, learningRate: 0.4 };
      for (const [learn, target, useless] of [
        [regress, 'amount', 1.2],
        [classify, 'binary', 0.69],
        [classify, 'three', 1.09],
      ]) {
        const model = await learn(options, train.x, train[target]);
        const other = await learn(
          { ...options, engine: yardstickFor(engine) },
          train.x,
          train[target],
        );
        const [loss, expected] = [model, other].map((each) => lossOf(each, test.x, test[target]));
        assert.ok(loss < 0.7 * useless, `${target}: loss ${loss}`);
        assertClose(loss / expected, 1, 0.02, target);
        assert.deepEqual(
          [model.trainingInfo.engine, model.trainingInfo.backend],
          [engine, tf.getBackend()],
        );
      }
    },

    async 'takes the Newton step of the textbook'() {
      // From p = ¼ everywhere, a leaf has G = Σ(p − y) and H = Σ p(1 − p), and adds −ν·G/(H + λ).
      const x = column(range(2000).map((row) => row % 2));
      const y = range(2000).map((row) => (row % 2 === 0 ? row < 200 : row < 800));
      const model = await classify({ nEstimators: 1, learningRate: 0.5, l2: 2 }, x, y);
      const expected = [100, 400].map(
        (ones) => Math.log(1 / 3) - (0.5 * (250 - ones)) / (1000 * (3 / 16) + 2),
      );
      assertAllClose(
        (await model.predictMatrix([[0], [1]], { output: 'raw' })).data,
        expected,
        1e-5,
      );
      model.dispose();
    },

    async 'treats huge values and infinities as values, also after saving'() {
      const values = [-Infinity, -1.79e308, -1.7e308, 0, 1.7e308, 1.79e308, Infinity, NaN];
      const model = await regress(exact, column(values), range(8));
      for (const each of [model, reload(model)]) {
        assertAllClose(await each.predict(column(values)), range(8), 1e-5);
        each.dispose();
      }
    },

    async 'sends a value that was never missing in training to the heavier child'() {
      const y = range(100).map((row) => Number(row >= 70));
      for (const x of [column(range(100)), column(y.map((label) => 'ab'[label]))]) {
        for (const [weight, heavier] of [
          [1, 0],
          [10, 1],
        ]) {
          const fitOptions = { sampleWeight: y.map((label) => (label ? weight : 1)) };
          for (const learn of [regress, classify]) {
            const model = await learn({ ...exact, nEstimators: 3, maxLeaves: 2 }, x, y, fitOptions);
            const [missing, known] = model.predictSync([[null], x[heavier * 99]]);
            assert.equal(missing, known);
            assertClose(known, heavier, 1e-4);
          }
        }
      }
    },

    async 'weighs children by weight, not by hessian or rows'() {
      // The pure side has nine tenths of the weight, but fewer rows and soon less hessian.
      const x = column(range(200).map((row) => Number(row >= 50)));
      const y = range(200).map((row) => row >= 50 && row % 2 === 0);
      const sampleWeight = x.map(([value]) => (value ? 1 : 27));
      const model = await classify({ nEstimators: 7, learningRate: 0.25, l2: 0 }, x, y, {
        sampleWeight,
      });
      for (const index of range(7)) {
        const [root, left, right] = model.tree(index);
        assert.equal(root.missing, 'left');
        assertAllClose([left.weight, right.weight], [180, 20], 1e-2);
      }
    },

    async 'learns from whether a value is missing'() {
      const { normal } = randomOf(3);
      const y = range(1200).map((row) => row % 3 === 0);
      for (const present of [normal, () => 1, () => 'a']) {
        const x = y.map((missing) => [missing ? null : present()]);
        const model = await classify({ ...brief, learningRate: 1 }, x, y);
        assert.deepEqual(model.predictSync(x), y);
      }
    },

    async 'predicts the constant when there is nothing to learn'() {
      const blank = range(50).map(() => [null, 7, 'same']);
      const varied = column(range(50));
      assertAllClose(
        (await regress(brief, blank, range(50))).predictSync([[1, 2, 'other']]),
        [24.5],
        1e-5,
      );
      assert.deepEqual(
        (await regress(brief, varied, range(50).fill(0.1))).predictSync([[3]]),
        [0.1],
      );
      assert.deepEqual((await regress(brief, [[1]], [42])).predictSync([[1], [2]]), [42, 42]);
      for (const [x, y] of [
        [varied, range(50).fill('only')],
        [[[1]], ['only']],
      ]) {
        const model = await classify(brief, x, y);
        assert.deepEqual(
          [await model.predict([[3]]), await model.predictProba([[3]])],
          [['only'], [[1]]],
        );
        model.dispose();
      }
    },

    async 'makes the same splits when targets are scaled or shifted'() {
      const { x, amount } = mixedData(1200);
      const plain = await regress(brief, x, amount);
      for (const [scale, shift] of [
        [1e-8, 0],
        [1e12, 0],
        [1e-200, 0],
        [1e200, 0],
        [1, 1e9],
      ]) {
        const model = await regress(
          brief,
          x,
          amount.map((value) => value * scale + shift),
        );
        assert.deepEqual(structure(model), structure(plain));
        const restored = (await model.predict(x)).map((value) => (value - shift) / scale);
        assertAllClose(restored, plain.predictSync(x), 1e-4);
        model.dispose();
      }
    },

    async 'still fits the other rows beside a target or weight a million times theirs'() {
      const x = column(range(200));
      const y = range(200).map((row) => Math.floor(row / 50));
      const options = { ...exact, nEstimators: 3, maxLeaves: 8 };
      const spiked = y.with(199, 1e6);
      assertAllClose(
        (await regress(options, x, spiked)).predictSync(x).slice(0, 199),
        y.slice(0, 199),
        0.01,
      );
      const sampleWeight = y.map((_, row) => (row === 120 ? 1e6 : 1));
      assertAllClose((await regress(options, x, y, { sampleWeight })).predictSync(x), y, 0.01);
    },

    async 'still classifies the other rows beside a weight a million times theirs'() {
      const x = column(range(200));
      const y = range(200).map((row) => row >= 105);
      const sampleWeight = y.map((_, row) => (row === 0 ? 1e6 : 1));
      const model = await classify(
        { nEstimators: 5, minSamplesLeaf: 1, maxLeaves: 4, l2: 0 },
        x,
        y,
        { sampleWeight },
      );
      assert.deepEqual(model.predictSync(x), y);
    },

    async 'moves the log-odds of a rare class by at most 10 in a round'() {
      const y = range(200).map((row) => row === 0);
      const options = { nEstimators: 1, minSamplesLeaf: 1, l2: 0, learningRate: 0.5 };
      const model = await classify(options, column(range(200)), y);
      // Unbounded, it would be 0.5 / p = 100.
      assert.equal(Math.max(...model.tree(0).map(({ value }) => value[0])), 10);
    },

    async 'learns something from 30 rows'() {
      const y = range(30).map((row) => row >= 12);
      const model = await classify({ nEstimators: 10 }, column(range(30)), y);
      assert.deepEqual(model.predictSync(column(range(30))), y);
    },

    async 'stays finite on separable data for 1000 rounds'() {
      const y = range(40).map((row) => row % 2);
      const model = await classify({ nEstimators: 1000, l2: 0, maxLeaves: 2 }, column(y), y);
      assert.ok(
        range(1000).every((index) =>
          model.tree(index).every(({ value }) => Number.isFinite(value[0])),
        ),
      );
      assert.ok(lossOf(model, column(y), y) < 1e-3);
    },

    async 'keeps the loss down with a class of 10 rows in 50,000'() {
      const { below } = randomOf(4);
      const x = range(50_000).map(() => [below(30)]);
      const y = x.map((_, row) => row % 5000 === 0);
      const prior = -total([2e-4, 1 - 2e-4].map((p) => p * Math.log(p)));
      const model = await classify(
        { nEstimators: engine === 'tensor' ? 4 : 50, maxLeaves: 4 },
        x,
        y,
      );
      assert.ok(lossOf(model, x, y) < prior);
      const values = range(model.nTrees).flatMap((tree) =>
        model.tree(tree).map(({ value }) => value[0]),
      );
      assert.ok(values.every(Number.isFinite));
    },

    async 'resumes a saved model to the same predictions, with rows and features sampled'() {
      const { x, amount, three } = mixedData(1200);
      const [first, all] = engine === 'tensor' ? [2, 5] : [40, 100];
      const options = {
        maxLeaves: 5,
        maxBins: 32,
        subsample: 0.3,
        maxFeatures: 0.7,
        maxFeaturesPerEstimator: 0.8,
        minSamplesLeaf: 2,
      };
      for (const [learn, y] of [
        [regress, amount],
        [classify, three],
      ]) {
        const initModel = reload(await learn({ ...options, nEstimators: first }, x, y));
        const resumed = await learn({ ...options, nEstimators: all }, x, y, { initModel });
        const straight = await learn({ ...options, nEstimators: all }, x, y);
        assert.deepEqual(
          resumed.trainingInfo.history.map(({ iteration }) => iteration),
          range(all - first).map((round) => first + round + 1),
        );
        const [actual, expected] = await Promise.all(
          [resumed, straight].map((model) => model.predictMatrix(x, { engine: 'simd' })),
        );
        // On a GPU, stock ops add floats in whatever order they finish.
        assertAllClose(actual.data, expected.data, engine === 'tensor' ? 1e-5 : 0);
      }
    },

    async 'fits two models at once, each as if alone'() {
      const [a, b] = [mixedData(1200, 5), mixedData(1500, 6)];
      const jobs = [() => regress(brief, a.x, a.amount), () => classify(brief, b.x, b.three)];
      const together = await Promise.all(jobs.map((job) => job()));
      const predictions = await Promise.all(together.map((model) => model.predictMatrix(a.x)));
      for (const [index, job] of jobs.entries()) {
        const alone = await job();
        assertAllClose(predictions[index].data, (await alone.predictMatrix(a.x)).data, 1e-5);
        for (const model of [alone, together[index]]) model.dispose();
      }
    },

    async 'stops at an abort wherever it comes, in a fit or a prediction'() {
      const { x, three } = mixedData(1200);
      const options = { ...brief, nEstimators: 1, maxLeaves: 3 };
      const model = await classify(options, x, three);
      await abortEverywhere((signal) => classify(options, x, three, { signal }));
      await abortEverywhere((signal) => model.predict(x, { signal }));
      model.dispose();
    },

    async 'rejects with the reason of an abort or of a failed callback, and fits again'() {
      const { x, amount } = mixedData(1200);
      const reason = new Error('enough');
      const controller = new AbortController();
      const model = new GradientBoostingRegressor({ ...brief, engine });
      const isReason = (error) => error === reason;
      await assert.rejects(
        model.fit(x, amount, {
          signal: controller.signal,
          onProgress: () => controller.abort(reason),
        }),
        isReason,
      );
      await assert.rejects(
        model.fit(x, amount, { onProgress: () => Promise.reject(reason) }),
        isReason,
      );
      assert.throws(() => model.features, { code: 'NOT_FITTED' });
      assert.equal((await model.fit(x, amount)).nTrees, 3);
    },
  };
}
