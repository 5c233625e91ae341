import { indices } from '../core/math.js';
import { type Random, sampleWithoutReplacement } from '../core/random.js';
import type { Label } from './types.js';
import { openValuesSync, readLabel } from './values.js';

/** Returns the row numbers, shuffled if `random` is given. */
export function rowOrder(rows: number, random?: Random): Int32Array {
  return random ? sampleWithoutReplacement(rows, rows, random) : indices(rows);
}

/** Groups the rows by their value in `given`. Each group lists its rows in the order of `order`. */
export function groupRows(order: Int32Array, given: unknown, name: string): number[][] {
  const values = openValuesSync(given, name, order.length);
  const groups = new Map<Label, number[]>();
  for (const row of order) {
    const key = readLabel(values, row);
    if (!groups.get(key)?.push(row)) groups.set(key, [row]);
  }
  return [...groups.values()];
}
