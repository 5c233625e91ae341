@unmanaged
class AssignJob {
  /** f32 or f64 [rows, features], coded. */
  x: usize;
  isFloat64: u32;
  rows: u32;
  features: u32;
  /** f64 [features, 256] ascending, padded with Infinity. */
  edges: usize;
  /** Out: u8 [rows, stride] */
  bins: usize;
  stride: u32;
  rowsPerTask: u32;
}

/** One step of a binary search, by arithmetic, since a branch would be unpredictable. */
/** @inline */
function advance(at: usize, value: f64, step: u32): usize {
  return at + (-i32(load<f64>(at + ((step - 1) << 3)) < value) & (step << 3));
}

function assign<T>(job: AssignJob, begin: u32, end: u32): void {
  const rowBytes = job.features * <u32>sizeof<T>();
  const stride = job.stride;
  // A feature at a time, so that its edges stay in the L1 cache.
  for (let feature: u32 = 0; feature < job.features; feature++) {
    const edges = job.edges + (feature << 11);
    const x = job.x + feature * <u32>sizeof<T>();
    const bins = job.bins + feature;
    for (let row = begin; row < end; row++) {
      const value = <f64>load<T>(x + row * rowBytes);
      let at = advance(
        advance(advance(advance(edges, value, 128), value, 64), value, 32),
        value,
        16,
      );
      at = advance(advance(advance(advance(at, value, 8), value, 4), value, 2), value, 1);
      // No edge is below NaN, so it lands in bin 0.
      store<u8>(bins + row * stride, ((at - edges) >> 3) + u32(!isNaN(value)));
    }
  }
}

export function assignBins(job: AssignJob, task: u32, _thread: u32): void {
  const begin = task * job.rowsPerTask;
  const end = min(begin + job.rowsPerTask, job.rows);
  memory.fill(job.bins + begin * job.stride, 0, (end - begin) * job.stride);
  if (job.isFloat64) assign<f64>(job, begin, end);
  else assign<f32>(job, begin, end);
}
