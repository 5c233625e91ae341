import type { Chunk } from './types.js';

/** Maps rows to line numbers for error messages. Stores only the rows where line − row changes. */
export class LineIndex {
  private readonly rows: number[] = [];
  private readonly offsets: number[] = [];

  add({ rows, lineOf }: Chunk, firstRow: number): void {
    if (!lineOf) return;
    for (let row = 0; row < rows; row++) {
      const offset = lineOf(row) - firstRow - row;
      if (offset === this.offsets[this.offsets.length - 1]) continue;
      this.rows.push(firstRow + row);
      this.offsets.push(offset);
    }
  }

  /** Gives 'line N', or 'row N' in a format without lines. `row` counts from 0, and N from 1. */
  readonly locate = (row: number): string => {
    let at = this.rows.length - 1;
    while (at >= 0 && this.rows[at] > row) at--;
    return at < 0 ? `row ${row + 1}` : `line ${row + this.offsets[at]}`;
  };
}
