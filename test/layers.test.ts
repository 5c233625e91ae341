import { execFileSync } from 'node:child_process';
import * as tf from '@tensorflow/tfjs';
import { build } from 'esbuild';
import { beforeEach, describe, expect, test } from 'vitest';
import * as library from '../src/index.js';
import { ensembleLayer, layersEstimator } from '../src/layers/index.js';
import { range } from './helpers/data.js';

const { fromJSON, GradientBoostingRegressor, Ridge, VotingClassifier, VotingRegressor } = library;
await tf.setBackend('cpu');

function checkForLeaks() {
  const before = tf.memory().numTensors;
  return () => expect(tf.memory().numTensors, 'tensors left behind').toBe(before);
}

async function artifactsOf(model) {
  let saved = null;
  await model.save(tf.io.withSaveHandler(async (artifacts) => (saved = artifacts)));
  return saved;
}
const run = (network, rows) => tf.tidy(() => network.predict(tf.tensor2d(rows)).arraySync());
const gap = (a, b) => Math.max(...a.flat().map((value, i) => Math.abs(value - b.flat()[i])));

const dense = (units, more) => tf.layers.dense({ units, kernelInitializer: 'zeros', ...more });
const linear =
  (activation, rate = 0.2) =>
  ({ nFeatures, nOutputs }) => {
    const network = tf.sequential({
      layers: [dense(nOutputs, { inputShape: [nFeatures], activation })],
    });
    const loss = activation ? 'categoricalCrossentropy' : 'meanSquaredError';
    network.compile({ optimizer: tf.train.sgd(rate), loss });
    return network;
  };
const FIT = { epochs: 30, batchSize: 200, shuffle: false };
const regressor = (more) => layersEstimator(linear(), { task: 'regression', ...FIT, ...more });
const classifier = () => layersEstimator(linear('softmax', 2), { task: 'classification', ...FIT });
const alone = (member) => new VotingRegressor({ estimators: [member] });

// Far from unit scale, with gaps.
const x = range(120).map((row) => [1e6 + 1e4 * Math.sin(row), row % 9 ? (row % 5) / 1e3 : NaN]);
const y = x.map(([size]) => 3 * size);
const labels = x.map(([size]) => (size > 1e6 ? 'BigOne' : 'small_one'));

