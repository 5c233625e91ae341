// Holds an engine to the contract in src/tree/contract.ts. These cases see only whole rounds, so they
// apply whether an engine wraps the TypeScript grower or grows trees in its own kernels.
import assert from 'node:assert/strict';
import { GRID_MIDDLE } from '../../src/tree/contract.js';
import { assertAllClose, assertClose } from '../helpers/assert.js';
import { range, total } from '../helpers/data.js';
import { bestFirstLeafSizes, sumsOf, termsAt } from './brute-force.js';
import { drawOf, randomTask } from './tasks.js';
import { followRows, startingScores, withTrainer } from './trainers.js';

const RULES = { l2: 1.5, minSamplesLeaf: 15, minHessian: 2, categorySmoothing: 10 };

export function trainerCases(engine) {
  const tolerance = engine === 'tensor' ? 1e-3 : 1e-4;
  return {
    async 'runs rounds whose records have the counts, weights, values, gains and loss of their rows'() {
      const task = randomTask({
        rows: 600,
        loss: 'softmaxLogLoss',
        columns: 3,
        weighted: true,
        maxLeaves: 4,
        rules: RULES,
        policy: { maxStep: 1 },
      });
      const scores = startingScores(task);
      let rounds = 0;
      await withTrainer(engine, task, async (trainer) => {
        for await (const { nodes, loss } of trainer.run([drawOf(task, 0), drawOf(task, 1)])) {
          rounds++;
          const terms = termsAt(task, scores);
          const visits = followRows(task, nodes);
          const sums = visits.map(({ tree, rows }) => sumsOf(rows, terms[tree]));
          const quality = (node) => sums[node].gradients[0] ** 2 / (sums[node].hessian + RULES.l2);
          assert.deepEqual([...nodes.roots], [0, 7, 14]);
          for (const [node, { tree, rows }] of visits.entries()) {
            const step = -sums[node].gradients[0] / (sums[node].hessian + RULES.l2);
            assert.equal(nodes.count[node], rows.length);
            assertClose(
              nodes.value[node],
              0.3 * Math.max(-1, Math.min(step, 1)),
              tolerance,
              'value',
            );
            const left = nodes.left[node];
            if (nodes.feature[node] >= 0) {
              const gain = quality(left) + quality(left + 1) - quality(node);
              assertClose(nodes.gain[node], gain, 100 * tolerance, 'gain');
              continue;
            }
            const weight = total(rows.map((row) => task.weights[row]));
            assertClose(nodes.weight[node], weight, 100 * tolerance, 'weight');
            for (const row of rows) scores[row][tree] += nodes.value[node];
          }
          const losses = scores.map(
            (raw, row) =>
              task.weights[row] *
              (Math.log(total(raw.map(Math.exp))) - raw[task.objective.targets[row]]),
          );
          assertClose(total(loss.totals) / total(losses), 1, tolerance, 'loss');
        }
      });
      assert.equal(rounds, 2);
    },

    async "grows on the host's derivatives, and changes the scores only at the commit"() {
      const task = randomTask({ rows: 601, maxLeaves: 5, rules: { minSamplesLeaf: 10 } });
      const given = {
        gradient: task.objective.targets.map((target) => Math.tanh(target)),
        hessian: task.objective.targets.map((_, row) => 1 + (row % 3)),
      };
      const terms = range(601).map((row) => ({
        gradients: [given.gradient[row]],
        hessian: given.hessian[row],
      }));
      const loss = { ...task.objective.loss, unitHessian: false };
      await withTrainer(
        engine,
        { ...task, objective: { ...task.objective, loss } },
        async (trainer) => {
          const nodes = await trainer.grow(drawOf(task), given);
          const leaves = [...followRows(task, nodes).entries()].filter(
            ([node]) => nodes.feature[node] < 0,
          );
          assert.deepEqual(
            leaves.map(([node]) => nodes.count[node]).sort((a, b) => a - b),
            bestFirstLeafSizes(task, terms),
          );
          const expected = startingScores(task).flat();
          assertAllClose(await trainer.rows.read('scores'), expected, 0);
          for (const [leaf, { rows }] of leaves) {
            const { gradients, hessian } = sumsOf(rows, terms);
            assertAllClose(
              [nodes.gradient[leaf], nodes.hessian[leaf]],
              [gradients[0], hessian],
              0.01,
            );
            for (const row of rows) expected[row] += leaf;
          }
          await trainer.commit(nodes.value.map((_, node) => node));
          assertAllClose(await trainer.rows.read('scores'), expected, 0);
        },
      );
    },

    async "makes a histogram of each leaf's residuals, named by its record"() {
      const task = randomTask({ rows: 600, maxLeaves: 9 });
      await withTrainer(engine, task, async (trainer) => {
        const nodes = await trainer.grow(drawOf(task));
        const visits = followRows(task, nodes);
        const leaves = range(visits.length).filter((node) => nodes.feature[node] < 0);
        const grids = leaves.map((leaf) => ({ leaf, centre: 1, spacing: 0.25 }));
        const means = (await trainer.rows.histogramResiduals(grids)).map(
          (masses) =>
            total([...masses].map((mass, point) => mass * (1 + (point - GRID_MIDDLE) / 4))) /
            total([...masses]),
        );
        const { targets, initialScores } = task.objective;
        const expected = leaves.map((leaf) => {
          const { rows } = visits[leaf];
          return total(rows.map((row) => targets[row] - initialScores[0])) / rows.length;
        });
        assertAllClose(means, expected, 1e-3);
      });
    },

    async "keeps to the policy's depth, least gain and interaction groups, and to a tree's features"() {
      const groups = [
        [0, 1],
        [1, 3, 4],
      ];
      const interactionGroups = Uint8Array.from(
        groups.flatMap((group) => range(6).map((feature) => Number(group.includes(feature)))),
      );
      const policy = { maxDepth: 3, minGain: Float64Array.of(8, 8), interactionGroups };
      const task = randomTask({ rows: 600, columns: 2, maxLeaves: 99, policy });
      const draw = drawOf(task);
      draw.trees[1].features = Int32Array.of(4, 3);
      const nodes = await withTrainer(engine, task, (trainer) => trainer.grow(draw));
      const visits = followRows(task, nodes);
      assert.equal(Math.max(...visits.map(({ path }) => path.length)), 3);
      for (const [node, { tree, path }] of visits.entries()) {
        const allowed = tree === 0 ? groups : [[3, 4]];
        assert.ok(allowed.some((group) => path.every((feature) => group.includes(feature))));
        assert.ok(nodes.feature[node] < 0 || nodes.gain[node] > 8);
      }
    },
  };
}
