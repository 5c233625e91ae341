import * as tf from '@tensorflow/tfjs';
import { describe, expect, test } from 'vitest';
import {
  AdaBoostClassifier,
  AdaBoostRegressor,
  BaggingClassifier,
  DecisionTreeClassifier,
  DecisionTreeRegressor,
  ExtraTreesRegressor,
  fromJSON,
  GradientBoostingClassifier,
  GradientBoostingRanker,
  GradientBoostingRegressor,
  RandomForestClassifier,
  shapValues,
  shapValuesSync,
} from '../src/index.js';
import { assertAllClose, assertClose } from './helpers/assert.js';
import { column, mean, mixedData, normalData, randomOf, range, total } from './helpers/data.js';
import { chainModel, goesLeft } from './helpers/models.js';

/** A tree's mean output when only the features in the bits of `known` are known. */
function expectation(nodes, features, record, known, valuesOf, index = 0) {
  const node = nodes[index];
  if (node.left === undefined) return valuesOf(node);
  const [left, right] = [node.left, node.right].map((child) =>
    expectation(nodes, features, record, known, valuesOf, child),
  );
  if ((known >> node.feature) & 1) return goesLeft(node, features, record) ? left : right;
  const both = nodes[node.left].weight + nodes[node.right].weight;
  const share = both > 0 ? nodes[node.left].weight / both : 0.5;
  return left.map((value, k) => share * value + (1 - share) * right[k]);
}

/** [output][feature], by the definition: every coalition, weighted by its orderings. */
function bruteForce(model, record, outputs) {
  const { features, estimatorWeights, nTrees } = model;
  const isBooster = model.constructor.name.startsWith('GradientBoosting');
  const votes = estimatorWeights ?? range(nTrees).map(() => 1);
  const isHard = estimatorWeights || model.options.voting === 'hard';
  const valuesOf = ({ value }) =>
    isHard ? value.map((_, k) => Number(k === value.indexOf(Math.max(...value)))) : value;
  const trees = range(nTrees).map((index) => model.tree(index));
  const worth = range(2 ** features.length).map((known) => {
    const sums = new Array(outputs).fill(0);
    for (const [index, nodes] of trees.entries()) {
      const means = expectation(nodes, features, record, known, valuesOf);
      for (const [k, value] of means.entries())
        sums[(index * means.length + k) % outputs] += isBooster
          ? value
          : (value * votes[index]) / total(votes);
    }
    return sums;
  });
  const factorial = (n) => (n > 1 ? n * factorial(n - 1) : 1);
  const orderings = worth.map((_, known) => {
    const size = total(features.map((_, bit) => (known >> bit) & 1));
    return (factorial(size) * factorial(features.length - size - 1)) / factorial(features.length);
  });
  const gainOf = (k, bit) => (_, known) =>
    orderings[known] * (worth[known | (1 << bit)][k] - worth[known][k]);
  return range(outputs).map((k) => features.map((_, bit) => total(worth.map(gainOf(k, bit)))));
}

async function expectExact(model, rows, checked = rows.length) {
  const { values, baseValues } = await shapValues(model, rows);
  const { data, shape } = await model.predictMatrix(rows, { output: 'raw' });
  expect([values.length, baseValues.length]).toEqual(shape);
  const sums = values.flatMap((row) => row.map((parts, k) => baseValues[k] + total(parts)));
  assertAllClose(sums, data, 1e-10, 'sum');
  for (const row of range(checked))
    assertAllClose(values[row].flat(), bruteForce(model, rows[row], shape[1]).flat(), 1e-11);
}

/** A booster of trees that are given as nested nodes, each split with its two `children`. */
function modelOf(features, roots) {
  const trees = roots.map((root) => {
    const nodes = [root];
    const left = [];
    for (const { children } of nodes) left.push(children ? nodes.push(...children) - 2 : 0);
    const field = (name, otherwise = 0) => nodes.map((node) => node[name] ?? otherwise);
    const names = ['threshold', 'missingLeft', 'value', 'count', 'weight', 'gain'];
    return {
      ...Object.fromEntries(names.map((name) => [name, field(name)])),
      feature: field('feature', -1),
      setStart: field('setStart', -1),
      sets: [],
      left,
    };
  });
  const json = chainModel(0).toJSON();
  return fromJSON({
    ...json,
    features: range(features).map((index) => ({ name: `f${index}`, type: 'number' })),
    model: { ...json.model, baseline: [0.25], trees },
  });
}

const { x, amount, binary, three } = mixedData(300);
const pairs = amount.map((value, row) => [value, three[row]]);
const fresh = [
  { a: Infinity, b: null, steps: -Infinity, town: 'Unseen' },
  { a: null, b: null, steps: null, town: null },
  ...mixedData(69, 1).x,
];

