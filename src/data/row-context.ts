import { invalidData, show } from '../core/errors.js';
import { timeOf } from './derived.js';
import { inputRow, type RowSelection } from './rows.js';
import type { Values } from './values.js';

/** A time is a number, a `Date` or ISO text. */
export function readTimes(time: Values, rows: RowSelection): Float64Array {
  return new Float64Array(rows.count).map((_, position) => {
    const row = inputRow(rows, position);
    const value = timeOf(time.read(row, 0));
    if (Number.isFinite(value)) return value;
    throw invalidData(
      `Row ${row} of time must be a number or a date; received ${show(time.read(row, 0))}.`,
    );
  });
}
