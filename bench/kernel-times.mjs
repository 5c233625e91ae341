/** Passes that one query set can time. */
const CAPACITY = 2048;

/**
 * Runs `work` with every dispatch in a timed compute pass of its own, and returns the calls and
 * milliseconds by the pipeline's label. tfjs's pipelines are labelled with their programs' classes.
 */
export async function kernelTimes(device, work) {
  const sets = [];
  const labels = [];
  const { prototype } = GPUCommandEncoder;
  const original = prototype.beginComputePass;
  const beginTimedPass = (encoder, label) => {
    const index = labels.push(label) - 1;
    if (index % CAPACITY === 0)
      sets.push(device.createQuerySet({ type: 'timestamp', count: 2 * CAPACITY }));
    const first = 2 * (index % CAPACITY);
    const timestampWrites = {
      querySet: sets.at(-1),
      beginningOfPassWriteIndex: first,
      endOfPassWriteIndex: first + 1,
    };
    return original.call(encoder, { timestampWrites });
  };
  prototype.beginComputePass = function () {
    const bound = {};
    return {
      setPipeline: (pipeline) => Object.assign(bound, { pipeline }),
      setBindGroup: (_, bindGroup) => Object.assign(bound, { bindGroup }),
      dispatchWorkgroups: (...grid) => {
        const pass = beginTimedPass(this, bound.pipeline.label);
        pass.setPipeline(bound.pipeline);
        pass.setBindGroup(0, bound.bindGroup);
        pass.dispatchWorkgroups(...grid);
        pass.end();
      },
      end() {},
    };
  };
  try {
    await work();
  } finally {
    prototype.beginComputePass = original;
  }

  const times = new Map();
  const size = 16 * CAPACITY;
  const resolved = device.createBuffer({
    size,
    usage: GPUBufferUsage.QUERY_RESOLVE | GPUBufferUsage.COPY_SRC,
  });
  const staging = device.createBuffer({
    size,
    usage: GPUBufferUsage.COPY_DST | GPUBufferUsage.MAP_READ,
  });
  for (const [index, set] of sets.entries()) {
    const encoder = device.createCommandEncoder();
    encoder.resolveQuerySet(set, 0, 2 * CAPACITY, resolved, 0);
    encoder.copyBufferToBuffer(resolved, 0, staging, 0, size);
    device.queue.submit([encoder.finish()]);
    await staging.mapAsync(GPUMapMode.READ);
    const stamps = new BigInt64Array(staging.getMappedRange());
    for (const [pass, label] of labels.slice(index * CAPACITY, (index + 1) * CAPACITY).entries()) {
      const { calls = 0, ms = 0 } = times.get(label) ?? {};
      times.set(label, {
        calls: calls + 1,
        ms: ms + Number(stamps[2 * pass + 1] - stamps[2 * pass]) / 1e6,
      });
    }
    staging.unmap();
  }
  for (const resource of [...sets, resolved, staging]) resource.destroy();
  return times;
}
