// Kernels over the rows of finished leaves. A task is a range of one leaf's rows, given by `begin` and
// `end`, which are addresses in `Training.order`.
import { element, TaskList } from './training';

@unmanaged
class LeafTask {
  begin: usize;
  end: usize;
  /** f32 [pitch] the column that `addToRows` adds to. */
  target: usize;
  /** The input of `addToRows`, or the output of `sumWeights`. */
  value: f64;
}

export function addToRows(job: TaskList, index: u32, _thread: u32): void {
  const task = element<LeafTask>(job.tasks, index);
  const scores = task.target;
  const value = <f32>task.value;
  for (let at = task.begin, end = task.end; at < end; at += 4) {
    const score = scores + (load<u32>(at) << 2);
    store<f32>(score, load<f32>(score) + value);
  }
}

/** Weights have mean 1, so their total in steps of 2⁻²² is exact in f64, in any order. */
const WEIGHT_STEPS = <f64>(1 << 22);

export function sumWeights(job: TaskList, index: u32, _thread: u32): void {
  const task = element<LeafTask>(job.tasks, index);
  const weights = job.training.weights;
  let total: f64 = 0;
  for (let at = task.begin, end = task.end; at < end; at += 4) {
    total += nearest(<f64>load<f32>(weights + (load<u32>(at) << 2)) * WEIGHT_STEPS);
  }
  task.value = total / WEIGHT_STEPS;
}

@unmanaged
class GridTask {
  begin: usize;
  end: usize;
  column: u32;
  /** Out: f64 [257], at first 0. The entries stay whole numbers, so their sums are exact. */
  histogram: usize;
  /** The grid's first point. */
  origin: f64;
  spacing: f64;
}

/** Linear binning of target − score: a row's hessian is shared between the two nearest grid points. */
export function histogramResiduals(job: TaskList, index: u32, _thread: u32): void {
  const task = element<GridTask>(job.tasks, index);
  const column = task.column * job.training.pitch;
  const targets = job.training.targets + (column << 2);
  const scores = job.training.scores + (column << 2);
  const pairs = job.training.pairs + (column << 3);
  const histogram = task.histogram;
  const origin = task.origin;
  const density = 1 / task.spacing;
  for (let at = task.begin, end = task.end; at < end; at += 4) {
    const row = load<u32>(at);
    const residual = <f64>(load<f32>(targets + (row << 2)) - load<f32>(scores + (row << 2)));
    const unclipped = f64x2.splat((residual - origin) * density);
    const position = f64x2.extract_lane(
      f64x2.pmin(f64x2.pmax(unclipped, f64x2.splat(0)), f64x2.splat(255)),
      0,
    );
    const hessian = <f64>load<i32>(pairs + (row << 3), 4);
    const point = <i32>position;
    const upper = nearest(hessian * (position - <f64>point));
    const cell = histogram + (point << 3);
    store<f64>(cell, load<f64>(cell) + hessian - upper);
    store<f64>(cell, load<f64>(cell, 8) + upper, 8);
  }
}
