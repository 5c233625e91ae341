// What a fit on the webgpu engine asks of the device. These are counts, so they hold on any driver.
import assert from 'node:assert/strict';
import * as tf from '@tensorflow/tfjs-core';
import { allocateTable } from '../../src/data/binned-table.js';
import {
  AdaBoostClassifier,
  ExtraTreesRegressor,
  GradientBoostingClassifier,
  GradientBoostingRegressor,
  RandomForestClassifier,
} from '../../src/index.js';
import { mixedData, normalData, range, total } from '../helpers/data.js';
import { withEvents } from '../helpers/gpu-events.js';
import { withTraffic } from '../helpers/gpu-traffic.js';
import { drawOf, randomTask } from './tasks.js';
import { withBudgets, withTrainer } from './trainers.js';

const engine = 'webgpu';

/** Waits, new bind groups and dispatches for each of `nEstimators`, set-up included. */
async function countsPerRound(Model, options, x, y, fitOptions) {
  const model = new Model({ engine, nEstimators: 40, ...options });
  const traffic = await withTraffic(() => model.fit(x, y, fitOptions));
  const rounds = model.trainingInfo.history.length;
  assert.equal(rounds, model.options.nEstimators);
  const [waits, bindGroups, dispatches] = ['readbacks', 'bindGroups', 'dispatches'].map(
    (key) => traffic[key] / rounds,
  );
  const text = `${waits} waits, ${bindGroups} bind groups, ${dispatches} dispatches`;
  return { model, waits, bindGroups, dispatches, text };
}

const mixed = mixedData(4000);
const held = mixedData(500, 1);
const positive = mixed.amount.map(Math.exp);
const everything = {
  subsample: 0.7,
  maxFeatures: 0.75,
  monotoneConstraints: { steps: 1 },
  interactionConstraints: [
    ['a', 'town'],
    ['b', 'steps', 'town'],
  ],
};

const BOOSTERS = {
  'squared error': [GradientBoostingRegressor, {}, mixed.amount],
  'log loss': [GradientBoostingClassifier, {}, mixed.binary],
  'Poisson loss': [GradientBoostingRegressor, { loss: 'poisson' }, positive],
  'Tweedie loss': [GradientBoostingRegressor, { loss: 'tweedie' }, positive],
  'gamma loss': [GradientBoostingRegressor, { loss: 'gamma' }, positive],
  'weights, sampling, constraints and validation': [
    GradientBoostingClassifier,
    everything,
    mixed.binary,
    {
      sampleWeight: range(4000).map((row) => 1 + (row % 3)),
      validation: { x: held.x, y: held.binary },
    },
  ],
};

const boosterCases = Object.entries(BOOSTERS).map(([name, [Model, options, y, fitOptions]]) => [
  `takes at most 0.5 waits, 3 bind groups and 70 dispatches a round: ${name}`,
  async () => {
    const counts = await countsPerRound(Model, options, mixed.x, y, fitOptions);
    const { model, waits, bindGroups, dispatches, text } = counts;
    assert.ok(range(40).every((index) => model.tree(index).length === 61));
    assert.ok(waits > 0 && waits <= 0.5 && bindGroups <= 3 && dispatches <= 70, text);
    return text;
  },
]);

/** The bytes that cross in the second half of a fit, for each round. */
async function bytesPerRound({ x, y }, options) {
  const marks = [];
  const model = new GradientBoostingClassifier({ engine, nEstimators: 8, ...options });
  await withTraffic((traffic) =>
    model.fit(x, y, {
      validation: { x, y },
      onProgress: () => marks.push(traffic.bytesRead + traffic.bytesWritten),
    }),
  );
  return (marks[7] - marks[0]) / 7;
}

