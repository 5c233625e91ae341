// Which tfjs backends this browser has, and switching between them.
import '@tensorflow/tfjs-backend-cpu';
import simdWasm from '@tensorflow/tfjs-backend-wasm/dist/tfjs-backend-wasm-simd.wasm?url';
import * as tf from '@tensorflow/tfjs-core';
import {
  isSoftwareAdapter,
  isSoftwareRenderer,
  rendererOf,
} from '../../../src/engine/software-adapter.ts';

function probeWebgl() {
  const gl = document.createElement('canvas').getContext('webgl2');
  if (!gl) return undefined;
  const device = rendererOf(gl);
  gl.getExtension('WEBGL_lose_context')?.loseContext();
  return { device, isSoftware: isSoftwareRenderer(device) };
}

async function probeWebgpu() {
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter) return undefined;
  const { vendor, architecture, description } = adapter.info ?? {};
  const device = [vendor, architecture, description].join(' ').trim();
  return { device, isSoftware: isSoftwareAdapter(adapter.info) };
}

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
export const BACKENDS = [
  { name: 'cpu', engine: 'simd', probe: () => ({}) },
  { name: 'wasm', engine: 'simd', probe: () => ({}), load: loadWasm },
  {
    name: 'webgl',
    engine: 'tensor',
    probe: probeWebgl,
    load: () => import('@tensorflow/tfjs-backend-webgl'),
  },
  {
    name: 'webgpu',
    engine: 'webgpu',
    probe: probeWebgpu,
    load: () => import('@tensorflow/tfjs-backend-webgpu'),
  },
];

/** Sets `isAvailable` on each backend, and `device` and `isSoftware` on a GPU's. */
export async function probeBackends() {
  for (const backend of BACKENDS) {
    const found = await backend.probe();
    Object.assign(backend, found, { isAvailable: found !== undefined });
  }
}

export async function activate(backend) {
  backend.loaded ??= backend.load?.();
  await backend.loaded;
  if (!(await tf.setBackend(backend.name)))
    throw new Error(`The ${backend.name} backend failed to start in this browser.`);
}

/** What a fit really ran on, in words. */
export function describeEngine({ engine, threads }, backend) {
  if (engine === 'simd') return `simd engine, ${threads} ${threads > 1 ? 'threads' : 'thread'}`;
  return `${engine} engine, ${backend.isSoftware ? 'software driver (not a GPU)' : 'GPU'}`;
}
