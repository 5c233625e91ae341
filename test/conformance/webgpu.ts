import assert from 'node:assert/strict';
import * as tf from '@tensorflow/tfjs-core';
import { Gpu } from '../../src/engine/webgpu/gpu.js';
import { GradientBoostingClassifier } from '../../src/index.js';
import { abortEverywhere } from '../helpers/abort.js';
import { mixedData, range } from '../helpers/data.js';
import { withTraffic } from '../helpers/gpu-traffic.js';
import { webgpuBinningCases } from './webgpu-binning.js';
import { webgpuTrafficCases } from './webgpu-traffic.js';
import { webgpuTreeCases } from './webgpu-trees.js';

const create = (options) => new GradientBoostingClassifier({ engine: 'webgpu', ...options });

export const webgpuCases = {
  ...webgpuTreeCases,
  ...webgpuTrafficCases,
  ...webgpuBinningCases,

  async 'gives the identical model on every run'() {
    const { x, three } = mixedData(20_000);
    const sampleWeight = x.map((_, row) => 1 + (row % 7));
    const runs = [];
    for (const _ of range(3))
      runs.push((await create({ nEstimators: 4 }).fit(x, three, { sampleWeight })).toJSON());
    assert.deepEqual(runs[1], runs[0]);
    assert.deepEqual(runs[2], runs[0]);
  },

  async 'reads nothing back in predictTensor, and frees its buffers after a fit'() {
    const { x, binary } = mixedData(2000);
    const model = create({ nEstimators: 2, categoricalFeatures: ['steps'] });
    const fit = await withTraffic(() => model.fit(x, binary));
    assert.equal(fit.liveBuffers.size, 0);
    const { data, shape } = model.encode(x);
    const predict = await withTraffic(() =>
      tf.tidy(() => void model.predictTensor(tf.tensor2d(data, shape))),
    );
    assert.deepEqual([predict.readbacks, predict.bytesWritten >= data.byteLength], [0, true]);
    model.dispose();
  },

  async 'frees its buffers wherever a fit is aborted'() {
    const { x, binary } = mixedData(2000);
    const model = create({ nEstimators: 2, maxLeaves: 4 });
    const { created, liveBuffers } = await withTraffic(() =>
      abortEverywhere((signal) => model.fit(x, binary, { signal })),
    );
    assert.deepEqual([created > 0, liveBuffers.size], [true, 0]);
  },

  async 'turns a failed command into an error'() {
    const gpu = Gpu.active();
    const broken = {
      name: 'broken',
      code: '@compute @workgroup_size(1) fn main() { undefined(); }',
    };
    const work = () => gpu.submit((encoder) => gpu.dispatch(encoder, broken, [], 1));
    await assert.rejects(gpu.watch(work), { code: 'ENGINE_FAILED' });
  },
};
