// Binning on the device. The bins are checked against their definition and against the host's kernel.
import assert from 'node:assert/strict';
import * as tf from '@tensorflow/tfjs-core';
import { denseBins, viewTable } from '../../src/data/binned-table.js';
import { categoryBins, rowStride } from '../../src/data/bins.js';
import { DeviceTable } from '../../src/data/device-table.js';
import { DeviceValues } from '../../src/data/device-values.js';
import { InputTable } from '../../src/data/input-table.js';
import { binMatrix } from '../../src/engine/simd/binning.js';
import { writeBins } from '../../src/engine/webgpu/bins.js';
import { Buffers } from '../../src/engine/webgpu/buffers.js';
import { CheckedQueue } from '../../src/engine/webgpu/checked-queue.js';
import { Gpu } from '../../src/engine/webgpu/gpu.js';
import { webgpuEngine } from '../../src/engine/webgpu/index.js';
import { openTensor } from '../../src/engine/webgpu/tensor-matrix.js';
import {
  AdaBoostRegressor,
  BaggingClassifier,
  GradientBoostingClassifier,
  LogisticRegression,
  RandomForestClassifier,
  StackingClassifier,
  VotingClassifier,
} from '../../src/index.js';
import { abortEverywhere } from '../helpers/abort.js';
import { mixedData, normalData, randomOf, range } from '../helpers/data.js';
import { withEvents } from '../helpers/gpu-events.js';
import { withTraffic } from '../helpers/gpu-traffic.js';
import { withBudgets } from './trainers.js';

/** All of the saved model but its profile for drift, which a fit on the device does not make. */
function savedPart(model) {
  const json = model.toJSON();
  return { ...json, metadata: { ...json.metadata, features: undefined } };
}

const engine = 'webgpu';
const booster = (options = {}) =>
  new GradientBoostingClassifier({ engine, nEstimators: 2, maxLeaves: 6, ...options });

/** The bins that the device makes of a table, in shards of `shardRows`. */
async function deviceBins(table, shardRows = table.rows) {
  const gpu = Gpu.active();
  const buffers = new Buffers(gpu);
  const queue = new CheckedQueue(gpu, buffers);
  const targets = range(Math.ceil(table.rows / shardRows)).map((shard) => {
    const start = shard * shardRows;
    const rows = Math.min(shardRows, table.rows - start);
    return { start, rows, bins: buffers.create('bins', rows * rowStride(table.features.length)) };
  });
  try {
    await writeBins(gpu, queue, table, targets);
    const parts = await queue.read(
      targets.map(({ bins }) => ({ buffer: bins, start: 0, length: bins.size / 4 })),
    );
    return parts.flatMap((words) => [...new Uint8Array(words.slice().buffer)]);
  } finally {
    buffers.dispose();
  }
}

const EDGES = [
  [-1e300, -3.5e38, -1, -1e-40, -1e-60, -5e-324, 0, 5e-324, 1e-60, 2 ** -149, 1e-40, 0.1, 1e300],
  [-0],
  [],
  [-Infinity, Number.MAX_VALUE],
  // These differ only in their low words, and several round to one float32.
  [
    -1 - 2 ** -30,
    -1 - 2 ** -40,
    -1,
    1,
    1 + 2 ** -52,
    1 + 2 ** -40,
    1 + 2 ** -21,
    1 + 2 ** -21 + 2 ** -52,
  ],
  range(254).map((index) => (index - 127) / 7),
];
const FEATURES = [
  ...EDGES.map((edges) => ({ categorical: false, edges: Float64Array.from(edges) })),
  categoryBins(300, 255),
];

/** Each column holds every feature's edges, the floats on both sides of each, and NaNs of several kinds. */
function awkwardMatrix(Floats) {
  const Bits = Floats === Float32Array ? Uint32Array : BigUint64Array;
  const integer: (value: number) => never = (value) =>
    (Floats === Float32Array ? value : BigInt(value)) as never;
  const centres = Floats.from([...EDGES.flat(), ...range(300), Infinity, NaN]);
  // A step beyond a zero or an infinity gives a NaN, with either sign and with only its lowest bit set.
  const cells = [...new Bits(centres.buffer)].flatMap((bits: never) =>
    [-1, 0, 1].map((step) => bits + integer(step)),
  );
  const bits = new Bits(cells.length * FEATURES.length);
  for (let at = 0; at < bits.length; at++)
    bits[at] = cells[
      (Math.floor(at / FEATURES.length) + 5 * (at % FEATURES.length)) % cells.length
    ] as never;
  return { data: new Floats(bits.buffer), shape: [cells.length, FEATURES.length] as const };
}

