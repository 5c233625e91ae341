// The simd engine has one kernel for small trees and one for the rest. Both must match a plain walk.
import { expect, test } from 'vitest';
import { rowJobs } from '../src/engine/simd/row-jobs.js';
import { fromJSON } from '../src/index.js';
import { randomOf, range, total } from './helpers/data.js';
import { walk } from './helpers/models.js';

const SPECIALS = [0, -0, Infinity, -Infinity, 5e-324, 1.7e308, 1.7e12, 1.7e12 + 1];

function randomTree({ below, normal }, leaves, thresholds, levels) {
  const nodes = [{}];
  const sets = [];
  for (const open = [0]; open.length < leaves; nodes.push({}, {})) {
    const node = nodes[open.splice(below(open.length), 1)[0]];
    open.push(nodes.length, nodes.length + 1);
    Object.assign(node, { feature: below(3), left: nodes.length, missingLeft: below(2) });
    if (node.feature < 2) node.threshold = thresholds[below(thresholds.length)];
    else {
      const bits = below(2) ? levels : 1 + below(levels);
      node.setStart = sets.length;
      sets.push(bits, ...range(Math.ceil(bits / 32)).map(() => below(2 ** 32)));
    }
  }
  const column = (key, otherwise) => nodes.map((node) => node[key] ?? otherwise);
  return {
    feature: column('feature', -1),
    left: column('left', 0),
    threshold: column('threshold', 0).map((value) =>
      Number.isFinite(value) ? value : { number: `${value}` },
    ),
    missingLeft: column('missingLeft', 0),
    setStart: column('setStart', -1),
    sets,
    value: nodes.map(normal),
    count: column('count', 1),
    weight: column('weight', 1),
    gain: column('gain', 0),
  };
}

test.each([
  { leaves: 2, levels: 3, values: 5 },
  { leaves: 8, levels: 3, values: 12 },
  { leaves: 31, levels: 40, values: 30 },
  { leaves: 256, levels: 255, values: 900 },
  { leaves: 257, levels: 255, values: 900 },
  { leaves: 40, levels: 256, values: 300 },
])('random trees of $leaves leaves and $levels categories', async ({ leaves, levels, values }) => {
  const random = randomOf(leaves);
  const { below, normal } = random;
  const thresholds = [...SPECIALS, ...range(values).map(normal)];
  const categories = range(levels).map((code) => `c${code}`);
  const model = fromJSON({
    format: 'tfjs-ensemble',
    version: 1,
    estimator: 'GradientBoostingRegressor',
    options: {},
    features: [
      { name: 'a', type: 'number' },
      { name: 'b', type: 'number' },
      { name: 'c', type: 'category', categories },
    ],
    outputs: { width: 2, multiOutput: true },
    model: {
      link: 'identity',
      baseline: [0, 0],
      groups: 2,
      leafWidth: 1,
      trees: range(12).map((tree) =>
        randomTree(random, tree === 3 ? 1 : leaves, thresholds, levels),
      ),
    },
  });
  const trees = range(12).map((index) => model.tree(index));
  const cell = () =>
    below(10) === 0 ? NaN : thresholds[below(thresholds.length)] * (1 + (below(3) - 1) * 2 ** -52);
  const code = () => (below(10) === 0 ? [NaN, -1, 0.5, levels][below(4)] : below(levels));

  for (const FloatArray of [Float64Array, Float32Array]) {
    const data = FloatArray.from(range(1501).flatMap(() => [cell(), cell(), code()]));
    const expected = range(1501).flatMap((row) => {
      const record = { a: data[3 * row], b: data[3 * row + 1], c: categories[data[3 * row + 2]] };
      const adds = trees.map((nodes) => nodes[walk(nodes, model.features, record)].value[0]);
      return [0, 1].map((group) => total(adds.filter((_, tree) => tree % 2 === group)));
    });
    const result = await model.predictMatrix({ data, shape: [1501, 3] }, { engine: 'simd' });
    expect(Array.from(result.data)).toEqual(expected);
  }
});

test('very wide rows pass through a bounded buffer, however many threads there are', () => {
  const sizes = [];
  const heap = { allocate: (bytes) => sizes.push(bytes), write() {} };
  const kernel = { name: 'sweep', rowsPerTask: 256, writeJob: () => 0 };
  const x = { data: new Float64Array(), shape: [20_000, 16_400] };
  rowJobs({ heap, threads: 16 }, kernel, x, new Float64Array(20_000)).next();
  expect(Math.round(total(sizes) / 2 ** 20)).toBe(128);
});
