// Divides a node's rows into tasks.

/** A node's rows, as byte addresses in `Training.order`, which holds a u32 per row. */
export interface Range {
  readonly begin: number;
  readonly end: number;
}

export function rowsIn({ begin, end }: Range): number {
  return (end - begin) / 4;
}

/** Returns nearly equal parts of at most `maxRows` rows. */
export function splitRange(range: Range, maxRows: number): Range[] {
  const rows = rowsIn(range);
  const step = 4 * Math.ceil(rows / Math.ceil(rows / maxRows));
  const parts: Range[] = [];
  for (let begin = range.begin; begin < range.end; begin += step)
    parts.push({ begin, end: Math.min(begin + step, range.end) });
  return parts;
}

/** Several tasks per thread even out their finishing times. */
export function wantedTasks(threads: number): number {
  return threads === 1 ? 1 : 4 * threads;
}