describe('matches the definition and adds up to the raw output for', () => {
  const few = { nEstimators: 4 };
  const sampleWeight = range(300).map((row) => row % 4);
  const group = range(300).map((row) => row % 10);
  test.each([
    ['a classification tree', new DecisionTreeClassifier(), three],
    ['a weighted tree of two outputs', new DecisionTreeRegressor(), pairs, { sampleWeight }],
    ['a forest of hard votes', new RandomForestClassifier({ ...few, maxDepth: 5 }), three],
    ['a forest of soft votes', new RandomForestClassifier({ ...few, voting: 'soft' }), binary],
    ['extra trees', new ExtraTreesRegressor(few), amount],
    ['bagged trees', new BaggingClassifier({ ...few, maxFeaturesPerEstimator: 0.5 }), three],
    ['AdaBoost', new AdaBoostClassifier({ nEstimators: 12 }), three],
    ['a binary booster', new GradientBoostingClassifier({ ...few, subsample: 0.7 }), binary],
    ['a booster of three classes', new GradientBoostingClassifier(few), three, { sampleWeight }],
    ['a booster of two outputs', new GradientBoostingRegressor(few), pairs],
    [
      'quantiles',
      new GradientBoostingRegressor({ ...few, loss: 'quantile', quantile: [0.2, 0.8] }),
      amount,
    ],
    [
      'a log link',
      new GradientBoostingRegressor({ ...few, loss: 'poisson' }),
      amount.map(Math.abs),
    ],
    ['a ranker', new GradientBoostingRanker(few), three.map(Math.abs), { group }],
  ])('%s', async (_, model, y, options) => {
    await expectExact(await model.fit(x, y, options), fresh, 8);
  });

  test('random trees with repeated features, weightless nodes and equal leaves', async () => {
    for (const seed of range(40)) {
      const { below, uniform } = randomOf(seed);
      const features = 1 + (seed % 8);
      const grow = (depth) => ({
        weight: [0, 1e-12, 1, 2, 5, 1e6][below(6)],
        value: below(4) - 1.5,
        ...(uniform() < depth / 5 && {
          feature: below(features),
          threshold: below(4),
          missingLeft: below(2),
          children: [grow(depth - 1), grow(depth - 1)],
        }),
      });
      const record = () =>
        Object.fromEntries(range(features).map((at) => [`f${at}`, [null, 0, 1, 2, 4][below(5)]]));
      await expectExact(modelOf(features, [grow(8), grow(2), grow(0)]), range(3).map(record));
    }
  });

  test('a chain deeper than the call stack', async () => {
    await expectExact(chainModel(30_000), column([0, 1.5, 29_999.5, 1e9, null]), 0);
  });
});

test('a path through 301 features shares its value equally among them', () => {
  let node = { value: 7, weight: 999 };
  for (const feature of range(301))
    node = { feature, weight: 999, children: [{ value: 0, weight: 1 }, node] };
  const { values, baseValues } = shapValuesSync(modelOf(301, [node]), [new Array(301).fill(1)]);
  const base = 7 * 0.999 ** 301;
  assertClose(baseValues[0], 0.25 + base, 1e-12);
  assertAllClose(values[0][0], new Array(301).fill((7 - base) / 301), 1e-13);
});

test('the base value is the mean output on the training rows', async () => {
  const model = await new GradientBoostingRegressor({ nEstimators: 10 }).fit(x, amount);
  const { values, baseValues } = await shapValues(model, []);
  expect(values).toEqual([]);
  assertAllClose(baseValues, [mean(model.predictSync(x))], 1e-12);
});

test('a row gets the same bits on any threads, in any batch and from any form of input', async () => {
  const { x: matrix, y } = normalData(6000, 12);
  // Enough nodes for several runs of trees, and enough rows for several pieces.
  const model = await new RandomForestClassifier({ nEstimators: 24 }).fit(matrix, y);
  const json = model.toJSON();
  const some = { data: matrix.data.subarray(0, 12 * 601), shape: [601, 12] };
  const expected = shapValuesSync(model, some);
  const threaded = fromJSON({ ...json, options: { ...json.options, threads: 2 } });
  expect(await shapValues(threaded, tf.tensor2d(some.data, some.shape))).toEqual(expected);
  const last = [[...some.data.subarray(-12)]];
  expect(shapValuesSync(model, last).values).toEqual(expected.values.slice(-1));
  const sums = expected.values.map((row) => expected.baseValues[1] + total(row[1]));
  const shares = model.predictProbaSync(some).map((row) => row[1]);
  assertAllClose(sums, shares, 1e-12);

  const signal = AbortSignal.timeout(1);
  await expect(shapValues(model, matrix, { signal })).rejects.toThrow(/timeout/);
  expect((await shapValues(model, last)).values).toEqual(expected.values.slice(-1));
});

test('a median of trees is refused by name', async () => {
  const model = new AdaBoostRegressor({ nEstimators: 2 });
  expect(() => shapValuesSync(model, x)).toThrow(/not fitted/);
  await model.fit(x, amount);
  expect(() => shapValuesSync(model, x)).toThrow('cannot explain this AdaBoostRegressor');
  await expect(shapValues(model, x)).rejects.toMatchObject({ code: 'INVALID_MODEL' });
});

test('input is checked as in a prediction, and too many values are refused', async () => {
  const model = await new DecisionTreeClassifier().fit(x, three);
  expect(() => shapValuesSync(model, [{ a: 1 }])).toThrow(/"b" is absent/);
  expect(shapValuesSync(model, [{ a: null }], { absentFeatures: 'missing' })).toEqual(
    await shapValues(model, [fresh[1]]),
  );
  await expect(shapValues(model, [[1]])).rejects.toThrow(/x has 1 columns/);
  await expect(shapValues(model, x, { output: 'value' })).rejects.toThrow(/no option "output"/);
  const huge = { data: new Float32Array(24e6), shape: [6e6, 4] };
  expect(() => shapValuesSync(model, huge)).toThrow(/6000000 rows, 3 outputs and 4 features/);
});
