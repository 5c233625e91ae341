// Whether the active GPU backend's numbers can be trusted. tfjs itself notices no lost device.

import type { MathBackendWebGL } from '@tensorflow/tfjs-backend-webgl';
import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError } from '../core/errors.js';
import { isSoftwareAdapter, isSoftwareRenderer, rendererOf } from './software-adapter.js';

interface LossMonitor {
  isLost(): boolean;
  /** Each listener is called when the device is lost. */
  readonly listeners: Set<() => void>;
}

type AnyBackend = tf.KernelBackend & {
  gpgpu?: MathBackendWebGL['gpgpu'];
  device?: GPUDevice;
  adapterInfo?: Partial<GPUAdapterInfo>;
};

const LOST = "the GPU's context or device was lost";
export const REMEDY =
  "Switch with tf.setBackend('cpu'), or give host data to predict or predictMatrix with engine 'auto'";

const monitors = new WeakMap<AnyBackend, LossMonitor>();

/** Returns the active backend. Unlike `tf.backend`, this does not start one. */
function activeInstance(): AnyBackend | undefined {
  return tf.engine().registry[tf.getBackend()];
}

export function activeWebGL(): MathBackendWebGL | undefined {
  const backend = activeInstance();
  return backend?.gpgpu && (backend as MathBackendWebGL);
}

/** Whether WebGL can blend into a float32 texture, as histograms need. Asking enables the extension. */
export function blendsFloats(): boolean {
  return Boolean(activeWebGL()?.gpgpu.gl.getExtension('EXT_float_blend'));
}

function createMonitor({ gpgpu, device }: AnyBackend): LossMonitor {
  // A restored context still counts as lost, since everything that tfjs made on it is gone.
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

function activeMonitor(): LossMonitor | undefined {
  const backend = activeInstance();
  if (!backend) return undefined;
  if (!monitors.has(backend)) monitors.set(backend, createMonitor(backend));
  return monitors.get(backend);
}

/** Why the active backend would give wrong numbers, or undefined if it is sound. */
export function backendFault(): string | undefined {
  if (activeMonitor()?.isLost()) return LOST;
  if (!activeWebGL()) return undefined;
  const flags = tf.env();
  if (flags.getBool('WEBGL_FORCE_F16_TEXTURES') || !flags.getBool('WEBGL_RENDER_FLOAT32_ENABLED'))
    return 'this WebGL device has only 16-bit floats';
  if (flags.getNumber('WEBGL_VERSION') < 2) return 'WebGL 1 has no exact integers or NaN';
  return undefined;
}

/** Throws if the backend has a fault. Call it before work that no other engine can take over. */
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

/** Throws if the device was lost during a job. */
export function checkNotLost(): void {
  if (activeMonitor()?.isLost()) throw lostDevice();
}

/** Waits for `read`, but rejects if the device is lost: a lost WebGL context gives zeros or hangs. */
export function unlessLost<Result>(read: Promise<Result>): Promise<Result> {
  const monitor = activeMonitor();
  if (!monitor) return read;
  return new Promise((resolve, reject) => {
    const check = (): void => {
      if (monitor.isLost()) reject(lostDevice());
    };
    monitor.listeners.add(check);
    check();
    read
      .finally(() => {
        monitor.listeners.delete(check);
        check();
      })
      .then(resolve, reject);
  });
}

/** Reads a tensor, and disposes it. */
export function download(tensor: tf.Tensor): Promise<Float32Array> {
  return unlessLost(tensor.data<'float32'>()).finally(() => tensor.dispose());
}

const emulated = new WeakMap<AnyBackend, boolean>();

/** Whether the active backend is WebGL or WebGPU on a driver that runs on the CPU. */
export function backendIsEmulated(): boolean {
  const backend = activeInstance();
  // In a browser whose devices do not name their adapter, tfjs still has the adapter's vendor.
  if (backend?.device) return isSoftwareAdapter(backend.device.adapterInfo ?? backend.adapterInfo);
  if (!backend?.gpgpu) return false;
  // The answer is kept because asking WebGL waits for the browser's GPU process.
  if (!emulated.has(backend))
    emulated.set(backend, isSoftwareRenderer(rendererOf(backend.gpgpu.gl)));
  return emulated.get(backend) === true;
}
