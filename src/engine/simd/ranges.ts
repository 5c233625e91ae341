// Cutting a node's rows into tasks.

/** Addresses in `order`. */
export interface Range {
  readonly begin: number;
  readonly end: number;
}

export function rowsIn({ begin, end }: Range): number {
  return (end - begin) / 4;
}

/** Even pieces of at most `maxRows`. */
export function pieces(range: Range, maxRows: number): Range[] {
  const rows = rowsIn(range);
  const step = 4 * Math.ceil(rows / Math.ceil(rows / maxRows));
  const cut: Range[] = [];
  for (let begin = range.begin; begin < range.end; begin += step)
    cut.push({ begin, end: Math.min(begin + step, range.end) });
  return cut;
}

/** Several tasks per thread even out their finishing times. */
export function wantedTasks(threads: number): number {
  return threads === 1 ? 1 : 4 * threads;
}
