// The fixed costs of using a GPU, which decide how large a job must be to gain from one.
import { GradientBoostingClassifier } from 'tfjs-ensemble';
import { median, printTable, timed } from './measure.mjs';
import { generate, split } from './workloads.mjs';

const REPEATS = 50;
const DISPATCHES = 400;

async function medianMs(work, repeats = REPEATS) {
  const seconds = [];
  for (let run = 0; run < repeats; run++) seconds.push((await timed(work)).seconds);
  return 1000 * median(seconds);
}

/** Calls `note` with the arguments and result of each call of a WebGPU method during `work`. */
async function watching({ prototype }, method, note, work) {
  const original = prototype[method];
  prototype[method] = function (...args) {
    const result = original.apply(this, args);
    note(args, result);
    return result;
  };
  try {
    return await work();
  } finally {
    prototype[method] = original;
  }
}

/** The parts of a round trip, and a dispatch that has nothing to do but must wait for the one before. */
async function roundTripCosts(device) {
  const { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
  const buffer = device.createBuffer({ size: 2 ** 24, usage: STORAGE | COPY_SRC | COPY_DST });
  const staging = device.createBuffer({ size: 16, usage: COPY_DST | MAP_READ });
  const code = `@group(0) @binding(0) var<storage, read_write> words: array<u32>;
    @compute @workgroup_size(256) fn main() { if (words[0] == 1u) { words[1] = 1u; } }`;
  const module = device.createShaderModule({ code });
  const pipeline = device.createComputePipeline({ layout: 'auto', compute: { module } });
  const entries = [{ binding: 0, resource: { buffer } }];
  const bindGroup = device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
  const readAfter = async (dispatches) => {
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, bindGroup);
    for (let i = 0; i < dispatches; i++) pass.dispatchWorkgroups(1024);
    pass.end();
    encoder.copyBufferToBuffer(buffer, 0, staging, 0, 16);
    device.queue.submit([encoder.finish()]);
    await staging.mapAsync(GPUMapMode.READ);
    staging.unmap();
  };
  const bytes = new Uint8Array(buffer.size);
  const costs = {
    'a turn of the event loop': await medianMs(() => new Promise(setImmediate)),
    'an error scope': await medianMs(() => {
      device.pushErrorScope('validation');
      return device.popErrorScope();
    }),
    'an empty readback': await medianMs(() => readAfter(0)),
    'an empty wave of four dispatches':
      (4 * (await medianMs(() => readAfter(DISPATCHES), 3))) / DISPATCHES,
    'an upload of 16 MiB': await medianMs(() => {
      device.queue.writeBuffer(buffer, 0, bytes);
      return device.queue.onSubmittedWorkDone();
    }, 5),
  };
  buffer.destroy();
  staging.destroy();
  return costs;
}

/** The milliseconds from a call of `fit` to each step before its first tree. */
export async function startOfFit(model, { x, y }) {
  const marks = {};
  const start = performance.now();
  const mark = (name) => {
    marks[name] ??= performance.now() - start;
  };
  const noteCompile = ([{ label }], pipeline) => {
    mark('first call to the device');
    pipeline.then(() => mark(`${label} compiled`));
  };
  const notePipeline = ([{ label }]) => label === 'plan' && mark('first wave submitted');
  const noteBuffer = () => mark('first call to the device');
  await watching(GPUDevice, 'createComputePipelineAsync', noteCompile, () =>
    watching(GPUDevice, 'createBuffer', noteBuffer, () =>
      watching(GPUComputePassEncoder, 'setPipeline', notePipeline, () =>
        model.clone({ nEstimators: 1 }).fit(x, y, { onProgress: () => mark('first tree') }),
      ),
    ),
  );
  return Object.entries(marks)
    .map(([name, ms]) => `${name} ${ms.toFixed(0)}`)
    .join(', ');
}

/** Call this before any other fit, so that its first one compiles the kernels. */
export async function printOverheads(device) {
  const { train } = split(generate({ rows: 2500, features: 28, classes: 2 }));
  const model = new GradientBoostingClassifier({ engine: 'webgpu' });
  console.log(`\nThe first fit, of 2,000 rows, in ms: ${await startOfFit(model, train)}`);
  console.log(`The same fit again: ${await startOfFit(model, train)}\n`);
  const costs = Object.entries(await roundTripCosts(device));
  printTable(costs.map(([step, ms]) => ({ step, ms: ms.toFixed(3) })));
}