function viewsOf(rows) {
  const every = (keep) => Int32Array.from(range(rows).filter(keep));
  const most = every((row) => row % 11 !== 0 && (row < 300 || row > 500));
  return [
    {},
    { rows: most },
    { rows: every((row) => row % 5 === 3) },
    { columns: [6, 0, 1, 4, 5] },
    { columns: [5] },
    { rows: most, columns: [0, 1, 3, 4, 5, 6] },
    { rows: most, columns: [4, 0] },
    { rows: Int32Array.of(rows - 1) },
  ];
}

/** Checks every view of `values`, whose coded form is `x`, whole and in many shards and pieces. */
async function checkViews(values, x, features) {
  const [rows, width] = x.shape;
  const host = await binMatrix(x, features, { threads: 1 });
  for (const [at, value] of x.data.entries()) {
    const below = features[at % width].edges.filter((edge) => edge < value).length;
    const bin = host.bins[Math.floor(at / width) * host.stride + (at % width)];
    assert.equal(bin, Number.isNaN(value) ? 0 : below + 1);
  }
  for (const view of viewsOf(rows)) {
    const expected = [...denseBins(viewTable(host, view))];
    const table = viewTable({ rows, features, values }, view);
    assert.deepEqual(await deviceBins(table), expected);
    const divided = await withBudgets({ submissionWork: 2 ** 12 }, () => deviceBins(table, 500));
    assert.deepEqual(divided, expected);
  }
}

/** Runs `work` with a method of `owner` replaced by what `wrap` makes of it. */
async function withWrapped(owner, name, wrap, work) {
  const original = owner[name];
  owner[name] = wrap(original);
  try {
    return await work();
  } finally {
    owner[name] = original;
  }
}

const withHostBins = (work) => withWrapped(webgpuEngine, 'binsValues', () => false, work);

/** The sizes of the `ArrayBuffer`s that `work` constructs by name, as a table of bins is. */
async function allocations(work) {
  const sizes: number[] = [];
  const construct = (target, args) => {
    sizes.push(args[0]);
    return Reflect.construct(target, args);
  };
  await withWrapped(globalThis, 'ArrayBuffer', (type) => new Proxy(type, { construct }), work);
  return sizes;
}

const isBinning = ({ dispatches = [] }) => dispatches.some(({ name }) => name === 'assignBins');

const hostCases = {
  async 'bins float32 and float64 values as the host does, byte for byte'() {
    for (const Floats of [Float32Array, Float64Array]) {
      const x = awkwardMatrix(Floats);
      await checkViews(x, x, FEATURES);
    }
  },

  async 'bins values that are part of a buffer that can shrink'() {
    const x = awkwardMatrix(Float32Array);
    const bytes = x.data.byteLength + 12;
    const table = { rows: x.shape[0], features: FEATURES, values: x };
    for (const maxByteLength of [undefined, bytes]) {
      const data = new Float32Array(new ArrayBuffer(bytes, { maxByteLength }), 8, x.data.length);
      data.set(x.data);
      assert.deepEqual(
        await deviceBins({ ...table, values: { ...x, data } }),
        await deviceBins(table),
      );
    }
  },

  async "allocates no bins on the host, and gives the model of the host's bins"() {
    const { x, binary, amount } = mixedData(1237);
    const bagged = { estimator: booster(), maxSamples: 0.4, maxFeaturesPerEstimator: 0.75 };
    const fits = [
      () => booster({ earlyStoppingRounds: 2 }).fit(x, binary),
      () => new RandomForestClassifier({ engine, nEstimators: 2, maxDepth: 4 }).fit(x, binary),
      () => new AdaBoostRegressor({ engine, nEstimators: 2 }).fit(x, amount),
      () => new BaggingClassifier({ engine, nEstimators: 2, ...bagged }).fit(x, binary),
    ];
    for (const train of fits) {
      const models: unknown[] = [];
      const keep = async () => models.push(savedPart(await train()));
      const binBytes = 1237 * rowStride(Object.keys(x[0]).length);
      assert.ok((await withHostBins(() => allocations(keep))).includes(binBytes));
      assert.ok(!(await allocations(keep)).includes(binBytes));
      assert.deepEqual(models[1], models[0]);
    }
  },

  async 'uploads bounded pieces, and runs at most 32 ahead of the device'() {
    const { x } = normalData(10_000, 4);
    const table = { rows: 10_000, features: FEATURES.slice(0, 4), values: x };
    let [sent, done, lead, fences] = [0, 0, 0, 0];
    // The device seems to finish a run of pieces only after the host has had time to go far beyond it.
    const slowly = (original) =>
      async function (this: GPUQueue) {
        const before = sent;
        fences++;
        await original.call(this);
        await new Promise((resolve) => setTimeout(resolve, 30));
        done = Math.max(done, before);
      };
    const events = await withWrapped(GPUQueue.prototype, 'onSubmittedWorkDone', slowly, () =>
      withEvents(
        () => withBudgets({ submissionWork: 16 * 400 }, () => deviceBins(table)),
        (soFar) => {
          sent = soFar.filter(isBinning).length;
          lead = Math.max(lead, sent - done);
        },
      ),
    );
    assert.deepEqual([sent, fences], [100, 6]);
    assert.ok(lead > 16 && lead <= 32, `${lead} pieces ahead`);
    assert.equal(events.filter(({ kind }) => kind === 'map').length, 1);
  },

  async 'stops uploading at an abort, and frees its buffers'() {
    const { x, y } = normalData(3000, 4);
    const controller = new AbortController();
    const { signal } = controller;
    const { liveBuffers } = await withBudgets({ submissionWork: 2 ** 15 }, () =>
      withTraffic(async () => {
        const events = await withEvents(
          () => assert.rejects(booster().fit(x, y, { signal }), { name: 'AbortError' }),
          (soFar) => soFar.filter(isBinning).length === 2 && controller.abort(),
        );
        assert.equal(events.filter(isBinning).length, 2);
        const forest = new RandomForestClassifier({ engine, nEstimators: 1, maxDepth: 1 });
        await abortEverywhere((signal) => forest.fit(x, y, { signal }));
      }),
    );
    assert.equal(liveBuffers.size, 0);
  },
};

