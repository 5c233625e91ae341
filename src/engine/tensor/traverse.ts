// Prediction in tfjs ops (the TreeTraversal strategy of Nakandala et al., 2020). A [rows, trees]
// tensor holds each row's node in each tree, and gathers from per-node tables move it down a level.
import * as tf from '@tensorflow/tfjs-core';
import { largest, spans } from '../../core/math.js';
import { setHas, treeDepth } from '../../tree/tree.js';
import type { Traversal } from '../engine.js';
import { deviceThresholds, deviceValues } from '../float32.js';
import { CATEGORICAL, FLAG_BITS, MISSING_RIGHT, packForest } from '../packed-forest.js';
import type { ResidentForest } from '../resident-forest.js';
import { checkIndexable, ELEMENTS_PER_OP, ints, multiples, take } from './ops.js';

/** Tables with an entry per node. A leaf is its own child, so rows that reach it early stay there. */
function nodeTables(resident: ResidentForest) {
  const { test, left } = resident.onHost(packForest);
  checkIndexable('nodes', test.length);
  const next = (side: (node: number) => number): tf.Tensor =>
    ints(left.map((child, node) => (child === 0 ? node : child + side(node))));
  return {
    feature: ints(test.map((bits) => bits >> FLAG_BITS)),
    left: next(() => 0),
    right: next(() => 1),
    missing: next((node) => test[node] & MISSING_RIGHT),
    values: tf.tensor2d(resident.onHost(deviceValues).values, [
      test.length,
      resident.forest.leafWidth,
    ]),
  };
}

/** Expands the category sets: at a node, code c leads to `children[start + min(c, lastCode)]`. */
function setTables(resident: ResidentForest) {
  const { test, left, threshold, sets } = resident.onHost(packForest);
  const start = new Int32Array(test.length);
  const lastCode = new Float32Array(test.length);
  const categories = new Float32Array(test.length);
  const children = [0];
  for (let node = 0; node < test.length; node++) {
    if (!(test[node] & CATEGORICAL)) continue;
    const at = threshold[node];
    start[node] = children.length;
    categories[node] = sets[at];
    lastCode[node] = sets[at + 1] - 1;
    for (let code = 0; code <= lastCode[node]; code++) {
      children.push(left[node] + (setHas(sets, at + 1, code) ? 0 : 1));
    }
  }
  checkIndexable('entries in its category sets', children.length);
  return {
    start: ints(start),
    lastCode: tf.tensor1d(lastCode),
    categories: tf.tensor1d(categories),
    children: ints(children),
  };
}

const valueThresholds = (forest: ResidentForest) => ({
  thresholds: tf.tensor1d(deviceThresholds(forest, false)),
});
const rankThresholds = (forest: ResidentForest) => ({
  thresholds: tf.tensor1d(deviceThresholds(forest, true)),
});
export const treeDepths = ({ forest }: ResidentForest): number[] => forest.trees.map(treeDepth);

/** Returns the child that each `value` leads to from its `node`. All three are [rows, trees]. */
function descend(
  forest: ResidentForest,
  node: tf.Tensor,
  value: tf.Tensor,
  ranked: boolean,
): tf.Tensor {
  const tables = forest.onBackend(nodeTables);
  const { thresholds } = forest.onBackend(ranked ? rankThresholds : valueThresholds);
  const threshold = take(thresholds, node);
  const missing = take(tables.missing, node);
  const isMissing = tf.isNaN(value);
  const side = tf.where(
    tf.lessEqual(value, threshold),
    take(tables.left, node),
    take(tables.right, node),
  );
  const byNumber = tf.where(isMissing, missing, side);
  // A forest with no category splits has only the placeholder word in `sets`.
  if (forest.onHost(packForest).sets.length === 1) return byNumber;

  const sets = forest.onBackend(setTables);
  const categories = take(sets.categories, node);
  const isWhole = tf.logicalAnd(tf.logicalNot(isMissing), tf.equal(value, tf.floor(value)));
  const inRange = tf.logicalAnd(tf.greaterEqual(value, 0), tf.less(value, categories));
  const isKnown = tf.logicalAnd(isWhole, inRange);
  const code = tf.minimum(tf.where(isKnown, value, tf.zerosLike(value)), take(sets.lastCode, node));
  const child = take(sets.children, tf.add(take(sets.start, node), tf.cast(code, 'int32')));
  return tf.where(tf.greater(categories, 0), tf.where(isKnown, child, missing), byNumber);
}

function traversePiece(
  forest: ResidentForest,
  x: tf.Tensor2D,
  request: Traversal,
  ranked: boolean,
): tf.Tensor2D {
  const [rows, features] = x.shape;
  const { trees } = request;
  const { groups, leafWidth } = forest.forest;
  const tables = forest.onBackend(nodeTables);
  const cells = tf.reshape(x, [-1]);
  const rowStarts = multiples(features, [rows, 1]);
  const roots = ints(forest.onHost(packForest).roots.subarray(0, trees), [1, trees]);

  let node = tf.tile(roots, [rows, 1]);
  for (let levels = largest(forest.onHost(treeDepths).slice(0, trees)); levels > 0; levels--) {
    const above = node;
    node = tf.tidy(() => {
      const value = take(cells, tf.add(rowStarts, take(tables.feature, above)));
      return descend(forest, above, value, ranked);
    });
    above.dispose();
  }
  if (request.leaves) return tf.cast(tf.sub<tf.Tensor2D>(node, roots), 'float32');
  // The leaf values, as [rows, rounds, outputs], are summed over the rounds.
  return tf.sum(tf.reshape(take(tables.values, node), [rows, -1, groups * leafWidth]), 1);
}

/** Walks all rows down all trees at once, a level per step. */
export function traverse(
  forest: ResidentForest,
  x: tf.Tensor2D,
  request: Traversal,
  ranked: boolean,
): tf.Tensor2D {
  const [rows, features] = x.shape;
  const perRow = Math.max(features, request.trees * forest.forest.leafWidth);
  const pieces = spans(rows, Math.ceil(ELEMENTS_PER_OP / perRow)).map(([start, end]) =>
    tf.tidy(() => traversePiece(forest, tf.slice(x, start, end - start), request, ranked)),
  );
  return tf.concat(pieces);
}
