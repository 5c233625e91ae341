// In a file of its own, since the process's WebGPU device does not come back.
import * as tf from '@tensorflow/tfjs';
import { expect, test } from 'vitest';
import { GradientBoostingClassifier } from '../src/index.js';
import { whyUnavailable } from './helpers/backends.js';
import { mixedData } from './helpers/data.js';
import { withTraffic } from './helpers/gpu-traffic.js';

test.skipIf(await whyUnavailable('webgpu'))(
  'a lost device ends a fit with one error, and simd takes over',
  async () => {
    const { x, binary } = mixedData(1200);
    const tensors = tf.memory().numTensors;
    const model = await new GradientBoostingClassifier({
      nEstimators: 3,
      maxLeaves: 4,
      engine: 'webgpu',
    }).fit(x, binary);
    const expected = model.predictSync(x);

    const { liveBuffers } = await withTraffic(() =>
      expect(
        model.fit(x, binary, { onProgress: () => tf.backend().device.destroy() }),
      ).rejects.toMatchObject({
        code: 'ENGINE_FAILED',
        message: expect.stringMatching(/device was lost/),
      }),
    );
    expect([liveBuffers.size, tf.memory().numTensors]).toEqual([0, tensors]);

    expect(await model.predict(x)).toEqual(expected);
    await expect(model.fit(x, binary)).rejects.toMatchObject({ code: 'ENGINE_UNAVAILABLE' });
    const next = await model.clone({ engine: 'auto' }).fit(x, binary);
    expect([next.trainingInfo.engine, next.predictSync(x)]).toEqual(['simd', expected]);
  },
);
