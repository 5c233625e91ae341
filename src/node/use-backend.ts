import util from 'node:util';
import * as tf from '@tensorflow/tfjs-core';
import { EnsembleError, messageOf, show } from '../core/errors.js';
import { BACKENDS, type BackendName, installCommand } from './backends.js';

/** Imports by a variable name, so that compilers and bundlers do not resolve optional packages. */
function load(name: string): Promise<Record<string, unknown>> {
  return import(/* @vite-ignore */ /* webpackIgnore: true */ name);
}

/**
 * Provides `navigator.gpu` through Dawn, Chromium's WebGPU library, unless the runtime has its own
 * as Deno does. The instance stays on the global object, because the process crashes if it is
 * garbage collected.
 */
async function installDawn(): Promise<void> {
  if (globalThis.navigator?.gpu) return;
  const { create, globals } = (await load('webgpu')) as {
    create(flags: string[]): GPU;
    globals: object;
  };
  Object.assign(globalThis, globals);
  if (!globalThis.navigator) Object.assign(globalThis, { navigator: {} });
  Object.assign(globalThis.navigator, { gpu: create([]) });
}

let acceptsNestedFeatures = false;

/**
 * tfjs asks for one of its device's features as `[name]`. Browsers and Dawn convert that to a
 * string, as Web IDL requires, but Deno refuses it. This gives Deno's adapters the conversion.
 */
function acceptNestedFeaturesInDeno(): void {
  if (acceptsNestedFeatures || !('Deno' in globalThis) || !globalThis.navigator.gpu) return;
  acceptsNestedFeatures = true;
  const { requestDevice } = GPUAdapter.prototype;
  GPUAdapter.prototype.requestDevice = function (descriptor) {
    const requiredFeatures = Array.from(descriptor?.requiredFeatures ?? [], String);
    return requestDevice.call(this, { ...descriptor, requiredFeatures } as GPUDeviceDescriptor);
  };
}

const REGISTER: Record<BackendName, () => Promise<unknown>> = {
  cpu: () => load('@tensorflow/tfjs'),
  wasm: () => load('@tensorflow/tfjs-backend-wasm'),
  tensorflow() {
    // tfjs-node calls these two functions, which Node 23 removed.
    Object.assign(util, {
      isNullOrUndefined: (value: unknown) => value === null || value === undefined,
      isArray: Array.isArray,
    });
    return load('@tensorflow/tfjs-node');
  },
  async webgpu() {
    // The backend registers itself only if it finds navigator.gpu when it is imported.
    await installDawn();
    if (!(await navigator.gpu.requestAdapter())) {
      throw new Error(
        'no GPU adapter was found. On Linux, WebGPU needs libvulkan1 and a Vulkan driver',
      );
    }
    await load('@tensorflow/tfjs-backend-webgpu');
  },
};

/**
 * Loads a tfjs backend in Node or Deno and makes it the active backend. If it cannot start, the
 * `ENGINE_UNAVAILABLE` error names the packages to install.
 *
 * @param name `'cpu'`, `'wasm'`, `'tensorflow'` (tfjs-node) or `'webgpu'`.
 * @example
 * ```js
 * await useBackend('cpu');
 * tf.getBackend(); // 'cpu'
 * ```
 */
export async function useBackend(name: BackendName): Promise<void> {
  if (!BACKENDS.includes(name)) {
    const choices = BACKENDS.map(show).join(' or ');
    throw new EnsembleError(
      'INVALID_OPTION',
      `The backend must be ${choices}; received ${show(name)}.`,
    );
  }
  try {
    if (name === 'webgpu') acceptNestedFeaturesInDeno();
    if (!tf.findBackendFactory(name)) await REGISTER[name]();
    if (!(await tf.setBackend(name))) throw new Error('it failed to initialise');
  } catch (cause) {
    throw new EnsembleError(
      'ENGINE_UNAVAILABLE',
      `Backend ${name} cannot start: ${messageOf(cause)}. It comes from: ${installCommand(name)}`,
      { cause },
    );
  }
}
