/** The rows of an input that take part in a job. Messages quote the input's own row numbers. */
export interface RowSelection {
  readonly count: number;
  /** Ascending input rows; undefined when every row takes part. */
  readonly indices?: Int32Array;
}

export function inputRow({ indices }: RowSelection, position: number): number {
  return indices ? indices[position] : position;
}

/** The selected rows for whose position `keep` holds. */
export function filterRows(rows: RowSelection, keep: (position: number) => boolean): RowSelection {
  const indices = new Int32Array(rows.count);
  let count = 0;
  for (let position = 0; position < rows.count; position++) {
    if (keep(position)) indices[count++] = inputRow(rows, position);
  }
  return count === rows.count ? rows : { count, indices: indices.subarray(0, count) };
}
