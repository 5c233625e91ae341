import { describe, expect, it } from 'vitest';
import { importOnnx } from '../src/interop/index.js';
import { randomOf, range } from './helpers/data.js';
import {
  around,
  attributesById,
  attributesByPosition,
  fileOf,
  gap,
  nodeOf,
  runOnnx,
  tensorOf,
} from './helpers/onnx.js';

const MODES = ['LEQ', 'LT', 'GTE', 'GT', 'EQ', 'NEQ'];
const VALUES = [-Infinity, -2, 0, 0.1, 1, 3, 40, Infinity];
const { below } = randomOf(0);
const pick = (list) => list[below(list.length)];
const weight = () => (below(2000) - 1000) / 512;

/** Column 2 is only tested for equality with integers, which makes it a category. */
function randomTree(depth, votes, modes = MODES) {
  if (depth === 0) return { votes: votes() };
  const feature = below(3);
  const mode = pick(feature === 2 ? modes.slice(4) : modes);
  const values = feature === 2 ? [-2, 0, 3, 40] : VALUES;
  const [yes, no] = range(2).map(() => randomTree(below(3) ? depth - 1 : 0, votes, modes));
  const missing = feature === 2 ? 0 : below(2);
  const set = mode === 'MEMBER' ? pick([[3], [40, -2], [-2, 3, 40]]) : undefined;
  return { mode, feature, value: pick(values), set, missing, yes, no };
}

function randomRows(Floats = Float32Array) {
  const cells = [NaN, ...VALUES, ...VALUES.flatMap((value) => around(value, Floats))];
  const data = Floats.from(range(3 * 400), (at) => pick(at % 3 === 2 ? [NaN, ...VALUES] : cells));
  return { data, shape: [400, 3] };
}

async function expectSame(bytes, rows = randomRows(), sameLabels = true) {
  const model = importOnnx(bytes);
  const { y, label } = await runOnnx(bytes, rows);
  expect(gap((await model.predictMatrix(rows)).data, y)).toBeLessThan(2e-6);
  if (label && sameLabels) expect(model.predictSync(rows).map(String)).toEqual(label.map(String));
  return model;
}

const forest = (votes, count = 4, modes = MODES) =>
  range(count).map(() => randomTree(4, votes, modes));
const everyOutput = (width) => () => range(width).map((output) => [output, weight()]);
const regressor = (trees, more, output = 'y') =>
  nodeOf('TreeEnsembleRegressor', ['x'], [output], {
    ...attributesById(trees),
    n_targets: 1,
    ...more,
  });

function classifier(trees, more) {
  const attributes = { ...attributesById(trees, 'class'), classlabels_int64s: [0, 1], ...more };
  const node = nodeOf('TreeEnsembleClassifier', ['x'], ['label', 'y'], attributes);
  return fileOf([node], { outputs: { label: 'INT64', y: 'FLOAT' } });
}

const stump = (test, yes = 1, no = 2) => ({
  feature: 0,
  ...test,
  yes: { votes: [[0, yes]] },
  no: { votes: [[0, no]] },
});
const STUMP = stump({ mode: 'LEQ', value: 0 });

