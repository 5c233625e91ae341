import { methodSpies } from './method-spies.js';

/** Counts what crosses between host and device while `work` runs, by wrapping WebGPU itself. */
export async function withTraffic(work) {
  const traffic = {
    readbacks: 0,
    bytesRead: 0,
    bytesWritten: 0,
    created: 0,
    pipelines: 0,
    bindGroups: 0,
    dispatches: 0,
    liveBuffers: new Set(),
  };
  const { wrap, restore } = methodSpies();
  wrap(GPUBuffer, 'mapAsync', (buffer, [, , size = buffer.size]) => {
    traffic.readbacks++;
    traffic.bytesRead += size;
  });
  wrap(GPUQueue, 'writeBuffer', (_, [, , data, , size = data.byteLength]) => {
    traffic.bytesWritten += size;
  });
  wrap(GPUDevice, 'createBuffer', (_, [{ label, size, mappedAtCreation }], buffer) => {
    // tfjs stages each constant of a loss in a buffer of a few bytes.
    if (label || size > 64) traffic.created++;
    if (mappedAtCreation) traffic.bytesWritten += size;
    // tfjs labels none of its own, which it pools.
    if (label) traffic.liveBuffers.add(buffer);
  });
  wrap(GPUDevice, 'createComputePipeline', () => traffic.pipelines++);
  wrap(GPUDevice, 'createComputePipelineAsync', () => traffic.pipelines++);
  wrap(GPUDevice, 'createBindGroup', () => traffic.bindGroups++);
  wrap(GPUComputePassEncoder, 'dispatchWorkgroups', () => traffic.dispatches++);
  wrap(GPUBuffer, 'destroy', (buffer) => traffic.liveBuffers.delete(buffer));
  try {
    await work(traffic);
    return traffic;
  } finally {
    restore();
  }
}
