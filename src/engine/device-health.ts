// Whether the active GPU backend's numbers can be trusted. tfjs itself notices no lost device.

import type { MathBackendWebGL } from '@tensorflow/tfjs-backend-webgl';
import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError } from '../core/errors.js';

interface Watch {
  isLost(): boolean;
  /** Called on the loss. */
  readonly listeners: Set<() => void>;
}

type AnyBackend = tf.KernelBackend & { gpgpu?: MathBackendWebGL['gpgpu']; device?: GPUDevice };

const LOST = "the GPU's context or device was lost";
export const REMEDY =
  "Switch with tf.setBackend('cpu'), or give host data to predict or predictMatrix with engine 'auto'";

const watches = new WeakMap<AnyBackend, Watch>();

/** Unlike `tf.backend`, this starts no backend. */
function activeInstance(): AnyBackend | undefined {
  return tf.engine().registry[tf.getBackend()];
}

export function activeWebGL(): MathBackendWebGL | undefined {
  const backend = activeInstance();
  return backend?.gpgpu && (backend as MathBackendWebGL);
}

/** Whether WebGL can add into a float32 texture, as its histograms do. Asking turns that on. */
export function blendsFloats(): boolean {
  return Boolean(activeWebGL()?.gpgpu.gl.getExtension('EXT_float_blend'));
}

function startWatch({ gpgpu, device }: AnyBackend): Watch {
  // A restored context is no better, since everything that tfjs made on it is gone.
  let lost = gpgpu !== undefined && !gpgpu.gl.isBuffer(gpgpu.vertexBuffer);
  const listeners = new Set<() => void>();
  const onLoss = (): void => {
    lost = true;
    for (const listener of listeners) listener();
  };
  gpgpu?.gl.canvas.addEventListener('webglcontextlost', onLoss);
  device?.lost?.then(onLoss);
  return { isLost: () => lost || gpgpu?.gl.isContextLost() === true, listeners };
}

function activeWatch(): Watch | undefined {
  const backend = activeInstance();
  if (!backend) return undefined;
  if (!watches.has(backend)) watches.set(backend, startWatch(backend));
  return watches.get(backend);
}

/** Why the active backend would give wrong numbers, or undefined if it is sound. */
export function backendFault(): string | undefined {
  if (activeWatch()?.isLost()) return LOST;
  if (!activeWebGL()) return undefined;
  const flags = tf.env();
  if (flags.getBool('WEBGL_FORCE_F16_TEXTURES') || !flags.getBool('WEBGL_RENDER_FLOAT32_ENABLED'))
    return 'this WebGL device has only 16-bit floats';
  if (flags.getNumber('WEBGL_VERSION') < 2) return 'WebGL 1 has no exact integers or NaN';
  return undefined;
}

/** For work that no other engine can take over. */
export function checkBackendIsSound(): void {
  const fault = backendFault();
  if (!fault) return;
  throw new EnsembleError(
    'ENGINE_UNAVAILABLE',
    `The ${tf.getBackend()} backend cannot be used: ${fault}. ${REMEDY}.`,
  );
}

function lostDevice(): EnsembleError {
  return new EnsembleError('ENGINE_FAILED', `The job stopped because ${LOST}. ${REMEDY}.`);
}

/** For a job that is under way. */
export function checkNotLost(): void {
  if (activeWatch()?.isLost()) throw lostDevice();
}

/** `read`, unless the device is lost: a read from a lost WebGL context gives zeros or never ends. */
export function unlessLost<Result>(read: Promise<Result>): Promise<Result> {
  const watch = activeWatch();
  if (!watch) return read;
  return new Promise((resolve, reject) => {
    const check = (): void => {
      if (watch.isLost()) reject(lostDevice());
    };
    watch.listeners.add(check);
    check();
    read
      .finally(() => {
        watch.listeners.delete(check);
        check();
      })
      .then(resolve, reject);
  });
}

/** Reads a tensor, and disposes it. */
export function download(tensor: tf.Tensor): Promise<Float32Array> {
  return unlessLost(tensor.data<'float32'>()).finally(() => tensor.dispose());
}
