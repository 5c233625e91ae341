import { spans } from '../core/math.js';

/** Rows [start, end) of a flat [columns, rows] array, as a flat [columns, end − start] one. */
export function sliceColumns(
  values: Float32Array,
  rows: number,
  start: number,
  end: number,
): Float32Array {
  const columns = spans(values.length, rows);
  const slice = new Float32Array(columns.length * (end - start));
  for (const [index, [first]] of columns.entries()) {
    slice.set(values.subarray(first + start, first + end), index * (end - start));
  }
  return slice;
}
