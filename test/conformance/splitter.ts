// Holds an engine to the definition of a best split in src/tree/splitter.ts, and to best-first order.
import assert from 'node:assert/strict';
import { hashRow } from '../../src/core/random.js';
import { assertAllClose, assertClose } from '../helpers/assert.js';
import { range, total } from '../helpers/data.js';
import { bestFirstLeafSizes, termsAt } from './brute-force.js';
import { checkRounds, listBins } from './check-rounds.js';
import { category, drawOf, MIXED, number, randomTask } from './tasks.js';
import { startingScores, withTrainer } from './trainers.js';

const neverSplit = (trees) => ({ minGain: new Float64Array(trees).fill(Infinity) });
const DIVIDED = { divided: true };

/** Ways to batch a tree's expansions. On `webgpu`, 2 histograms leave no slot, and 4 one job a wave. */
function batchings(engine, { table }) {
  const histogram = table.features.length * 5 * 256 * 4;
  if (engine === 'webgpu')
    return [2, 4, 9, 1000].map((count) => ({ budgets: { histogramBytes: count * histogram } }));
  // On one thread `simd` expands one node in a step, and on several it looks ahead.
  if (engine === 'simd')
    return [2, 5, undefined].flatMap((slots) => [{ slots }, { slots, divided: true }]);
  return [2, 5, 8, undefined].map((nodesPerStep) => ({ nodesPerStep }));
}

const REGULARISED = { l2: 1.5, minSamplesLeaf: 15, minHessian: 2, categorySmoothing: 10 };

const TASKS = {
  'numbers, categories and missing values': {},
  'weights, some of them 0': { weighted: true },
  'l2, leaf limits and smoothing': { weighted: true, rules: REGULARISED },
  'binary log loss': { loss: 'binaryLogLoss', weighted: true, rules: REGULARISED },
  'several trees in a round': {
    loss: 'softmaxLogLoss',
    columns: 3,
    weighted: true,
    rules: REGULARISED,
    maxLeaves: 4,
  },
  'Poisson loss': { loss: 'poisson', maxLeaves: 4, rules: REGULARISED },
  'Tweedie loss': { loss: 'tweedie', maxLeaves: 4, rules: REGULARISED },
  'gamma loss': { loss: 'gamma', maxLeaves: 4, rules: REGULARISED },
  'an L1 penalty': { weighted: true, rules: { ...REGULARISED, l1: 30 } },
  'monotone constraints': {
    maxLeaves: 12,
    monotone: Int8Array.of(1, 0, -1, -1, 0, 1),
    rules: { ...REGULARISED, l1: 2 },
  },
  'vector leaves': { columns: 3, leafWidth: 3, weighted: true },
  'several trees with vector leaves': { columns: 4, leafWidth: 2, maxLeaves: 4 },
  'a mean 300 deviations from zero': {
    offset: 1000,
    features: MIXED.filter((each) => !each.categorical),
  },
  'all 255 bins': {
    features: [number(255, 0.05), category(255, 0.05)],
    rules: REGULARISED,
    weighted: true,
    maxLeaves: 4,
  },
  'more features than a task or workgroup takes': {
    rows: 600,
    features: range(37).map((i) => number(2 + (i % 5), 0.1)),
  },
  'nodes too small to split': { rows: 40, maxLeaves: 40, rules: { minSamplesLeaf: 4 } },
};

