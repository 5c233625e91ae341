// What `auto` picks on the webgpu backend, whose adapter is made to pose as various drivers.
import * as tf from '@tensorflow/tfjs';
import { afterEach, describe, expect, test, vi } from 'vitest';
import * as select from '../src/engine/select.js';
import { isSoftwareRenderer } from '../src/engine/software-adapter.js';
import * as library from '../src/index.js';
import { whyUnavailable } from './helpers/backends.js';
import { pretendCores } from './helpers/cores.js';
import { normalData, range } from './helpers/data.js';
import { chainModel } from './helpers/models.js';

const { fromJSON, ...exported } = library;
const H100 = { vendor: 'nvidia', architecture: 'hopper', device: 'nvidia-h100-80gb-hbm3' };

test.each([
  ['ANGLE (Google, Vulkan 1.3.0 (SwiftShader Device (Subzero)), SwiftShader driver)', true],
  ['llvmpipe (LLVM 15.0.6, 256 bits)', true],
  ['softpipe', true],
  ['ANGLE (Microsoft, Microsoft Basic Render Driver Direct3D11 vs_5_0 ps_5_0)', true],
  ['Apple Software Renderer', true],
  ['ANGLE (Intel, Mesa Intel(R) UHD Graphics 620 (KBL GT2), OpenGL 4.6)', false],
  ['AMD Radeon RX 6600 (radeonsi, navi23, LLVM 15.0.7, DRM 3.49)', false],
  ['Apple GPU', false],
])('the renderer %s is software: %s', (name, expected) => {
  expect(isSoftwareRenderer(name)).toBe(expected);
});

describe.skipIf(await whyUnavailable('webgpu'))('auto on the webgpu backend', () => {
  const poseAs = (value) =>
    Object.defineProperty(tf.backend().device, 'adapterInfo', { value, configurable: true });
  afterEach(() => {
    delete tf.backend().device.adapterInfo;
    vi.restoreAllMocks();
  });

  /** The engine that a fit starts on. The fit is stopped there, since it would take long. */
  async function engineOfFit(name, options, rows, features = 32) {
    const { selectEngine } = select;
    const spy = vi.spyOn(select, 'selectEngine').mockImplementation((...args) => {
      throw new Error(selectEngine(...args).name);
    });
    const x = { data: new Float32Array(rows * features), shape: [rows, features] };
    const y = new Float32Array(rows).map((_, row) => 1 + (row % 2));
    const fit = new exported[name]({ threads: 1, ...options }).fit(x, y);
    const { message } = await fit.catch((error) => error);
    spy.mockRestore();
    return message;
  }
  const boosterOn = (options, rows = 800_000) =>
    engineOfFit('GradientBoostingRegressor', options, rows);

  test.each([
    [H100, 'webgpu'],
    [{ vendor: 'intel', architecture: 'gen-9' }, 'webgpu'],
    [{ vendor: '', architecture: '', device: '', description: '' }, 'webgpu'],
    [{ vendor: 'mesa', architecture: 'software', device: 'llvmpipe-llvm-19' }, 'simd'],
    [{ vendor: 'google', architecture: 'swiftshader' }, 'simd'],
    [{ description: 'Microsoft Basic Render Driver' }, 'simd'],
    [{ vendor: '', isFallbackAdapter: true }, 'simd'],
  ])('with the adapter %j, a large fit goes to %s', async (info, engine) => {
    poseAs(info);
    expect(await boosterOn({})).toBe(engine);
  });

  test('weighs the rows, the rounds and the threads of a fit', async () => {
    poseAs(H100);
    expect(await boosterOn({}, 50_000)).toBe('simd');
    expect(await boosterOn({ nEstimators: 5 })).toBe('simd');
    pretendCores(16);
    expect(await boosterOn({ threads: 16 })).toBe('simd');
    expect(await boosterOn({ maxLeaves: 2000 })).toBe('simd');
  });

  test.each([
    ['GradientBoostingClassifier', {}, 'webgpu'],
    ['GradientBoostingRegressor', { loss: 'poisson' }, 'webgpu'],
    ['GradientBoostingRegressor', { loss: 'gamma' }, 'webgpu'],
    ['GradientBoostingRegressor', { loss: 'tweedie' }, 'webgpu'],
    ['GradientBoostingRegressor', { loss: 'huber' }, 'simd'],
    ['GradientBoostingRegressor', { loss: 'quantile' }, 'simd'],
    ['GradientBoostingClassifier', { step: 'lineSearch' }, 'simd'],
    ['AdaBoostClassifier', { nEstimators: 100 }, 'simd'],
    ['RandomForestClassifier', { maxDepth: 8 }, 'webgpu'],
    ['RandomForestClassifier', { maxDepth: 8, nEstimators: 2 }, 'simd'],
    ['BaggingRegressor', { estimator: shallowTree(), nEstimators: 100 }, 'webgpu'],
    ['BaggingRegressor', { estimator: shallowTree(), nEstimators: 2 }, 'simd'],
    ['DecisionTreeRegressor', { maxDepth: 8 }, 'simd'],
  ])('counts the readbacks of %s, case %#', async (name, options, engine) => {
    poseAs(H100);
    expect(await engineOfFit(name, options, 800_000)).toBe(engine);
  });

  function shallowTree() {
    return new exported.DecisionTreeRegressor({ maxDepth: 8 });
  }

  test('sends a prediction to a GPU only when it is large', async () => {
    const json = chainModel(63).toJSON();
    json.model.trees = range(1000).map(() => json.model.trees[0]);
    json.options.threads = 1;
    const model = fromJSON(json);
    const engineFor = async (rows) => {
      const x = { data: new Float32Array(rows), shape: [rows, 1] };
      return (await model.predictMatrix(x)).engine;
    };
    poseAs(H100);
    expect([await engineFor(5000), await engineFor(50_000)]).toEqual(['simd', 'webgpu']);
    poseAs({ architecture: 'swiftshader' });
    expect(await engineFor(50_000)).toBe('simd');
    model.dispose();
  });

  test('counts the ranking of input that is not float32', () => {
    poseAs(H100);
    const work = { rows: 1e7, features: 28, width: 1, trees: 100, leaves: 31 };
    const engines = [true, false].map((isFloat32) => {
      const job = { kind: 'predict', size: 1e9, threads: 1, work: { ...work, isFloat32 } };
      return select.selectEngine('auto', job).name;
    });
    expect(engines).toEqual(['webgpu', 'simd']);
  });

  test('on a software driver, runs a named engine and predicts a tensor where it is', async () => {
    poseAs({ architecture: 'swiftshader' });
    const { x, y } = normalData(200, 4);
    const options = { nEstimators: 1, maxLeaves: 2, engine: 'webgpu' };
    const named = await new exported.GradientBoostingClassifier(options).fit(x, y);
    expect(named.trainingInfo.engine).toBe('webgpu');
    expect((await named.predictMatrix(x)).engine).toBe('webgpu');
    named.dispose();

    const model = chainModel(3);
    const input = tf.tensor2d([[2]]);
    // A synchronous read, which `simd` would need, throws on this backend in Node.
    expect(await model.predictTensor(tf.add(input, 0)).array()).toEqual([[2]]);
    expect(() => model.predictTensor(input, { engine: 'simd' })).toThrow(/read the tensor back/);
    model.dispose();
  });
});
