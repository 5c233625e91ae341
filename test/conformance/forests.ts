// Plain trees and forests on one engine. On simd these take the path that grows whole trees.
import assert from 'node:assert/strict';
import * as tf from '@tensorflow/tfjs-core';
import {
  DecisionTreeClassifier,
  DecisionTreeRegressor,
  ExtraTreesClassifier,
  ExtraTreesRegressor,
  RandomForestClassifier,
  RandomForestRegressor,
} from '../../src/index.js';
import { assertAllClose, assertClose } from '../helpers/assert.js';
import { column, lossOf, mixedData, randomOf, range, total } from '../helpers/data.js';
import { goesLeft } from '../helpers/models.js';
import { yardstickFor } from './yardstick.js';

/** Σ w·‖y − ȳ‖², which on one-hot rows is the weight times the Gini impurity. */
function describe(rows, targets, weights) {
  const weight = total(rows.map((row) => weights[row]));
  const means = targets[0].map(
    (_, k) => total(rows.map((row) => weights[row] * targets[row][k])) / weight,
  );
  const impurity = total(
    rows.map(
      (row) => weights[row] * total(means.map((value, k) => (targets[row][k] - value) ** 2)),
    ),
  );
  return { weight, means, impurity };
}

/** Every way to split on a feature: each threshold with missing on each side, or each subset. */
function allTests(values, isCategory) {
  const distinct = [...new Set(values)];
  if (isCategory)
    return range(2 ** distinct.length).map(
      (mask) => (value) => (mask >> distinct.indexOf(value)) & 1,
    );
  return distinct.flatMap((limit) =>
    [true, false].map(
      (missingLeft) => (value) => (value === null ? missingLeft : limit !== null && value <= limit),
    ),
  );
}

/** Follows the training rows down a tree, and holds each node to the definition. */
function checkTree(model, x, targets, weights, { maxDepth, minSamplesLeaf }) {
  const nodes = model.tree(0);
  const visits = [{ index: 0, depth: 0, rows: range(x.length) }];
  for (const { index, depth, rows } of visits) {
    const node = nodes[index];
    const own = describe(rows, targets, weights);
    assert.equal(node.count, rows.length);
    assertAllClose([node.weight, ...node.value], [own.weight, ...own.means], 1e-3);
    const sidesOf = (isLeft) => [rows.filter(isLeft), rows.filter((row) => !isLeft(row))];
    const gainOf = (sides) =>
      sides.some(({ length }) => length < minSamplesLeaf)
        ? -Infinity
        : own.impurity - total(sides.map((side) => describe(side, targets, weights).impurity));
    const gains = model.features.flatMap(({ name, categories }) =>
      allTests(
        rows.map((row) => x[row][name]),
        categories,
      ).map((test) => gainOf(sidesOf((row) => test(x[row][name])))),
    );
    const best = depth < maxDepth && own.impurity > 1e-9 ? Math.max(...gains) : -Infinity;
    assert.equal(node.left !== undefined, best > -Infinity, `whether node ${index} is split`);
    if (node.left === undefined) continue;
    const sides = sidesOf((row) => goesLeft(node, model.features, x[row]));
    assertAllClose([gainOf(sides), node.gain], [best, best], 1e-3 * best + 1e-4, 'gain');
    visits.push(
      ...[node.left, node.right].map((child, side) => ({
        index: child,
        depth: depth + 1,
        rows: sides[side],
      })),
    );
  }
  assert.equal(visits.length, nodes.length);
}

