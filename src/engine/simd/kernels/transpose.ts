import { Training } from './training';

/** Few enough rows that they stay in the L1 cache while each feature is picked out. */
const BLOCK: u32 = 128;

/** Fills `binsByFeature` from `bins`. A task is `rowsPerTask` rows. */
export function transposeBins(training: Training, task: u32, _thread: u32): void {
  const stride = training.stride;
  const last = min((task + 1) * training.rowsPerTask, training.rows);
  for (let begin = task * training.rowsPerTask; begin < last; begin += BLOCK) {
    const end = min(begin + BLOCK, last);
    for (let feature: u32 = 0; feature < training.features; feature++) {
      const from = training.bins + feature;
      const to = training.binsByFeature + feature * training.pitch;
      for (let row = begin; row < end; row++) store<u8>(to + row, load<u8>(from + row * stride));
    }
  }
}
