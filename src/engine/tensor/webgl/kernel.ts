import type { MathBackendWebGL } from '@tensorflow/tfjs-backend-webgl';
import * as tf from '@tensorflow/tfjs-core';
import { activeBackend } from '../../backend.js';

export interface Kernel<Attributes> {
  readonly name: string;
  run(backend: MathBackendWebGL, inputs: tf.TensorInfo[], attributes: Attributes): tf.TensorInfo;
}

/**
 * Runs a kernel on the active WebGL backend. It registers on first use, so imports have no side
 * effect.
 */
export function runKernel<Attributes extends object>(
  { name, run }: Kernel<Attributes>,
  inputs: readonly tf.Tensor[],
  attributes: Attributes,
): tf.Tensor {
  const backendName = activeBackend();
  if (!tf.getKernel(name, backendName)) {
    tf.registerKernel({
      kernelName: name,
      backendName,
      kernelFunc: ({ backend, inputs, attrs }) =>
        run(
          backend as MathBackendWebGL,
          Object.values(inputs) as tf.TensorInfo[],
          attrs as Attributes,
        ),
    });
  }
  const named = Object.fromEntries(inputs.entries());
  return tf.engine().runKernel(name, named, attributes as tf.NamedAttrMap) as tf.Tensor;
}

/** The most texels along a side of a texture. */
export function textureSide(): number {
  return tf.env().getNumber('WEBGL_MAX_TEXTURE_SIZE');
}
