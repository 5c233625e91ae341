// How the webgpu engine tiles, cuts and overlaps a prediction. The reference walks `tree(i)`.
import assert from 'node:assert/strict';
import * as tf from '@tensorflow/tfjs-core';
import { ResidentForest } from '../../src/engine/resident-forest.js';
import { planTraversal } from '../../src/engine/webgpu/traversal-plan.js';
import { readAdditiveModel } from '../../src/format/forest.js';
import { fromJSON } from '../../src/index.js';
import { abortEverywhere } from '../helpers/abort.js';
import { randomOf, range, total } from '../helpers/data.js';
import { withEvents } from '../helpers/gpu-events.js';
import { chainModel, walk } from '../helpers/models.js';

const engine = 'webgpu';
/** The most node visits that a submission may make, and the most in a row that one lane may. */
const [STEPS_PER_SUBMISSION, STEPS_PER_LANE] = [2 ** 28, 2 ** 15];
const CATEGORIES = range(40).map((code) => `c${code}`);

/** A regressor of full trees with random splits and leaves. Every seventh feature is a category. */
function randomModel({
  features,
  rounds,
  depth,
  groups = 1,
  leafWidth = 1,
  used = range(features),
}) {
  const { below, normal } = randomOf(features + rounds);
  const isCategory = (feature) => feature % 7 === 6;
  const nodes = range(2 ** (depth + 1) - 1);
  const trees = range(rounds * groups).map(() => {
    const feature = nodes.map((node) => (node < nodes.length >> 1 ? used[below(used.length)] : -1));
    return {
      feature,
      left: nodes.map((node) => (feature[node] < 0 ? 0 : 2 * node + 1)),
      threshold: nodes.map(() => normal()),
      missingLeft: nodes.map(() => below(2)),
      setStart: feature.map((each) => (isCategory(each) ? 0 : -1)),
      sets: [40, below(2 ** 32), below(2 ** 8)],
      value: range(nodes.length * leafWidth).map(() => Math.fround(Math.tanh(normal()))),
      count: nodes.map(() => 1),
      weight: nodes.map(() => 1),
      gain: nodes.map(() => 0),
    };
  });
  const width = groups * leafWidth;
  return fromJSON({
    ...chainModel(1).toJSON(),
    features: range(features).map((feature) => ({
      name: `f${feature}`,
      ...(isCategory(feature) ? { type: 'category', categories: CATEGORIES } : { type: 'number' }),
    })),
    outputs: { width, multiOutput: width > 1 },
    model: { link: 'identity', baseline: Array(width).fill(0), groups, leafWidth, trees },
  });
}

/** Checks a model's leaves, and its sums to the last bit, on random rows. Returns the sums' events. */
async function checkAgainstWalk(model, rows) {
  const { below, normal } = randomOf(rows);
  const cell = ({ categories }) => (categories ? categories[below(40)] : Math.fround(normal()));
  const records = range(rows).map(() =>
    Object.fromEntries(model.features.map((each) => [each.name, below(10) ? cell(each) : null])),
  );
  const { groups, leafWidth } = model.toJSON().model;
  const trees = range(model.nTrees).map((index) => model.tree(index));
  const leaves = records.map((row) => trees.map((nodes) => walk(nodes, model.features, row)));
  const sums = leaves.flatMap((reached) => {
    const sum = new Float32Array(groups * leafWidth);
    for (const [tree, leaf] of reached.entries()) {
      for (const [k, value] of trees[tree][leaf].value.entries())
        sum[(tree % groups) * leafWidth + k] += value;
    }
    return Array.from(sum);
  });
  const predict = async (x, output) =>
    Array.from((await model.predictMatrix(x, { engine, output })).data);
  assert.deepEqual(await predict(records, 'leaf'), leaves.flat());
  const events = await withEvents(async () =>
    assert.deepEqual(await predict(model.encode(records), 'raw'), sums),
  );
  model.dispose();
  return events;
}

/** The submissions' dispatches of the prediction kernel, of which each must have at most one. */
function traversals(events) {
  const lists = events.map(({ dispatches = [] }) =>
    dispatches.filter(({ name }) => name === 'traverse'),
  );
  assert.ok(lists.every(({ length }) => length <= 1));
  return lists.flat();
}

