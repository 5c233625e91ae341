// Chooses the engine and the number of threads for a job. No other file imports an engine.
import type { Tensor } from '@tensorflow/tfjs-core';
import { EnsembleError } from '../core/errors.js';
import type { DeviceMatrix } from '../data/device-values.js';
import { activeBackend, backendIsOnHost } from './backend.js';
import {
  type FitWork,
  fitRepaysDevice,
  type PredictionWork,
  predictionRepaysDevice,
  simdSeconds,
} from './cost-model.js';
import { backendFault, backendIsEmulated, checkBackendIsSound, REMEDY } from './device-health.js';
import type { Engine, EngineName } from './engine.js';
import type { AddonStatus } from './simd/addon.js';
import type * as Binning from './simd/binning.js';
import { simdEngine } from './simd/index.js';
import { usableThreads } from './simd/platform.js';
import { tensorEngine } from './tensor/index.js';
import { webgpuEngine } from './webgpu/index.js';

export { traverseSync } from './simd/predict.js';
export { treeShap, treeShapSync } from './simd/shap.js';

export type EngineChoice = EngineName | 'auto';

const ENGINES: Record<EngineName, Engine> = {
  simd: simdEngine,
  webgpu: webgpuEngine,
  tensor: tensorEngine,
};

/** The engine name reported for work without trees, which is JavaScript loops on the CPU. */
export const HOST_ENGINE = simdEngine.name;

export const ENGINE_CHOICES = ['auto', ...Object.keys(ENGINES)];
/** The choices that can predict synchronously, on the CPU and the calling thread. */
export const SYNC_ENGINE_CHOICES = ['auto', 'simd'] as const;

/** The sizes from which workers are started. docs/performance.md has the measurements. */
const MIN_SIZE_FOR_WORKERS = { fit: 2 ** 15, predict: 2 ** 18 };
/** Until a process has this much work of a kind, V8's compilers make better use of the other cores. */
const SECONDS_BEFORE_WORKERS = 0.25;
const secondsSoFar = { fit: 0, predict: 0 };

export interface Job {
  readonly kind: 'fit' | 'predict';
  /** A fit's cells times its trees per round, or a prediction's rows times its trees. */
  readonly size: number;
  /** What `auto` weighs. Without it, a job on host input stays on `simd`. */
  readonly work?: FitWork | PredictionWork;
  /** The `threads` option, which sets how fast `simd` would be. */
  readonly threads?: number;
  /** Whether the input is a tensor that should stay on its backend. */
  readonly resident?: boolean;
  /** Whether the trees are so deep that most nodes hold a few rows, too few to occupy a GPU. */
  readonly deep?: boolean;
  readonly sparse?: boolean;
}

/** Why an engine cannot run a job here, or undefined if it can. */
export function whyUnavailable(name: EngineName, { resident, sparse }: Job): string | undefined {
  if (sparse && name !== 'simd') return 'only simd takes sparse rows';
  const backend = activeBackend();
  if (name === 'webgpu' && backend !== 'webgpu') {
    return (
      `it needs tfjs's webgpu backend, and the active one is ${backend}. In Node, call ` +
      "useBackend('webgpu') from tfjs-ensemble/node first"
    );
  }
  if (name === 'tensor' && backend === 'none') return 'no tfjs backend is loaded';
  const fault = name === 'simd' ? undefined : backendFault();
  if (fault) return `${fault}. ${REMEDY}`;
  if (name === 'simd' && resident && !backendIsOnHost()) {
    return `it would have to read the tensor back from ${backend}. Use predictMatrix for that`;
  }
  return undefined;
}

function suitsDevice(job: Job): boolean {
  const { work, resident, deep } = job;
  if (backendIsOnHost() || deep || job.sparse) return false;
  if (resident) return true;
  if (!work || backendFault() || backendIsEmulated()) return false;
  const isWebGPU = activeBackend() === 'webgpu';
  const threads = usableThreads(job.threads);
  // `tensor` never repays training: at each level of a tree it visits every cell and then waits.
  if ('rounds' in work) return isWebGPU && fitRepaysDevice(work, threads);
  return predictionRepaysDevice(work, !(isWebGPU && work.isFloat32), threads);
}

export function selectEngine(choice: EngineChoice, job: Job): Engine {
  if (choice === 'auto') {
    if (!suitsDevice(job)) return simdEngine;
    checkBackendIsSound();
    return activeBackend() === 'webgpu' ? webgpuEngine : tensorEngine;
  }
  const reason = whyUnavailable(choice, job);
  if (!reason) return ENGINES[choice];
  throw new EnsembleError('ENGINE_UNAVAILABLE', `Engine ${choice} cannot run: ${reason}.`);
}

/**
 * Returns the number of threads, at most one per core, and counts the job as started. Only a fit that
 * asks gets several when it is small.
 */
export function selectThreads(wanted: number | undefined, { kind, size, work, deep }: Job): number {
  secondsSoFar[kind] += work ? simdSeconds(work) : 0;
  const isEarly = work && !deep && !wanted && secondsSoFar[kind] < SECONDS_BEFORE_WORKERS;
  const isAsked = kind === 'fit' && wanted !== undefined;
  if (isEarly || (!isAsked && size < MIN_SIZE_FOR_WORKERS[kind])) return 1;
  return usableThreads(wanted);
}

/** Opens a fit's tensor where it is, if the `webgpu` engine may be chosen and could bin it there. */
export async function openOnDevice(
  x: Tensor,
  choice: EngineChoice,
): Promise<DeviceMatrix | undefined> {
  if (choice !== 'auto' && choice !== 'webgpu') return undefined;
  if (whyUnavailable('webgpu', { kind: 'fit', size: x.size })) return undefined;
  return (await import('./webgpu/tensor-matrix.js')).openTensor(x);
}

export async function describeAddon(): Promise<AddonStatus> {
  return (await import('./simd/addon.js')).addonStatus();
}

export function loadBinning(): Promise<typeof Binning> {
  return import('./simd/binning.js');
}
