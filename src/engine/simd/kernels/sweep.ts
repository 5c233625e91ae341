// Predicts with small trees by testing every split on 16 rows per vector, with no branch on the data.
// Leaves are numbered from the left, and a row's cursor is the first leaf that it can still reach.
// Splits come in preorder. A split whose first leaf is at the cursor is on the row's path, and if the
// row goes right there, the cursor moves past the leaves of the left subtree.
// Scratch: u8 [BLOCK] leaves, f64 [outputs, BLOCK] sums, u8 [columns, BLOCK] bins.
import { binSixteen, binValues, EDGE_TABLE_BYTES, hasFewEdges } from './edge-table';

const BLOCK: u32 = 64;

@unmanaged
class SweepJob {
  /** f32 or f64 [rows, features], coded. */
  x: usize;
  isFloat64: u32;
  rows: u32;
  features: u32;
  /** The arrays of a SweepPlan. */
  columns: usize;
  columnCount: u32;
  edgeTables: usize;
  firstSplits: usize;
  splits: usize;
  sets: usize;
  /** f64 [leaves, leafWidth], where each tree has one more leaf than splits. */
  values: usize;
  trees: u32;
  groups: u32;
  leafWidth: u32;
  /** Out: f64 [rows, groups · leafWidth] */
  out: usize;
  rowsPerTask: u32;
  scratch: usize;
  scratchBytes: u32;
}

// A column is u32 [3]: its feature and, if that is categorical, the number of categories and the last bin.
const COLUMN_BYTES = 12;
// A split is u32 [6]: the offset of its column's bins, the offset of its category set or 0, and then
// four values that are each one byte repeated. A row goes right if bin + shift > limit as signed bytes.
// `first` is the split's first leaf, and `skip` is the number of leaves in its left subtree.
const SPLIT_BYTES = 24;
const SET_AT = 4;
const SHIFT_AT = 8;
const LIMIT_AT = 12;
const FIRST_AT = 16;
const SKIP_AT = 20;

function binColumns<T>(job: SweepJob, first: u32, rows: u32, bins: usize): void {
  const rowBytes = job.features * <u32>sizeof<T>();
  for (let index: u32 = 0; index < job.columnCount; index++) {
    const column = job.columns + index * COLUMN_BYTES;
    const values = job.x + first * rowBytes + load<u32>(column) * <u32>sizeof<T>();
    const to = bins + index * BLOCK;
    const lastBin = load<u32>(column, 8);
    if (lastBin === 0) {
      const table = job.edgeTables + index * EDGE_TABLE_BYTES;
      if (sizeof<T>() === 4 && rows === BLOCK && hasFewEdges(table)) {
        for (let row: u32 = 0; row < BLOCK; row += 16)
          v128.store(to + row, binSixteen(table, values + row * rowBytes, rowBytes));
      } else binValues<T>(table, values, rowBytes, rows, to, 1);
      continue;
    }
    const categories = <f64>load<u32>(column, 4);
    for (let row: u32 = 0; row < rows; row++) {
      const value = <f64>load<T>(values + row * rowBytes);
      const isCode = value >= 0 && value < categories && value === floor(value);
      store<u8>(to + row, isCode ? min(<u32>value + 1, lastBin) : 0);
    }
  }
}

/** Returns a mask of the lanes whose bin is in the 256-bit set. */
/** @inline */
function inSet(set: usize, bins: v128): v128 {
  const index = i8x16.shr_u(bins, 3);
  const byte = v128.or(
    i8x16.swizzle(v128.load(set), index),
    i8x16.swizzle(v128.load(set, 16), i8x16.sub(index, i8x16.splat(16))),
  );
  const bits = i32x4(0x08040201, 0x80402010, 0, 0);
  const bit = i8x16.swizzle(bits, v128.and(bins, i8x16.splat(7)));
  return i8x16.eq(v128.and(byte, bit), bit);
}

/** In each lane: if (cursor = first and the row goes right) cursor += skip. */
/** @inline */
function advance(cursor: v128, right: v128, first: v128, skip: v128): v128 {
  return i8x16.add(cursor, v128.and(i8x16.eq(cursor, first), v128.and(right, skip)));
}