/** A model whose trees are chains of these depths. Each round has a tree for each of `groups` outputs. */
function chains(depths, groups = 1) {
  const byDepth = new Map([...new Set(depths)].map((depth) => [depth, chainModel(depth).toJSON()]));
  const trees = depths.map((depth) => byDepth.get(depth).model.trees[0]);
  const json = byDepth.get(depths[0]);
  return fromJSON({
    ...json,
    outputs: { width: groups, multiOutput: groups > 1 },
    model: { ...json.model, baseline: Array(groups).fill(0), groups, trees },
  });
}

/** Predicts `values` with `chains(depths, groups)`, checks the result, and returns the dispatches. */
async function checkChains(depths, values, groups = 1) {
  const model = chains(depths, groups);
  const expected = new Float32Array(values.length * groups);
  for (const [tree, depth] of depths.entries()) {
    for (let row = 0; row < values.length; row++)
      expected[row * groups + (tree % groups)] += Math.min(values[row], depth);
  }
  const events = await withEvents(async () => {
    const result = tf.tidy(() =>
      model.predictTensor(tf.tensor2d(values, [values.length, 1]), { engine }),
    );
    assert.deepEqual(await result.data(), expected);
    result.dispose();
  });
  model.dispose();
  return traversals(events);
}

/** A job of six pieces, with its predictions. */
function sixPieces() {
  const [rows, features] = [5 * 2 ** 12 + 100, 2 ** 10];
  const json = chainModel(3).toJSON();
  json.features = range(features).map((index) => ({ name: `f${index}`, type: 'number' }));
  const x = { data: new Float32Array(rows * features), shape: [rows, features] };
  // The offset makes each piece's results differ from its neighbours'.
  const expected = Float64Array.from(range(rows), (row) => (row + (row >> 12)) % 4);
  for (const [row, value] of expected.entries()) x.data[row * features] = value;
  return { model: fromJSON(json), x, expected };
}

const count = (events, kind) => events.filter((event) => event.kind === kind).length;

