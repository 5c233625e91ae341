import { spans } from '../core/math.js';
import type { TrainingTask } from '../tree/contract.js';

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

/** The scores of rows [start, end) before the first round, as a flat [columns, end − start] array. */
export function startingScores(
  { scores, objective, table }: TrainingTask,
  start: number,
  end: number,
): Float32Array {
  if (scores) return sliceColumns(scores, table.rows, start, end);
  const rows = end - start;
  const filled = new Float32Array(objective.initialScores.length * rows);
  for (const [column, score] of objective.initialScores.entries())
    filled.fill(score, column * rows, (column + 1) * rows);
  return filled;
}
