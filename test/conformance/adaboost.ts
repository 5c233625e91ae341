// AdaBoost on one engine, round by round against its formulas.
import assert from 'node:assert/strict';
import * as tf from '@tensorflow/tfjs-core';
import {
  AdaBoostClassifier,
  AdaBoostRegressor,
  DecisionTreeClassifier,
  fromJSON,
} from '../../src/index.js';
import { assertAllClose, assertClose } from '../helpers/assert.js';
import { column, mixedData, range, total } from '../helpers/data.js';
import { walk } from '../helpers/models.js';

const normalised = (weights) => {
  const all = total(weights);
  return weights.map((weight) => weight / all);
};

/**
 * `formulas(outputs, weights)` gives a round's ε, α and next weights. The engine's own weights show
 * in its trees, each of whose leaves must weigh what its rows do by the formulas.
 */
function checkRounds(model, x, initial, formulas) {
  let weights = normalised(initial);
  assert.equal(model.nTrees, model.options.nEstimators);
  for (const [round, member] of model.estimators.entries()) {
    const nodes = model.tree(round);
    const leafWeights = nodes.map(() => 0);
    for (const [row, record] of x.entries())
      leafWeights[walk(nodes, model.features, record)] += weights[row];
    const reported = nodes.map((node) => (node.left === undefined ? node.weight / x.length : 0));
    assertAllClose(reported, leafWeights, 1e-4, `round ${round}: weight of node`);

    const { error, alpha, next } = formulas(member.predictSync(x), weights);
    assertClose(model.estimatorErrors[round], error, 1e-4, `round ${round}: ε`);
    assertClose(model.estimatorWeights[round], alpha, 5e-4, `round ${round}: α`);
    weights = normalised(next);
  }
}

async function valuesOf(model, x, engine) {
  const { data, shape } = model.encode(x);
  const tensor = tf.tidy(() => model.predictTensor(tf.tensor2d(data, shape), { engine }));
  const values = [await tensor.data(), (await model.predictMatrix(x, { engine })).data];
  tensor.dispose();
  model.dispose();
  return values;
}

