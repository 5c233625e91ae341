// Scratch: u32 [rows] left rows, then u32 [rows] right rows, then u8 [256] each bin's side.
// Tasks claim room in the children in the order that they finish. Sums are exact, so the order of a
// node's rows affects nothing but the cache, for which it is enough that each task's rows ascend.
import { element, scratchOf, TaskList } from './training';

@unmanaged
class PartitionTask {
  /** Addresses in `order`. */
  begin: usize;
  end: usize;
  feature: u32;
  /** 256 bits. */
  leftBins: usize;
  /** Two addresses: where the left child ends so far, and where the right one begins. */
  cursors: usize;
}

export function partition(job: TaskList, index: u32, thread: u32): void {
  const training = job.training;
  const task = element<PartitionTask>(job.tasks, index);
  const end = task.end;
  const leftRows = scratchOf(training, thread);
  const rightRows = leftRows + (end - task.begin);
  const leftStep = rightRows + (end - task.begin);
  for (let bin: u32 = 0; bin < 256; bin++) {
    store<u8>(leftStep + bin, ((<u32>load<u8>(task.leftBins + (bin >> 3)) >> (bin & 7)) & 1) << 2);
  }

  const bins = training.binsByFeature + task.feature * training.pitch;
  let left = leftRows;
  let right = rightRows;
  for (let at = task.begin; at < end; at += 4) {
    const row = load<u32>(at);
    const step = <u32>load<u8>(leftStep + load<u8>(bins + row));
    // Written to both sides and kept on one, since a branch here would be unpredictable.
    store<u32>(left, row);
    store<u32>(right, row);
    left += step;
    right += 4 - step;
  }

  const leftBytes = left - leftRows;
  const rightBytes = right - rightRows;
  memory.copy(atomic.add<usize>(task.cursors, leftBytes), leftRows, leftBytes);
  memory.copy(atomic.sub<usize>(task.cursors, rightBytes, 4) - rightBytes, rightRows, rightBytes);
}
