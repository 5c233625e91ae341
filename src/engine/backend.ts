import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError } from '../core/errors.js';
import { backendFault, checkBackendIsSound, checkNotLost } from './device-health.js';
import { repairShaderCache } from './shader-cache.js';

function hasBackends(): boolean {
  return Object.keys(tf.engine().registryFactory).length > 0;
}

/** The active backend's name. With only tfjs-core loaded it is `'none'`, and `simd` still works. */
export function activeBackend(): string {
  return tf.getBackend() ?? 'none';
}

export async function backendReady(): Promise<void> {
  if (!hasBackends()) return;
  await tf.ready();
  repairShaderCache();
  // WebGPU reports a lost device only through a promise. Subscribing now lets the caller's next
  // check, which follows an `await`, see the loss.
  backendFault();
}

/** Makes sure of a working backend, for work that needs tfjs ops. It imports tfjs if none is loaded. */
export async function requireBackend(): Promise<void> {
  // The name is a variable so that bundlers leave it alone.
  const name = '@tensorflow/tfjs';
  try {
    if (!hasBackends()) await import(/* @vite-ignore */ /* webpackIgnore: true */ name);
    await tf.ready();
  } catch (cause) {
    throw new EnsembleError(
      'ENGINE_UNAVAILABLE',
      `No tfjs backend is loaded. Import ${name} first.`,
      { cause },
    );
  }
  checkBackendIsSound();
  repairShaderCache();
}

/** Whether tensors live where the CPU can read them without a transfer. */
export function backendIsOnHost(): boolean {
  const name = activeBackend();
  if (name === 'tensorflow') return !Reflect.get(tf.backend(), 'isUsingGpuDevice');
  return name === 'cpu' || name === 'wasm' || name === 'none';
}

/** Returns a check to make after each `await`: anyone may switch the backend, and a device may be lost. */
export function pinBackend(): () => void {
  const pinned = activeBackend();
  return () => {
    if (activeBackend() === pinned) return checkNotLost();
    throw new EnsembleError(
      'ENGINE_FAILED',
      `The tfjs backend changed from ${pinned} to ${activeBackend()} while a job was running on it.`,
    );
  };
}
