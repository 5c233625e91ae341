// Holds the whole-tree kernel of simd to the grower's rules. A limit on leaves that no tree reaches sends
// a fit through the grower, on the engine under test, and must change nothing.
import assert from 'node:assert/strict';
import {
  DecisionTreeClassifier,
  ExtraTreesClassifier,
  ExtraTreesRegressor,
  RandomForestClassifier,
  RandomForestRegressor,
} from '../../src/index.js';
import { assertAllClose } from '../helpers/assert.js';
import { randomOf, range } from '../helpers/data.js';

const ROWS = 240;

/** A tree's nodes breadth first, since the two paths number them differently. */
function breadthFirst(nodes) {
  const order = [nodes[0]];
  for (const { left, right } of order)
    if (left !== undefined) order.push(nodes[left], nodes[right]);
  return order;
}

/** Fits both ways, compares every node, and returns the trees. */
async function assertSameTrees(engine, Model, options, x, y) {
  const [whole, grown] = [
    await new Model({ ...options, engine: 'simd' }).fit(x, y),
    await new Model({ ...options, engine, maxLeaves: x.length - 1 }).fit(x, y),
  ].map((model) => range(model.nTrees).map((index) => breadthFirst(model.tree(index))));
  const splits = (nodes) => nodes.map(({ left, right, value, gain, weight, ...split }) => split);
  const numbers = (nodes) =>
    nodes.flatMap(({ value, gain = 0, weight }) => [...value, gain, weight]);
  assert.deepEqual(whole.map(splits), grown.map(splits));
  assertAllClose(whole.flatMap(numbers), grown.flatMap(numbers), 2e-3);
  return whole;
}

/** Numbers, missing values, categories, a copy of a column and two constants. Rows come in pairs. */
function table(seed) {
  const { uniform, below, normal } = randomOf(seed);
  const x = range(ROWS / 2).flatMap(() => {
    const [a, b] = [normal(), uniform() < 0.2 ? null : below(9)];
    const row = { a, b, town: `t${below(7)}`, zero: 0, copy: a, kind: `k${below(3)}`, one: 1 };
    return [row, row];
  });
  const amount = x.map(({ a, b, town }) => a + (b ?? 3) / 4 + town[1] / 3 + normal());
  return {
    x,
    amount,
    pairs: amount.map((value, row) => [value, 2 * x[row].kind[1] + normal()]),
    classes: amount.map((value) => Math.abs(Math.round(value)) % 4),
  };
}

export function wholeTreeCases(engine) {
  const small = { nEstimators: 3, maxBins: 16, maxDepth: 3, minSamplesLeaf: 12 };
  const cases = {
    async 'draws features, retries and orders categories as the whole-tree kernel does'() {
      const { x, amount, pairs } = table(0);
      // With one feature of seven, many nodes draw a constant and must retry.
      await assertSameTrees(
        engine,
        RandomForestRegressor,
        { ...small, maxFeatures: { count: 1 } },
        x,
        amount,
      );
      await assertSameTrees(
        engine,
        RandomForestRegressor,
        { ...small, maxFeatures: 0.5 },
        x,
        pairs,
      );
    },

    async 'draws the cuts of extra trees as the whole-tree kernel does'() {
      const { x, amount } = table(1);
      await assertSameTrees(
        engine,
        ExtraTreesRegressor,
        { ...small, maxFeatures: { count: 2 } },
        x,
        amount,
      );
    },

    async "gives a forest's ties to a random feature, and a single tree's to the lowest"() {
      const x = range(64).map((row) => Array(4).fill(row % 8));
      const y = range(64).map((row) => row % 8 > 2);
      const options = { nEstimators: 16, bootstrap: false, maxFeatures: 'all' };
      const forest = await assertSameTrees(engine, RandomForestClassifier, options, x, y);
      assert.deepEqual(new Set(forest.map(([root]) => root.feature)), new Set(range(4)));
      const [[root]] = await assertSameTrees(engine, DecisionTreeClassifier, {}, x, y);
      assert.equal(root.feature, 0);
    },
  };
  // Elsewhere the grower scores splits in float32, which breaks some exact ties of tiny nodes by rounding.
  if (engine !== 'simd') return cases;
  return {
    ...cases,
    async 'grows the same full-depth trees in the whole-tree kernel as in the grower'() {
      for (const seed of range(4)) {
        const { x, amount, pairs, classes } = table(seed);
        for (const [Model, y] of [
          [RandomForestClassifier, classes],
          [ExtraTreesClassifier, classes],
          [RandomForestRegressor, seed % 2 ? amount : pairs],
          [ExtraTreesRegressor, amount],
        ]) {
          const options = {
            seed,
            nEstimators: 4,
            minSamplesLeaf: [1, 1, 3, 5][seed],
            maxFeatures: ['sqrt', 'all', { count: 1 }, 0.5][seed],
            maxFeaturesPerEstimator: seed === 3 ? 0.8 : 'all',
          };
          const trees = await assertSameTrees(engine, Model, options, x, y);
          assert.ok(trees.every((nodes) => nodes.length > 10));
        }
        await assertSameTrees(engine, DecisionTreeClassifier, {}, x, classes);
      }
    },
  };
}
