import '@tensorflow/tfjs-backend-cpu';
import * as tf from '@tensorflow/tfjs-core';
import { describe, expect, test } from 'vitest';
import { fromJSON, GradientBoostingRegressor, loadModel } from '../src/index.js';
import {
  exportOnnx,
  importCatBoost,
  importLightGBM,
  importOnnx,
  importXGBoost,
} from '../src/interop/index.js';
import { assertAllClose } from './helpers/assert.js';
import { expectedValues, gaps, importCase } from './helpers/import-check.mjs';
import { latestModels, madeModels } from './helpers/imports.mjs';
import { gap, runOnnx } from './helpers/onnx.js';

const made = madeModels();
const accepted = made.filter(({ refused }) => !refused);
const find = (start) => made.find(({ name }) => name.startsWith(start));
const CODES = find('xgboost-3.4 codes');
const NAMES = [
  find('xgboost-3.4 names'),
  find('lightgbm-4.7 regression on names'),
  find('catboost-1.2 RMSE on names'),
];
const COLOURS = ['red', 'green', 'blue', 'grey', 'pink', 'teal'];

function edited({ file }, edit) {
  const json = JSON.parse(file);
  edit(json);
  return JSON.stringify(json);
}

describe('every objective', () => {
  test.for(accepted)('$name', async (each) => {
    const model = importCase(each);
    expect(model.task).toBe(each.task);
    const { worst, tensorRows } = await gaps(model, each, 'simd');
    expect(worst).toBeLessThan(1e-5);
    expect(tensorRows).toBe(each.rows.length);
    if (each.labels) expect(model.predictSync(each.rows)).toEqual(each.labels);
    if (each.twoRounds && model.nTrees > 1) {
      const { data } = await model.predictMatrix(each.rows, { iterations: 2 });
      assertAllClose(data, expectedValues(model, { prediction: each.twoRounds }), 1e-9);
    }
  });

  test('survives both saved forms', async () => {
    for (const each of accepted) {
      const model = importCase(each);
      let artifacts;
      await model.save(
        tf.io.withSaveHandler(async (saved) => {
          artifacts = saved;
          return { modelArtifactsInfo: tf.io.getModelArtifactsInfoForJSON(saved) };
        }),
      );
      const copies = [
        fromJSON(JSON.stringify(model)),
        await loadModel(tf.io.fromMemory(artifacts)),
      ];
      for (const copy of copies) {
        expect(copy.features, each.name).toEqual(model.features);
        expect(copy.predictSync(each.rows), each.name).toEqual(model.predictSync(each.rows));
      }
    }
  });

  test('gives the same values in onnxruntime, and back from ONNX', async () => {
    for (const each of latestModels()) {
      const model = importCase(each);
      const bytes = exportOnnx(model);
      const { values, probabilities } = await runOnnx(bytes, model.encode(each.rows));
      const { data } = await importOnnx(bytes).predictMatrix(each.rows);
      for (const actual of [values ?? probabilities, data])
        expect.soft(gap(actual, expectedValues(model, each)), each.name).toBeLessThan(1e-5);
    }
  });
});

describe('what cannot be imported is named', () => {
  test.for(made.filter(({ refused }) => refused))('$name', (each) => {
    expect(() => importCase(each)).toThrow(each.refused);
  });

  const [xgboost, lightgbm, catboost] = NAMES;
  const lightgbmWith = (from, to) => importLightGBM(lightgbm.file.replace(from, to));
  const xgboostWith = (edit) => importXGBoost(edited(xgboost, edit));
  const catboostWith = (edit) => importCatBoost(edited(catboost, edit));
  test.for([
    ['"reg:new"', () => xgboostWith((json) => (json.learner.objective.name = 'reg:new'))],
    ['XGBoost 4.0', () => xgboostWith((json) => (json.version = [4, 0, 0]))],
    ['dump_model', () => importXGBoost('[{"nodeid":0}]')],
    ["without XGBoost's learner", () => importXGBoost(catboost.file)],
    ['its text or its bytes', () => importXGBoost(JSON.parse(xgboost.file))],
    ['objective "new"', () => lightgbmWith('objective=regression', 'objective=new')],
    ['setting "cube"', () => lightgbmWith('objective=regression', 'objective=regression cube')],
    ['starts with "model.txt"', () => importLightGBM('model.txt')],
    ['cut short', () => lightgbmWith(/end of parameters.*/s, '')],
    ['text features', () => catboostWith((json) => (json.features_info.text_features = [{}]))],
    [
      'loss "New"',
      () => catboostWith((json) => (json.model_info.params.loss_function.type = 'New')),
    ],
    [
      'probability threshold',
      () => catboostWith((json) => (json.model_info.binclass_probability_threshold = '0.3')),
    ],
    ["format='json'", () => importCatBoost(Buffer.from('CBM1\0\0'))],
  ])('%s', ([words, run]) => {
    expect(run).toThrow(words);
    expect(run).toThrow(expect.objectContaining({ code: 'INVALID_MODEL' }));
  });
});