describe('importOnnx beside onnxruntime', () => {
  it('takes every mode, with either side for missing values and any threshold', async () => {
    const trees = MODES.flatMap((mode) =>
      [0, 1].flatMap((missing) =>
        [...VALUES, NaN].map((value) => stump({ mode, missing, value }, weight(), weight())),
      ),
    );
    await expectSame(fileOf([regressor(trees)]));
  });

  it.each([
    [1, {}],
    [1, { aggregate_function: 'AVERAGE', base_values: [3] }],
    [3, { base_values: [1, 2, 3] }],
    [2, { aggregate_function: 'AVERAGE' }],
    [3, { post_transform: 'SOFTMAX' }],
    [2, { post_transform: 'LOGISTIC' }],
  ])('TreeEnsembleRegressor of %i outputs with %j', async (n_targets, more) => {
    for (const _ of range(8)) {
      const model = await expectSame(
        fileOf([regressor(forest(everyOutput(n_targets), 6), { n_targets, ...more })]),
      );
      expect(model.features[2].type).toBe('category');
    }
  });

  it('compares float64 input with float64 thresholds, unless the graph casts it', async () => {
    const trees = forest(everyOutput(1), 12);
    const { nodes_values, target_weights } = attributesById(trees);
    const doubles = regressor(trees, {
      nodes_values: undefined,
      target_weights: undefined,
      nodes_values_as_tensor: tensorOf('DOUBLE', nodes_values),
      target_weights_as_tensor: tensorOf('DOUBLE', target_weights),
      base_values_as_tensor: tensorOf('DOUBLE', [0.5]),
    });
    const cast = [
      nodeOf('Cast', ['x'], ['single'], { to: 1 }),
      { ...regressor(trees), inputs: ['single'] },
    ];
    for (const nodes of [[doubles], cast])
      await expectSame(fileOf(nodes, { input: 'DOUBLE' }), randomRows(Float64Array));
  });

  const share = () => [[0, below(100) / 512 + 0.031]];
  const opposites = () =>
    [weight()].flatMap((value) => [
      [0, -value],
      [1, value],
    ]);
  const three = { classlabels_int64s: [9, 4, 6] };
  it.each([
    ['shares of the second class', share, {}],
    ['those with a base', share, { base_values: [0.1] }],
    ['a raw score', everyOutput(1), { base_values: [0.1] }],
    [
      'log-odds',
      everyOutput(1),
      { post_transform: 'LOGISTIC', base_values: [0.1], classlabels_int64s: [8, 5] },
    ],
    ['opposite scores', opposites, {}],
    ['opposite log-odds', opposites, { post_transform: 'LOGISTIC' }],
    ['a softmax of two', opposites, { post_transform: 'SOFTMAX' }],
    [
      'a logistic function of each of three',
      everyOutput(3),
      { ...three, post_transform: 'LOGISTIC' },
    ],
    ['three raw scores', everyOutput(3), three],
    [
      'a softmax of three',
      everyOutput(3),
      { ...three, post_transform: 'SOFTMAX', base_values: [1, 0, -1] },
    ],
  ])('TreeEnsembleClassifier with %s', async (_, votes, more) => {
    await expectSame(classifier(forest(votes), more));
  });

  // Here onnxruntime's labels contradict its own scores.
  it.each([
    ['positive log-odds', share, { post_transform: 'LOGISTIC', base_values: [-0.5] }],
    ['two unrelated scores', everyOutput(2), {}],
    ['two unrelated log-odds', everyOutput(2), { post_transform: 'LOGISTIC' }],
  ])('labels %s with the class that scores higher', async (_, votes, more) => {
    const rows = randomRows();
    const bytes = classifier(forest(votes), { ...more, classlabels_int64s: [8, 5] });
    const model = await expectSame(bytes, rows, false);
    const labels = model.predictProbaSync(rows).map(([first, second]) => (second > first ? 5 : 8));
    expect(model.predictSync(rows)).toEqual(labels);
  });

  // onnxruntime casts a value to an integer before it looks in a set, so is no guide for others.
  it.each([[[40, 0]], [[Infinity, 1]]])('finds only its members in the set %j', (set) => {
    const attributes = { ...attributesByPosition([stump({ mode: 'MEMBER', set })]), n_targets: 1 };
    const model = importOnnx(
      fileOf([nodeOf('TreeEnsemble', ['x'], ['y'], attributes)], { opset: 5 }),
    );
    const cells = [NaN, 0, 1, 1.5, 40, Infinity];
    expect(model.predictSync(cells.map((cell) => [cell, 0, 0]))).toEqual(
      cells.map((cell) => (set.includes(cell) ? 1 : 2)),
    );
  });

  it('gives a tied vote to the first class, whichever way 1/trees was rounded', () => {
    for (const count of [6, 10, 100]) {
      const trees = range(count).map((tree) =>
        stump({ mode: 'LEQ', value: 0 }, (tree % 2) / count, 1 / count),
      );
      const model = importOnnx(classifier(trees));
      expect(
        model.predictProbaSync([
          [0, 0, 0],
          [1, 0, 0],
        ]),
      ).toEqual([
        [0.5, 0.5],
        [0, 1],
      ]);
      expect(model.predictSync([[0, 0, 0]])).toEqual([0]);
    }
  });

  it.each([
    ['FLOAT', { n_targets: 1 }],
    ['DOUBLE', { n_targets: 2, aggregate_function: 0 }],
    ['FLOAT', { n_targets: 3 }],
  ])('TreeEnsemble of %s with %j', async (type, more) => {
    for (const withSets of range(8).map((turn) => turn % 2 === 1)) {
      const modes = withSets ? [...MODES, 'MEMBER'] : MODES;
      const trees = forest(() => [[below(more.n_targets), weight()]], 5, modes);
      const node = nodeOf('TreeEnsemble', ['x'], ['y'], {
        ...attributesByPosition(trees, type),
        ...more,
      });
      const bytes = fileOf([node], { opset: 5, input: type, outputs: { y: type } });
      const rows = randomRows(type === 'FLOAT' ? Float32Array : Float64Array);
      await expectSame(bytes, withSets ? { ...rows, data: rows.data.map(Math.round) } : rows);
    }
  });

  // onnxruntime takes that number for LOGISTIC.
  it('reads post_transform 1 of TreeEnsemble as the softmax that is specified', async () => {
    const trees = attributesByPosition(forest(() => [[below(3), weight()]]));
    const node = (to, post_transform) =>
      nodeOf('TreeEnsemble', ['x'], [to], { ...trees, n_targets: 3, post_transform });
    const rows = randomRows();
    const { y } = await runOnnx(
      fileOf([node('raw', 0), nodeOf('Softmax', ['raw'], ['y'])], { opset: 5 }),
      rows,
    );
    const model = importOnnx(fileOf([node('y', 1)], { opset: 5 }));
    expect(gap(model.predictProbaSync(rows).flat(), y)).toBeLessThan(2e-6);
  });

  it('follows a link and a label through the operators after the trees', async () => {
    const nodes = [
      regressor(forest(everyOutput(3)), { n_targets: 3 }, 'raw'),
      nodeOf('Reshape', ['raw', 'shape'], ['same']),
      nodeOf('Softmax', ['same'], ['y']),
      nodeOf('ArgMax', ['raw'], ['best'], { axis: 1 }),
      nodeOf('LabelEncoder', ['best'], ['label'], {
        keys_int64s: [2, 0, 1],
        values_strings: ['c', 'z', 'a'],
      }),
    ];
    const constants = [tensorOf('INT64', [-1, 3], 'shape')];
    const model = await expectSame(
      fileOf(nodes, { constants, outputs: { label: 'STRING', y: 'FLOAT' } }),
    );
    expect(model.classes).toEqual(['z', 'a', 'c']);
  });
});

