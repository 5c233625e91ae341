// Holds an engine to the contract in src/tree/splitter.ts, one returned split at a time.
import assert from 'node:assert/strict';
import { hashRow } from '../../src/core/random.js';
import { createSplitter as simd } from '../../src/engine/simd/splitter.js';
import { TensorSplitter } from '../../src/engine/tensor/splitter.js';
import { createSplitter as webgpu } from '../../src/engine/webgpu/splitter.js';
import { hasBin } from '../../src/tree/bin-set.js';
import { ALL_ROWS } from '../../src/tree/contract.js';
import { Grower } from '../../src/tree/grower.js';
import { keptNodes, leafParts } from '../../src/tree/growing-node.js';
import { searchNodes } from '../../src/tree/splitter.js';
import { assertAllClose, assertClose } from '../helpers/assert.js';
import { range, total } from '../helpers/data.js';
import {
  bestFirstLeafSizes,
  bestSplit,
  binOf,
  gainOf,
  occupiedBins,
  sumsOf,
  termsAt,
} from './brute-force.js';
import { category, drawOf, MIXED, number, randomTask } from './tasks.js';

/** `divided` spreads the rows over several threads or shards. */
function openSplitter(engine, task, divided) {
  if (engine === 'simd') return simd(task, divided ? 3 : 1);
  if (engine === 'webgpu') return webgpu(task, divided ? 3 * task.table.rows : undefined);
  return new TensorSplitter(task, divided ? 2 * task.table.rows : undefined);
}

async function growTrees(splitter, task, draw = drawOf(task)) {
  await splitter.beginRound(draw.sample ?? ALL_ROWS);
  return new Grower(splitter, task, draw).grow();
}

const neverSplit = (trees) => ({ minGain: new Float64Array(trees).fill(Infinity) });

const listBins = (set) => range(256).filter((bin) => hasBin(set, bin));

function checkSplit(task, rows, terms, node, split, tolerance) {
  const best = bestSplit(task, rows, terms, node.features, node.bounds);
  const checkSums = (actual, own) => {
    const expected = sumsOf(own, terms);
    const size = total(own.map((row) => Math.max(...terms[row].gradients.map(Math.abs))));
    assert.equal(actual.count, expected.count);
    assertClose(actual.hessian, expected.hessian, tolerance * expected.hessian + 1e-7, 'hessian');
    assertAllClose(actual.gradients, expected.gradients, tolerance * size + 1e-6, 'gradient');
  };
  if (best.gain === -Infinity) {
    assert.equal(split.feature, -1);
    return checkSums(split.left, rows);
  }
  assert.notEqual(node.features?.[split.feature], 0);
  const [left, right] = [split.leftBins, split.rightBins].map(listBins);
  assert.deepEqual(
    [...left, ...right].sort((a, b) => a - b),
    occupiedBins(task, rows, terms, split.feature),
  );
  if (!task.table.features[split.feature].categorical) {
    assert.ok(
      left.at(-1) > 0 && right.every((bin) => bin === 0 || bin > left.at(-1)),
      'a threshold separates the sides',
    );
  }
  const isLeft = (row) => left.includes(binOf(task.table, row, split.feature));
  checkSums(split.left, rows.filter(isLeft));
  checkSums(
    split.right,
    rows.filter((row) => !isLeft(row)),
  );
  const gain = gainOf(task, rows, terms, split.feature, new Set(left), node.bounds);
  assertClose(gain, best.gain, 100 * tolerance * Math.abs(best.gain) + 1e-5, 'gain');
}

