// WebGL and WebGPU in Chromium, held to what Node computes on the CPU.
import { TESTED_APART } from '../helpers/tested-apart.js';
import '@tensorflow/tfjs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import * as library from '../../src/index.js';
import { assertAllClose } from '../helpers/assert.js';
import { mixedData, range, rankingData } from '../helpers/data.js';
import { chainModel } from '../helpers/models.js';
import { RELEASE, releaseIf } from '../helpers/release.js';
import { lacksBrowser, openModule } from './harness.mjs';

const { fromJSON, ...exported } = library;
const ENGINES = { webgl: 'tensor', webgpu: 'webgpu' };
const ROWS = 1201;
const data = mixedData(400);
// More classes than a texel has channels, and more categories than a word has bits.
data.six = data.amount.map((value) => Math.abs(Math.round(3 * value)) % 6);
const records = data.x.map((row, index) => ({
  ...row,
  street: `s${data.six[index] * 7 + (index % 9)}`,
}));

const make = (name, options) => new exported[name](options);
const members = (kind, linear) => [make(`DecisionTree${kind}`, { maxDepth: 4 }), make(linear)];
const ESTIMATORS = [
  ...[
    ['Classifier', 'LogisticRegression', 'six'],
    ['Regressor', 'Ridge', 'amount'],
  ].flatMap(([kind, linear, target]) => [
    [`DecisionTree${kind}`, {}, target],
    ...['RandomForest', 'ExtraTrees', 'Bagging', 'AdaBoost', 'GradientBoosting'].map((family) => [
      family + kind,
      { nEstimators: 5 },
      target,
    ]),
    [linear, {}, target],
    [`Voting${kind}`, { estimators: members(kind, linear) }, target],
    [`Stacking${kind}`, { estimators: members(kind, linear), cv: 2 }, target],
  ]),
  ['GradientBoostingRanker', { nEstimators: 5 }],
];

const fitted = new Map();
async function modelOf(name) {
  const [, options, target] = ESTIMATORS.find(([each]) => each === name);
  const { y, group } = rankingData(400);
  if (!fitted.has(name)) {
    const model = make(name, options);
    await (target ? model.fit(records, data[target]) : model.fit(records, y, { group }));
    fitted.set(name, model);
  }
  return fitted.get(name);
}

function neighbours(value) {
  const [bits] = new Int32Array(Float32Array.of(value).buffer);
  const near = new Float32Array(Int32Array.of(bits - 1, bits, bits + 1).buffer);
  // A GPU flushes the denormals beside zero.
  return Array.from(near).filter((each) => each === 0 || Math.abs(each) >= 2 ** -126);
}

/** Coded rows, in each of which one cell is at or beside a threshold, or is no ordinary value. */
function hardRows(model) {
  const width = model.features.length;
  const odd = model.features.flatMap(({ categories }, feature) =>
    [NaN, Infinity, -Infinity, -0, ...(categories ? [-1, 0.5, categories.length, 1e9] : [])].map(
      (value) => [feature, value],
    ),
  );
  const edges = range(model.nTrees)
    .flatMap((tree) => model.tree(tree))
    .filter(({ threshold }) => Number.isFinite(threshold))
    .flatMap(({ feature, threshold }) => neighbours(threshold).map((value) => [feature, value]));
  const cells = [...odd, ...odd, ...odd, ...edges];
  const coded = model.encode(range(ROWS).map((row) => records[row % records.length])).data;
  for (const [row, [feature, value]] of cells.slice(0, ROWS).entries())
    coded[row * width + feature] = value;
  return { data: Array.from(coded), shape: [ROWS, width] };
}

async function inNode(model, { data, shape }, options) {
  const x = { data: Float32Array.from(data), shape };
  return model.predictMatrix(x, { ...options, engine: 'simd' });
}

