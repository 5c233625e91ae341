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
