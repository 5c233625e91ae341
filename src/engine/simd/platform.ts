// Compiles the kernels and starts workers, in Node and in browsers.
import { EnsembleError, isRefusedAllocation, messageOf } from '../../core/errors.js';
import { WORKER_SOURCE } from './generated.js';
import type { WorkerData } from './worker.js';

export const MAX_PAGES = 65_535;

// Node's modules are reached without an import, which a browser bundler would try to resolve.
export const node =
  typeof globalThis.process?.getBuiltinModule === 'function' ? process : undefined;

/** Whether this thread may call `Atomics.wait`. A browser's main thread may not. */
export const MAY_WAIT = typeof document === 'undefined' || node !== undefined;

/** The most threads to use: one per core, since more would only wait for each other. */
export function usableThreads(): number {
  if (typeof SharedArrayBuffer !== 'function') return 1;
  if (!node) {
    const canShare = globalThis.crossOriginIsolated && typeof Worker === 'function';
    return canShare ? navigator.hardwareConcurrency : 1;
  }
  if (node.permission && !node.permission.has('worker')) return 1;
  return node.getBuiltinModule('node:os').availableParallelism();
}

/** What a program with imports needs. It is kept out of the pool, which a page that only predicts loads. */
export interface Link {
  readonly addon?: WorkerData['addon'];
  /** A worker that makes its own imports from `addon`. */
  readonly workerSource: string;
  imports(memory: WebAssembly.Memory): WebAssembly.Imports;
  onGrow(memory: WebAssembly.Memory): void;
  /** Called when a job has ended, and the heap holds nothing. */
  onIdle(memory: WebAssembly.Memory): void;
}

/** A WebAssembly binary that imports unshared memory. One flag switches it to shared memory. */
export interface Program {
  readonly base64: string;
  /** The byte offset of the memory import's flags. */
  readonly memoryFlagsAt: number;
  /** Returns the same object for as long as the choice of kernels stays the same. */
  link?(): Link;
}

const SHARED_FLAG = 2;
/** Each program's compiled modules: [for unshared memory, for shared memory]. */
const modules = new Map<Program, WebAssembly.Module[]>();

function compile({ base64, memoryFlagsAt }: Program, shared: boolean): WebAssembly.Module {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  if (shared) bytes[memoryFlagsAt] |= SHARED_FLAG;
  return new WebAssembly.Module(bytes);
}

export function loadKernels(program: Program, shared: boolean): Omit<WorkerData, 'thread'> {
  try {
    const compiled = modules.get(program) ?? [];
    compiled[Number(shared)] ??= compile(program, shared);
    modules.set(program, compiled);
    const module = compiled[Number(shared)];
    return { module, memory: new WebAssembly.Memory({ initial: 1, maximum: MAX_PAGES, shared }) };
  } catch (cause) {
    throw new EnsembleError(
      isRefusedAllocation(cause) ? 'OUT_OF_MEMORY' : 'ENGINE_UNAVAILABLE',
      `WebAssembly with SIMD cannot start here: ${messageOf(cause)}`,
      { cause },
    );
  }
}

const workerUrls: Record<string, string> = {};

function spawnInBrowser(
  source: string,
  data: WorkerData,
  onFault: (cause: unknown) => void,
): Worker {
  workerUrls[source] ??= URL.createObjectURL(new Blob([source], { type: 'text/javascript' }));
  const worker = new Worker(workerUrls[source]);
  worker.onerror = ({ message }) =>
    onFault(
      message ??
        "it could not start. Allow worker-src blob: in the page's policy, or set threads to 1",
    );
  worker.postMessage(data);
  return worker;
}

/** The worker never keeps the process alive. It runs until terminated, so any exit is a fault. */
export function spawnWorker(
  workerData: WorkerData,
  onFault: (cause: unknown) => void,
  source: string = WORKER_SOURCE,
): { terminate(): unknown } {
  if (!node) return spawnInBrowser(source, workerData, onFault);
  const { Worker } = node.getBuiltinModule('node:worker_threads');
  // The parent's flags and loaders are for its own code, and only slow the start.
  const worker = new Worker(source, { eval: true, workerData, execArgv: [] });
  worker.on('error', onFault);
  worker.on('exit', (code) => onFault(`it exited with code ${code}`));
  worker.unref();
  return worker;
}