describe.skipIf(lacksBrowser())('in Chromium', () => {
  let browser: Awaited<ReturnType<typeof openModule>>;
  beforeAll(async () => {
    browser = await openModule(new URL('./gpu-page.mjs', import.meta.url));
  }, 120_000);
  afterAll(() => browser?.close());
  const restart = (...args) => browser.reload().then(() => browser.call('start', ...args));

  async function checkPredictions(model, x, requests, engine) {
    const { results, matrix } = await browser.call('predict', model.toJSON(), x, requests, engine);
    for (const [index, options] of requests.entries()) {
      const expected = await inNode(model, x, options);
      const { tensor, kernelNames } = results[index];
      const tolerance = options.output === 'leaf' ? 0 : 1e-5;
      expect([tensor.shape, tensor.readbacks]).toEqual([expected.shape, 0]);
      assertAllClose(tensor.data, expected.data, tolerance, JSON.stringify(options));
      if (index === 0) assertAllClose(matrix.data, expected.data, tolerance, 'predictMatrix');
      if (model.nTrees === 0) continue;
      expect(matrix.engine).toBe(engine);
      expect(kernelNames.includes('EnsembleTraverse')).toBe(engine === 'tensor');
    }
  }

  test('every exported estimator is covered', () => {
    const names = Object.keys(exported).filter(
      (name) => exported[name].prototype?.fit && !TESTED_APART.includes(name),
    );
    expect(ESTIMATORS.map(([name]) => name).sort()).toEqual(names.sort());
  });

  describe.each(Object.entries(ENGINES))('%s', (backend, engine) => {
    beforeAll(() => restart(backend), 60_000);

    // CI also tests the webgpu engine in Node, so in the browser it checks only the boosters.
    const isForRelease = (name) => backend === 'webgpu' && !name.startsWith('GradientBoosting');

    for (const [name] of ESTIMATORS)
      test(`${name} predicts as in Node`, releaseIf(isForRelease(name)), async () => {
        const model = await modelOf(name);
        const requests = [
          {},
          ...(model.nTrees > 0 ? [{ output: 'leaf' }] : []),
          ...(model.nTrees > 1 ? [{ iterations: 2 }] : []),
        ];
        await checkPredictions(model, hardRows(model), requests, engine);
      });

    test.each([1, 3])('%i rows of one feature go down a very deep tree', async (rows) => {
      const x = { data: [2999.5, 0, 17].slice(0, rows), shape: [rows, 1] };
      await checkPredictions(chainModel(3000), x, [{}, { output: 'leaf' }], engine);
    });

    test('a forest too deep for one draw is split by rows and by trees', RELEASE, async () => {
      const json = chainModel(3000).toJSON();
      json.model.trees = range(7).map(() => json.model.trees[0]);
      const x = { data: range(8001).map((row) => (row % 500 ? row % 37 : row)), shape: [8001, 1] };
      await checkPredictions(fromJSON(json), x, [{}, { output: 'leaf' }], engine);
    });

    test('1,000 calls leave memory flat', RELEASE, async () => {
      const model = await modelOf('GradientBoostingRegressor');
      const { data, shape } = model.encode(records.slice(0, 8));
      const x = { data: Array.from(data), shape };
      const { first, last, left } = await browser.call('repeat', model.toJSON(), x, 1000);
      expect([last, left]).toEqual([first, 0]);
    });
  });

  // The conformance suite reaches WebGPU only through Node, where the driver is another.
  describe('webgpu', () => {
    beforeAll(() => restart('webgpu'), 60_000);

    async function checkTraining(name, options, target) {
      const settings = { ...options, maxBins: 15 };
      const fit = await browser.call('train', name, settings, target, 6007, 'webgpu');
      expect([fit.engine, fit.leaked]).toEqual(['webgpu', 0]);
      expect(Math.abs(fit.loss / fit.simdLoss - 1)).toBeLessThan(0.02);
    }

    test.each([
      ['GradientBoostingClassifier', { nEstimators: 4, maxDepth: 2, subsample: 0.8 }, 'binary'],
      ['GradientBoostingRegressor', { nEstimators: 2, maxDepth: 1, loss: 'huber' }, 'amount'],
    ])('%s trains to the loss of simd', checkTraining);

    // On a software driver, these fits spend most of their time compiling further shaders.
    test.each([
      ['RandomForestClassifier', { nEstimators: 3, maxDepth: 2, voting: 'soft' }, 'three'],
      ['AdaBoostClassifier', { nEstimators: 4 }, 'binary'],
    ])('%s trains to the loss of simd', RELEASE, checkTraining);
  });

  test('training on WebGL reads no rows back', async () => {
    await restart('webgl');
    const rows = 6007;
    const options = { nEstimators: 2, maxDepth: 1, maxBins: 15, loss: 'huber', subsample: 0.8 };
    const name = 'GradientBoostingRegressor';
    const { engine, reads } = await browser.call('train', name, options, 'amount', rows, 'tensor');
    expect(engine).toBe('tensor');
    expect(reads.length).toBeGreaterThan(0);
    expect(Math.max(...reads)).toBeLessThan(rows / 2);
  });

  describe('with WEBGL_USE_SHAPES_UNIFORMS, shapes share a shader only if it suits them', () => {
    // An axis of 300 does not fit these textures, so tfjs folds its tensor into a square.
    const flags = { WEBGL_USE_SHAPES_UNIFORMS: true, WEBGL_MAX_TEXTURE_SIZE: 128 };

    test.each([[[6, 300]], [[300, 6]]])('in predictions of %j rows', async (counts) => {
      await restart('webgl', flags);
      for (const name of ['GradientBoostingClassifier', 'LogisticRegression']) {
        const model = await modelOf(name);
        for (const rows of counts) {
          const { data, shape } = model.encode(records.slice(0, rows));
          await checkPredictions(model, { data: Array.from(data), shape }, [{}], 'tensor');
        }
      }
    });

    test('in stock ops on vectors and matrices, folded or reshaped', async () => {
      await restart('webgl', flags);
      const shapes = [
        ...[[12], [1, 12], [12, 1], [2, 6], [6, 2], [3, 4], [1, 2, 6], [1, 6, 2], [2, 1, 6]],
        ...[[600], [1, 600], [600, 1], [2, 300], [300, 2], [1, 300, 2], [1, 1, 600], [20, 30]],
      ];
      const sizeOf = (shape) => shape.reduce((size, length) => size * length);
      for (const shape of shapes) {
        const size = sizeOf(shape);
        for (const from of shapes.filter((other) => other.length < 3 && sizeOf(other) === size)) {
          const expected = range(size).map((index) => 2 * index + 1);
          const results = await browser.call('oddNumbers', from, shape);
          expect(results, `${from} as ${shape}`).toEqual(results.map(() => expected));
        }
      }
    });
  });

  test('WebGL keeps to small textures, with packing off and small ops on the CPU', async () => {
    const flags = { WEBGL_MAX_TEXTURE_SIZE: 128, WEBGL_PACK: false, WEBGL_CPU_FORWARD: true };
    await restart('webgl', flags);
    // Statistics of the streets would widen a forest's rows.
    const model = await modelOf('BaggingClassifier');
    const { data, shape } = hardRows(model);
    const repeated = (rows) => ({
      data: range(rows * shape[1]).map((cell) => data[cell % data.length]),
      shape: [rows, shape[1]],
    });
    for (const rows of [1, 2500]) await checkPredictions(model, repeated(rows), [{}], 'tensor');
    const [, , tooMany] = await browser.call(
      'tryEveryWay',
      model.toJSON(),
      repeated(3000),
      'tensor',
    );
    expect(tooMany).toMatchObject({ error: 'LIMIT_EXCEEDED' });
  });

  async function restartAsGpu(...args) {
    await browser.reload();
    await browser.call('poseAs', 'ANGLE (NVIDIA, NVIDIA GeForce RTX 4070 Direct3D11)');
    await browser.call('start', ...args);
  }
  const choices = () => browser.call('choicesForHugeJobs');

  test.each([
    ['webgl', ['simd', 'tensor']],
    ['webgpu', ['webgpu', 'webgpu']],
  ])('on %s, auto leaves SwiftShader alone, and on a GPU picks %j', async (backend, onGpu) => {
    await restart(backend);
    expect(await choices()).toEqual(['simd', 'simd']);
    await restartAsGpu(backend);
    expect(await choices()).toEqual(onGpu);
  });

  async function manyTrees() {
    const json = chainModel(3).toJSON();
    json.model.trees = range(2 ** 11).map(() => json.model.trees[0]);
    const x = { data: range(2 ** 11).map((row) => row % 5), shape: [2 ** 11, 1] };
    return { json, x, expected: x.data.map((value) => 2 ** 11 * Math.min(value, 3)) };
  }
  const refusal = (error, pattern) => ({ error, message: expect.stringMatching(pattern) });

  test.each([
    [{ WEBGL_FORCE_F16_TEXTURES: true }, /16-bit/],
    [{ WEBGL_VERSION: 1 }, /WebGL 1/],
  ])('with %o, auto uses simd and the rest is refused', async (flags, reason) => {
    await restartAsGpu('webgl', flags);
    expect(await choices()).toEqual(['simd', 'simd']);
    const refused = refusal('ENGINE_UNAVAILABLE', reason);
    const { json, x, expected } = await manyTrees();
    expect(await browser.call('tryEveryWay', json, x, 'tensor')).toEqual([
      { data: expected, engine: 'simd' },
      refused,
      refused,
    ]);
    for (const name of ['Ridge', 'VotingClassifier', 'StackingRegressor', 'AdaBoostRegressor']) {
      const model = await modelOf(name);
      const rows = hardRows(model);
      const [auto, ...rest] = await browser.call('tryEveryWay', model.toJSON(), rows, 'tensor');
      assertAllClose(auto.data, (await inNode(model, rows)).data, 1e-12);
      expect(rest).toEqual([refused, refused]);
    }
    const fitWith = (...args) => browser.call('fitSmall', ...args);
    expect(await fitWith('GradientBoostingClassifier', { nEstimators: 1 })).toEqual({
      engine: 'simd',
    });
    expect(await fitWith('GradientBoostingClassifier', { engine: 'tensor' })).toEqual(refused);
    expect(await fitWith('Ridge', {})).toEqual({ engine: 'simd' });
  });

  test('without float blending, WebGL still predicts, and trains when named', RELEASE, async () => {
    await restartAsGpu('webgl', {}, 'EXT_float_blend');
    expect(await choices()).toEqual(['simd', 'tensor']);
    const options = { nEstimators: 1, maxLeaves: 2, engine: 'tensor' };
    const fit = await browser.call('fitSmall', 'GradientBoostingClassifier', options);
    expect(fit).toEqual({ engine: 'tensor' });
    const { json, x, expected } = await manyTrees();
    const [, named] = await browser.call('tryEveryWay', json, x, 'tensor');
    expect(named).toEqual({ data: expected, engine: 'tensor' });
  });

  for (const job of ['predict', 'fit'])
    test.each(Object.entries(ENGINES))(
      `%s, lost while engine %s runs a ${job}, stops it and spares the model`,
      releaseIf(job === 'fit'),
      async (backend, engine) => {
        await restartAsGpu(backend);
        const { json, x, expected } = await manyTrees();
        expect(await browser.call('loseDuring', job, json, x, engine)).toEqual({
          stopped: refusal('ENGINE_FAILED', /was lost/),
          auto: { data: expected, engine: 'simd' },
          named: refusal('ENGINE_UNAVAILABLE', /was lost/),
          tensor: refusal('ENGINE_UNAVAILABLE', /was lost/),
          choices: ['simd', 'simd'],
          onCpu: { data: expected, shape: x.shape, readbacks: 0 },
        });
      },
    );
});