describe('ensembleLayer', () => {
  beforeEach(checkForLeaks);
  const rows = range(64).map((row) => [row % 8, row >> 3]);
  const records = rows.map(([a, b]) => ({ CamelCase: a, snake_case: b }));
  const target = rows.map(([a, b]) => (a > 3 === b > 3 ? 1 : -1) + a / 8);
  const booster = () => new GradientBoostingRegressor({ nEstimators: 10 }).fit(records, target);

  test('is a frozen copy that saves and loads', async () => {
    const model = await booster();
    const expected = model.predictSync(records);
    const network = tf.sequential({ layers: [ensembleLayer(model, { name: 'trees' })] });
    await model.fit(records, range(64));
    const loaded = await tf.loadLayersModel(tf.io.fromMemory(await artifactsOf(network)));
    expect(gap(run(loaded, rows), expected)).toBeLessThan(1e-5);
    expect(loaded.getLayer('trees').getConfig().model.name).toMatch(/CamelCase.*snake_case/);
    for (const each of [network, loaded]) each.dispose();
  });

  test('lets later layers train, behind frozen ones', async () => {
    const model = await booster();
    const first = dense(2, { inputShape: [2], kernelInitializer: 'identity' });
    const network = tf.sequential({ layers: [first, ensembleLayer(model), dense(1)] });
    const wanted = model.predictSync(records).map((value) => [3 * value + 1]);
    const data = [tf.tensor2d(rows), tf.tensor2d(wanted)];
    const optimizer = tf.train.sgd(0.3);
    first.trainable = false;
    network.compile({ optimizer, loss: 'meanSquaredError' });
    await network.fit(...data, { epochs: 120, batchSize: 64 });
    expect(gap(run(network, rows), wanted)).toBeLessThan(0.05);
    tf.dispose(data);
    optimizer.dispose();
    network.dispose();
  });

  test('refuses what is no fitted model, and the wrong width', async () => {
    expect(() => ensembleLayer({})).toThrow(/takes a fitted model/);
    expect(() => ensembleLayer(new Ridge())).toThrow(/not fitted/);
    const layer = ensembleLayer(await booster());
    expect(() => layer.apply(tf.input({ shape: [3] }))).toThrow(/\[rows, 2\]/);
  });

  test('a bare import registers it in a tree-shaken bundle', async () => {
    const network = tf.sequential({ layers: [ensembleLayer(await booster())] });
    const { modelTopology } = await artifactsOf(network);
    const stack = await alone(regressor()).fit(x, y);
    const contents = `import * as tf from '@tensorflow/tfjs'; import { fromJSON } from 'tfjs-ensemble';
      import 'tfjs-ensemble/layers';
      const network = await tf.models.modelFromJSON(${JSON.stringify(modelTopology)});
      console.log(network.predict(tf.tensor2d([[1, 2]])).dataSync()[0],
        fromJSON(${JSON.stringify(stack)}).predictSync([[1e6, 0]])[0]);`;
    const { outputFiles } = await build({
      stdin: { contents, resolveDir: process.cwd() },
      bundle: true,
      format: 'esm',
      platform: 'node',
      external: ['@tensorflow/*', 'seedrandom'],
      write: false,
    });
    const printed = execFileSync('node', ['--input-type=module'], {
      input: outputFiles[0].text,
      stdio: 'pipe',
    });
    expect(`${printed}`).toBe(`${run(network, [[1, 2]])} ${stack.predictSync([[1e6, 0]])}\n`);
    network.dispose();
  });
});

