// Runs a command as one rank of an MPI job.
import type { Cluster } from '../core/cluster.js';
import { messageOf } from '../core/errors.js';
import { checkAlike } from '../core/gather.js';
import { joinCluster } from '../mpi/index.js';
import type { MpiCluster } from '../mpi/mpi-cluster.js';
import { say, setMuted } from './terminal.js';

/** A rank that has failed waits this long for the others. The wait grows with the rank, so that only one speaks. */
const PATIENCE = { milliseconds: 2000, spread: 2000 };

export async function onEveryRank(
  flags: object,
  work: (cluster: Cluster) => Promise<void>,
): Promise<void> {
  // If the ranks cannot join, only the launcher's variables say which of them should tell the user.
  const { PMI_RANK, OMPI_COMM_WORLD_RANK, SLURM_PROCID } = process.env;
  const cluster = (await joinCluster().catch(async (error) => {
    // The launcher ends the job when one rank fails, so the others give rank 0 time to speak.
    if (Number(PMI_RANK ?? OMPI_COMM_WORLD_RANK ?? SLURM_PROCID ?? 0) > 0)
      await new Promise((resolve) => setTimeout(resolve, PATIENCE.milliseconds));
    setMuted(Number(PMI_RANK ?? OMPI_COMM_WORLD_RANK ?? SLURM_PROCID ?? 0) > 0);
    throw error;
  })) as MpiCluster;
  const { rank, size } = cluster;
  setMuted(rank > 0);
  cluster.impatience = {
    milliseconds: PATIENCE.milliseconds + (PATIENCE.spread * rank) / size,
    quit(error) {
      setMuted(false);
      say(`error: On rank ${rank}: ${messageOf(error)}`);
      process.exit(1);
    },
  };
  try {
    await cluster.together(() => {
      checkAlike(cluster, { ...flags, threads: undefined });
      return work(cluster);
    });
  } finally {
    // Leaving waits for every rank. So no rank exits, and ends the job, before rank 0 has given the cause.
    process.once('beforeExit', () => cluster.close());
  }
}