export function splitterCases(engine) {
  const cases = {};
  for (const [seed, [name, settings]] of Object.entries(TASKS).entries()) {
    cases[`finds the best splits: ${name}`] = () =>
      checkRounds(engine, randomTask({ seed, ...settings }));
  }
  return {
    ...cases,

    'finds the best splits among the features drawn for each node': () =>
      checkRounds(engine, randomTask({ maxLeaves: 12, policy: { featuresPerNode: 3 } })),

    async 'finds the best of the cuts drawn for each node'() {
      // Uneven places with few bits, so that every engine's arithmetic on them is exact.
      const binPositions = Float32Array.from(
        range(256 * MIXED.length),
        (_, i) => (i % 256) ** 2 / 2 ** 16,
      );
      for (const width of [1, 2]) {
        const task = randomTask({
          maxLeaves: 12,
          columns: width,
          leafWidth: width,
          weighted: true,
          policy: { randomCuts: binPositions, featuresPerNode: 5 },
        });
        await checkRounds(engine, task);
      }
    },

    async 'starts from given scores, and sums only the sampled rows, across threads and shards'() {
      const task = randomTask({
        rows: 9001,
        features: [number(2)],
        columns: 2,
        policy: neverSplit(2),
      });
      const scores = Float32Array.from(range(2 * 9001), (i) => i % 7);
      const sample = { seed: 0xdeadbeef, limit: 0xb0000000 };
      const rows = range(9001).filter((row) => hashRow(sample.seed, row) <= sample.limit);
      assertClose(rows.length / 9001, 11 / 16, 0.02, 'share');
      const grow = (trainer) => trainer.grow({ ...drawOf(task), sample });
      const { count, gradient } = await withTrainer(engine, { ...task, scores }, grow, DIVIDED);
      for (const tree of [0, 1]) {
        const expected = total(
          rows.map((row) => scores[tree * 9001 + row] - task.objective.targets[tree * 9001 + row]),
        );
        assertAllClose([count[tree], gradient[tree]], [rows.length, expected], 0.5);
      }
    },

    async 'takes new weights, and reweights rows by their errors, across threads and shards'() {
      const task = randomTask({
        rows: 9001,
        features: [number(2)],
        columns: 2,
        leafWidth: 2,
        weighted: true,
        policy: neverSplit(1),
      });
      task.objective.initialScores.fill(0);
      const reweight = async (trainer) => {
        let weights = range(9001).map((row) => 1 + (row % 3));
        await trainer.grow({ ...drawOf(task), weights: Float32Array.from(weights) });
        const reweighter = trainer.rows.createReweighter();
        for (const [values, rate] of [
          [[1, -1], 0.5],
          [[0, 2], 0.25],
          [[3, 0], 0],
        ]) {
          const { hessian } = await trainer.grow(drawOf(task));
          assertClose(hessian[0] / total(weights), 1, 1e-4, 'total weight');
          await trainer.commit(Float64Array.from(values));
          const errors = range(9001).map((row) =>
            Math.max(
              ...values.map((value, k) => Math.abs(value - task.objective.targets[k * 9001 + row])),
            ),
          );
          const { largest, mean } = await reweighter.measure();
          assertAllClose(
            [largest, mean],
            [
              Math.max(...errors),
              total(errors.map((error, row) => error * weights[row])) / total(weights),
            ],
            1e-3,
          );
          await reweighter.reweight(rate);
          const raised = weights.map((weight, row) => weight * Math.exp(rate * errors[row]));
          const top = Math.max(...raised);
          weights = raised.map((weight) => weight / top);
        }
      };
      await withTrainer(engine, task, reweight, DIVIDED);
    },

    'sums exactly across threads, shards and carries': () => {
      // Few bins and many rows: each cell's low word overflows many times, in both directions.
      const features = [number(3, 0.1), category(3), number(1, 0.01)];
      const task = randomTask({
        rows: engine === 'tensor' ? 8000 : 70_000,
        features,
        columns: 2,
        maxLeaves: 4,
        weighted: true,
      });
      return checkRounds(engine, task, DIVIDED);
    },

    async 'grows the best-first tree, however expansions are batched and histograms evicted'() {
      const task = randomTask({ rows: 1000, maxLeaves: 14, rules: { minSamplesLeaf: 10 } });
      const [terms] = termsAt(task, startingScores(task));
      const expected = bestFirstLeafSizes(task, terms);
      for (const settings of batchings(engine, task)) {
        const { leafSizes } = await checkRounds(engine, task, { rounds: 1, ...settings });
        assert.deepEqual(leafSizes, expected);
      }
    },

    async 'breaks ties by the lowest feature, then bin'() {
      // Two copies of a feature, on which cutting after bin 1 or after bin 2 gains the same.
      const task = randomTask({ rows: 3072, features: [number(3), number(3)], maxLeaves: 2 });
      for (const row of range(3072)) {
        task.table.bins.set([1 + (row % 3), 1 + (row % 3)], row * task.table.stride);
        task.objective.targets[row] = row % 3 === 1 ? 1 : 0;
      }
      const [split] = (await checkRounds(engine, task, { rounds: 1 })).splits;
      assert.deepEqual([split.feature, listBins(split.leftBins)], [0, [1]]);
    },
  };
}
