// Compiles the kernels and starts workers, in Node and in browsers.
import { EnsembleError, isRefusedAllocation, messageOf } from '../../core/errors.js';
import { node } from '../../core/runtime.js';
import { cpuQuota } from './cpu-quota.js';
import type { Addon } from './native-loops.js';

export const MAX_PAGES = 65_535;
/** The limits to try for a memory: 4 GiB, 1 GiB, 256 MiB and 64 MiB. iOS refuses the larger ones. */
const MAXIMA = [MAX_PAGES, 2 ** 14, 2 ** 12, 2 ** 10];

/** Whether this thread may call `Atomics.wait`. A browser's main thread may not. */
export const MAY_WAIT = typeof document === 'undefined' || node !== undefined;

let quota: number | undefined;

/** At most one thread per core, since more would only wait for each other. The default heeds a CPU quota. */
export function usableThreads(wanted?: number): number {
  if (typeof SharedArrayBuffer !== 'function') return 1;
  if (!node) {
    const canShare = globalThis.crossOriginIsolated && typeof Worker === 'function';
    return canShare ? Math.min(wanted ?? Infinity, navigator.hardwareConcurrency) : 1;
  }
  if (node.permission && !node.permission.has('worker')) return 1;
  const { getBuiltinModule } = node;
  // Deno would stop to ask for permission.
  quota ??= node.versions.deno
    ? Infinity
    : cpuQuota((path) => getBuiltinModule('node:fs').readFileSync(path, 'utf8'));
  return Math.min(wanted ?? quota, getBuiltinModule('node:os').availableParallelism());
}

/** What a program with imports needs. It is kept out of `Workspace`, which a page that only predicts loads. */
export interface Link {
  readonly addon?: Addon;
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

function moduleOf(program: Program, shared: boolean): WebAssembly.Module {
  const compiled = modules.get(program) ?? [];
  compiled[Number(shared)] ??= compile(program, shared);
  modules.set(program, compiled);
  return compiled[Number(shared)];
}

let isCompilingRefused = false;

/** False where WebAssembly or its SIMD is absent, or compiling it is forbidden, as on Cloudflare Workers. */
export function canCompile(program: Program): boolean {
  try {
    if (!isCompilingRefused && !modules.has(program)) moduleOf(program, false);
  } catch {
    isCompilingRefused = true;
  }
  return !isCompilingRefused;
}

function createMemory(shared: boolean, [maximum, ...smaller] = MAXIMA): WebAssembly.Memory {
  try {
    return new WebAssembly.Memory({ initial: 1, maximum, shared });
  } catch (error) {
    if (smaller.length === 0) throw error;
    return createMemory(shared, smaller);
  }
}

export function loadKernels(
  program: Program,
  shared: boolean,
): { module: WebAssembly.Module; memory: WebAssembly.Memory } {
  try {
    return { module: moduleOf(program, shared), memory: createMemory(shared) };
  } catch (cause) {
    const isRefused = isRefusedAllocation(cause);
    const remedy = node
      ? 'Raise ulimit -v, or start Node with --disable-wasm-trap-handler, which reserves far less address space.'
      : 'Set threads to 1, or close other pages.';
    throw new EnsembleError(
      isRefused ? 'OUT_OF_MEMORY' : 'ENGINE_UNAVAILABLE',
      `WebAssembly with SIMD cannot start here: ${messageOf(cause)}. ${isRefused ? remedy : 'Only prediction works without it.'}`,
      { cause },
    );
  }
}

export interface SpawnedWorker {
  postMessage(message: unknown): void;
  terminate(): unknown;
}

const workerUrls: Record<string, string> = {};

function spawnInBrowser(source: string, onFault: (cause: unknown) => void): Worker {
  workerUrls[source] ??= URL.createObjectURL(new Blob([source], { type: 'text/javascript' }));
  const worker = new Worker(workerUrls[source]);
  worker.onerror = ({ message }) =>
    onFault(
      message ??
        "it could not start. Allow worker-src blob: in the page's policy, or set threads to 1",
    );
  return worker;
}

/** The worker never keeps the process alive. It runs until terminated, so any exit is a fault. */
export function spawnWorker(source: string, onFault: (cause: unknown) => void): SpawnedWorker {
  if (!node) return spawnInBrowser(source, onFault);
  const { Worker } = node.getBuiltinModule('node:worker_threads');
  // The parent's flags and loaders are for its own code, and only slow the start.
  const worker = new Worker(source, { eval: true, execArgv: [] });
  worker.on('error', onFault);
  worker.on('exit', (code) => onFault(`it exited with code ${code}`));
  worker.unref();
  return worker;
}
