// Models that a release saved. These files never change: a later format must read them, or migrate them.

import { readFileSync } from 'node:fs';
import * as tf from '@tensorflow/tfjs';
import { describe, expect, test } from 'vitest';
import * as library from '../src/index.js';
import { TESTED_APART } from './helpers/tested-apart.js';
import '../src/layers/index.js';
import { loadModelFile } from '../src/node/index.js';
import { assertAllClose } from './helpers/assert.js';

describe('format version 1', () => {
  const pathOf = (name) => `test/fixtures/v1/${name}`;
  const read = (name) => JSON.parse(readFileSync(pathOf(name), 'utf8'));
  const { rows, models } = read('expected.json');

  test('has a model of every estimator that it can hold', () => {
    const estimators = Object.keys(library).filter(
      (name) => library[name].prototype?.fit && !TESTED_APART.includes(name),
    );
    expect(Object.keys(models)).toEqual(expect.arrayContaining(estimators));
  });

  test.each([
    ...Object.keys(models).map((name) => [name, 'json']),
    ['StackingClassifier', 'bin'],
    ['GradientBoostingRegressor', 'bin'],
  ])('%s.%s opens whole, and predicts as it did', async (name, ending) => {
    const model = await loadModelFile(pathOf(`${name}.${ending}`));
    const { values, labels, properties } = models[name];
    expect(model).toBeInstanceOf(library[name.split('-')[0]]);
    for (const [key, value] of Object.entries(properties)) expect(model[key], key).toEqual(value);
    assertAllClose(
      (await model.predictMatrix(rows)).data,
      values,
      name.endsWith('network') ? 1e-6 : 1e-12,
    );
    if (labels) expect(model.predictSync(rows)).toEqual(labels);
    // Options, gains and counts too. An option that a later release adds may join them.
    expect(model.toJSON()).toMatchObject(read(`${name}.json`));
  });

  test('a network with an ensemble layer opens, and predicts as its model did', async () => {
    const network = await tf.loadLayersModel(
      tf.io.fromMemory({ modelTopology: read('layer.json') }),
    );
    const model = await loadModelFile(pathOf('DecisionTreeRegressor.json'));
    const { data, shape } = model.encode(rows);
    assertAllClose(
      network.predict(tf.tensor2d(data, shape)).dataSync(),
      models.DecisionTreeRegressor.values,
      1e-5,
    );
  });
});
