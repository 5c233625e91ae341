import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { EnsembleError, fromJSON, GradientBoostingClassifier } from '../src/index.js';
import { exportOnnx, importOnnx } from '../src/interop/index.js';
import { decodeModel, encodeModel } from '../src/interop/onnx/proto.js';
import { mixedData, randomOf, range } from './helpers/data.js';
import { around, attributesByPosition, fileOf, gap, nodeOf, runOnnx } from './helpers/onnx.js';

const read = (name) => readFileSync(new URL(`fixtures/onnx/${name}`, import.meta.url));
const { rows, models } = JSON.parse(read('expected.json'));
const NAMES = Object.keys(models);

/** Rows with a cell on, beside, or half a float32 step from each threshold in the file. */
function edgeRows(bytes, base) {
  const { attributes } = decodeModel(bytes).graph.nodes.find(({ opType }) =>
    opType.startsWith('Tree'),
  );
  const named = (wanted) => attributes.find(({ name }) => name === wanted);
  const edited = named('nodes_values').floats.flatMap((threshold, node) => {
    const [below, on, above] = around(threshold);
    const cells = [below, on, above, NaN, ...around((on + above) / 2, Float64Array)];
    const feature = named('nodes_featureids').ints[node];
    return base.flatMap((row) => cells.map((cell) => row.with(feature, cell)));
  });
  return {
    data: Float64Array.from(edited.flat(), (cell) => cell ?? NaN),
    shape: [edited.length, 3],
  };
}

describe('importOnnx of skl2onnx models', () => {
  it.each(NAMES)('%s matches scikit-learn', async (name) => {
    const { values, labels, classes } = models[name];
    const x = rows[models[name].rows];
    const model = importOnnx(read(`${name}.onnx`));
    expect(model.classes).toEqual(classes);
    for (const each of [model, fromJSON(JSON.stringify(model))])
      expect(gap((await each.predictMatrix(x)).data, values)).toBeLessThan(1e-6);
    if (labels) expect(model.predictSync(x)).toEqual(labels);
  });

  // onnxruntime-web cannot return a ZipMap.
  it.each(NAMES.filter((name) => !name.endsWith('zipmap')))(
    '%s matches onnxruntime at its thresholds, and so does its export',
    async (name) => {
      const bytes = read(`${name}.onnx`);
      const model = importOnnx(bytes);
      const doubles = edgeRows(bytes, rows[models[name].rows]);
      const singles = { ...doubles, data: Float32Array.from(doubles.data) };
      const { label, class_labels, ...rest } = await runOnnx(bytes, singles);
      const [expected] = Object.values(rest);
      for (const x of [singles, doubles])
        expect(gap((await model.predictMatrix(x)).data, expected)).toBeLessThan(1e-6);
      if (label) expect(model.predictSync(singles).map(String)).toEqual(label.map(String));
      const { probabilities, values } = await runOnnx(exportOnnx(model), singles);
      expect(gap(probabilities ?? values, expected)).toBeLessThan(1e-6);
    },
  );

  it('keeps the rounds of a booster, and the mean of a forest', () => {
    const booster = importOnnx(read('hist-three.onnx'));
    expect(booster.toJSON().model).toMatchObject({ groups: 3, leafWidth: 1 });
    const forest = importOnnx(read('forest-three.onnx'));
    for (const shares of forest.predictProbaSync(rows.whole, { iterations: 1 }))
      expect(shares[0] + shares[1] + shares[2]).toBeCloseTo(1, 6);
  });

  it('takes names, classes and categories', () => {
    const bytes = read('hist-binary.onnx');
    const model = importOnnx(Uint8Array.from(bytes).buffer, {
      task: 'classification',
      classes: ['no', 'yes'],
      featureNames: ['size', 'b', 'c'],
      categories: { size: ['small', 'medium', 'large'] },
    });
    const sizes = ['small', 'medium', 'large', 'unseen'];
    const coded = rows.holes.map((row, index) => row.with(0, [0, 1, 2, NaN][index % 4]));
    const records = coded.map(([, b, c], index) => ({ c, b, size: sizes[index % 4] }));
    expect(model.predictProbaSync(records)).toEqual(importOnnx(bytes).predictProbaSync(coded));
    expect(model.classes).toEqual(['no', 'yes']);
    expect(importOnnx(read('tree.onnx'), { task: 'ranking' }).task).toBe('ranking');
  });

  it('refuses what is no tree model, or not the one expected', () => {
    expect(() => importOnnx(read('pipeline.onnx'))).toThrow('operator "ai.onnx.ml.Scaler"');
    expect(() => importOnnx(read('adaboost.onnx'))).toThrow('operator "Shape"');
    expect(() => importOnnx('model.onnx')).toThrow('received "model.onnx"');
    expect(() => importOnnx(new Uint8Array())).toThrow('no graph');
    expect(() => importOnnx(read('expected.json'))).toThrow('not a whole ONNX model');
    expect(() => importOnnx(read('tree.onnx'), { task: 'classification' })).toThrow('regression');
  });
});

