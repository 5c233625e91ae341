import { backendIsEmulated } from '../device-health.js';
import type { Gpu } from './gpu.js';

/** How much of a device a fit takes. No budget changes a model, though one may refuse a tree for its size. */
export interface Budgets {
  /**
   * The most work in one submission, in visits to a row's cell. A weak integrated GPU makes about 2³¹ a
   * second, so a submission stays 8 times shorter than the 2 s after which Windows resets the driver.
   */
  readonly submissionWork: number;
  /** The waves between two readbacks. By default, their number follows the time that they take. */
  readonly batchWaves?: number;
  /** The workgroups of a dispatch: several for each core of the largest GPUs. */
  readonly workgroups: number;
  readonly histogramBytes: number;
  /** The most bytes in any one of a shard's buffers, in the growing nodes, and in a round's records. */
  readonly bufferBytes: number;
}

export const GPU_BUDGETS: Budgets = {
  submissionWork: 2 ** 29,
  workgroups: 1024,
  histogramBytes: 2 ** 29,
  bufferBytes: 2 ** 31,
};

/** A software driver is about 100 times slower, and pays for every workgroup that finds nothing to do. */
const SOFTWARE_BUDGETS: Budgets = {
  submissionWork: 2 ** 24,
  workgroups: 16,
  histogramBytes: 2 ** 27,
  bufferBytes: 2 ** 31,
};

/** Each device's budgets. They are kept apart from `Gpu`, which a page that only predicts loads too. */
export const chosenBudgets = new WeakMap<Gpu, Budgets>();

export function budgetsOf(gpu: Gpu): Budgets {
  const budgets = chosenBudgets.get(gpu) ?? (backendIsEmulated() ? SOFTWARE_BUDGETS : GPU_BUDGETS);
  chosenBudgets.set(gpu, budgets);
  return budgets;
}