export function adaBoostCases(engine) {
  const { x, amount, binary, three } = mixedData(1200);
  const options = { engine, nEstimators: 8, maxBins: 32 };
  return {
    async 'boosts two classes by the textbook'() {
      const y = binary.map((label) => (label === 'yes' ? 1 : -1));
      const model = await new AdaBoostClassifier(options).fit(x, y);
      assert.equal(model.trainingInfo.engine, engine);
      checkRounds(
        model,
        x,
        y.map(() => 1),
        (h, weights) => {
          const error = total(weights.filter((_, row) => h[row] !== y[row]));
          const alpha = 0.5 * Math.log((1 - error) / error);
          return {
            error,
            alpha,
            next: weights.map((weight, row) => weight * Math.exp(-alpha * y[row] * h[row])),
          };
        },
      );
      const votes = model.estimators.map((member) => member.predictSync(x));
      const margins = y.map((_, row) =>
        total(model.estimatorWeights.map((alpha, round) => alpha * votes[round][row])),
      );
      assert.deepEqual(model.predictSync(x), margins.map(Math.sign));
      const shares = margins
        .map((margin) => margin / total(model.estimatorWeights))
        .flatMap((m) => [(1 - m) / 2, (1 + m) / 2]);
      for (const values of await valuesOf(model, x, engine)) assertAllClose(values, shares, 1e-5);
    },

    async 'boosts three classes, with weights, a rate and deeper trees'() {
      const sampleWeight = x.map((_, row) => 1 + (row % 4));
      const estimator = new DecisionTreeClassifier({ maxDepth: 3 });
      const model = await new AdaBoostClassifier({ ...options, estimator, learningRate: 0.6 }).fit(
        x,
        three,
        { sampleWeight },
      );
      checkRounds(model, x, sampleWeight, (h, weights) => {
        const error = total(weights.filter((_, row) => h[row] !== three[row]));
        const alpha = 0.6 * 0.5 * (Math.log((1 - error) / error) + Math.log(2));
        return {
          error,
          alpha,
          next: weights.map(
            (weight, row) => weight * (h[row] === three[row] ? 1 : Math.exp(2 * alpha)),
          ),
        };
      });
    },

    async 'continues a saved model as if it had not stopped'() {
      for (const [Model, y] of [
        [AdaBoostClassifier, three],
        [AdaBoostRegressor, amount],
      ]) {
        const create = (nEstimators) => new Model({ ...options, nEstimators });
        const initModel = fromJSON(JSON.stringify(await create(2).fit(x, y)));
        const resumed = await create(3).fit(x, y, { initModel });
        assert.equal(resumed.trainingInfo.engine, engine);
        assertAllClose(
          resumed.estimatorWeights,
          (await create(3).fit(x, y)).estimatorWeights,
          1e-4,
        );
      }
    },

    async 'boosts a regressor by AdaBoost.R2'() {
      const model = await new AdaBoostRegressor(options).fit(x, amount);
      checkRounds(
        model,
        x,
        amount.map(() => 1),
        (h, weights) => {
          const misses = amount.map((value, row) => Math.abs(value - h[row]));
          const worst = Math.max(...misses);
          const error = total(weights.map((weight, row) => (weight * misses[row]) / worst));
          const beta = error / (1 - error);
          return {
            error,
            alpha: Math.log(1 / beta),
            next: weights.map((weight, row) => weight * beta ** (1 - misses[row] / worst)),
          };
        },
      );
      const outputs = model.estimators.map((member) => member.predictSync(x));
      const alphas = model.estimatorWeights;
      const medians = x.map((_, row) => {
        const values = outputs.map((own) => own[row]);
        return Math.min(
          ...values.filter(
            (value) =>
              total(alphas.filter((_, round) => values[round] <= value)) >= total(alphas) / 2,
          ),
        );
      });
      for (const values of await valuesOf(model, x, engine)) assertAllClose(values, medians, 1e-5);
    },

    async 'stops at a perfect learner with a finite weight, and refuses one no better than chance'() {
      const y = range(40).map((row) => Number(row >= 10));
      for (const Model of [AdaBoostClassifier, AdaBoostRegressor]) {
        const perfect = await new Model(options).fit(column(range(40)), y);
        assert.deepEqual(
          [perfect.estimatorErrors, perfect.estimatorWeights.map(Number.isFinite)],
          [[0], [true]],
        );
        assertAllClose(perfect.predictSync(column(range(40))), y, 1e-6);
      }
      const xor = [
        [0, 0],
        [0, 1],
        [1, 0],
        [1, 1],
      ];
      await assert.rejects(
        new AdaBoostClassifier(options).fit(xor, [0, 1, 1, 0]),
        /no better than chance/,
      );
    },

    async 'does not take a tree for perfect beside a target a million times the rest'() {
      const y = range(100).map((row) => (row === 99 ? 1e7 : Math.sin(row / 9)));
      const model = await new AdaBoostRegressor({ engine, nEstimators: 3 }).fit(
        column(range(100)),
        y,
      );
      assert.ok(model.estimatorErrors[0] > 0.01 && model.nTrees > 1);
    },

    async 'gives no NaN at a learning rate of 3 for 500 rounds'() {
      const few = x.slice(0, 60);
      for (const [Model, y] of [
        [AdaBoostClassifier, binary],
        [AdaBoostRegressor, amount],
      ]) {
        const model = await new Model({
          engine,
          nEstimators: 500,
          learningRate: 3,
          maxBins: 8,
        }).fit(few, y.slice(0, 60));
        const { data } = await model.predictMatrix(few, { engine: 'simd' });
        assert.ok(
          [...data, ...model.estimatorWeights, ...model.estimatorErrors].every(Number.isFinite),
        );
      }
    },
  };
}