export const webgpuTrafficCases = {
  ...Object.fromEntries(boosterCases),

  async 'takes at most 1 wait and 100 dispatches a round for six classes'() {
    const y = mixed.amount.map((value) => Math.max(-3, Math.min(Math.round(2 * value), 2)));
    const counts = await countsPerRound(GradientBoostingClassifier, {}, mixed.x, y);
    assert.equal(counts.model.nTrees, 240);
    assert.ok(counts.waits <= 1 && counts.bindGroups <= 3 && counts.dispatches <= 100, counts.text);
    return counts.text;
  },

  async 'takes at most 1 wait and 120 dispatches a round for a tree of 255 leaves'() {
    const { x, y } = normalData(30_000, 6);
    const options = { nEstimators: 8, maxLeaves: 255, maxBins: 63 };
    const counts = await countsPerRound(GradientBoostingClassifier, options, x, y);
    assert.ok(range(8).every((index) => counts.model.tree(index).length === 509));
    assert.ok(counts.waits <= 1 && counts.dispatches <= 120, counts.text);
    return counts.text;
  },

  async 'waits at most once a tree in a forest of full trees'() {
    const { x, three, amount } = mixedData(2000);
    const options = { nEstimators: 10, maxBins: 63 };
    const counts = [
      await countsPerRound(RandomForestClassifier, { ...options, oob: true }, x, three),
      await countsPerRound(ExtraTreesRegressor, { ...options, minSamplesLeaf: 3 }, x, amount),
    ];
    for (const { model, waits, text } of counts)
      assert.ok(model.tree(9).length > 500 && waits <= 1, text);
    return counts.map(({ text }) => text).join('; ');
  },

  async 'waits at most once a tree in a small forest of many classes, which takes many waves'() {
    const { x } = normalData(3000, 16);
    const y = range(3000).map((row) => Math.floor(9 * (x.data[16 * row] + 9) + (row % 3)) % 26);
    const counts = await countsPerRound(RandomForestClassifier, { nEstimators: 4 }, x, y);
    assert.ok(counts.dispatches > 100 && counts.waits <= 1, counts.text);
    return counts.text;
  },

  async 'stops about once a round to grow a tree for the host'() {
    // A round of either also reads one result that the host needs: AdaBoost's errors, or the loss.
    const loss = {
      loss: (y, raw) => tf.div(tf.squaredDifference(y, raw), 2),
      gradient: (y, raw) => tf.sub(raw, y),
      hessian: (_, raw) => tf.onesLike(raw),
    };
    const waits = [];
    for (const [model, y] of [
      [new AdaBoostClassifier({ engine, nEstimators: 21 }), mixed.binary],
      [new GradientBoostingRegressor({ engine, nEstimators: 21, loss }), mixed.amount],
    ]) {
      // The count starts after the first round, since a custom loss is searched for its baseline before it.
      const marks = [];
      await withTraffic((traffic) =>
        model.fit(mixed.x, y, { onProgress: () => marks.push(traffic.readbacks) }),
      );
      waits.push((marks[20] - marks[0]) / 20);
    }
    assert.ok(
      waits.every((each) => each >= 2 && each <= 2.2),
      `${waits}`,
    );
    return `${waits.join(' and ')} waits`;
  },

  async 'repeats four dispatches, and makes no buffer, bind group or pipeline after the first round'() {
    const model = new GradientBoostingClassifier({ engine, nEstimators: 12 });
    const marks = [];
    const events = await withEvents(() =>
      withTraffic((traffic) =>
        model.fit(mixed.x, mixed.binary, {
          onProgress: () => marks.push([traffic.created, traffic.bindGroups, traffic.pipelines]),
        }),
      ),
    );
    const wave = ['plan', 'move', 'build', 'search'];
    const kernels = events.flatMap(({ dispatches = [] }) => dispatches.map(({ name }) => name));
    const fromFirstWave = kernels.slice(kernels.indexOf('plan'));
    assert.ok(fromFirstWave.length > 12 * 5 * wave.length);
    assert.ok(fromFirstWave.every((kernel, index) => kernel === wave[index % 4]));
    assert.deepEqual(marks.at(-1), marks[0]);
  },

  async 'moves the same bytes per round for 32 times the rows'() {
    // Repeating the rows gives the same trees, so any difference would be due to their number.
    const { x, y } = normalData(5000, 6);
    const data = Float32Array.from({ length: 32 * x.data.length }, (_, i) => x.data[i % 30_000]);
    const repeated = {
      x: { data, shape: [160_000, 6] },
      y: range(160_000).map((row) => y[row % 5000]),
    };
    const options = { l2: 0, maxBins: 16 };
    const [before, after] = await withBudgets({ batchWaves: 12 }, async () => [
      await bytesPerRound({ x, y }, { ...options, minSamplesLeaf: 20 }),
      await bytesPerRound(repeated, { ...options, minSamplesLeaf: 640 }),
    ]);
    assert.ok(
      before > 1000 && before < 40_000 && after <= 1.02 * before,
      `${before} then ${after} bytes`,
    );
    return `${Math.round(before)} bytes at 5,000 rows, ${Math.round(after)} at 160,000`;
  },

  async "frees the host's bins once they are uploaded"() {
    const task = randomTask({});
    const table = allocateTable(task.table.rows, task.table.features, true);
    table.bins.set(task.table.bins);
    const grow = (trainer) => trainer.grow(drawOf(task));
    const nodes = await withTrainer(engine, { ...task, table }, (trainer) => {
      assert.equal(table.bins.buffer.byteLength, 0);
      return grow(trainer);
    });
    assert.deepEqual(nodes, await withTrainer(engine, task, grow));
  },

  async 'keeps the cells that one submission can visit within the budget, however large the table'() {
    const { x, y } = normalData(40_000, 24);
    const budget = 2 ** 18;
    const model = new GradientBoostingClassifier({ engine, nEstimators: 2, maxLeaves: 4 });
    const events = await withBudgets({ submissionWork: budget }, () =>
      withEvents(() => model.fit(x, y)),
    );
    // A build can visit each byte of the bins that it binds.
    const cellsOf = ({ bindings }) =>
      total(bindings.map(({ buffer }) => (buffer.label === 'bins' ? buffer.size : 0)));
    const cells = events.map(({ dispatches = [] }) =>
      total(dispatches.filter(({ name }) => name === 'build').map(cellsOf)),
    );
    assert.ok(total(cells) > 10 * x.data.length);
    assert.ok(Math.max(...cells) <= budget, `${Math.max(...cells)} cells`);
  },
};