/** Runs `use` on a tensor whose values are only in its buffer on the device. */
async function withTensor({ data, shape }, use, dtype: tf.DataType = 'float32') {
  const tensor = tf.tensor2d(data.slice(), shape, dtype);
  Gpu.active().bufferOf(tensor);
  try {
    return await use(tensor);
  } finally {
    tensor.dispose();
  }
}

const withMatrix = (x, use) =>
  withTensor(x, async (tensor) => {
    const matrix = openTensor(tensor);
    try {
      return await use(matrix);
    } finally {
      matrix.dispose();
    }
  });

const LEVELS = [-Infinity, -2.5, -1e-42, -0, 0, 1e-42, 0.1, 3, 2 ** 30, Infinity, NaN];

/** Columns 0 and 3 are numbers. Column 1 has awkward categories, 2 has `levels` of them, and 4 is all NaN. */
function categoryData(rows, levels) {
  const { below, normal } = randomOf(rows);
  const cells = range(rows).map(() => [
    normal(),
    LEVELS[below(11)],
    below(levels) - 7,
    normal(),
    NaN,
  ]);
  const y = cells.map(([a, b, c]) => Number(a + Number(b > 0) + (c % 3) + normal() > 1));
  return { x: { data: Float32Array.from(cells.flat()), shape: [rows, 5] as [number, number] }, y };
}

const categoricalFeatures = [4, 1, 'f2'];
const someZeros = (rows) => range(rows).map((row) => (row % 9) / 2);