export function forestCases(engine) {
  return {
    async 'grows the greedy tree by Gini impurity and by variance'() {
      const data = mixedData(400);
      const coarse = data.x.map(({ a, b, steps, town }) => ({
        a: Math.round(4 * a),
        b: b && Math.round(3 * b),
        steps,
        town,
      }));
      const numbers = coarse.map(({ town, ...rest }) => rest);
      const sampleWeight = range(400).map((row) => 0.5 + (row % 2));
      const oneHot = (labels) =>
        labels.map((label) => [...new Set(labels)].sort().map((each) => Number(each === label)));
      const pairs = data.amount.map((value, row) => [value, 3 * data.three[row]]);
      // Ordering finds the best subset of categories only for one output or two classes.
      for (const [Model, x, y, targets, minSamplesLeaf] of [
        [DecisionTreeClassifier, coarse, data.binary, oneHot(data.binary), 1],
        [DecisionTreeRegressor, coarse, data.amount, column(data.amount), 1],
        [DecisionTreeClassifier, numbers, data.three, oneHot(data.three), 7],
        [DecisionTreeRegressor, numbers, pairs, pairs, 7],
      ]) {
        const limits = { maxDepth: 5, minSamplesLeaf };
        checkTree(
          await new Model({ engine, ...limits }).fit(x, y, { sampleWeight }),
          x,
          targets,
          sampleWeight,
          limits,
        );
      }
    },

    async 'fits XOR and the identity matrix exactly, and stops at pure nodes'() {
      const bits = range(64).map((row) => [row & 1, (row >> 1) & 1, (row >> 2) & 1, row >> 3]);
      const parity = bits.map(([a, b, c]) => a ^ b ^ c);
      const identity = range(4).map((row) => range(4).map((index) => Number(row === index)));
      for (const Model of [
        DecisionTreeClassifier,
        DecisionTreeRegressor,
        ExtraTreesClassifier,
        ExtraTreesRegressor,
      ]) {
        const options = { engine, ...(Model.name.startsWith('Extra') && { nEstimators: 2 }) };
        for (const [x, y] of [
          [bits, parity],
          [identity, range(4)],
        ]) {
          assertAllClose((await new Model(options).fit(x, y)).predictSync(x), y, 1e-6);
        }
        const step = await new Model(options).fit(
          bits.map(([a, , , d]) => [a, d % 2]),
          bits.map(([a]) => a),
        );
        assert.ok(step.tree(0).length <= 7);
      }
      assert.equal(
        (
          await new DecisionTreeRegressor({ engine }).fit(
            bits,
            bits.map(([a]) => 0.1 * a),
          )
        ).tree(0).length,
        3,
      );
    },

    async 'grows the same tree for scaled or shifted targets, and a leaf for a constant'() {
      const { x, amount } = mixedData(400);
      const grow = (...data) =>
        new DecisionTreeRegressor({ engine, maxDepth: 2, maxBins: 32 }).fit(...data);
      const expected = (await grow(x, amount)).predictSync(x);
      for (const [scale, shift] of [
        [1e-8, 0],
        [1e12, 0],
        [1, 1e9],
      ]) {
        const model = await grow(
          x,
          amount.map((value) => value * scale + shift),
        );
        assertAllClose(
          model.predictSync(x).map((value) => (value - shift) / scale),
          expected,
          1e-4,
        );
      }
      for (const rows of [x, x.slice(0, 1)]) {
        const constant = await grow(
          rows,
          rows.map(() => 0.1),
        );
        assertAllClose(constant.predictSync(x.slice(0, 2)), [0.1, 0.1], 1e-12);
        const oneClass = await new DecisionTreeClassifier({ engine }).fit(
          rows,
          rows.map(() => 'only'),
        );
        assert.deepEqual(oneClass.predictProbaSync(x.slice(0, 1)), [[1]]);
      }
    },

    async 'tries more features when those drawn cannot split'() {
      const x = range(60).map((row) => [...Array(9).fill(0), row]);
      const y = range(60).map((row) => Math.floor(row / 15));
      assert.deepEqual(
        (
          await new DecisionTreeClassifier({ engine, maxFeatures: { count: 1 } }).fit(x, y)
        ).predictSync(x),
        y,
      );
    },

    async 'keeps to maxLeaves, best leaf first'() {
      const x = column(range(80));
      const y = range(80).map((row) => [0, 1, 100, 110][Math.floor(row / 20)]);
      const model = await new DecisionTreeRegressor({ engine, maxLeaves: 3 }).fit(x, y);
      assertAllClose(model.predictSync([[0], [30], [50], [70]]), [0.5, 0.5, 100, 110], 1e-4);
    },

    async 'draws the cuts of extra trees evenly in value, not in rank'() {
      // Nine tenths of the rows lie in the first tenth of the range.
      const x = column(range(200).map((row) => (row < 180 ? row / 18 : 10 + (row - 179) * 4.5)));
      const model = await new ExtraTreesRegressor({ engine, nEstimators: 100, maxDepth: 1 }).fit(
        x,
        x.flat(),
      );
      const cuts = range(100).map((index) => model.tree(index)[0].threshold);
      assertClose(total(cuts) / 100, 50, 9, 'mean cut');
      assert.ok(Math.min(...cuts) < 10 && Math.max(...cuts) > 90);
    },

    async 'draws features per split and per tree, and n rows with replacement'() {
      const { normal } = randomOf(0);
      const x = range(300).map(() => range(6).map(normal));
      const y = x.map(([first]) => first);
      const options = { engine, nEstimators: 30, maxDepth: 2, maxBins: 16 };
      const treesOf = async (more) => {
        const model = await new RandomForestRegressor({ ...options, ...more }).fit(x, y);
        return range(30).map((index) => model.tree(index));
      };
      const onFirst = (trees) => trees.filter(([root]) => root.feature === 0).length;
      const all = await treesOf({});
      assert.equal(onFirst(all), 30);
      for (const [root] of all)
        assertAllClose([root.weight, root.count], [300, 300 * (1 - 1 / Math.E)], 25);
      assert.ok(all.every(([root]) => Math.abs(root.weight - 300) < 1e-2));
      assertClose(onFirst(await treesOf({ maxFeatures: 0.5 })), 15, 8);
      const narrow = await treesOf({ maxFeaturesPerEstimator: { count: 1 } });
      assert.ok(
        narrow.every((nodes) => new Set(nodes.flatMap(({ feature }) => feature ?? [])).size === 1),
      );
      assertClose(onFirst(narrow), 5, 5);
    },

    async 'grows forests as good as another engine’s, and predicts their vote'() {
      const [train, test] = [mixedData(1200, 1), mixedData(1200, 2)];
      const options = { nEstimators: 8, maxDepth: 5, maxBins: 32, maxFeatures: 'all' };
      for (const [Model, target, more] of [
        [RandomForestRegressor, 'amount'],
        [RandomForestClassifier, 'three', { voting: 'soft', minSamplesLeaf: 30 }],
      ]) {
        const [model, other] = await Promise.all(
          [engine, yardstickFor(engine)].map((name) =>
            new Model({ ...options, ...more, engine: name }).fit(train.x, train[target]),
          ),
        );
        assert.equal(model.trainingInfo.engine, engine);
        assertClose(
          lossOf(model, test.x, test[target]) / lossOf(other, test.x, test[target]),
          1,
          0.02,
          target,
        );
      }
      const model = await new RandomForestClassifier({ ...options, engine: 'simd' }).fit(
        train.x,
        train.three,
      );
      const expected = model.predictProbaSync(test.x).flat();
      assertAllClose((await model.predictMatrix(test.x, { engine })).data, expected, 1e-6);
      const { data, shape } = model.encode(test.x);
      const tensor = tf.tidy(() => model.predictTensor(tf.tensor2d(data, shape), { engine }));
      assertAllClose(await tensor.data(), expected, 1e-6);
      tensor.dispose();
      model.dispose();
    },

    async 'still fits the other rows of a tree beside a target or weight a million times theirs'() {
      const x = column(range(200));
      const y = range(200).map((row) => Math.floor(row / 50));
      const spiked = await new DecisionTreeRegressor({ engine }).fit(x, y.with(199, 1e6));
      assertAllClose(spiked.predictSync(x).slice(0, 199), y.slice(0, 199), 0.01);
      const sampleWeight = y.map((_, row) => (row === 120 ? 1e6 : 1));
      for (const Model of [DecisionTreeRegressor, DecisionTreeClassifier]) {
        assertAllClose(
          (await new Model({ engine }).fit(x, y, { sampleWeight })).predictSync(x),
          y,
          0.01,
        );
      }
    },
  };
}
