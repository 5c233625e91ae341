// One engine beside simd, on random tables and options.
import assert from 'node:assert/strict';
import { assertAllClose, assertClose } from '../helpers/assert.js';
import { mean, range } from '../helpers/data.js';
import { randomProblem, TREE_FAMILIES } from '../helpers/random-problem.js';

/** The mean squared error of values or probabilities. */
function squaredError(model, x, y) {
  if (model.task === 'regression')
    return mean(model.predictSync(x).map((value, row) => (value - y[row]) ** 2));
  const { classes } = model;
  return mean(
    model
      .predictProbaSync(x)
      .flatMap((row, index) => row.map((p, k) => (p - (classes[k] === y[index])) ** 2)),
  );
}

export function agreementCases(engine) {
  if (engine === 'simd') return {};
  return {
    async 'predicts as simd does, for random models of every family'() {
      for (const seed of range(engine === 'tensor' ? 8 : 16)) {
        const { x, held, train } = randomProblem(seed);
        const model = await train(x, { engine: 'simd' });
        const [actual, expected] = await Promise.all(
          [engine, 'simd'].map((name) => model.predictMatrix(held, { engine: name })),
        );
        assert.equal(actual.engine, engine);
        assertAllClose(actual.data, expected.data, 1e-5, `problem ${seed}: value`);
        model.dispose();
      }
    },

    async 'trains to the error of simd, on random tables and options'() {
      for (const seed of range(engine === 'tensor' ? 4 : 16)) {
        const { x, y, train } = randomProblem(seed, TREE_FAMILIES, 300);
        // Whole trees draw their features in another way than the grower does.
        const same = TREE_FAMILIES[seed % 4].match(/Forest|Tree/) && { maxFeatures: 'all' };
        const [actual, expected] = [
          await train(x, { ...same, engine }),
          await train(x, { ...same, engine: 'simd' }),
        ];
        assert.equal(actual.trainingInfo.engine, engine);
        assertClose(
          squaredError(actual, x, y) / squaredError(expected, x, y),
          1,
          0.02,
          `problem ${seed}`,
        );
      }
    },
  };
}
