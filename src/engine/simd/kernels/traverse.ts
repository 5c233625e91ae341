// Predicts with trees of any size. A block of rows goes down a tree one level at a time, with no branch
// on the data, so that the processor overlaps the cache misses of the rows' walks.
// Scratch:
//   walks    u32 [BLOCK, 4]  each unfinished walk: the addresses of its node, its row of x and its
//                            entry in `reached`, then a spare word
//   reached  u32 [BLOCK]     the address of the node that each row has reached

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
  trees: u32;
  groups: u32;
  leafWidth: u32;
  wantLeaves: u32;
  /** Out: f64 [rows, groups · leafWidth] sums, or [rows, trees] leaves. */
  out: usize;
  rowsPerTask: u32;
  scratch: usize;
}

// A node is 16 bytes: f64 threshold, u32 test, u32 left. PackedForest describes the fields. In place
// of a threshold, a leaf has its f64 value or, if leafWidth is above 1, the u32 addresses of the start and
// the end of its terms. A term is an f64 value, and the f64 number of the output to add it to.
export const TEST_AT = 8;
export const LEFT_AT = 12;
export const MISSING_RIGHT: u32 = 1;
export const CATEGORICAL: u32 = 2;

/** A block's rows and walks stay in the L1 cache, which leaves the L2 cache to the tree. */
const BLOCK: u32 = 256;
const WALK_BYTES: u32 = 16;
/** Finished walks are dropped from the list after each run of this many levels. */
const LEVELS_AT_ONCE = 4;

export function categoryGoesRight(sets: usize, node: usize, value: f64): u32 {
  const set = sets + ((<u32>load<f64>(node)) << 2);
  if (!(value >= 0 && value < <f64>load<u32>(set) && value === floor(value))) {
    return load<u32>(node, TEST_AT) & MISSING_RIGHT;
  }
  const bit = min(<u32>value, load<u32>(set, 4) - 1);
  return ((load<u32>(set + ((bit >> 5) << 2), 8) >> (bit & 31)) & 1) ^ 1;
}

/** Returns the child that the row goes to, or the node itself if it is a leaf. */
/** @inline */
function step<T>(nodes: usize, sets: usize, node: usize, row: usize): usize {
  const test = load<u32>(node, TEST_AT);
  const value = <f64>load<T>(row + (test & ~3) * (<u32>sizeof<T>() >> 2));
  let right = u32(value > load<f64>(node));
  if (test & CATEGORICAL) right = categoryGoesRight(sets, node, value);
  else if (isNaN(value)) right = test & MISSING_RIGHT;
  const left = load<u32>(node, LEFT_AT);
  return select<usize>(nodes + ((left + right) << 4), node, left);
}

/** Takes each walk down a level, unless it is at a leaf. */
function advance<T>(nodes: usize, sets: usize, walks: usize, end: usize): void {
  for (let walk = walks; walk < end; walk += WALK_BYTES)
    store<u32>(walk, step<T>(nodes, sets, load<usize>(walk), load<usize>(walk, 4)));
}

/** Writes the address of each row's leaf to `reached`. */
function descend<T>(job: TraverseJob, x: usize, rows: u32, root: usize, walks: usize): void {
  const reached = walks + BLOCK * WALK_BYTES;
  const rowBytes = job.features * <u32>sizeof<T>();
  let end = walks;
  for (let row: u32 = 0; row < rows; row++, end += WALK_BYTES) {
    store<u32>(end, root);
    store<u32>(end, x + row * rowBytes, 4);
    store<u32>(end, reached + (row << 2), 8);
  }
  while (end > walks) {
    for (let level = 0; level < LEVELS_AT_ONCE; level++)
      advance<T>(job.nodes, job.sets, walks, end);
    // A store whose address waits for a cache miss holds up later loads, so compaction comes after.
    for (let walk = walks; walk < end; walk += WALK_BYTES) {
      const node = load<usize>(walk);
      store<u32>(load<usize>(walk, 8), node);
      store<u32>(walk, u32(load<u32>(node, LEFT_AT) !== 0) * WALK_BYTES, 12);
    }
    let kept = walks;
    for (let walk = walks; walk < end; walk += WALK_BYTES) {
      const step = load<u32>(walk, 12);
      v128.store(kept, v128.load(walk));
      kept += step;
    }
    end = kept;
  }
}

/** Walks `rows` rows from `first` down one tree, and writes or adds what they reach. */
function visit(job: TraverseJob, tree: u32, first: u32, rows: u32, walks: usize): void {
  const reached = walks + BLOCK * WALK_BYTES;
  const width = job.leafWidth;
  const outBytes = (job.wantLeaves ? job.trees : job.groups * width) << 3;
  const out = job.out + first * outBytes;
  const nodes = job.nodes;
  const root = nodes + (load<u32>(job.roots + (tree << 2)) << 4);
  if (job.isFloat64) descend<f64>(job, job.x + ((first * job.features) << 3), rows, root, walks);
  else descend<f32>(job, job.x + ((first * job.features) << 2), rows, root, walks);

  if (job.wantLeaves) {
    for (let row: u32 = 0; row < rows; row++) {
      const leaf = (load<u32>(reached + (row << 2)) - root) >> 4;
      store<f64>(out + row * outBytes + (tree << 3), <f64>leaf);
    }
    return;
  }
  let sums = out + (((tree % job.groups) * width) << 3);
  for (let row: u32 = 0; row < rows; row++, sums += outBytes) {
    const leaf = load<usize>(reached + (row << 2));
    if (width === 1) {
      store<f64>(sums, load<f64>(sums) + load<f64>(leaf));
      continue;
    }
    for (let term = load<usize>(leaf), end = load<usize>(leaf, 4); term < end; term += 16) {
      const sum = sums + ((<u32>load<f64>(term, 8)) << 3);
      store<f64>(sum, load<f64>(sum) + load<f64>(term));
    }
  }
}

export function traverse(job: TraverseJob, task: u32, thread: u32): void {
  const first = task * job.rowsPerTask;
  const last = min(first + job.rowsPerTask, job.rows);
  const walks = job.scratch + thread * BLOCK * (WALK_BYTES + 4);
  const outBytes = (job.wantLeaves ? job.trees : job.groups * job.leafWidth) << 3;
  memory.fill(job.out + first * outBytes, 0, (last - first) * outBytes);
  for (let tree: u32 = 0; tree < job.trees; tree++) {
    for (let row = first; row < last; row += BLOCK)
      visit(job, tree, row, min(BLOCK, last - row), walks);
  }
}
