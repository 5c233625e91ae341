// Switches between tfjs backends.
import '@tensorflow/tfjs-backend-cpu';
import simdWasm from '@tensorflow/tfjs-backend-wasm/dist/tfjs-backend-wasm-simd.wasm?url';
import * as tf from '@tensorflow/tfjs-core';

async function loadWasm() {
  const { setWasmPaths } = await import('@tensorflow/tfjs-backend-wasm');
  // The simd engine has threads of its own, and needs WebAssembly SIMD as this binary does.
  tf.env().set('WASM_HAS_MULTITHREAD_SUPPORT', false);
  setWasmPaths({
    'tfjs-backend-wasm.wasm': simdWasm,
    'tfjs-backend-wasm-simd.wasm': simdWasm,
    'tfjs-backend-wasm-threaded-simd.wasm': simdWasm,
  });
}

/** Each names its engine, since `auto` would keep data as small as this page's on the CPU. */
const BACKENDS = {
  cpu: { engine: 'simd' },
  wasm: { engine: 'simd', load: loadWasm },
  webgl: { engine: 'tensor', load: () => import('@tensorflow/tfjs-backend-webgl') },
  webgpu: { engine: 'webgpu', load: () => import('@tensorflow/tfjs-backend-webgpu') },
};

export const engineOf = ({ name }) => BACKENDS[name].engine;

export async function activate({ name }) {
  const backend = BACKENDS[name];
  backend.loaded ??= backend.load?.();
  await backend.loaded;
  if (!tf.findBackendFactory(name) || !(await tf.setBackend(name)))
    throw new Error(`The ${name} backend failed to start in this browser. Choose another.`);
}

/** What a fit really ran on, in words. */
export function describeEngine({ engine, threads }, { isSoftware }) {
  if (engine === 'simd') return `simd engine, ${threads} ${threads > 1 ? 'threads' : 'thread'}`;
  return `${engine} engine, ${isSoftware ? 'software driver (not a GPU)' : 'GPU'}`;
}
