// The webgpu engine grows trees in its own kernels. They must be the grower's trees, however the work is cut up.
import assert from 'node:assert/strict';
import { chosenBudgets, GPU_BUDGETS } from '../../src/engine/webgpu/budgets.js';
import { Gpu } from '../../src/engine/webgpu/gpu.js';
import { layOut } from '../../src/engine/webgpu/training/layout.js';
import {
  AdaBoostRegressor,
  DecisionTreeRegressor,
  ExtraTreesClassifier,
  GradientBoostingClassifier,
  GradientBoostingRegressor,
  RandomForestRegressor,
} from '../../src/index.js';
import { assertAllClose } from '../helpers/assert.js';
import { mixedData, randomOf, range } from '../helpers/data.js';
import { category, drawOf, MIXED, number, randomTask } from './tasks.js';
import { withBudgets, withTrainer } from './trainers.js';

/** Compares one round with that of `simd`, whose own grower has the same exact sums. */
async function assertGrowsAsSimd(task, draw, settings, what) {
  const grow = (trainer) => trainer.grow(draw);
  const actual = await withTrainer('webgpu', task, grow, settings);
  const expected = await withTrainer('simd', task, grow);
  for (const field of ['roots', 'feature', 'left', 'sides', 'count'])
    assert.deepEqual(actual[field], expected[field], `${what}: ${field}`);
  assertAllClose(actual.value, expected.value, 1e-4, `${what}: value`);
  return actual;
}

/** A task and a draw with a random choice of everything that the planner must follow. */
function randomRound(seed) {
  const { below, uniform } = randomOf(`round ${seed}`);
  const pick = (...choices) => choices[below(choices.length)];
  // Many bins and rows in a leaf keep apart the gains that float32 could take for a tie.
  const features = [number(60, 0.2), category(30, 0.1), ...range(4).map(() => number(50))];
  const groups = Uint8Array.from(range(pick(2, 40) * 6), () => Number(uniform() < 0.35));
  const leafWidth = pick(1, 1, 1, 3);
  const isConstrained = leafWidth === 1 && uniform() < 0.4;
  const task = randomTask({
    seed,
    rows: 3000,
    features,
    columns: leafWidth * pick(1, 3),
    leafWidth,
    weighted: uniform() < 0.5,
    maxLeaves: pick(2, 9, 31, 70, 3000),
    monotone: isConstrained ? Int8Array.of(1, 0, -1, 0, 0, 0) : undefined,
    rules: { l2: pick(0, 2), l1: isConstrained ? 1 : 0, minSamplesLeaf: 20, categorySmoothing: 10 },
    policy: {
      maxDepth: pick(4, Infinity, Infinity),
      featuresPerNode: pick(1, 3, 6),
      retryFeatures: uniform() < 0.3,
      randomTies: uniform() < 0.3,
      interactionGroups: uniform() < 0.4 ? groups : undefined,
    },
  });
  task.policy.minGain.fill(pick(0.01, 3));
  const draw = drawOf(task, seed);
  for (const tree of draw.trees) tree.features = pick(tree.features, Int32Array.of(5, 1, 0, 2));
  const sample = uniform() < 0.4 ? { seed, limit: 0xc0000000 } : undefined;
  const histogramBytes = pick(2, 7, 30, 1000) * leafWidth * 6 * 5120;
  const budgets = { histogramBytes, ...(uniform() < 0.5 && { submissionWork: 2 ** 12 }) };
  return [task, { ...draw, sample }, { budgets }];
}

/** Other lengths of batch and submission, other grids, several shards, and few histograms. */
const CUTS = [
  { batchWaves: 5, workgroups: 3 },
  { batchWaves: 200, submissionWork: 2 ** 13 },
  { histogramBytes: 2 ** 18 },
];

const mixed = mixedData(3500);
const boosting = { nEstimators: 4, maxLeaves: 12, subsample: 0.8, maxFeatures: 0.75 };
const FITS = {
  'three classes': [GradientBoostingClassifier, boosting, mixed.three],
  'a line search': [GradientBoostingRegressor, { ...boosting, step: 'lineSearch' }, mixed.amount],
  'leaf refits': [GradientBoostingRegressor, { ...boosting, loss: 'huber' }, mixed.amount],
  AdaBoost: [AdaBoostRegressor, { nEstimators: 4 }, mixed.amount],
  'a random forest': [RandomForestRegressor, { nEstimators: 3, minSamplesLeaf: 30 }, mixed.amount],
  'extra trees': [ExtraTreesClassifier, { nEstimators: 3, maxDepth: 6 }, mixed.three],
};

