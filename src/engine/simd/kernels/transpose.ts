// Copies the bins from row-major to feature-major order. A task is `rowsPerTask` rows.

@unmanaged
class TransposeJob {
  /** u8 [rows, stride] */
  bins: usize;
  rows: u32;
  stride: u32;
  features: u32;
  /** Out: u8 [features, pitch] */
  binsByFeature: usize;
  pitch: u32;
  rowsPerTask: u32;
}

/** Few enough rows that they stay in the L1 cache while each feature is picked out. */
const BLOCK: u32 = 128;

export function transposeBins(job: TransposeJob, task: u32, _thread: u32): void {
  const stride = job.stride;
  const last = min((task + 1) * job.rowsPerTask, job.rows);
  for (let begin = task * job.rowsPerTask; begin < last; begin += BLOCK) {
    const end = min(begin + BLOCK, last);
    for (let feature: u32 = 0; feature < job.features; feature++) {
      const from = job.bins + feature;
      const to = job.binsByFeature + feature * job.pitch;
      for (let row = begin; row < end; row++) store<u8>(to + row, load<u8>(from + row * stride));
    }
  }
}
