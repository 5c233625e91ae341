import type { Worker } from 'node:worker_threads';
import { EnsembleError, messageOf } from '../../core/errors.js';
import { PLAIN_WASM, SHARED_WASM, WORKER_SOURCE } from './generated.js';
import type { WorkerData } from './worker.js';

export const MAX_PAGES = 65_535;

// Reached without an import, which a browser bundler would try to resolve.
const node = typeof globalThis.process?.getBuiltinModule === 'function' ? process : undefined;

/** How many threads a request for `wanted` gets. The default is one per core. */
export function usableThreads(wanted?: number): number {
  if (!node || typeof SharedArrayBuffer !== 'function') return 1;
  if (node.permission && !node.permission.has('worker')) return 1;
  return wanted ?? node.getBuiltinModule('node:os').availableParallelism();
}

const modules = new Map<boolean, WebAssembly.Module>();

export function loadKernels(shared: boolean): Omit<WorkerData, 'thread'> {
  try {
    let module = modules.get(shared);
    if (!module) {
      const text = atob(shared ? SHARED_WASM : PLAIN_WASM);
      module = new WebAssembly.Module(Uint8Array.from(text, (byte) => byte.charCodeAt(0)));
      modules.set(shared, module);
    }
    return { module, memory: new WebAssembly.Memory({ initial: 1, maximum: MAX_PAGES, shared }) };
  } catch (cause) {
    throw new EnsembleError(
      'ENGINE_UNAVAILABLE',
      `WebAssembly with SIMD cannot start here: ${messageOf(cause)}`,
      { cause },
    );
  }
}

/** The worker never keeps the process alive. It runs until terminated, so any exit is a fault. */
export function spawnWorker(workerData: WorkerData, onFault: (cause: unknown) => void): Worker {
  const { Worker } = process.getBuiltinModule('node:worker_threads');
  // The parent's flags and loaders are for its own code, and only slow the start.
  const worker = new Worker(WORKER_SOURCE, { eval: true, workerData, execArgv: [] });
  worker.on('error', onFault);
  worker.on('exit', (code) => onFault(`it exited with code ${code}`));
  worker.unref();
  return worker;
}
