// What Parquet and Arrow share: a schema up front, and columns in long runs.
import { invalidData, show } from '../../core/errors.js';
import type { Chunk, Reading } from './types.js';

const CELLS_PER_CHUNK = 2 ** 17;

export interface TypedField {
  readonly name: string;
  readonly isScalar: boolean;
  readonly isText: boolean;
}

/** The indices of the wanted fields. */
export function chooseFields(fields: readonly TypedField[], reading: Reading): number[] {
  const chosen = new Map<string, number>();
  for (const [index, { name, isScalar, isText }] of fields.entries()) {
    if (!reading.wants(name)) continue;
    if (!isScalar) {
      throw invalidData(
        `Column ${show(name)} holds lists, records or bytes, but a cell must be one value. ` +
          'Flatten the column, or leave it out with the drop option.',
      );
    }
    if (chosen.has(name)) {
      throw invalidData(
        `Two columns are named ${show(name)}. Rename one, or leave both out with the drop option.`,
      );
    }
    if (isText) reading.typedText.add(name);
    chosen.set(name, index);
  }
  reading.checkNames();
  return [...chosen.values()];
}

/** `slice` gives rows `[start, end)` of a column. */
export function* chunksOf(
  names: readonly string[],
  rows: number,
  slice: (column: number, start: number, end: number) => ArrayLike<unknown>,
): Generator<Chunk> {
  const step = Math.ceil(CELLS_PER_CHUNK / Math.max(names.length, 1));
  for (let start = 0; start < rows; start += step) {
    const end = Math.min(start + step, rows);
    yield { rows: end - start, names, cells: (column) => slice(column, start, end) };
  }
}