describe('importOnnx refuses by name', () => {
  const followed = (...nodes) =>
    fileOf([regressor([STUMP], {}, 'raw'), ...nodes], {
      constants: [tensorOf('FLOAT', [2], 'two')],
    });
  const changed = (more) => fileOf([regressor([STUMP], more)]);
  // Each level's two children are the next two nodes, so the paths outnumber any memory.
  const ladder = {
    nodes_treeids: range(80).fill(0),
    nodes_nodeids: range(80),
    nodes_modes: range(80).map((id) => (id < 78 ? 'BRANCH_LEQ' : 'LEAF')),
    nodes_featureids: range(80).fill(0),
    nodes_values: range(80),
    nodes_missing_value_tracks_true: undefined,
    nodes_truenodeids: range(80).map((id) => id + 1),
    nodes_falsenodeids: range(80).map((id) => id + 2),
  };
  it.each([
    ['"MIN"', changed({ aggregate_function: 'MIN' })],
    ['"PROBIT"', changed({ post_transform: 'PROBIT' })],
    ['"LOGISTIC" of 1 output', changed({ post_transform: 'LOGISTIC' })],
    ['"SOFTMAX_ZERO"', changed({ n_targets: 2, post_transform: 'SOFTMAX_ZERO' })],
    ['"BRANCH_NEAR"', changed({ nodes_modes: ['BRANCH_NEAR', 'LEAF', 'LEAF'] })],
    ['attribute "scale"', changed({ scale: 2 })],
    ['base_values of TreeEnsembleRegressor has attribute type 2', changed({ base_values: 2 })],
    ['cycle', changed({ nodes_truenodeids: [0, 0, 0] })],
    ['no node 5', changed({ nodes_truenodeids: [5, 0, 0] })],
    ['column 3 of 3', changed({ nodes_featureids: [3, 0, 0] })],
    ['output 1 of 1', changed({ target_ids: [0, 1] })],
    ['nodes_values of TreeEnsembleRegressor has 1', changed({ nodes_values: [0] })],
    ['the limit for a file', changed({ n_targets: 2 ** 31 })],
    ['the limit for a file', changed(ladder)],
    ['operator "Div"', followed(nodeOf('Div', ['raw', 'two'], ['y']))],
    ['use of the operator Add', followed(nodeOf('Add', ['raw', 'two'], ['y']))],
    ['use of the operator Mul', followed(nodeOf('Mul', ['raw', 'raw'], ['y']))],
    ['use of the operator Cast', followed(nodeOf('Cast', ['raw'], ['y'], { to: 7 }))],
    [
      'use of the operator Exp',
      followed(nodeOf('Exp', ['raw'], ['once']), nodeOf('Exp', ['once'], ['y'])),
    ],
    ['neither scores nor labels', followed(nodeOf('Identity', ['x'], ['y']))],
    ['2 tree-ensemble operators', followed(regressor([STUMP]))],
    ['version 6', fileOf([regressor([STUMP])], { opset: 6 })],
    ['data type 8', fileOf([regressor([STUMP])], { input: 'STRING' })],
    ['two base_values', classifier([STUMP], { base_values: [1, 2] })],
    ['only some leaves', classifier([STUMP], { class_ids: [0, 1] })],
    ['beyond 2^53', classifier([STUMP], { classlabels_int64s: [0, 2 ** 60] })],
    [
      '"label", which disagrees',
      fileOf(
        [
          regressor([STUMP], { n_targets: 2 }, 'raw'),
          nodeOf('Relu', ['raw'], ['positive']),
          nodeOf('Sign', ['positive'], ['y']),
          nodeOf('ArgMax', ['raw'], ['label'], { axis: 1 }),
        ],
        { outputs: { label: 'INT64', y: 'FLOAT' } },
      ),
    ],
  ])('%s', (message, bytes) => {
    expect(() => importOnnx(bytes)).toThrow(message);
  });
});
