import { largest, sum } from '../../core/math.js';
import type { Reweighter } from '../../tree/contract.js';
import type { KernelName } from './generated.js';
import { LAYOUTS } from './generated-training.js';
import type { TrainingMemory } from './training-memory.js';
import type { Workspace } from './workspace.js';

/** AdaBoost's row weights. The buffers that this allocates must last as long as the fit. */
export function createReweighter(
  workspace: Workspace,
  { address, pitch, rowsPerTask, weights }: TrainingMemory,
): Reweighter {
  const { heap } = workspace;
  const tasks = Math.ceil(pitch / rowsPerTask);
  const job = {
    training: address,
    errors: heap.allocate(4 * pitch),
    logWeights: heap.upload(heap.f32.slice(weights / 4, weights / 4 + pitch).map(Math.log)),
    totals: heap.allocate(tasks * LAYOUTS.TaskTotals.size),
  };
  const run = (kernel: KernelName, amount = 0): Promise<void> =>
    workspace.run(kernel, heap.records(LAYOUTS.ReweightJob, [{ ...job, amount }]), tasks);
  const perTask = (name: keyof typeof LAYOUTS.TaskTotals.fields): number[] =>
    Array.from({ length: tasks }, (_, task) =>
      heap.field(LAYOUTS.TaskTotals, job.totals, task, name),
    );
  return {
    async measure() {
      await run('measureErrors');
      return {
        largest: largest(perTask('largest')),
        mean: sum(perTask('weightedError')) / sum(perTask('weight')),
      };
    },
    async reweight(rate) {
      await run('updateLogWeights', rate);
      await run('normalizeWeights', largest(perTask('largest')));
    },
  };
}
