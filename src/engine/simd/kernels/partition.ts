// Divides a node's rows between its children. A task is a range of one node's rows.
// Scratch:
//   swizzles             u8  [16, 16]
//   leftRows, rightRows  u32 [rows]
//   bins                 u8  [rows]  each row's bin of the split's feature
// Tasks claim room in the children in the order that they finish. Sums are exact, so the order of a
// node's rows affects nothing but the cache, for which it is enough that each task's rows ascend.
import * as addon from './addon';
import { element, scratchOf, TaskList, Training } from './training';

@unmanaged
export class PartitionTask {
  /** The task's rows, as addresses in `Training.order`. */
  begin: usize;
  end: usize;
  feature: u32;
  /** A 256-bit set of the bins that go left. */
  leftBins: usize;
  /** Two addresses: where the left child ends so far, and where the right one begins. */
  cursors: usize;
}

/** Swizzle m moves to the front those of four rows whose bits are set in m. */
function writeSwizzles(swizzles: usize): void {
  for (let mask: u32 = 0; mask < 16; mask++) {
    let at = swizzles + (mask << 4);
    for (let bits = mask; bits !== 0; bits &= bits - 1, at += 4)
      store<u32>(at, 0x03020100 + ctz(bits) * 0x04040404);
  }
}

// Returns a bit for each of 16 bins, which is 1 if the bin is in the 256-bit set (low, high).
/** @inline */
function whichAreIn(low: v128, high: v128, bins: v128): i32 {
  // A swizzle gives 0 for an index above 15, so each byte comes from only one half.
  const index = i8x16.shr_u(bins, 3);
  const bytes = v128.or(
    i8x16.swizzle(low, index),
    i8x16.swizzle(high, v128.xor(index, i8x16.splat(16))),
  );
  const bits = i8x16.swizzle(i32x4(0x08040201, 0x80402010, 0, 0), v128.and(bins, i8x16.splat(7)));
  return i8x16.bitmask(i8x16.eq(v128.and(bytes, bits), bits));
}

/** Moves the task's rows to the children. native/partition.h does the same. */
function divideRows(training: Training, task: PartitionTask, scratch: usize): void {
  const end = task.end;
  const swizzles = scratch;
  const leftRows = swizzles + 256;
  const rightRows = leftRows + (end - task.begin);
  const bins = rightRows + (end - task.begin);
  writeSwizzles(swizzles);

  // The bins are read in a separate pass. No store's address then waits for one, so cache misses overlap.
  const column = training.binsByFeature + task.feature * training.pitch;
  let at = task.begin;
  let bin = bins;
  for (; at + 16 <= end; at += 16, bin += 4) {
    const low =
      <u32>load<u8>(column + load<u32>(at)) | ((<u32>load<u8>(column + load<u32>(at, 4))) << 8);
    const high =
      <u32>load<u8>(column + load<u32>(at, 8)) | ((<u32>load<u8>(column + load<u32>(at, 12))) << 8);
    store<u32>(bin, low | (high << 16));
  }
  for (; at < end; at += 4, bin++) store<u8>(bin, load<u8>(column + load<u32>(at)));

  const set = task.leftBins;
  const lowSet = v128.load(set);
  const highSet = v128.load(set, 16);
  let left = leftRows;
  let right = rightRows;
  for (at = task.begin, bin = bins; at + 64 <= end; bin += 16) {
    let masks = <u32>whichAreIn(lowSet, highSet, v128.load(bin));
    for (const stop = at + 64; at < stop; at += 16, masks >>= 4) {
      const mask = masks & 15;
      const rows = v128.load(at);
      v128.store(left, i8x16.swizzle(rows, v128.load(swizzles + (mask << 4))));
      v128.store(right, i8x16.swizzle(rows, v128.load(swizzles + ((mask ^ 15) << 4))));
      const step = popcnt(mask) << 2;
      left += step;
      right += 16 - step;
    }
  }
  for (; at < end; at += 4, bin++) {
    const value = <u32>load<u8>(bin);
    const step = ((<u32>load<u8>(set + (value >> 3)) >> (value & 7)) & 1) << 2;
    store<u32>(step ? left : right, load<u32>(at));
    left += step;
    right += 4 - step;
  }

  const leftBytes = left - leftRows;
  const rightBytes = right - rightRows;
  memory.copy(atomic.add<usize>(task.cursors, leftBytes), leftRows, leftBytes);
  memory.copy(atomic.sub<usize>(task.cursors, rightBytes, 4) - rightBytes, rightRows, rightBytes);
}

export function partition(job: TaskList, index: u32, thread: u32): void {
  const training = job.training;
  const task = element<PartitionTask>(job.tasks, index);
  const scratch = scratchOf(training, thread);
  if (addon.loaded) addon.divideRows(changetype<usize>(training), changetype<usize>(task), scratch);
  else divideRows(training, task, scratch);
}