export const webgpuPredictionCases = {
  async 'predicts from tiles that are short, full or too narrow for the features'() {
    for (const [features, rows] of [
      [1, 1],
      [28, 63],
      [33, 65],
      [64, 128],
      [65, 130],
      [500, 200],
    ])
      await checkAgainstWalk(randomModel({ features, rounds: 40, depth: 4 }), rows);
    const sparse = { features: 5000, used: [4999, 3, 2500, 6], rounds: 5, depth: 3 };
    await checkAgainstWalk(randomModel(sparse), 70);
    await checkAgainstWalk(randomModel({ features: 3, rounds: 2, depth: 0 }), 70);
  },

  async 'sums wide leaves and several groups, in one pass or in many'() {
    await checkAgainstWalk(randomModel({ features: 9, rounds: 3, depth: 3, leafWidth: 1000 }), 70);
    const shape = { features: 9, rounds: 1300, depth: 1, groups: 2, leafWidth: 67 };
    const events = await checkAgainstWalk(randomModel(shape), 70);
    assert.ok(traversals(events).length > 1);
  },

  async 'splits few rows by trees, and gives the same sums to the last bit'() {
    const events = await checkAgainstWalk(
      randomModel({ features: 8, rounds: 20_000, depth: 2 }),
      3,
    );
    // A walk reads three nodes.
    assert.ok(traversals(events).length >= (20_000 * 3) / STEPS_PER_LANE);
  },

  async 'pauses in a tree that is too deep for one submission'() {
    const depths = [3, 5, 70_000, 2, 4, 6];
    const values = [0, 4, 32_000, 33_000, 69_999, 80_000];
    assert.ok((await checkChains(depths, values, 2)).length >= 2 + 70_000 / STEPS_PER_LANE);

    const model = chains(depths, 2);
    const x = values.map((value) => [value]);
    const leafOf = (value, depth) => (value < depth ? 2 * value + 1 : 2 * depth);
    assert.deepEqual(
      Array.from((await model.predictMatrix(x, { engine, output: 'leaf' })).data),
      values.flatMap((value) => depths.map((depth) => leafOf(value, depth))),
    );
    model.dispose();
  },

  async 'bounds each submission by rows × depth'() {
    // Few rows go far down, so the test is quick. The engine cannot know that.
    const values = range(300_000).map((row) => (row % 997 === 0 ? row % 6001 : row % 3));
    for (const depths of [[5000], Array(200).fill(200)]) {
      const rows = depths.length > 1 ? 20_000 : values.length;
      const dispatches = await checkChains(depths, values.slice(0, rows));
      // Dispatches on the same rows share the trees' levels. A row of this input is 4 bytes.
      const inputs = dispatches.map(({ bindings }) => bindings[1]);
      for (const { offset, size } of inputs) {
        const passes = inputs.filter((other) => other.offset === offset).length;
        assert.ok(((size / 4) * depths[0] * depths.length) / passes <= STEPS_PER_SUBMISSION);
      }
    }
  },

  'bounds each submission by rows × leaf width'() {
    // A job that reaches the bound through its leaves would take long here, so this checks its plan.
    const model = randomModel({ features: 4, rounds: 20, depth: 1, leafWidth: 4000 });
    const { forest } = readAdditiveModel(model.toJSON().model, 'model', model.features);
    const request = { trees: 20, leaves: false };
    const plan = planTraversal(new ResidentForest(forest), request, 1e5, 1e5);
    const trees = plan.passes.map(({ firstRound, endRound }) => endRound - firstRound);
    assert.equal(total(trees), 20);
    assert.ok(plan.rowsPerDispatch * Math.max(...trees) * 4000 <= STEPS_PER_SUBMISSION);
  },

  async 'takes a typical booster through 200,000 rows in at most two submissions'() {
    // Leaf-wise trees of 31 leaves are about 10 levels deep.
    const values = range(200_000).map((row) => row % 3);
    assert.ok((await checkChains(Array(100).fill(10), values)).length <= 2);
  },

  async 'keeps four pieces of host input in flight while readbacks are slow'() {
    const { model, x, expected } = sixPieces();
    // A readback arrives only once three later ones, or the last, have been asked for. An engine that
    // waits any earlier gets no answer, so this case then times out.
    const { mapAsync } = GPUBuffer.prototype;
    const held = [];
    GPUBuffer.prototype.mapAsync = async function (...args) {
      const released = new Promise((resolve) => held.push(resolve));
      for (const release of held.length === 6 ? held : held.slice(0, -3)) release();
      await Promise.all([released, mapAsync.apply(this, args)]);
    };
    let most = 0;
    await withEvents(
      async () => assert.deepEqual((await model.predictMatrix(x, { engine })).data, expected),
      (events) => {
        most = Math.max(most, traversals(events).length - count(events, 'read'));
      },
    ).finally(() => Object.assign(GPUBuffer.prototype, { mapAsync }));
    model.dispose();
    assert.equal(most, 4);
  },

  async 'leaves no piece behind wherever a prediction is aborted'() {
    const { model, x } = sixPieces();
    await model.predictMatrix(x, { engine });
    const tensors = tf.memory().numTensors;
    const moments = await abortEverywhere(
      (signal) => model.predictMatrix(x, { engine, signal }),
      () => assert.equal(tf.memory().numTensors, tensors),
    );
    model.dispose();
    assert.ok(moments > 6);
  },

  async 'rejects once, and leaves no piece behind, if a later piece fails'() {
    const { model, x, expected } = sixPieces();
    const { device } = tf.backend();
    const failing = withEvents(
      () => model.predictMatrix(x, { engine }),
      (events) => {
        // A buffer with no usage is a validation error, which falls in the second piece's scope.
        if (events.at(-1).kind === 'map' && count(events, 'map') === 2)
          device.createBuffer({ size: 4, usage: 0 });
      },
    );
    await assert.rejects(failing, { code: 'ENGINE_FAILED' });
    assert.deepEqual((await model.predictMatrix(x, { engine })).data, expected);
    model.dispose();
  },
};