const tensorCases = {
  async 'bins a tensor as the host bins its values, byte for byte'() {
    const x = awkwardMatrix(Float32Array);
    const numbers = FEATURES.map(() => ({ name: '', type: 'number' as const }));
    await withMatrix(x, (matrix) => checkViews(new DeviceValues(matrix, numbers, {}), x, FEATURES));
  },

  async "counts, bins and reads back a tensor's categories as the host does"() {
    // The device counts 300 categories, and finds 20,000 too many. A short table is counted on the host.
    for (const [rows, levels, counted] of [
      [60_000, 300, 3],
      [60_000, 20_000, 2],
      [900, 300, 0],
    ]) {
      const { x } = categoryData(rows, levels);
      const indices = Int32Array.from(range(rows).filter((row) => row % 9 > 0));
      const kept = { count: indices.length, indices };
      const options = { categoricalFeatures, maxBins: 200 };
      const input = await InputTable.open(x);
      const encoder = await input.inferEncoder(kept, options);
      const coded = await input.encode(encoder, kept);
      const features = encoder.features.map(({ categories }) =>
        categories ? categoryBins(categories.length, 200) : FEATURES[5],
      );
      const host = await binMatrix(coded, features, { threads: 1 });
      await withBudgets({ submissionWork: 2 ** 19 }, () =>
        withMatrix(x, async (matrix) => {
          const counts = await matrix.countValues({ columns: [1, 2, 4] });
          assert.equal(counts.filter(Boolean).length, counted);
          const table = new DeviceTable(matrix);
          assert.deepEqual((await table.inferEncoder(kept, options)).features, encoder.features);
          const values = await table.encode(encoder, kept);
          assert.deepEqual([...(await values.download()).data], [...coded.data]);
          assert.deepEqual(await deviceBins({ rows: kept.count, features, values }), [
            ...host.bins,
          ]);
        }),
      );
    }
  },

  async 'fits the identical model to a tensor and to its values'() {
    const { x, y } = categoryData(1500, 40);
    const shared = { engine, categoricalFeatures, maxBins: 32 } as const;
    const few = { ...shared, nEstimators: 2 };
    const stopping = booster({ ...shared, earlyStoppingRounds: 2 });
    const models = [
      stopping,
      booster({ ...shared, engine: 'auto', earlyStoppingRounds: 2 }),
      new RandomForestClassifier({ ...few, maxDepth: 4, oob: true, classWeight: 'balanced' }),
      new AdaBoostRegressor(few),
      new BaggingClassifier({ ...few, estimator: stopping, maxFeaturesPerEstimator: 0.8 }),
      new VotingClassifier({ ...shared, estimators: [booster(), booster({ engine: 'simd' })] }),
      new StackingClassifier({
        ...shared,
        estimators: [booster()],
        finalEstimator: booster(),
        cv: 2,
      }),
    ];
    for (const model of models) {
      const train = async (input) =>
        savedPart(await model.fit(input, y, { sampleWeight: someZeros(1500) }));
      assert.deepEqual(await withTensor(x, train), await train(x));
      model.dispose();
    }
  },

  async 'reads a tensor to the host for a linear model, for initModel and for integers'() {
    const { x, y } = normalData(300, 3);
    const initModel = await booster({ nEstimators: 1 }).fit(x, y);
    const linear = async (input) => (await new LogisticRegression().fit(input, y)).toJSON();
    const resumed = async (input) => (await booster().fit(input, y, { initModel })).toJSON();
    for (const train of [linear, resumed])
      assert.deepEqual(await withTensor(x, train), await train(x));
    const whole = { ...x, data: Int32Array.from(x.data, (value) => 5 * value) };
    const expected = await resumed({ ...x, data: Float32Array.from(whole.data) });
    assert.deepEqual(await withTensor(whole, resumed, 'int32'), expected);
  },

  async 'reads back only the sample, the counts and the held-out rows of a large tensor'() {
    const rows = 500_000;
    const { x, y } = categoryData(rows, 40);
    const sampleWeight = someZeros(rows);
    const options = { categoricalFeatures, maxLeaves: 3, earlyStoppingRounds: 2 };
    const model = booster({ ...options, validationFraction: 0.02 });
    const { bytesRead, liveBuffers } = await withTensor(x, (tensor) =>
      withTraffic(() => model.fit(tensor, y, { sampleWeight })),
    );
    const needed = 4 * 5 * (200_000 + 0.02 * rows) + 3 * 192 * 1024;
    assert.ok(bytesRead > 4 * 5 * 200_000 && bytesRead < needed + 2 ** 16, `${bytesRead} bytes`);
    assert.equal(liveBuffers.size, 0);
    assert.deepEqual(savedPart(model), savedPart(await model.clone().fit(x, y, { sampleWeight })));
    return `${bytesRead} of ${x.data.byteLength} bytes`;
  },

  async 'fits a result that tfjs has not yet submitted, and that is disposed during the fit'() {
    const { x, y } = normalData(2000, 4);
    const model = new BaggingClassifier({ engine, estimator: booster(), nEstimators: 2 });
    const expected = savedPart(await model.fit(x, y));
    const result = await withTensor({ ...x, data: x.data.map((value) => -value) }, tf.neg);
    const onProgress = () => {
      result.dispose();
      // tfjs would give a freed buffer to the next tensor of its size.
      tf.fill(result.shape, 1).dispose();
      Gpu.active().flushTensors();
    };
    assert.deepEqual(savedPart(await model.fit(result, y, { onProgress })), expected);
  },

  async 'refuses bad input with a tensor as it does with host values'() {
    const { x, y } = normalData(50, 3);
    const mistakes = [
      (input) => booster().fit(input, y.slice(1)),
      (input) => booster({ categoricalFeatures: ['town'] }).fit(input, y),
      (input) => booster().fit(input, y, { sampleWeight: y.map(() => 0) }),
      (input) => booster().fit(input, y, { validation: { x: [[1, 2]], y: [0] } }),
    ];
    for (const train of mistakes) {
      const [{ reason }] = (await Promise.allSettled([train(x)])) as PromiseRejectedResult[];
      await assert.rejects(withTensor(x, train), { code: reason.code, message: reason.message });
    }
    const disposed = await withTensor(x, (tensor) => tensor);
    await assert.rejects(booster().fit(disposed, y), { message: 'Tensor x is disposed.' });
  },

  async 'frees its buffers and its hold on a tensor wherever a fit is aborted'() {
    const { x, y } = categoryData(600, 5);
    const model = booster({ categoricalFeatures, nEstimators: 1, earlyStoppingRounds: 1 });
    const { liveBuffers } = await withTensor(x, (tensor) =>
      withTraffic(() => abortEverywhere((signal) => model.fit(tensor, y, { signal }))),
    );
    assert.equal(liveBuffers.size, 0);
  },
};

export const webgpuBinningCases = { ...hostCases, ...tensorCases };
