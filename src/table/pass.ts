// One pass over a file, and the cells that it stored.
import { checkpoint } from '../core/pause.js';
import { withTimeUnit } from '../data/arrow.js';
import type { Cell } from '../data/types.js';
import type { CellStore } from './cell-store.js';
import { Column, type ColumnFormat } from './column.js';
import { ColumnStats } from './column-stats.js';
import type { ReadContext } from './context.js';
import { readChunks } from './formats.js';
import { LineIndex } from './line-index.js';
import { findSumRows } from './sum-rows.js';
import type { TableBatch } from './types.js';

function decode({ format: { type }, levels }: Column, values: Float64Array): ArrayLike<Cell> {
  if (type !== 'date' && type !== 'category') return values;
  const { categories } = levels;
  const cells = new Array<Cell>(values.length);
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    cells[row] = Number.isNaN(value) ? null : type === 'date' ? new Date(value) : categories[value];
  }
  return cells;
}

export class Pass {
  readonly columns: Column[] = [];
  readonly stats: ColumnStats[] = [];
  /** The number of rows stored. */
  rows = 0;
  /** The rows that the reader gave and that were not stored, ascending. */
  private readonly leftOut: number[] = [];
  private readonly lines = new LineIndex();

  constructor(
    readonly context: ReadContext,
    readonly store: CellStore,
  ) {}

  /** Says where one of the reader's rows is in the file, whether it was stored or not. */
  readonly locate = (row: number): string =>
    this.lines.locate(row + (this.context.rowsBefore ?? 0));

  locateStored(row: number): string {
    return this.locate(this.sourceRow(row));
  }

  async close(): Promise<void> {
    this.store.close();
  }

  /** Returns the reader's number for a stored row. */
  sourceRow(stored: number): number {
    let row = stored;
    for (const out of this.leftOut) if (out <= row) row++;
    return row;
  }

  /**
   * Reads the file. If `badRows` is given, its rows are left out, and so is any row with a cell that
   * does not suit its column's format.
   */
  async read(formats: ReadonlyMap<string, ColumnFormat>, badRows?: Set<number>): Promise<void> {
    const { context } = this;
    const { decimal, dateOrder, signal } = context.options;
    let buffer = new Float64Array(0);
    for await (const chunk of readChunks(context)) {
      await checkpoint(signal);
      const { rows, names } = chunk;
      for (const name of names.slice(this.columns.length)) {
        const format = { ...(formats.get(name) ?? { decimal, dateOrder }) };
        this.columns.push(new Column(name, format, context, this.locate, badRows));
        this.stats.push(new ColumnStats(this.rows));
      }
      if (rows === 0) continue;
      const firstRow = this.rows + this.leftOut.length;
      this.lines.add(chunk, firstRow);
      if (buffer.length < rows * names.length) buffer = new Float64Array(rows * names.length);
      for (const [index, column] of this.columns.entries())
        column.read(chunk, index, firstRow, buffer.subarray(index * rows, (index + 1) * rows));
      const kept = badRows ? this.leaveOut(badRows, buffer, firstRow, rows) : rows;
      for (const [index, stats] of this.stats.entries())
        stats.add(buffer.subarray(index * kept, (index + 1) * kept));
      if (kept > 0) this.store.add({ rows: kept, values: buffer.subarray(0, kept * names.length) });
      this.rows += kept;
    }
  }

  /** Closes up a chunk's cells, [columns, rows], over its bad rows, and returns the rows left. */
  private leaveOut(bad: Set<number>, cells: Float64Array, firstRow: number, rows: number): number {
    const kept: number[] = [];
    for (let row = 0; row < rows; row++) {
      if (bad.has(firstRow + row)) {
        this.leftOut.push(firstRow + row);
        this.context.skipped.add(this.locate(firstRow + row));
      } else kept.push(row);
    }
    for (let column = 0, to = 0; column < this.columns.length; column++)
      for (const row of kept) cells[to++] = cells[column * rows + row];
    return kept.length;
  }

  /** The reader's rows that are sums of others, each with a column that shows it. */
  sumRows(): { row: number; column: string }[] {
    const sums = this.columns.flatMap(({ name, format }, index) =>
      format.type === 'number' ? [[name, this.stats[index].sums.sums()] as const] : [],
    );
    const isLabelled = (row: number, asMean: boolean): boolean =>
      this.columns.some(({ evidence }) =>
        (asMean ? evidence.meanLabels : evidence.sumLabels).has(this.sourceRow(row)),
      );
    return findSumRows(new Map(sums), isLabelled).map(({ row, column }) => ({
      row: this.sourceRow(row),
      column,
    }));
  }

  /** Regroups the stored blocks into batches of `batchRows` rows. `kept` indexes `columns`. */
  async *batches(kept: readonly number[], batchRows: number): AsyncGenerator<TableBatch> {
    const buffers = kept.map(() => new Float64Array(Math.min(batchRows, this.rows)));
    let firstRow = 0;
    let filled = 0;
    for (const { rows, values } of this.store.blocks()) {
      for (let from = 0; from < rows; ) {
        const count = Math.min(rows - from, batchRows - filled);
        for (const [at, index] of kept.entries()) {
          const start = index * rows + from;
          if (start < values.length) buffers[at].set(values.subarray(start, start + count), filled);
          else buffers[at].fill(NaN, filled, filled + count);
        }
        from += count;
        filled += count;
        if (filled < batchRows && firstRow + filled < this.rows) continue;
        const columns = kept.map((index, at) => {
          const column = this.columns[index];
          const cells = decode(column, buffers[at].subarray(0, filled));
          return [column.name, withTimeUnit(cells, this.context.typedTimes.get(column.name))];
        });
        yield { firstRow, rows: filled, columns: Object.fromEntries(columns) };
        firstRow += filled;
        filled = 0;
      }
    }
  }
}
