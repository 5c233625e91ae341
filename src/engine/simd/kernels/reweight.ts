// The per-row work of AdaBoost (Freund and Schapire, 1997). A task is `rowsPerTask` rows however many
// threads there are, so that the host's sums over tasks do not depend on the number of threads.
import { exp } from './exp';
import { element, Training } from './training';

@unmanaged
class ReweightJob {
  training: Training;
  /** f32 [pitch] each */
  errors: usize;
  logWeights: usize;
  /** Out: TaskTotals [tasks] */
  totals: usize;
  /** The rate for `updateLogWeights`; the largest log weight for `normalizeWeights`. */
  amount: f64;
}

@unmanaged
class TaskTotals {
  largest: f64;
  weightedError: f64;
  weight: f64;
}

/** error = max over columns of |score − target| */
export function measureErrors(job: ReweightJob, task: u32, _thread: u32): void {
  const training = job.training;
  const end = min((task + 1) * training.rowsPerTask, training.rows);
  let largest: f32 = 0;
  let weightedError: f64 = 0;
  let weight: f64 = 0;
  for (let row = task * training.rowsPerTask; row < end; row++) {
    let error: f32 = 0;
    for (let column: u32 = 0; column < training.columns; column++) {
      const at = (column * training.pitch + row) << 2;
      error = max(error, abs(load<f32>(training.scores + at) - load<f32>(training.targets + at)));
    }
    store<f32>(job.errors + (row << 2), error);
    const own = <f64>load<f32>(training.weights + (row << 2));
    largest = max(largest, error);
    weightedError += own * <f64>error;
    weight += own;
  }
  const totals = element<TaskTotals>(job.totals, task);
  totals.largest = largest;
  totals.weightedError = weightedError;
  totals.weight = weight;
}

/** ln w += rate · error */
export function updateLogWeights(job: ReweightJob, task: u32, _thread: u32): void {
  const end = min((task + 1) * job.training.rowsPerTask, job.training.rows);
  let largest: f32 = -Infinity;
  for (let row = task * job.training.rowsPerTask; row < end; row++) {
    const raised =
      load<f32>(job.logWeights + (row << 2)) + <f32>job.amount * load<f32>(job.errors + (row << 2));
    store<f32>(job.logWeights + (row << 2), raised);
    largest = max(largest, raised);
  }
  element<TaskTotals>(job.totals, task).largest = largest;
}

/** w = exp(ln w − max ln w), so that the largest weight is 1. Also zeroes the scores for the next round. */
export function normalizeWeights(job: ReweightJob, task: u32, _thread: u32): void {
  const training = job.training;
  const begin = task * training.rowsPerTask;
  const end = min(begin + training.rowsPerTask, training.pitch);
  for (let at = begin << 2; at < end << 2; at += 16) {
    const scaled = f32x4.sub(v128.load(job.logWeights + at), f32x4.splat(<f32>job.amount));
    v128.store(job.logWeights + at, scaled);
    v128.store(training.weights + at, exp(scaled));
  }
  for (let column: u32 = 0; column < training.columns; column++) {
    memory.fill(training.scores + ((column * training.pitch + begin) << 2), 0, (end - begin) << 2);
  }
}
