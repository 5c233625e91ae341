// Replaces each value of a [rows, features] matrix with its bin. A task is `rowsPerTask` rows.
import { binValues, EDGE_TABLE_BYTES } from './edge-table';

@unmanaged
class AssignJob {
  /** f32 or f64 [rows, features], coded. */
  x: usize;
  isFloat64: u32;
  rows: u32;
  features: u32;
  /** EdgeTable [features] */
  edgeTables: usize;
  /** Out: u8 [rows, stride] */
  out: usize;
  stride: u32;
  rowsPerTask: u32;
}

function assign<T>(job: AssignJob, begin: u32, end: u32): void {
  const rowBytes = job.features * <u32>sizeof<T>();
  // Bin one feature at a time, so that its edges stay in the L1 cache.
  for (let feature: u32 = 0; feature < job.features; feature++) {
    const values = job.x + begin * rowBytes + feature * <u32>sizeof<T>();
    const bins = job.out + begin * job.stride + feature;
    binValues<T>(
      job.edgeTables + feature * EDGE_TABLE_BYTES,
      values,
      rowBytes,
      end - begin,
      bins,
      job.stride,
    );
  }
}

export function assignBins(job: AssignJob, task: u32, _thread: u32): void {
  const begin = task * job.rowsPerTask;
  const end = min(begin + job.rowsPerTask, job.rows);
  memory.fill(job.out + begin * job.stride, 0, (end - begin) * job.stride);
  if (job.isFloat64) assign<f64>(job, begin, end);
  else assign<f32>(job, begin, end);
}
