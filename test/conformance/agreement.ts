// One engine beside simd, on random tables and options.
import assert from 'node:assert/strict';
import { assertAllClose, assertClose } from '../helpers/assert.js';
import { range, total } from '../helpers/data.js';
import { randomProblem, TREE_FAMILIES } from '../helpers/random-problem.js';

/** What the splits took off the loss of their own rows. Ties send other rows different ways. */
const gainOf = (model) =>
  total(range(model.nTrees).flatMap((tree) => model.tree(tree).map(({ gain = 0 }) => gain)));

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

    async 'gains as much as simd in training, on random tables and options'() {
      for (const seed of range(engine === 'tensor' ? 4 : 16)) {
        const { x, train } = randomProblem(seed, TREE_FAMILIES, 300);
        const [actual, expected] = [await train(x, { engine }), await train(x, { engine: 'simd' })];
        assert.equal(actual.trainingInfo.engine, engine);
        assertClose(gainOf(actual) / gainOf(expected), 1, 0.01, `problem ${seed}`);
      }
    },
  };
}
