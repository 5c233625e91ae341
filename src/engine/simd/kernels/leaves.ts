import { element, TaskList } from './training';

@unmanaged
class LeafTask {
  /** Addresses in `order`. */
  begin: usize;
  end: usize;
  column: u32;
  /** What `addToScores` adds, or what `weigh` found. */
  value: f64;
}

export function addToScores(job: TaskList, index: u32, _thread: u32): void {
  const task = element<LeafTask>(job.tasks, index);
  const scores = job.training.scores + ((task.column * job.training.pitch) << 2);
  const value = <f32>task.value;
  for (let at = task.begin, end = task.end; at < end; at += 4) {
    const score = scores + (load<u32>(at) << 2);
    store<f32>(score, load<f32>(score) + value);
  }
}

/** Weights have mean 1, so their total in steps of 2⁻²² is exact in f64, in any order. */
const WEIGHT_STEPS = <f64>(1 << 22);

export function weigh(job: TaskList, index: u32, _thread: u32): void {
  const task = element<LeafTask>(job.tasks, index);
  const weights = job.training.weights;
  let total: f64 = 0;
  for (let at = task.begin, end = task.end; at < end; at += 4) {
    total += nearest(<f64>load<f32>(weights + (load<u32>(at) << 2)) * WEIGHT_STEPS);
  }
  task.value = total / WEIGHT_STEPS;
}