/** Grows rounds of trees while following every row on the host. Returns the last round's roots. */
async function checkRounds(engine, task, { rounds = 2, divided, overrides } = {}) {
  const splitter = await openSplitter(engine, task, divided);
  const tolerance = engine === 'tensor' ? 1e-4 : 1e-6;
  const scores = range(task.table.rows).map(() => [...task.objective.initialScores]);
  let roots = [];
  try {
    for (let round = 0; round < rounds; round++) {
      const terms = termsAt(task, scores);
      const rowsOf = terms.map(() => range(task.table.rows));
      const watched = {
        slots: splitter.slots,
        lookahead: splitter.lookahead,
        ...overrides,
        beginRound: (drawn) => splitter.beginRound(drawn),
        async step(partitions, builds) {
          for (const { parent, left, right, feature, leftBins } of partitions) {
            const isLeft = (row) => hasBin(leftBins, binOf(task.table, row, feature));
            rowsOf[left.id] = rowsOf[parent.id].filter(isLeft);
            rowsOf[right.id] = rowsOf[parent.id].filter((row) => !isLeft(row));
          }
          const splits = await splitter.step(partitions, builds);
          const nodes = searchNodes(builds);
          assert.equal(splits.length, nodes.length);
          for (const [index, node] of nodes.entries()) {
            checkSplit(task, rowsOf[node.id], terms[node.tree], node, splits[index], tolerance);
          }
          return splits;
        },
      };
      roots = await growTrees(watched, task, drawOf(task, round));

      const leaves = roots.flatMap(keptNodes).filter(({ kept }) => !kept);
      const parts = leaves.flatMap((leaf) => leafParts(leaf).map((part) => ({ part, leaf })));
      const weights = parts.map(({ part }) =>
        total(rowsOf[part.id].map((row) => task.weights?.[row] ?? 1)),
      );
      assertAllClose(
        await splitter.sumWeights(parts.map(({ part }) => part)),
        weights,
        10 * tolerance * task.table.rows,
        'weight',
      );
      const updates = parts.map(({ part, leaf: { sums } }) => ({
        node: part,
        values: sums.gradients.map((gradient) => (-0.3 * gradient) / (sums.hessian + 1)),
      }));
      await splitter.addToScores(updates);
      for (const { node, values } of updates) {
        for (const row of rowsOf[node.id]) {
          for (const [k, value] of values.entries())
            scores[row][node.tree * task.leafWidth + k] += value;
        }
      }
    }
  } finally {
    splitter.dispose();
  }
  assert.ok(
    roots.every((root) => root.kept),
    'every tree has a split',
  );
  return roots;
}

const leafSizes = (root) =>
  keptNodes(root)
    .filter((node) => !node.kept)
    .map(({ sums }) => sums.count)
    .sort((a, b) => a - b);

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
      const splitter = await openSplitter(engine, { ...task, scores }, true);
      try {
        const sample = { seed: 0xdeadbeef, limit: 0xb0000000 };
        const rows = range(9001).filter((row) => hashRow(sample.seed, row) <= sample.limit);
        assertClose(rows.length / 9001, 11 / 16, 0.02, 'share');
        for (const { tree, sums } of await growTrees(splitter, task, { ...drawOf(task), sample })) {
          const expected = total(
            rows.map(
              (row) => scores[tree * 9001 + row] - task.objective.targets[tree * 9001 + row],
            ),
          );
          assertAllClose([sums.count, sums.gradients[0]], [rows.length, expected], 0.5);
        }
      } finally {
        splitter.dispose();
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
      const splitter = await openSplitter(engine, task, true);
      try {
        let weights = range(9001).map((row) => 1 + (row % 3));
        await splitter.setWeights(Float32Array.from(weights));
        const reweighter = splitter.createReweighter();
        for (const [values, rate] of [
          [[1, -1], 0.5],
          [[0, 2], 0.25],
          [[3, 0], 0],
        ]) {
          const [root] = await growTrees(splitter, task);
          assertClose(root.sums.hessian / total(weights), 1, 1e-4, 'total weight');
          await splitter.addToScores([{ node: root, values }]);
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
      } finally {
        splitter.dispose();
      }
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
      return checkRounds(engine, task, { divided: true });
    },

    async 'grows the best-first tree, however expansions are batched and histograms evicted'() {
      const task = randomTask({ rows: 1000, maxLeaves: 14, rules: { minSamplesLeaf: 10 } });
      const [terms] = termsAt(
        task,
        range(1000).map(() => task.objective.initialScores),
      );
      const expected = bestFirstLeafSizes(task, terms);
      for (const overrides of [
        { lookahead: 0 },
        { lookahead: 0.25 },
        { lookahead: 1 },
        { lookahead: 1, slots: 2 },
        { lookahead: 1, slots: 5 },
      ]) {
        const [root] = await checkRounds(engine, task, { rounds: 1, overrides });
        assert.deepEqual(leafSizes(root), expected);
      }
    },

    async 'breaks ties by the lowest feature, then bin'() {
      // Two copies of a feature, on which cutting after bin 1 or after bin 2 gains the same.
      const task = randomTask({ rows: 3072, features: [number(3), number(3)], maxLeaves: 2 });
      for (const row of range(3072)) {
        task.table.bins.set([1 + (row % 3), 1 + (row % 3)], row * task.table.stride);
        task.objective.targets[row] = row % 3 === 1 ? 1 : 0;
      }
      const [{ split }] = await checkRounds(engine, task, { rounds: 1 });
      assert.deepEqual([split.feature, listBins(split.leftBins)], [0, [1]]);
    },
  };
}
