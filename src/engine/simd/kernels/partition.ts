// Divides a node's rows between its children. A task is a range of one node's rows.
// Scratch:
//   swizzles             u8  [16, 16]
//   isLeft               u8  [256]   1 for each bin that goes left
//   leftRows, rightRows  u32 [rows]
//   sides                u8  [rows]  1 for each row that goes left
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

/** Moves the task's rows to the children. native/partition.h does the same. */
function divideRows(training: Training, task: PartitionTask, scratch: usize): void {
  const end = task.end;
  const swizzles = scratch;
  const isLeft = swizzles + 256;
  const leftRows = isLeft + 256;
  const rightRows = leftRows + (end - task.begin);
  const sides = rightRows + (end - task.begin);
  writeSwizzles(swizzles);
  for (let bin: u32 = 0; bin < 256; bin++)
    store<u8>(isLeft + bin, (<u32>load<u8>(task.leftBins + (bin >> 3)) >> (bin & 7)) & 1);

  // Look the sides up in a separate pass. No store's address then waits for a bin, so cache misses overlap.
  const bins = training.binsByFeature + task.feature * training.pitch;
  for (let at = task.begin, side = sides; at < end; at += 4, side++)
    store<u8>(side, load<u8>(isLeft + load<u8>(bins + load<u32>(at))));

  let left = leftRows;
  let right = rightRows;
  let at = task.begin;
  let side = sides;
  for (; at + 16 <= end; at += 16, side += 4) {
    // The product packs four 0-or-1 bytes into four bits.
    const mask = (load<u32>(side) * 0x01020408) >> 24;
    const rows = v128.load(at);
    v128.store(left, i8x16.swizzle(rows, v128.load(swizzles + (mask << 4))));
    v128.store(right, i8x16.swizzle(rows, v128.load(swizzles + ((mask ^ 15) << 4))));
    const step = popcnt(mask) << 2;
    left += step;
    right += 16 - step;
  }
  for (; at < end; at += 4, side++) {
    const step = (<u32>load<u8>(side)) << 2;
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