describe('features', () => {
  test.for(NAMES)('$name takes records by their names', (each) => {
    const records = each.rows.map(([a, b, c, colour, size]) => ({ size, colour, c, b, a }));
    assertAllClose(importCase(each).predictSync(records), each.prediction, 1e-5);
  });

  test.for([CODES, find('lightgbm-4.7 regression on codes')])(
    '$name refuses a name, until option categories gives it',
    (each) => {
      const known = [...each.rows.keys()].filter((row) => row % 3 > 0);
      const rows = known.map((row) => each.rows[row].with(3, COLOURS[each.rows[row][3]]));
      expect(() => importCase(each).predictSync(rows)).toThrow(/not a code.*option categories/);
      const withColours = (d) =>
        importCase({ ...each, options: { featureNames: [...'abcde'], categories: { d } } });
      const expected = known.map((row) => each.prediction[row]);
      assertAllClose(withColours(COLOURS).predictSync(rows), expected, 1e-5);
      expect(() => withColours(['red'])).toThrow(/"d" has 1 categories, but a tree tests code/);
    },
  );

  test.for([CODES, find('lightgbm-4.7 regression with zero missing')])(
    '$name applies its rule to a Matrix and a tensor, and changes neither',
    async (each) => {
      const cells = Float32Array.from(each.rows.flat(), (cell) => cell ?? NaN);
      const matrix = { data: cells.slice(), shape: [each.rows.length, 5] };
      const model = importCase(each);
      assertAllClose(model.predictSync(matrix), each.prediction, 1e-5);
      const values = model.predictTensor(tf.tensor2d(matrix.data, matrix.shape));
      assertAllClose(await values.data(), each.prediction, 1e-5);
      expect(matrix.data).toEqual(cells);
    },
  );

  test('CatBoost takes categories by name, or as the names of codes that it saw as text', () => {
    const each = NAMES[2];
    const inCodes = edited(each, ({ features_info }) => {
      for (const entry of features_info.cat_features_hash)
        if (COLOURS.includes(entry.value)) entry.value = String(COLOURS.indexOf(entry.value));
    });
    for (const file of [each.file, inCodes]) {
      const model = importCatBoost(file, { categories: { colour: COLOURS } });
      assertAllClose(model.predictSync(each.rows), each.prediction, 1e-9);
    }
    expect(() => importCatBoost(each.file, { categories: { colour: [] } })).toThrow(/lacks "/);
  });

  test("CatBoost's categories of digits match numbers in a Float32Array", () => {
    const { rows, prediction } = NAMES[2];
    const column = (index) => rows.map((row) => row[index]);
    const [a, b, c, colour, size] = [0, 1, 2, 3, 4].map(column);
    const columns = { a, b, c, colour, size: Float32Array.from(size) };
    assertAllClose(importCase(NAMES[2]).predictSync({ columns }), prediction, 1e-9);
  });

  test("LightGBM's lists of categories are not paired with columns by a guess", () => {
    const { file } = find('lightgbm-4.7 regression on ordered names');
    expect(() => importLightGBM(file)).toThrow(/2 lists in pandas_categorical do not pair/);
  });
});

test('options label the classes and check the task', () => {
  const each = find('xgboost-3.4 multi:softmax');
  const classes = ['low', 'mid', 'high'];
  const model = importXGBoost(each.file, { task: 'classification', classes });
  expect(model.predictSync(each.rows)).toEqual(each.labels.map((label) => classes[label]));
  expect(() => importXGBoost(each.file, { classes: ['a'] })).toThrow(/must have 3 entries/);
  expect(() => importXGBoost(each.file, { task: 'ranking' })).toThrow(/is a classification/);
});

test.for(NAMES)("$name has each node's cover as its weight", (each) => {
  const nodes = importCase(each).tree(0);
  // Of the squared error, the hessians are 1, and there were 300 rows.
  expect(nodes[0].weight).toBe(300);
  for (const { left, right, weight } of nodes.filter((node) => 'left' in node))
    expect(nodes[left].weight + nodes[right].weight).toBe(weight);
});

test.for(NAMES)('$name reads the same however the file was saved', (each) => {
  const text =
    each.library === 'lightgbm' ? each.file : JSON.stringify(JSON.parse(each.file), null, 1);
  const expected = importCase(each).toJSON();
  for (const file of [`\ufeff${text}`, text.replaceAll('\n', '\r\n'), `\n${text}\n\n`]) {
    const bytes = new TextEncoder().encode(`padding${file}`).subarray(7);
    for (const form of [file, bytes, bytes.slice().buffer])
      expect(importCase({ ...each, file: form }).toJSON()).toEqual(expected);
  }
});

test('NaN in a name stays text, and a bare one is read', () => {
  const file = edited(NAMES[0], ({ learner }) => {
    learner.feature_names[0] = 'say "NaN" \\';
    learner.attributes.note = 'BARE';
  }).replace('"BARE"', 'NaN');
  expect(importXGBoost(file).features[0].name).toBe('say "NaN" \\');
});

test('an imported booster can be continued, unless its trees are not of our kind', async () => {
  const resume = (each, y) =>
    new GradientBoostingRegressor({ nEstimators: 30 }).fit(each.rows, y, {
      initModel: importCase(each),
    });
  for (const each of [CODES, ...NAMES]) {
    const y = each.prediction.map((value, row) => value + 1 + Math.sign(each.rows[row][2]));
    const [before, after] = [importCase(each), await resume(each, y)];
    const rounds = { iterations: before.nTrees };
    assertAllClose(after.predictSync(each.rows, rounds), each.prediction, 1e-5);
    expect(await after.score(each.rows, y)).toBeGreaterThan(await before.score(each.rows, y));
  }
  for (const each of [find('lightgbm-4.7 regression forest'), find('catboost-1.2 MultiRMSE')])
    await expect(resume(each, each.prediction)).rejects.toThrow(/cannot be continued/);
});
