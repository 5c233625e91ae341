import { statSync } from 'node:fs';
import * as tf from '@tensorflow/tfjs';
import { describe, expect, test } from 'vitest';
import * as library from '../src/index.js';
import { exportOnnx } from '../src/interop/index.js';
import { loadModelFile, saveModelFile } from '../src/node/index.js';
import { assertAllClose } from './helpers/assert.js';
import { houses, parseCsv, scratchFolder } from './helpers/cli.js';
import { mixedData, normalData, range, total } from './helpers/data.js';

const { compact, fromJSON, GradientBoostingClassifier, RandomForestClassifier } = library;
const { path, write, ok, run } = scratchFolder();
const { x, amount, three } = mixedData(400);
const many = range(400).map((row) => Math.floor(5 * Math.abs(amount[row])) % 12);
const few = { nEstimators: 4 };
const trees = () => [new RandomForestClassifier(few), new GradientBoostingClassifier(few)];
const nodesOf = (model) => total(range(model.nTrees).map((tree) => model.tree(tree).length));

async function sizeOf(model, name) {
  await saveModelFile(model, path(name));
  return statSync(path(name)).size;
}

test.each([
  ['GradientBoostingRegressor', few, amount],
  ['GradientBoostingRegressor', { ...few, loss: 'quantile', quantile: [0.1, 0.9] }, amount],
  ['GradientBoostingClassifier', few, three],
  ['RandomForestRegressor', few, amount.map((value) => [value, 0])],
  ['RandomForestClassifier', { ...few, voting: 'hard', minSamplesLeaf: 4 }, many],
  ['ExtraTreesClassifier', { ...few, voting: 'soft', minSamplesLeaf: 4 }, many],
  ['DecisionTreeRegressor', { maxDepth: 1 }, amount.map(() => 1e-60)],
  ['AdaBoostClassifier', few, three],
  ['AdaBoostRegressor', few, amount],
  ['BaggingClassifier', { ...few, estimator: trees()[1], maxFeaturesPerEstimator: 0.5 }, three],
  ['VotingClassifier', { estimators: trees(), voting: 'soft' }, three],
  ['StackingClassifier', { estimators: trees(), cv: 2 }, three],
  ['Ridge', {}, amount],
])('a compact %s (%#) predicts as its model does, and saves exactly', async (name, options, y) => {
  const model = await new library[name](options).fit(x, y);
  const before = JSON.stringify(model);
  const small = compact(model);
  expect([small.constructor, JSON.stringify(model)]).toEqual([model.constructor, before]);
  const expected = (await model.predictMatrix(x)).data;
  const { data } = await small.predictMatrix(x);
  assertAllClose(data, expected, 1e-6);
  assertAllClose(
    (await small.predictMatrix(x.slice(0, 2))).data,
    expected.slice(0, expected.length / 200),
    1e-6,
  );
  const coded = small.encode(x);
  const onTensors = tf.tidy(() =>
    small.predictTensor(tf.tensor2d(coded.data, coded.shape)).dataSync(),
  );
  assertAllClose(onTensors, expected, 1e-4);
  await saveModelFile(small, path('small.bin'));
  const copies = [
    fromJSON(JSON.stringify(small)),
    await loadModelFile(path('small.bin')),
    compact(small),
  ];
  for (const copy of copies) expect((await copy.predictMatrix(x)).data).toEqual(data);
});

test.each([
  new RandomForestClassifier({ nEstimators: 10 }),
  new GradientBoostingClassifier(),
  new library.ExtraTreesRegressor({ nEstimators: 10 }),
])('a compact $constructor.name takes under 14 bytes a node', async (model) => {
  const data = normalData(2000, 10);
  await model.fit(data.x, data.y);
  expect((await sizeOf(compact(model), 'a.bin')) / nodesOf(model)).toBeLessThan(14);
});

describe('a compact model', async () => {
  const model = await new GradientBoostingClassifier(few).fit(x, three);
  const small = compact(model);

  test.each([
    ['shapValues', () => library.shapValues(small, x)],
    ['featureImportances', () => library.featureImportances(small)],
    ['tree', () => small.tree(0)],
    ['initModel', () => model.clone({ nEstimators: 9 }).fit(x, three, { initModel: small })],
  ])('refuses %s, and says why', async (_, call) => {
    await expect((async () => call())()).rejects.toMatchObject({
      code: 'INVALID_MODEL',
      message: expect.stringContaining('compact'),
    });
  });

  test('still exports, and gives leaves and permutation importances', async () => {
    expect(exportOnnx(small).length).toBeGreaterThan(1000);
    const leaves = { output: 'leaf' } as const;
    expect(await small.predictMatrix(x, leaves)).toEqual(await model.predictMatrix(x, leaves));
    expect(await library.permutationImportance(small, x, three)).toEqual(
      await library.permutationImportance(model, x, three),
    );
  });

  test('is version 2, which other models do not need', () => {
    expect([model.toJSON().version, small.toJSON().version]).toEqual([1, 2]);
  });

  test('is refused if any array of a block is cut short or too long', () => {
    const names = ['feature', 'nodes', 'left', 'missingLeft', 'threshold', 'sets', 'value'];
    for (const name of names) {
      for (const damage of [(cells) => cells.pop(), (cells) => cells.push(1)]) {
        const saved = small.toJSON();
        damage(saved.model.blocks[0][name]);
        expect(() => fromJSON(saved), name).toThrow('In the saved model');
      }
    }
  });
});

test("a forest's leaves hold only their own classes", async () => {
  const data = normalData(6000, 10);
  const y = range(6000).map((row) => row % 300);
  const model = await new RandomForestClassifier({ nEstimators: 6, voting: 'soft' }).fit(data.x, y);
  expect(await sizeOf(model, 'classes.bin')).toBeLessThan(10e6);
  expect(await sizeOf(model, 'classes.json')).toBeLessThan(10e6);
  const loaded = await loadModelFile(path('classes.bin'));
  expect(await loaded.score(data.x, y)).toBeGreaterThan(0.85);
  // The root's shares are worked out from the leaves, and are those of all the rows.
  const whole = await new library.DecisionTreeClassifier().fit(x, many);
  const shares = whole.classes.map((label) => many.filter((each) => each === label).length / 400);
  assertAllClose(fromJSON(JSON.stringify(whole)).tree(0)[0].value, shares, 1e-9);
});

test('the command line compacts as it trains or converts', async () => {
  write('houses.csv', houses(200));
  const train = 'train houses.csv --target price --model forest --n-estimators 5';
  await Promise.all([ok(`${train} --out whole.bin`), ok(`${train} --compact --out trained.bin`)]);
  await ok('convert whole.bin --compact --out converted.bin');
  const [whole, trained, converted] = ['whole', 'trained', 'converted'].map(
    (name) => statSync(path(`${name}.bin`)).size,
  );
  expect([trained, 2 * trained < whole]).toEqual([converted, true]);
  const predicted = async (name) =>
    parseCsv((await ok(`predict ${name} houses.csv`)).stdout).map((row) => row.prediction);
  const exact = await predicted('whole.bin');
  // The prices reach 100.
  assertAllClose(await predicted('trained.bin'), exact, 100e-7);
  expect((await run('explain trained.bin houses.csv')).stderr).toMatch(/^error: .*compact/m);
});
