// One model must reach the same leaves on every engine. The reference walks `tree(i)`.
import assert from 'node:assert/strict';
import * as tf from '@tensorflow/tfjs-core';
import { GradientBoostingClassifier, GradientBoostingRegressor } from '../../src/index.js';
import { assertAllClose } from '../helpers/assert.js';
import { mixedData, randomOf, range, total } from '../helpers/data.js';
import { chainModel, walk } from '../helpers/models.js';

function leavesOf(model, records) {
  const trees = range(model.nTrees).map((index) => model.tree(index));
  return records.flatMap((record) => trees.map((nodes) => walk(nodes, model.features, record)));
}

function neighbours(value, FloatArray, IntArray, toInt) {
  return [-1, 0, 1].map((step) => {
    const floats = FloatArray.of(value);
    new IntArray(floats.buffer)[0] += toInt(step);
    return floats[0];
  });
}

const float32Neighbours = (value) => neighbours(value, Float32Array, Int32Array, Number);
const float64Neighbours = (value) => neighbours(value, Float64Array, BigInt64Array, BigInt);

/** Ordinary rows, each with one cell moved on or beside a threshold, or made special. */
function awkwardRows(model, rows, around, specials) {
  const changes = range(model.nTrees)
    .flatMap((index) => model.tree(index))
    .filter((node) => node.threshold !== undefined)
    .flatMap(({ feature, threshold }) =>
      around(threshold).map((value) => ({ [model.features[feature].name]: value })),
    );
  for (const value of specials) changes.push({ a: value }, { b: value }, { sign: value });
  changes.push(
    { town: 'Nowhere' },
    { town: null },
    { steps: 17 },
    { steps: 2.5 },
    { steps: -1 },
    { steps: null },
  );
  return range(Math.max(changes.length, 1200)).map((row) => ({
    ...rows[row % rows.length],
    ...changes[row % changes.length],
  }));
}

/** `sign` is ±1, so that its threshold is 0, whose neighbours are denormal. */
async function fitted(Model, target) {
  const data = mixedData(1500);
  const x = data.x.map((row, index) => ({
    ...row,
    a: Math.fround(row.a),
    b: row.b && Math.fround(row.b),
    sign: data.amount[index] + (index % 3) > 1 ? 1 : -1,
  }));
  const options = { nEstimators: 4, maxLeaves: 16, engine: 'simd', categoricalFeatures: ['steps'] };
  return { x, model: await new Model(options).fit(x, data[target]) };
}

async function read(tensor) {
  const values = await tensor.data();
  tensor.dispose();
  return Array.from(values);
}

function predictTensor(model, { data, shape }, options) {
  return read(tf.tidy(() => model.predictTensor(tf.tensor2d(data, shape), options)));
}

