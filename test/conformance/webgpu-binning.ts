// Binning on the device. The bins are checked against their definition and against the host's kernel.
import assert from 'node:assert/strict';
import { denseBins, viewTable } from '../../src/data/binned-table.js';
import { categoryBins, rowStride } from '../../src/data/bins.js';
import { binMatrix } from '../../src/engine/simd/binning.js';
import { writeBins } from '../../src/engine/webgpu/bins.js';
import { Buffers } from '../../src/engine/webgpu/buffers.js';
import { CheckedQueue } from '../../src/engine/webgpu/checked-queue.js';
import { Gpu } from '../../src/engine/webgpu/gpu.js';
import { webgpuEngine } from '../../src/engine/webgpu/index.js';
import {
  AdaBoostRegressor,
  BaggingClassifier,
  GradientBoostingClassifier,
  RandomForestClassifier,
} from '../../src/index.js';
import { abortEverywhere } from '../helpers/abort.js';
import { mixedData, normalData, range } from '../helpers/data.js';
import { withEvents } from '../helpers/gpu-events.js';
import { withTraffic } from '../helpers/gpu-traffic.js';
import { withBudgets } from './trainers.js';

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
      const keep = async () => models.push((await train()).toJSON());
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

export const webgpuBinningCases = { ...hostCases };