describe('layersEstimator', () => {
  beforeEach(checkForLeaks);
  test.each([
    ['voting', () => alone(regressor()), y],
    ['bagging', () => new library.BaggingRegressor({ estimator: regressor(), nEstimators: 2 }), y],
    [
      'stacking',
      () => new library.StackingClassifier({ estimators: [classifier()], cv: 2 }),
      labels,
    ],
  ])('learns in %s, predicts alike every way, and saves whole', async (_, make, target) => {
    const model = await make().fit(x, target);
    expect(await model.score(x, target)).toBeGreaterThan(0.95);
    const rows = [...x, [Infinity, NaN]];
    const { data } = await model.predictMatrix(rows);
    const onDevice = tf.tidy(() => model.predictTensor(tf.tensor2d(rows)).arraySync());
    expect(gap(onDevice, [...data]) / Math.max(...data)).toBeLessThan(1e-3);
    model.dispose();
    const binary = await library.loadModel(tf.io.fromMemory(await artifactsOf(model)));
    for (const loaded of [fromJSON(JSON.stringify(model)), binary]) {
      expect(loaded.predictSync(rows)).toEqual(await model.predict(rows));
      expect(JSON.stringify(loaded)).toBe(JSON.stringify(model));
    }
    expect(await model.predict([])).toEqual([]);
  });

  test('takes functional models, several outputs, and one class', async () => {
    const functional = ({ nFeatures, nOutputs }) => {
      const inputs = tf.input({ shape: [nFeatures] });
      const outputs = dense(nOutputs).apply(
        tf.layers
          .concatenate()
          .apply([inputs, tf.layers.batchNormalization({ momentum: 0.5 }).apply(inputs)]),
      );
      const network = tf.model({ inputs, outputs });
      network.compile({ optimizer: tf.train.sgd(0.2), loss: 'meanSquaredError' });
      return network;
    };
    const pairs = y.map((value) => [value, -value / 1e9]);
    const model = await alone(layersEstimator(functional, { task: 'regression', ...FIT })).fit(
      x,
      pairs,
    );
    expect(await fromJSON(JSON.stringify(model)).score(x, pairs)).toBeGreaterThan(0.95);
    const same = await new VotingClassifier({ estimators: [classifier()] }).fit(
      x,
      x.map(() => 'a'),
    );
    expect(fromJSON(same.toJSON()).predictSync([[0, 0]])).toEqual(['a']);
  });

  test('follows sample weights', async () => {
    const target = range(120).map((row) => (row < 60 ? 0 : 8));
    const sampleWeight = target.map((value) => (value ? 3 : 1));
    const model = await alone(regressor()).fit(
      target.map(() => [1]),
      target,
      { sampleWeight },
    );
    expect(model.predictSync([[1]])[0]).toBeCloseTo(6, 3);
  });

  test('stops within an epoch of an abort', async () => {
    const controller = new AbortController();
    const epochs = [];
    const onEpochEnd = (epoch) => epochs.push(epoch) === 2 && controller.abort('enough');
    const member = regressor({ epochs: 1000, callbacks: { onEpochEnd } });
    await expect(alone(member).fit(x, y, { signal: controller.signal })).rejects.toBe('enough');
    expect(epochs).toEqual([0, 1]);
  });

  test.each([
    [() => ({}), /a tf.LayersModel/],
    [() => tf.sequential({ layers: [dense(1, { inputShape: [2] })] }), /compiled/],
    [() => linear()({ nFeatures: 3, nOutputs: 1 }), /from \[2\] to \[1\]; received \[3\] to \[1\]/],
    [linear('relu'), /last activation is linear/],
    [linear(undefined, 1e6), /diverged/],
  ])('refuses bad network %#', async (make, message) => {
    const member = layersEstimator(make, { task: 'regression', ...FIT });
    await expect(alone(member).fit(x, y)).rejects.toThrow(message);
  });

  test('refuses bad options and a damaged network', async () => {
    expect(() => layersEstimator(linear())).toThrow(/needs option task/);
    expect(() => regressor({ epoch: 3 })).toThrow(/epochs/);
    const json = (await alone(regressor()).fit(x, y)).toJSON();
    json.model.members[0].model.network.weights[0].pop();
    expect(() => fromJSON(json)).toThrow(expect.objectContaining({ code: 'INVALID_MODEL' }));
  });
});

test('a member in a format of its own is refused at saving, and freed if its fit fails', async () => {
  let freed = 0;
  const own = (fit) => ({
    clone: () => own(fit),
    fit,
    predictMatrix() {},
    toJSON: () => ({ format: 'mine' }),
    dispose: () => freed++,
  });
  const model = await alone(own(() => {})).fit(x, y);
  await expect(artifactsOf(model)).rejects.toThrow(/estimators\[0\].* cannot be saved/);
  await expect(alone(own(() => Promise.reject('broken'))).fit(x, y)).rejects.toBe('broken');
  expect(freed).toBe(1);
});

test('a member that saves a model of other features is refused at saving', async () => {
  const narrow = await new Ridge().fit([[0], [1]], [0, 1]);
  const own = { clone: () => own, fit() {}, predictMatrix() {}, toJSON: () => narrow.toJSON() };
  const model = await alone(own).fit(x, y);
  expect(() => model.toJSON()).toThrow(/estimators\[0\] cannot be saved.* 2 features/);
});

// Not checked for leaks: tfjs keeps some tensors of any fit that throws.
test('a trainable layer before an ensembleLayer is refused', async () => {
  const layer = ensembleLayer(await new GradientBoostingRegressor({ nEstimators: 2 }).fit(x, y));
  const network = tf.sequential({ layers: [dense(2, { inputShape: [2] }), layer] });
  network.compile({ optimizer: 'sgd', loss: 'meanSquaredError' });
  await expect(network.fit(tf.ones([4, 2]), tf.ones([4, 1]))).rejects.toThrow(
    /before it cannot train/,
  );
});
