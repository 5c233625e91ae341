// Scratch: [rowsPerTask, 2] the node and row of each walk still going, then [rowsPerTask] the node
// that each row has reached. A block of rows goes down a tree a level at a time with no branch on
// the data, so that the processor overlaps the walks.

@unmanaged
class TraverseJob {
  /** f32 or f64 [rows, features], coded. */
  x: usize;
  isFloat64: u32;
  rows: u32;
  features: u32;
  /** The arrays of a PackedForest. */
  roots: usize;
  nodes: usize;
  sets: usize;
  values: usize;
  trees: u32;
  groups: u32;
  leafWidth: u32;
  wantLeaves: u32;
  /** Out: f64 [rows, groups · leafWidth] sums, or [rows, trees] leaves. */
  out: usize;
  rowsPerTask: u32;
  scratch: usize;
}

// A node is 16 bytes; see PackedForest.
export const TEST_AT = 8;
export const LEFT_AT = 12;
export const MISSING_RIGHT: u32 = 1;
export const CATEGORICAL: u32 = 2;

export function categoryGoesRight(sets: usize, node: usize, value: f64): u32 {
  const set = sets + ((<u32>load<f64>(node)) << 2);
  if (!(value >= 0 && value < <f64>load<u32>(set) && value === floor(value))) {
    return load<u32>(node, TEST_AT) & MISSING_RIGHT;
  }
  const bit = min(<u32>value, load<u32>(set, 4) - 1);
  return ((load<u32>(set + ((bit >> 5) << 2), 8) >> (bit & 31)) & 1) ^ 1;
}

/** Leaves each row's leaf, as an address, in `reached`. */
function descend<T>(job: TraverseJob, x: usize, rows: u32, root: usize, walks: usize): void {
  const reached = walks + (job.rowsPerTask << 3);
  const rowBytes = job.features * <u32>sizeof<T>();
  const nodes = job.nodes;
  for (let row: u32 = 0; row < rows; row++) {
    store<u32>(walks + (row << 3), root);
    store<u32>(walks + (row << 3), row, 4);
    store<u32>(reached + (row << 2), root);
  }
  let end = load<u32>(root, LEFT_AT) === 0 ? walks : walks + (rows << 3);
  while (end > walks) {
    let kept = walks;
    for (let walk = walks; walk < end; walk += 8) {
      const node = load<usize>(walk);
      const row = load<u32>(walk, 4);
      const test = load<u32>(node, TEST_AT);
      const value = <f64>load<T>(x + row * rowBytes + (test >> 2) * <u32>sizeof<T>());
      let right = u32(value > load<f64>(node));
      if (test & CATEGORICAL) right = categoryGoesRight(job.sets, node, value);
      else right |= u32(isNaN(value)) & test;
      const child = nodes + ((load<u32>(node, LEFT_AT) + right) << 4);
      store<u32>(reached + (row << 2), child);
      store<u32>(kept, child);
      store<u32>(kept, row, 4);
      kept += u32(load<u32>(child, LEFT_AT) !== 0) << 3;
    }
    end = kept;
  }
}

export function traverse(job: TraverseJob, task: u32, thread: u32): void {
  const first = task * job.rowsPerTask;
  const rows = min(job.rowsPerTask, job.rows - first);
  const walks = job.scratch + thread * job.rowsPerTask * 12;
  const reached = walks + (job.rowsPerTask << 3);
  const width = job.leafWidth;
  const outBytes = (job.wantLeaves ? job.trees : job.groups * width) << 3;
  const out = job.out + first * outBytes;
  const nodes = job.nodes;
  memory.fill(out, 0, rows * outBytes);

  for (let tree: u32 = 0; tree < job.trees; tree++) {
    const root = nodes + (load<u32>(job.roots + (tree << 2)) << 4);
    if (job.isFloat64) descend<f64>(job, job.x + ((first * job.features) << 3), rows, root, walks);
    else descend<f32>(job, job.x + ((first * job.features) << 2), rows, root, walks);

    if (job.wantLeaves) {
      for (let row: u32 = 0; row < rows; row++) {
        const leaf = (load<u32>(reached + (row << 2)) - root) >> 4;
        store<f64>(out + row * outBytes + (tree << 3), <f64>leaf);
      }
      continue;
    }
    for (let column: u32 = 0; column < width; column++) {
      const values = job.values + (column << 3);
      let sum = out + (((tree % job.groups) * width + column) << 3);
      for (let row: u32 = 0; row < rows; row++, sum += outBytes) {
        const leaf = (load<u32>(reached + (row << 2)) - nodes) >> 4;
        store<f64>(sum, load<f64>(sum) + load<f64>(values + ((leaf * width) << 3)));
      }
    }
  }
}
