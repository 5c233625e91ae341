// The page's side of the tests of WebGL and WebGPU.
import '@tensorflow/tfjs-backend-cpu';
import '@tensorflow/tfjs-backend-webgl';
import '@tensorflow/tfjs-backend-webgpu';
import * as tf from '@tensorflow/tfjs-core';
import { selectEngine } from '../../src/engine/select.js';
import { repairShaderCache } from '../../src/engine/shader-cache.js';
import * as library from '../../src/index.js';
import { lossOf, mixedData, normalData } from '../helpers/data.js';

const { fromJSON, ...exported } = library;
/** Sizes of the tensors read from the backend. */
let reads = [];
let onRead;

export async function start(name, flags = {}, hiddenExtension = undefined) {
  const { prototype } = WebGL2RenderingContext;
  const { getExtension } = prototype;
  prototype.getExtension = function (extension) {
    return extension === hiddenExtension ? null : getExtension.call(this, extension);
  };
  const all = { WEBGL_CPU_FORWARD: false, WEBGPU_CPU_FORWARD: false, ...flags };
  for (const [flag, value] of Object.entries(all)) tf.env().set(flag, value);
  if (!(await tf.setBackend(name))) throw new Error(`No ${name} backend.`);
  const backend = tf.backend();
  for (const method of ['read', 'readSync']) {
    const read = backend[method].bind(backend);
    backend[method] = (id) => {
      reads.push(tf.util.sizeFromShape((backend.texData ?? backend.tensorMap).get(id).shape));
      const result = read(id);
      onRead?.();
      return result;
    };
  }
}

const matrixOf = ({ data, shape }) => ({ data: Float32Array.from(data), shape });

async function viaTensor(model, x, options) {
  const input = tf.tensor2d(matrixOf(x).data, x.shape);
  reads = [];
  const output = model.predictTensor(input, options);
  const readbacks = reads.length;
  const data = Array.from(await output.data());
  tf.dispose([input, output]);
  return { data, shape: output.shape, readbacks };
}

async function viaMatrix(model, x, options) {
  const { data, engine } = await model.predictMatrix(matrixOf(x), options);
  return { data: Array.from(data), engine };
}

export async function predict(json, x, requests, engine) {
  const model = fromJSON(json);
  const results = [];
  for (const options of requests) {
    let tensor;
    const { kernelNames } = await tf.profile(async () => {
      tensor = await viaTensor(model, x, options);
    });
    results.push({ tensor, kernelNames });
  }
  const matrix = await viaMatrix(model, x, { ...requests[0], engine });
  model.dispose();
  return { results, matrix };
}

/** The number of tensors and bytes after one call, after `calls` more, and once disposed. */
export async function repeat(json, x, calls) {
  const model = fromJSON(json);
  const input = tf.tensor2d(matrixOf(x).data, x.shape);
  const memory = () => {
    const { numTensors, numBytes, numBytesInGPU } = tf.memory();
    return { numTensors, numBytes, numBytesInGPU, buffers: tf.backend().numDataIds() };
  };
  const run = async (count) => {
    for (let call = 1; call < count; call++) model.predictTensor(input).dispose();
    const last = model.predictTensor(input);
    await last.data();
    last.dispose();
    return memory();
  };
  const { numTensors } = memory();
  const [first, last] = [await run(1), await run(calls)];
  model.dispose();
  const left = memory().numTensors - numTensors;
  input.dispose();
  return { first, last, left };
}

export async function train(name, options, target, rows, engine) {
  const data = mixedData(rows);
  const { numTensors } = tf.memory();
  const fitWith = async (engine) => {
    const model = new exported[name]({ ...options, engine });
    await model.fit(data.x, data[target]);
    return { loss: lossOf(model, data.x, data[target]), engine: model.trainingInfo.engine };
  };
  reads = [];
  const device = await fitWith(engine);
  const leaked = tf.memory().numTensors - numTensors;
  return { ...device, reads, leaked, simdLoss: (await fitWith('simd')).loss };
}

/** 1, 3, 5, … in `shape`, from packed and unpacked textures that were made for the shape `from`. */
export function oddNumbers(from, shape) {
  repairShaderCache();
  // tf.abs leaves a packed texture, and tf.tile an unpacked one.
  const unpack = (x) =>
    tf.tile(
      x,
      x.shape.map(() => 1),
    );
  return [tf.abs, unpack].flatMap((before) =>
    [tf.abs, unpack].map((after) =>
      tf.tidy(() => {
        const counting = Float32Array.from({ length: tf.util.sizeFromShape(from) }, (_, at) => at);
        const x = tf.reshape(before(tf.tensor(counting, from)), shape);
        return Array.from(after(tf.add(tf.mul(x, 2), 1)).dataSync());
      }),
    ),
  );
}

const outcome = (work) =>
  work().catch(({ name, code, message }) => ({ error: code ?? name, message }));

export function tryEveryWay(json, x, engine) {
  const model = fromJSON(json);
  return Promise.all([
    outcome(() => viaMatrix(model, x)),
    outcome(() => viaMatrix(model, x, { engine })),
    outcome(() => viaTensor(model, x)),
  ]);
}

export function fitSmall(name, options) {
  const { x, y } = normalData(200, 4);
  return outcome(async () => {
    const model = new exported[name](options);
    await model.fit(x, y);
    return { engine: model.trainingInfo.engine };
  });
}

/** Makes the driver give this name. Call it before `start`. */
export function poseAs(name) {
  for (const { prototype } of [WebGLRenderingContext, WebGL2RenderingContext]) {
    const { getParameter } = prototype;
    prototype.getParameter = function (key) {
      const info = this.getExtension('WEBGL_debug_renderer_info');
      return key === info?.UNMASKED_RENDERER_WEBGL ? name : getParameter.call(this, key);
    };
  }
  Object.defineProperty(GPUDevice.prototype, 'adapterInfo', { value: { description: name } });
}

/** What `auto` picks for a fit and a prediction that are far too large to run here. */
export function choicesForHugeJobs() {
  const fit = { cells: 1e10, treesPerRound: 1, rounds: 100, driver: 'device' };
  const predict = { rows: 1e8, features: 8, width: 1, trees: 1000, leaves: 31, isFloat32: true };
  return Object.entries({ fit, predict }).map(
    ([kind, work]) => selectEngine('auto', { kind, size: 1e10, work, threads: 1 }).name,
  );
}

/** Loses the device while `job` waits for a read, then uses the same model again. */
export async function loseDuring(job, json, x, engine) {
  const model = fromJSON(json);
  await viaTensor(model, x);
  const { gpgpu, device } = tf.backend();
  const lose = () =>
    device ? device.destroy() : gpgpu.gl.getExtension('WEBGL_lose_context')?.loseContext();
  onRead = lose;
  const { x: rows, amount } = mixedData(200);
  const stopped = await outcome(async () => {
    if (job === 'predict') return viaMatrix(model, x, { engine });
    const booster = new exported.GradientBoostingRegressor({ engine, nEstimators: 50 });
    await booster.fit(rows, amount, { onProgress: lose });
    return {};
  });
  await device?.lost;
  const [auto, named, tensor] = await tryEveryWay(json, x, engine);
  const choices = choicesForHugeJobs();
  await tf.setBackend('cpu');
  const onCpu = await viaTensor(model, x);
  model.dispose();
  return { stopped, auto, named, tensor, choices, onCpu };
}