describe('importOnnx of damaged files', async () => {
  const data = mixedData(150);
  const ours = await new GradientBoostingClassifier({ nEstimators: 2, maxLeaves: 5 }).fit(
    data.x,
    data.binary,
  );
  const leaf = (output, value) => ({ votes: [[output, value]] });
  const inner = { mode: 'EQ', feature: 1, value: 0.5, yes: leaf(0, 1), no: leaf(1, 2) };
  const tree = { mode: 'MEMBER', feature: 0, set: [1, 4], yes: inner, no: leaf(0, 3) };
  const attributes = { ...attributesByPosition([tree]), n_targets: 2 };
  const FILES = [
    ...['forest-zipmap', 'extra-trees', 'hist-three'].map((name) => [name, read(`${name}.onnx`)]),
    ['an export', exportOnnx(ours)],
    ['TreeEnsemble', fileOf([nodeOf('TreeEnsemble', ['x'], ['y'], attributes)], { opset: 5 })],
  ];

  /** Whether it loads. A model that does must predict. */
  function loads(bytes) {
    let model;
    try {
      model = importOnnx(bytes);
    } catch (error) {
      if (error instanceof EnsembleError) return false;
      throw error;
    }
    const width = model.features.length;
    expect(model.predictSync({ data: new Float32Array(width), shape: [1, width] })).toHaveLength(1);
    return true;
  }

  it.each(FILES)('%s, cut short or with bytes changed', (_, bytes) => {
    const { below } = randomOf(bytes.length);
    const cuts = range(200).filter(() => loads(bytes.subarray(0, below(bytes.length))));
    expect(cuts.length).toBeLessThan(10);
    const survivors = range(600).filter(() => {
      const copy = Uint8Array.from(bytes);
      for (let edits = 1 + below(3); edits > 0; edits--) copy[below(copy.length)] = below(256);
      return loads(copy);
    });
    expect(survivors.length).toBeGreaterThan(0);
    expect(survivors.length).toBeLessThan(600);
  });

  // A changed byte mostly breaks the framing, so these keep the file well formed.
  it.each(FILES)('%s, with fields changed', (_, bytes) => {
    const { below } = randomOf(bytes.length);
    const numbers = [-1, 0, 1, 2, 3, 7, 2 ** 20, 2 ** 31, 2 ** 40, -(2 ** 40), NaN, Infinity];
    const places = (owner) =>
      Object.entries(owner)
        .filter(() => !Array.isArray(owner) || owner.length < 12 || below(owner.length) < 4)
        .flatMap(([key, value]) => [
          [owner, key],
          ...(typeof value === 'object' && key !== 'raw' ? places(value) : []),
        ]);
    const survivors = range(500).filter(() => {
      const model = decodeModel(bytes);
      const all = places(model);
      const [owner, key] = all[below(all.length)];
      if (typeof owner[key] === 'number' && below(5)) owner[key] = numbers[below(numbers.length)];
      else if (Array.isArray(owner)) owner.splice(key, 1, ...(below(2) ? [] : [owner[0]]));
      else delete owner[key];
      return loads(encodeModel(model));
    });
    expect(survivors.length).toBeGreaterThan(0);
    expect(survivors.length).toBeLessThan(500);
  });
});
