// The memory that the training kernels share. A buffer with a value per row is [columns, pitch], where
// `pitch` is the number of rows rounded up to a multiple of 4, a whole vector.

/** One fit's buffers and rules. */
@unmanaged
export class Training {
  rows: u32;
  pitch: u32;
  features: u32;
  stride: u32;
  columns: u32;
  leafWidth: u32;
  /** u8 [rows, stride] */
  bins: usize;
  /** u8 [features, pitch], for partitions, which read one feature of many rows. */
  binsByFeature: usize;
  /** FeatureInfo [features] */
  featureInfo: usize;
  /** f32 [features, 256] for random cuts, or 0. */
  binPositions: usize;
  /** f32 [columns or 1, pitch] */
  targets: usize;
  /** f32 [pitch] with 0 in the padding, or 0 if every row weighs 1. */
  weights: usize;
  /** f32 [columns, pitch] */
  scores: usize;
  /** [columns, pitch, 2] gradient and hessian: f32 from a loss, then i32 from `quantize`. */
  pairs: usize;
  /** f32 [threads, columns, 4] the largest |gradient| and hessian seen, as lanes g, h, g, h. */
  maxima: usize;
  /** f32 [trees, 2] what `quantize` multiplies gradients and hessians by. */
  scales: usize;
  /** u32 [trees, 2, pitch] row numbers. A node's rows are a range in half number (depth mod 2). */
  order: usize;
  /** The number of bins over all features, which is the length of one column of a histogram. */
  cells: u32;
  /** [threads, scratchBytes] */
  scratch: usize;
  scratchBytes: u32;
  rowsPerTask: u32;
  /** The current round's RowSample. */
  sampleSeed: u32;
  sampleLimit: u32;
  /** f32 [columns, 2] the loss's parameters, such as Huber's δ. */
  parameters: usize;
  unitHessian: u32;
  /** f32 [2, columns, pitch] the gradients and hessians of a loss that the host evaluates. */
  derivatives: usize;
  /** Whether loss kernels write `pairs`. */
  writesPairs: u32;
  /** If not 0, loss kernels sum f64 [tasks, columns, 2, 2 lanes] here: the loss, and the slope if `sumsSlope`. */
  totals: usize;
  sumsSlope: u32;
  /** The loss is measured at scores + stepSize · direction. `pairs` holds the f32 [columns, pitch] direction. */
  stepSize: f64;
  /** i8 [features] monotone directions if the task has constraints or an L1 penalty; otherwise 0. */
  monotone: usize;
  l1: f64;
  minSamplesLeaf: f64;
  minHessian: f64;
  l2: f64;
  categorySmoothing: f64;
}

@unmanaged
export class FeatureInfo {
  firstCell: u32;
  binCount: u32;
  categorical: u32;
}

/** A job whose tasks are records in an array. */
@unmanaged
export class TaskList {
  training: Training;
  tasks: usize;
}

/** A histogram is Cell [leafWidth, cells]. Sums are whole numbers below 2⁵³, so they are exact. */
@unmanaged
export class Cell {
  gradient: f64;
  hessian: f64;
  count: f64;
}

/** @inline */
export function element<T>(array: usize, index: u32): T {
  return changetype<T>(array + index * offsetof<T>());
}

/** @inline */
export function scratchOf(training: Training, thread: u32): usize {
  return training.scratch + thread * training.scratchBytes;
}
