// Kernels over the rows of a finished round's leaves.
import { element, TaskList, Training } from './training';

/** Some of one leaf's rows, as addresses in `Training.order`. */
@unmanaged
export class LeafPart {
  begin: usize;
  end: usize;
  tree: u32;
  record: u32;
  /** The output of `sumWeights`. */
  weight: f64;
}

@unmanaged
class AddJob {
  training: Training;
  /** LeafPart [count], which the tasks take in turn. */
  parts: usize;
  count: u32;
  tasks: u32;
  /** f64 [records, leafWidth] */
  values: usize;
  /** f32 [columns, pitch] what the values are added to. */
  target: usize;
}

export function addToRows(job: AddJob, task: u32, _thread: u32): void {
  const width = job.training.leafWidth;
  for (let index = task; index < job.count; index += job.tasks) {
    const part = element<LeafPart>(job.parts, index);
    for (let column: u32 = 0; column < width; column++) {
      const scores = job.target + (((part.tree * width + column) * job.training.pitch) << 2);
      const value = <f32>load<f64>(job.values + ((part.record * width + column) << 3));
      for (let at = part.begin, end = part.end; at < end; at += 4) {
        const score = scores + (load<u32>(at) << 2);
        store<f32>(score, load<f32>(score) + value);
      }
    }
  }
}

/** Weights have mean 1, so their total in steps of 2⁻²² is exact in f64, in any order. */
const WEIGHT_STEPS = <f64>(1 << 22);

export function sumWeights(job: TaskList, index: u32, _thread: u32): void {
  const task = element<LeafPart>(job.tasks, index);
  const weights = job.training.weights;
  let total: f64 = 0;
  for (let at = task.begin, end = task.end; at < end; at += 4) {
    total += nearest(<f64>load<f32>(weights + (load<u32>(at) << 2)) * WEIGHT_STEPS);
  }
  task.weight = total / WEIGHT_STEPS;
}

@unmanaged
class GridTask {
  part: LeafPart;
  /** Out: f64 [257], at first 0. The entries stay whole numbers, so their sums are exact. */
  histogram: usize;
  /** The grid's first point. */
  origin: f64;
  spacing: f64;
}

/** Linear binning of target − score: a row's hessian is shared between the two nearest grid points. */
export function histogramResiduals(job: TaskList, index: u32, _thread: u32): void {
  const task = element<GridTask>(job.tasks, index);
  const column = task.part.tree * job.training.pitch;
  const targets = job.training.targets + (column << 2);
  const scores = job.training.scores + (column << 2);
  const pairs = job.training.pairs + (column << 3);
  const histogram = task.histogram;
  const origin = task.origin;
  const density = 1 / task.spacing;
  for (let at = task.part.begin, end = task.part.end; at < end; at += 4) {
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