const cutCases = Object.entries(FITS).map(([name, [Model, options, y]]) => [
  `gives the identical model and history however the work is cut: ${name}`,
  async () => {
    const sampleWeight = y.map((_, row) => 1 + (row % 7));
    const train = async () => {
      const model = await new Model({ ...options, engine: 'webgpu' }).fit(mixed.x, y, {
        sampleWeight,
      });
      return [model.toJSON(), model.trainingInfo.history.map(({ train }) => train)];
    };
    const expected = await train();
    for (const budgets of CUTS) assert.deepEqual(await withBudgets(budgets, train), expected);
  },
]);

export const webgpuTreeCases = {
  ...Object.fromEntries(cutCases),

  async "grows the grower's trees under random policies, draws and budgets"() {
    let nodes = 0;
    for (const seed of range(60))
      nodes += (await assertGrowsAsSimd(...randomRound(seed), `round ${seed}`)).feature.length;
    assert.ok(nodes > 1000);
  },

  async "grows the grower's tree when the queue is longer than a workgroup"() {
    const features = range(3).map(() => number(200));
    const rules = { minSamplesLeaf: 12, l2: 1 };
    const task = randomTask({ rows: 30_000, features, maxLeaves: 700, rules });
    const { feature } = await assertGrowsAsSimd(task, drawOf(task), {}, '700 leaves');
    assert.equal(feature.length, 1399);
  },

  async "grows the grower's trees when a round has more of them than a workgroup has lanes"() {
    const rules = { minSamplesLeaf: 30 };
    const task = randomTask({ rows: 300, features: MIXED.slice(0, 2), columns: 300, rules });
    await assertGrowsAsSimd(task, drawOf(task), {}, '300 trees');
  },

  async "grows the grower's tree when there is no room to speculate"() {
    const task = randomTask({ rows: 1000, maxLeaves: 40, rules: { minSamplesLeaf: 10, l2: 1 } });
    // That is room for 81 nodes, and the tree has 79.
    const budgets = { bufferBytes: 13_700 };
    await assertGrowsAsSimd(task, drawOf(task), { budgets }, 'few nodes');
  },

  async 'grows a forest in several groups of trees, the last one short, as in one'() {
    const { x, amount } = mixedData(600);
    const forest = new RandomForestRegressor({ engine: 'webgpu', nEstimators: 7, maxDepth: 4 });
    const train = async () => (await forest.fit(x, amount)).toJSON();
    assert.deepEqual(await withBudgets({ bufferBytes: 2 ** 16 }, train), await train());
  },

  async 'reads a tree with room for very many leaves in two steps'() {
    const x = range(40_000).map((row) => [row % 50]);
    const y = x.map(([value]) => value ** 2);
    const model = await new DecisionTreeRegressor({ engine: 'webgpu' }).fit(x, y);
    assert.equal(model.tree(0).length, 99);
    assertAllClose(model.predictSync(x.slice(0, 50)), y.slice(0, 50), 1e-3);
  },

  'keeps the ranges of nodes within one buffer, however many shards there are'() {
    const { device } = Gpu.active();
    const gpu = { device, bindingBytes: 2 ** 27 };
    chosenBudgets.set(gpu, GPU_BUDGETS);
    const task = randomTask({ rows: 10, features: Array(28).fill(number(9)), maxLeaves: Infinity });
    for (const rows of [1e8, 1e9]) {
      const layout = layOut({ ...task, table: { ...task.table, rows } }, gpu);
      const { planners, leaves, slots, nodes, shards } = layout;
      assert.ok(rows < 1e9 || shards > 100);
      assert.ok(4 * planners * (leaves + slots + 2 * nodes * shards) <= gpu.bindingBytes);
    }
  },

  async 'refuses a tree whose nodes do not fit, rather than cutting it short'() {
    const { x, amount } = mixedData(1000);
    const train = () => new DecisionTreeRegressor({ engine: 'webgpu' }).fit(x, amount);
    await assert.rejects(withBudgets({ bufferBytes: 2 ** 15 }, train), {
      code: 'OUT_OF_MEMORY',
      message: /needs more than the \d+ leaves/,
    });
  },

  async 'stops early at the same round, with the same reports, whether or not the device runs ahead'() {
    const { x, binary } = mixedData(1500);
    const options = { engine: 'webgpu', learningRate: 0.5, earlyStoppingRounds: 3 };
    const train = async () => {
      const model = new GradientBoostingClassifier(options);
      const reports = [];
      await model.fit(x, binary, {
        onProgress: ({ iteration, validation }) =>
          reports.push([iteration, validation, model.nTrees]),
      });
      return { reports, model: model.toJSON() };
    };
    const ahead = await withBudgets({ batchWaves: 200 }, train);
    assert.ok(ahead.reports.length < 30);
    assert.ok(
      ahead.reports.every(([round, , trees], index) => round === index + 1 && trees === round),
    );
    assert.deepEqual(await withBudgets({ batchWaves: 4 }, train), ahead);
  },
};
