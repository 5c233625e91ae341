// The `tfjs-ensemble/mpi` entry: one fit on many processes, which `mpiexec` has started.
import type { Cluster } from '../core/cluster.js';
import { checkOptions, rule } from '../core/options.js';
import { loadMpi, unavailable } from './library.js';
import { MpiCluster } from './mpi-cluster.js';

export type { Cluster };

/** The options of `joinCluster`. */
export interface ClusterOptions {
  /** The path of MPICH's `libmpi_abi.so`. Default: `TFJS_ENSEMBLE_MPI`, or the one beside `mpiexec`, or the loader's. */
  readonly library?: string;
}

const RULES = { library: rule('a path', (value) => typeof value === 'string' && value !== '') };

let joined: Promise<Cluster> | undefined;

async function join({ library }: ClusterOptions): Promise<Cluster> {
  const { OMPI_COMM_WORLD_SIZE, PMI_SIZE, SLURM_STEP_NUM_TASKS } = process.env;
  if (OMPI_COMM_WORLD_SIZE)
    throw unavailable(
      "This job was started by Open MPI, which is not supported. Use MPICH's mpiexec.",
    );
  const cluster = new MpiCluster((await loadMpi(library)).calls);
  // Under a launcher that it cannot talk to, MPICH makes each process a cluster of one.
  const launched = Number(PMI_SIZE ?? SLURM_STEP_NUM_TASKS ?? 1);
  if (cluster.size === 1 && launched > 1) {
    cluster.close();
    throw unavailable(
      `The launcher started ${launched} processes, but MPI sees one. Under Slurm, use srun --mpi=pmi2.`,
    );
  }
  process.once('beforeExit', () => cluster.close());
  return cluster;
}

/**
 * Joins the other processes of this MPI job. It needs MPICH 5 and the package `koffi`. A process that
 * `mpiexec` did not start is a cluster of one, and a second call gives the same cluster.
 *
 * @param options Where the MPI library is.
 * @example
 * ```js
 * if (process.env.PMI_SIZE) {
 *   const cluster = await joinCluster();
 *   const parts = streamTable('part-*.parquet', { target: 'label', cluster });
 *   await new GradientBoostingClassifier().fitDataset(parts, { cluster });
 *   cluster.close();
 * }
 * ```
 */
export async function joinCluster(options: ClusterOptions = {}): Promise<Cluster> {
  joined ??= join(checkOptions('joinCluster', RULES, options)).catch((error) => {
    joined = undefined;
    throw error;
  });
  return joined;
}