export function predictionCases(engine) {
  const SPECIALS = [Infinity, -Infinity, NaN, 0, -0];
  return {
    async 'reaches the same leaves for float64 values on and beside thresholds'() {
      const { x, model } = await fitted(GradientBoostingRegressor, 'amount');
      const around = (value) => [...float64Neighbours(value), ...float32Neighbours(value)];
      const rows = awkwardRows(model, x, around, [...SPECIALS, 1.7e308, -1.7e308, 5e-324]);
      const result = await model.predictMatrix(rows, { engine, output: 'leaf' });
      assert.deepEqual(
        [result.engine, result.backend, result.shape],
        [engine, tf.getBackend(), [rows.length, 4]],
      );
      assert.deepEqual(Array.from(result.data), leavesOf(model, rows));
      model.dispose();
    },

    async 'reaches the same leaves for float32 values, in a Matrix and in a tensor'() {
      const { x, model } = await fitted(GradientBoostingClassifier, 'three');
      const rows = awkwardRows(model, x, float32Neighbours, SPECIALS);
      const options = { engine, output: 'leaf' };
      assert.deepEqual(
        Array.from((await model.predictMatrix(model.encode(rows), options)).data),
        leavesOf(model, rows),
      );
      // Stock ops flush a tensor's denormals to zero before the library sees them.
      const isDenormal = (value) =>
        typeof value === 'number' && value !== 0 && Math.abs(value) < 2 ** -126;
      const kept = rows.filter(
        (row) => engine !== 'tensor' || !Object.values(row).some(isDenormal),
      );
      assert.deepEqual(
        await predictTensor(model, model.encode(kept), options),
        leavesOf(model, kept),
      );
      model.dispose();
    },

    async 'reads int32, bool and cast tensors by value'() {
      const x = range(2000).map((row) => [row % 2]);
      const model = await new GradientBoostingRegressor({
        nEstimators: 1,
        learningRate: 1,
        engine: 'simd',
      }).fit(x, x.flat());
      for (const dtype of ['int32', 'bool']) {
        for (const prepare of [(tensor) => tensor, (tensor) => tf.cast(tensor, 'float32')]) {
          const result = tf.tidy(() =>
            model.predictTensor(prepare(tf.tensor2d(x, [2000, 1], dtype)), { engine }),
          );
          assertAllClose(await read(result), x.flat(), 1e-6, dtype);
        }
      }
      model.dispose();
    },

    async 'treats a code that names no category as missing'() {
      const { x, model } = await fitted(GradientBoostingRegressor, 'amount');
      const matrix = model.encode(x);
      const town = model.features.findIndex(({ name }) => name === 'town');
      for (const row of range(x.length))
        matrix.data[row * matrix.shape[1] + town] = [7, -1, 1.5, 1e9, Infinity][row % 5];
      const expected = leavesOf(
        model,
        x.map((row) => ({ ...row, town: null })),
      );
      assert.deepEqual(
        Array.from((await model.predictMatrix(matrix, { engine, output: 'leaf' })).data),
        expected,
      );
      assert.deepEqual(await predictTensor(model, matrix, { engine, output: 'leaf' }), expected);
      model.dispose();
    },

    async 'gives the baseline plus the leaves, through the link'() {
      const targets = [
        [GradientBoostingRegressor, 'amount', (raw) => raw],
        [
          GradientBoostingClassifier,
          'binary',
          ([raw]) => [1 / (1 + Math.exp(raw)), 1 / (1 + Math.exp(-raw))],
        ],
        [
          GradientBoostingClassifier,
          'three',
          (raw) => raw.map((value) => Math.exp(value) / total(raw.map(Math.exp))),
        ],
      ];
      for (const [Model, target, link] of targets) {
        const { x, model } = await fitted(Model, target);
        const { baseline } = model.toJSON().model;
        const trees = range(3 * baseline.length).map((index) => model.tree(index));
        const raw = x.map((row) => {
          const values = trees.map((nodes) => nodes[walk(nodes, model.features, row)].value[0]);
          return baseline.map(
            (base, k) => base + total(values.filter((_, tree) => tree % baseline.length === k)),
          );
        });
        for (const [output, expected] of [
          ['raw', raw.flat()],
          ['value', raw.flatMap(link)],
        ]) {
          const options = { engine, output, iterations: 3 };
          assertAllClose((await model.predictMatrix(x, options)).data, expected, 1e-5, output);
          assertAllClose(
            await predictTensor(model, model.encode(x), options),
            expected,
            1e-5,
            output,
          );
        }
        model.dispose();
      }
    },

    async 'follows a category set whose rarest levels share a bin'() {
      const { below, normal } = randomOf(1);
      const x = range(3000).map(() => ({ level: `L${below(1 + below(400))}` }));
      const y = x.map(({ level }) => (Number(level.slice(1)) % 4) + normal());
      const model = await new GradientBoostingRegressor({ nEstimators: 3, engine: 'simd' }).fit(
        x,
        y,
      );
      assert.ok(model.features[0].categories.length > 255);
      assert.deepEqual(
        Array.from((await model.predictMatrix(x, { engine, output: 'leaf' })).data),
        leavesOf(model, x),
      );
      model.dispose();
    },

    async 'walks a tree 5,000 levels deep'() {
      const model = chainModel(5000);
      const values = [...range(90).map((index) => 55 * index), 4999, 6000];
      const result = await model.predictMatrix(
        values.map((value) => [value]),
        { engine },
      );
      assert.deepEqual(
        Array.from(result.data),
        values.map((value) => Math.min(value, 5000)),
      );
      model.dispose();
    },

    async 'gives an empty result for zero rows'() {
      const { model } = await fitted(GradientBoostingClassifier, 'three');
      assert.deepEqual(await model.predict([], { engine }), []);
      assert.deepEqual((await model.predictMatrix([], { engine })).shape, [0, 3]);
      assert.deepEqual(
        tf.tidy(() => model.predictTensor(tf.zeros([0, 5]), { engine }).shape),
        [0, 3],
      );
    },

    async 'keeps a constant number of tensors, and none after dispose'() {
      const { x, model } = await fitted(GradientBoostingClassifier, 'binary');
      const before = tf.memory().numTensors;
      const use = async () => [
        await predictTensor(model, model.encode(x), { engine }),
        await model.predictProba(x, { engine }),
      ];
      const first = await use();
      const cached = tf.memory().numTensors;
      await use();
      assert.equal(tf.memory().numTensors, cached);
      model.dispose();
      assert.equal(tf.memory().numTensors, before);
      assert.deepEqual(await use(), first);
      model.dispose();
    },
  };
}
