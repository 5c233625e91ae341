// Tests one backend for `doctor`, in a child process: native backends can crash or clash.
import { messageOf } from '../core/errors.js';
import { describeAddon } from '../engine/select.js';
import { isSoftwareAdapter } from '../engine/software-adapter.js';
import { GradientBoostingClassifier } from '../ensemble/gradient-boosting/index.js';
import type { BackendName } from '../node/backends.js';
import { startBackend } from './backend.js';

export interface Finding {
  readonly works: boolean;
  /** The engine that a large fit uses on this backend. */
  readonly engine?: string;
  /** Which kernels a fit on `simd` ran, with the addon's instruction set or the reason that it did not run. */
  readonly kernels?: { readonly name: string; readonly detail?: string };
  readonly adapter?: { readonly name: string; readonly software: boolean };
  readonly problem?: string;
  /** Whether the only problem is that a package is not installed. */
  readonly absent?: boolean;
}

async function findAdapter(): Promise<Finding['adapter']> {
  const info = (await navigator.gpu.requestAdapter())?.info;
  if (!info) return undefined;
  const name = [info.vendor, info.device || info.architecture].filter(Boolean).join(' ');
  return { name, software: isSoftwareAdapter(info) };
}

async function tryBackend(backend: BackendName): Promise<Finding> {
  await startBackend(backend);
  const x = Array.from({ length: 200 }, (_, row) => [row % 20, row % 7]);
  const y = x.map(([first]) => first >= 10);
  const adapter = backend === 'webgpu' ? await findAdapter() : undefined;
  const engine = backend === 'webgpu' ? 'webgpu' : 'simd';
  const model = await new GradientBoostingClassifier({ nEstimators: 3, engine }).fit(x, y);
  // `simd` never calls the backend, so also predict with `tensor`, which runs the backend's ops.
  for (const each of [engine, 'tensor'] as const) {
    if ((await model.score(x, y, { engine: each })) < 1)
      return { works: false, problem: `The ${each} engine gave wrong answers on it.` };
  }
  const name = model.trainingInfo.kernels;
  const { addon, reason } = await describeAddon();
  const kernels = name && { name, detail: addon?.instructions ?? reason };
  return { works: true, engine: adapter?.software ? 'simd' : engine, kernels, adapter };
}

export async function probe(backend: BackendName): Promise<void> {
  const finding = await tryBackend(backend).catch((error): Finding => {
    const cause = error.cause ?? error;
    const absent = cause.code === 'ERR_MODULE_NOT_FOUND';
    return { works: false, absent, problem: messageOf(cause).trim().split('\n')[0] };
  });
  process.send?.(finding, () => process.exit());
}
