import assert from 'node:assert/strict';
import * as tf from '@tensorflow/tfjs-core';
import { Gpu } from '../../src/engine/webgpu/gpu.js';
import { GradientBoostingClassifier } from '../../src/index.js';
import { abortEverywhere } from '../helpers/abort.js';
import { mean, mixedData, normalData, range } from '../helpers/data.js';
import { withTraffic } from '../helpers/gpu-traffic.js';

const create = (options) => new GradientBoostingClassifier({ engine: 'webgpu', ...options });

/** The traffic of each round but the first, which also uploads the data. */
async function trafficPerRound({ x, y }, options) {
  const model = create(options);
  const marks = [];
  await withTraffic((traffic) => model.fit(x, y, { onProgress: () => marks.push({ ...traffic }) }));
  const perRound = (key) => marks.slice(1).map((mark, index) => mark[key] - marks[index][key]);
  return {
    model,
    readbacks: perRound('readbacks'),
    created: perRound('created'),
    read: perRound('bytesRead'),
    written: perRound('bytesWritten'),
  };
}

export const webgpuCases = {
  async 'gives the identical model on every run'() {
    const { x, three } = mixedData(20_000);
    const sampleWeight = x.map((_, row) => 1 + (row % 7));
    const runs = [];
    for (const _ of range(3))
      runs.push((await create({ nEstimators: 4 }).fit(x, three, { sampleWeight })).toJSON());
    assert.deepEqual(runs[1], runs[0]);
    assert.deepEqual(runs[2], runs[0]);
  },

  async 'reads back at most 12 times for a typical tree of 31 leaves'() {
    const { model, readbacks } = await trafficPerRound(normalData(20_000, 12), { nEstimators: 30 });
    assert.ok(range(30).every((index) => model.tree(index).length === 61));
    const median = readbacks.toSorted((a, b) => a - b)[readbacks.length >> 1];
    assert.ok(median >= 5 && median <= 12 && mean(readbacks) <= 12, `readbacks: ${readbacks}`);
    return `median ${median}, mean ${mean(readbacks).toFixed(1)}, most ${Math.max(...readbacks)}`;
  },

  async 'reads back at most 24 times for a tree of 255 leaves'() {
    const options = { nEstimators: 6, maxLeaves: 255, maxBins: 63 };
    const { model, readbacks } = await trafficPerRound(normalData(30_000, 6), options);
    assert.ok(range(6).every((index) => model.tree(index).length === 509));
    assert.ok(
      Math.min(...readbacks) >= 8 && Math.max(...readbacks) <= 24,
      `readbacks: ${readbacks}`,
    );
    return `${readbacks}`;
  },

  async 'shares round trips among classes, and reuses pipelines and buffers'() {
    const { x } = normalData(5000, 6);
    const y = range(5000).map(
      (row) => Math.floor(4 * (x.data[6 * row] + x.data[6 * row + 1] + 9)) % 8,
    );
    const options = { nEstimators: 8, maxLeaves: 8, maxDepth: 3 };
    const { model, readbacks, created } = await trafficPerRound({ x, y }, options);
    assert.equal(model.nTrees, 64);
    // One for each level that is searched, and one for the loss.
    assert.deepEqual(readbacks, Array(7).fill(4));
    assert.deepEqual(created.slice(2), Array(5).fill(0));
  },

  async 'moves the same bytes per round for 32 times the rows'() {
    // Repeating the rows gives the same trees, so any difference would be due to their number.
    const { x, y } = normalData(5000, 6);
    const repeated = {
      x: {
        data: Float32Array.from(
          { length: 32 * x.data.length },
          (_, i) => x.data[i % x.data.length],
        ),
        shape: [160_000, 6],
      },
      y: range(160_000).map((row) => y[row % 5000]),
    };
    const options = { nEstimators: 4, l2: 0, maxBins: 16 };
    const few = await trafficPerRound({ x, y }, { ...options, minSamplesLeaf: 20 });
    const many = await trafficPerRound(repeated, { ...options, minSamplesLeaf: 640 });
    const [before, after] = [few, many].map(({ read, written }) => mean(read) + mean(written));
    assert.ok(
      before > 1000 && before < 40_000 && after <= 1.02 * before,
      `${before} then ${after} bytes`,
    );
    return `${Math.round(before)} bytes at 5,000 rows, ${Math.round(after)} at 160,000`;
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
