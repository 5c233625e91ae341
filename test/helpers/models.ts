import { fromJSON } from '../../src/index.js';
import { range } from './data.js';

/** A regressor of one tree that peels off a leaf per level, and predicts min(⌈x⌉, depth). */
export function chainModel(depth) {
  const perNode = (make) =>
    range(2 * depth + 1).map((node) => make(node, node % 2 === 0 && node < 2 * depth));
  const tree = {
    feature: perNode((_, splits) => (splits ? 0 : -1)),
    left: perNode((node, splits) => (splits ? node + 1 : 0)),
    threshold: perNode((node) => node / 2),
    missingLeft: perNode(() => 0),
    setStart: perNode(() => -1),
    sets: [],
    value: perNode((node) => node >> 1),
    count: perNode(() => 1),
    weight: perNode(() => 1),
    gain: perNode(() => 0),
  };
  return fromJSON({
    format: 'tfjs-ensemble',
    version: 1,
    estimator: 'GradientBoostingRegressor',
    options: {},
    features: [{ name: 'f0', type: 'number' }],
    outputs: { width: 1, multiOutput: false },
    model: { link: 'identity', baseline: [0], groups: 1, leafWidth: 1, trees: [tree] },
  });
}

export function goesLeft(node, features, record) {
  const { name, categories } = features[node.feature];
  const value = record[name];
  const isKnown = categories ? categories.includes(value) : value !== null && !Number.isNaN(value);
  if (!isKnown) return node.missing === 'left';
  return categories ? node.categories.includes(value) : value <= node.threshold;
}

/** The index of the leaf that a record reaches among the nodes of `tree(i)`. */
export function walk(nodes, features, record) {
  let index = 0;
  while (nodes[index].left !== undefined)
    index = nodes[index][goesLeft(nodes[index], features, record) ? 'left' : 'right'];
  return index;
}
