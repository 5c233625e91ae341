// In a file of its own, since the process's WebGPU device does not come back.
import * as tf from '@tensorflow/tfjs';
import { expect, test } from 'vitest';
import { whyUnavailable } from './helpers/backends.js';
import { withEvents } from './helpers/gpu-events.js';
import { chainModel } from './helpers/models.js';

test.skipIf(await whyUnavailable('webgpu'))(
  'a device that is lost with several pieces in flight ends the prediction with one error',
  async () => {
    const tensors = tf.memory().numTensors;
    const model = chainModel(3);
    const rows = 2 ** 23 + 1;
    const x = { data: new Float32Array(rows), shape: [rows, 1] };
    // No readback arrives until the device is destroyed, at the third.
    const { mapAsync } = GPUBuffer.prototype;
    const { device } = tf.backend();
    GPUBuffer.prototype.mapAsync = function (...args) {
      return device.lost.then(() => mapAsync.apply(this, args));
    };
    const job = withEvents(
      () => model.predictMatrix(x, { engine: 'webgpu' }),
      (events) => events.filter(({ kind }) => kind === 'map').length === 3 && device.destroy(),
    );
    await expect(job).rejects.toMatchObject({
      code: 'ENGINE_FAILED',
      message: expect.stringMatching(/device was lost/),
    });
    expect(await model.predict([[2]])).toEqual([2]);
    model.dispose();
    expect(tf.memory().numTensors).toBe(tensors);
  },
);
