// Helpers for Parquet and Arrow, which both declare a schema and store cells by column.

import { invalidData, show } from '../core/errors.js';
import type { ReadContext } from './context.js';
import { withRemedies } from './remedies.js';
import type { Chunk } from './types.js';

const CELLS_PER_CHUNK = 2 ** 17;

export interface TypedField {
  readonly name: string;
  readonly isScalar: boolean;
  readonly isText: boolean;
  /** Present if the field holds times of day or durations. */
  readonly timeUnit?: number;
}

/** Records the column that holds a data frame's index, if pandas's metadata names exactly one. */
export function noteIndex(pandas: string | undefined, context: ReadContext): void {
  context.namedIndex = /"index_columns":\s*\[\s*"([^"\\]*)"\s*\]/.exec(pandas ?? '')?.[1];
}

/** Returns the indices of the fields to read. Throws if such a field is nested or repeats a name. */
export function chooseFields(fields: readonly TypedField[], context: ReadContext): number[] {
  const chosen = new Map<string, number>();
  const wanted = context.choose(fields.map(({ name }) => name));
  for (const [index, { name, isScalar, isText, timeUnit }] of fields.entries()) {
    if (!wanted[index]) continue;
    if (!isScalar) {
      throw withRemedies(
        invalidData(
          `Column ${show(name)} holds lists, records or bytes, but a cell must be one value. ` +
            'Flatten the column, or leave it out with the drop option.',
        ),
        [{ drop: [name] }],
      );
    }
    if (chosen.has(name)) {
      throw withRemedies(
        invalidData(
          `Two columns are named ${show(name)}. Rename one, or leave both out with the drop option.`,
        ),
        [{ drop: [name] }],
      );
    }
    if (isText) context.typedText.add(name);
    if (timeUnit !== undefined) context.typedTimes.set(name, timeUnit);
    chosen.set(name, index);
  }
  context.checkNames();
  return [...chosen.values()];
}

/** Divides a row group or record batch into chunks. `slice` gives a column's rows [start, end). */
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
