// Compares an engine's splits with those of the brute-force splitter.
import assert from 'node:assert/strict';
import { hasBin } from '../../src/tree/bin-set.js';
import { ALL_ROWS } from '../../src/tree/contract.js';
import { UNBOUNDED } from '../../src/tree/gain.js';
import { Grower } from '../../src/tree/grower.js';
import { keptNodes, leafParts } from '../../src/tree/growing-node.js';
import { divideBounds, splitDirection } from '../../src/tree/monotone.js';
import { childPath, drawNodeFeatures, ROOT_PATH } from '../../src/tree/node-features.js';
import { sideStart, treeSpan } from '../../src/tree/records.js';
import { assertAllClose, assertClose } from '../helpers/assert.js';
import { range, total } from '../helpers/data.js';
import { bestSplit, binOf, gainOf, occupiedBins, sumsOf, termsAt } from './brute-force.js';
import { drawOf } from './tasks.js';
import {
  followRows,
  leafSizes,
  openTensorSplitter,
  startingScores,
  withTrainer,
} from './trainers.js';

export const listBins = (set) => range(256).filter((bin) => hasBin(set, bin));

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

/** Checks every split that the grower gets from the `tensor` engine, speculative ones too. */
async function checkSteps(task, { rounds = 2, divided, nodesPerStep } = {}) {
  const splitter = openTensorSplitter(task, divided);
  const tolerance = 1e-4;
  const scores = startingScores(task);
  let roots = [];
  try {
    for (let round = 0; round < rounds; round++) {
      const terms = termsAt(task, scores);
      const rowsOf = terms.map(() => range(task.table.rows));
      const watched = {
        nodesPerStep: nodesPerStep ?? splitter.nodesPerStep,
        async step(partitions, nodes) {
          for (const { parent, left, right, feature, leftBins } of partitions) {
            const isLeft = (row) => hasBin(leftBins, binOf(task.table, row, feature));
            rowsOf[left.id] = rowsOf[parent.id].filter(isLeft);
            rowsOf[right.id] = rowsOf[parent.id].filter((row) => !isLeft(row));
          }
          const splits = await splitter.step(partitions, nodes);
          assert.equal(splits.length, nodes.length);
          for (const [index, node] of nodes.entries()) {
            checkSplit(task, rowsOf[node.id], terms[node.tree], node, splits[index], tolerance);
          }
          return splits;
        },
      };
      await splitter.beginRound(ALL_ROWS);
      roots = await new Grower(watched, task, drawOf(task, round)).grow();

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
  const leaves = keptNodes(roots[0]).filter(({ kept }) => !kept);
  return {
    splits: roots.map(({ kept, split }) => kept && split),
    leafSizes: leaves.map(({ sums }) => sums.count).sort((a, b) => a - b),
  };
}

/** Checks each node of a finished round: that a split is the best there, and that no leaf had a better claim. */
function checkTrees(task, draw, nodes, visits, terms) {
  const { leafWidth, policy } = task;
  const sumsAt = (node) => ({
    count: nodes.count[node],
    hessian: nodes.hessian[node],
    gradients: [...nodes.gradient.subarray(node * leafWidth, (node + 1) * leafWidth)],
  });
  const places = [];
  for (const root of nodes.roots) places[root] = { path: ROOT_PATH, bounds: UNBOUNDED };
  const splits = visits.map(({ tree, rows }, node) => {
    const { path, bounds } = places[node];
    const features = drawNodeFeatures(task, draw.trees[tree], { path }, policy.featuresPerNode);
    const [feature, left] = [nodes.feature[node], nodes.left[node]];
    if (feature < 0) {
      const { gain } = bestSplit(task, rows, terms[tree], features, bounds);
      const [root, end] = treeSpan(nodes, tree);
      // In a full tree, every leaf lost to one of the splits, except for the children of the last.
      const isFull = end - root === 2 * policy.maxLeaves - 1;
      const bar = isFull ? Math.max(...nodes.gain.subarray(root, end)) : 0;
      const isOfLastSplit = isFull && places[node].isOfLeaves;
      assert.ok(isOfLastSplit || gain <= 1.0001 * bar + 1e-5, `a leaf could gain ${gain}`);
      return undefined;
    }
    const [leftBins, rightBins] = [0, 1].map((side) => nodes.sides.subarray(sideStart(node, side)));
    const split = { feature, leftBins, rightBins, left: sumsAt(left), right: sumsAt(left + 1) };
    checkSplit(task, rows, terms[tree], { features, bounds }, split, 1e-6);
    const middle = (nodes.value[left] + nodes.value[left + 1]) / 2 / policy.learningRate;
    const halves = divideBounds(bounds, splitDirection(policy, feature, rightBins), middle);
    const isOfLeaves = nodes.feature[left] < 0 && nodes.feature[left + 1] < 0;
    for (const side of [0, 1])
      places[left + side] = { path: childPath(path, side), bounds: halves[side], isOfLeaves };
    return split;
  });
  return Array.from(nodes.roots, (root) => splits[root]);
}

/** For an engine that grows trees in its own kernels, and shows only the finished ones. */
function checkFinishedTrees(engine, task, { rounds = 2, ...settings } = {}) {
  const scores = startingScores(task);
  // The weights of leaves are then summed over the rows, and not read from the hessians.
  const objective = { ...task.objective, loss: { ...task.objective.loss, unitHessian: false } };
  const grow = async (trainer) => {
    let result;
    for (const round of range(rounds)) {
      const draw = drawOf(task, round);
      const nodes = await trainer.grow(draw);
      const visits = followRows(task, nodes);
      const splits = checkTrees(task, draw, nodes, visits, termsAt(task, scores));
      result = { splits, leafSizes: leafSizes(nodes) };
      await trainer.commit(nodes.value);
      for (const [node, { tree, rows }] of visits.entries()) {
        if (nodes.feature[node] >= 0) continue;
        const weight = total(rows.map((row) => task.weights?.[row] ?? 1));
        assertClose(nodes.weight[node], weight, 1e-5 * task.table.rows, 'weight');
        for (const row of rows) {
          for (const k of range(task.leafWidth))
            scores[row][tree * task.leafWidth + k] += nodes.value[node * task.leafWidth + k];
        }
      }
    }
    return result;
  };
  return withTrainer(engine, { ...task, objective }, grow, settings);
}

/**
 * Grows rounds of trees while following every row on the host. Returns the splits of the last round's
 * roots, and the sizes of its leaves if it has one tree.
 */
export async function checkRounds(engine, task, settings) {
  const result = await (engine === 'tensor'
    ? checkSteps(task, settings)
    : checkFinishedTrees(engine, task, settings));
  assert.ok(result.splits.every(Boolean), 'every tree has a split');
  return result;
}
