// Finds libmpi, and binds the few calls that we make, through the standard ABI of MPI 5.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { EnsembleError, messageOf } from '../core/errors.js';

const FILE = process.platform === 'darwin' ? 'libmpi_abi.1.dylib' : 'libmpi_abi.so.1';

/** The handles that the ABI fixes. */
export const MPI = {
  WORLD: 0x101,
  DOUBLE: 0x214,
  BYTE: 0x247,
  IN_PLACE: 1,
  FUNNELED: 1024,
  sum: 0x21,
  max: 0x23,
};

/** A handle is an `intptr_t`. An MPI error ends the job, so no call's result is checked. */
const CALLS = {
  MPI_Get_library_version: 'void *, void *',
  MPI_Init_thread: 'void *, void *, int, void *',
  MPI_Comm_rank: 'intptr_t, void *',
  MPI_Comm_size: 'intptr_t, void *',
  MPI_Iallgather: 'void *, int, intptr_t, void *, int, intptr_t, intptr_t, void *',
  MPI_Iallgatherv_c:
    'void *, int64_t, intptr_t, void *, void *, void *, intptr_t, intptr_t, void *',
  MPI_Iallreduce_c: 'intptr_t, void *, int64_t, intptr_t, intptr_t, intptr_t, void *',
  MPI_Test: 'void *, void *, void *',
  MPI_Finalize: '',
  sched_yield: '',
};

export type MpiCalls = Record<keyof typeof CALLS, (...values: unknown[]) => number>;

export interface MpiLibrary {
  readonly calls: MpiCalls;
  readonly path: string;
  /** Such as 'MPICH Version: 5.0.1'. */
  readonly version: string;
}

export const unavailable = (message: string, cause?: unknown): EnsembleError =>
  new EnsembleError('ENGINE_UNAVAILABLE', message, { cause });

/** The library that belongs to the `mpiexec` on the PATH. Conda puts it on no loader's path. */
function besideLauncher(): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => existsSync(join(folder, 'mpiexec')))
    .map((folder) => join(folder, '..', 'lib', FILE))
    .find(existsSync);
}

/**
 * UCX can crash a Node process in two ways, when V8 has mapped memory just above the C heap. Its hooks
 * on the allocator fail once that heap cannot grow, and MPICH 5.0 reads past the end of a UCX address.
 * So the hooks are off, and libfabric carries the traffic where MPICH has it. The user's settings win.
 */
function avoidUcxHooks(): void {
  process.env.UCX_MEM_EVENTS ??= 'no';
}

function preferLibfabric(description: string): void {
  if (/Device:.*\bofi\b/.test(description)) process.env.MPIR_CVAR_CH4_NETMOD ??= 'ofi';
}

export async function loadMpi(library?: string): Promise<MpiLibrary> {
  const { default: koffi } = await import('koffi').catch((cause) => {
    throw unavailable('MPI needs the package koffi. Run: npm install koffi', cause);
  });
  const path = library ?? (process.env.TFJS_ENSEMBLE_MPI || besideLauncher() || FILE);
  let calls: MpiCalls;
  avoidUcxHooks();
  try {
    const loaded = koffi.load(path);
    // Another ABI has the same names, and would crash on our handles.
    loaded.func('int MPI_Abi_get_version(void *, void *)');
    const bound = Object.entries(CALLS).map(([name, types]) => [
      name,
      loaded.func(`int ${name}(${types})`),
    ]);
    calls = Object.fromEntries(bound);
    if (!/abi/.test(path)) throw new Error('its name does not show the standard ABI');
  } catch (cause) {
    throw unavailable(
      `Cannot load ${path} (${messageOf(cause)}). Install MPICH 5 or later, and put its mpiexec on ` +
        `the PATH or the path of its ${FILE} in TFJS_ENSEMBLE_MPI.`,
      cause,
    );
  }
  const text = Buffer.alloc(8192);
  calls.MPI_Get_library_version(text, new Int32Array(1));
  preferLibfabric(text.toString());
  return {
    calls,
    path,
    version: text
      .toString()
      .split(/[\n\0]/)[0]
      .replace(/\s+/g, ' '),
  };
}