/** Writes one tree's leaf for each of the 64 rows, whose cursors are the vectors a, b, c and d. */
function findLeaves(begin: usize, end: usize, sets: usize, bins: usize, leaves: usize): void {
  let a = i8x16.splat(0);
  let b = a;
  let c = a;
  let d = a;
  for (let split = begin; split < end; split += SPLIT_BYTES) {
    const at = bins + load<u32>(split);
    const first = v128.load32_splat(split, FIRST_AT);
    const skip = v128.load32_splat(split, SKIP_AT);
    if (load<u32>(split, SET_AT) === 0) {
      // The shift puts the missing bin first or last in signed order.
      const shift = v128.load32_splat(split, SHIFT_AT);
      const limit = v128.load32_splat(split, LIMIT_AT);
      a = advance(a, i8x16.gt_s(i8x16.add(v128.load(at), shift), limit), first, skip);
      b = advance(b, i8x16.gt_s(i8x16.add(v128.load(at, 16), shift), limit), first, skip);
      c = advance(c, i8x16.gt_s(i8x16.add(v128.load(at, 32), shift), limit), first, skip);
      d = advance(d, i8x16.gt_s(i8x16.add(v128.load(at, 48), shift), limit), first, skip);
    } else {
      const set = sets + load<u32>(split, SET_AT);
      a = advance(a, inSet(set, v128.load(at)), first, skip);
      b = advance(b, inSet(set, v128.load(at, 16)), first, skip);
      c = advance(c, inSet(set, v128.load(at, 32)), first, skip);
      d = advance(d, inSet(set, v128.load(at, 48)), first, skip);
    }
  }
  v128.store(leaves, a);
  v128.store(leaves, b, 16);
  v128.store(leaves, c, 32);
  v128.store(leaves, d, 48);
}

function addLeaves(leaves: usize, values: usize, leafBytes: u32, sums: usize): void {
  let sum = sums;
  for (let at = leaves; at < leaves + BLOCK; at += 2, sum += 16) {
    const one = v128.load64_zero(values + <u32>load<u8>(at) * leafBytes);
    const two = v128.load64_lane(values + <u32>load<u8>(at, 1) * leafBytes, one, 1);
    v128.store(sum, f64x2.add(v128.load(sum), two));
  }
}

export function sweep(job: SweepJob, task: u32, thread: u32): void {
  const width = job.leafWidth;
  const outputs = job.groups * width;
  const leaves = job.scratch + thread * job.scratchBytes;
  const sums = leaves + BLOCK;
  const bins = sums + outputs * BLOCK * 8;
  const last = min((task + 1) * job.rowsPerTask, job.rows);
  for (let first = task * job.rowsPerTask; first < last; first += BLOCK) {
    // Past the last row, stale bins still lead to some leaf, whose value is not used.
    const rows = min(BLOCK, last - first);
    if (job.isFloat64) binColumns<f64>(job, first, rows, bins);
    else binColumns<f32>(job, first, rows, bins);
    memory.fill(sums, 0, outputs * BLOCK * 8);

    for (let tree: u32 = 0, output: u32 = 0; tree < job.trees; tree++) {
      const begin = load<u32>(job.firstSplits + (tree << 2));
      const end = load<u32>(job.firstSplits + (tree << 2), 4);
      findLeaves(
        job.splits + begin * SPLIT_BYTES,
        job.splits + end * SPLIT_BYTES,
        job.sets,
        bins,
        leaves,
      );
      const values = job.values + (((begin + tree) * width) << 3);
      for (let k: u32 = 0; k < width; k++, output++)
        addLeaves(leaves, values + (k << 3), width << 3, sums + output * BLOCK * 8);
      if (output === outputs) output = 0;
    }

    for (let output: u32 = 0; output < outputs; output++) {
      for (let row: u32 = 0; row < rows; row++) {
        const sum = load<f64>(sums + ((output * BLOCK + row) << 3));
        store<f64>(job.out + (((first + row) * outputs + output) << 3), sum);
      }
    }
  }
}
