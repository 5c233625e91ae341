// Gathers an open table's cells into one array for each column.
import { checkpoint } from '../core/pause.js';
import { timeUnits, withTimeUnit } from '../data/arrow.js';
import { withOrigin } from '../data/reading.js';
import type { ColumnSummary, Table, TableOptions } from './types.js';

/** A Float64Array with NaN for missing, or an array of dates or categories with null. */
// biome-ignore lint/suspicious/noExplicitAny: the cell type depends on the file, which only the caller knows.
export type TableColumn = Float64Array | any[];

/** What `parseTable` returns. It is an `x` for `fit` and `predict`. */
export interface ParsedTable {
  readonly columns: Record<string, TableColumn>;
  /** Describes each column. `leaveOut` says why the command line would not learn from it, if so. */
  readonly schema: readonly (Readonly<ColumnSummary> & { readonly leaveOut?: string })[];
  /** Sentences for the user on what was skipped, inferred or matched. */
  readonly notes: readonly string[];
}

/** Maps each column's name in the file to the name that the caller gets: the model's, for a feature. */
export function namesForCaller(table: Table, { like }: TableOptions): Map<string, string> {
  const features = new Map(like?.features.map(({ name }) => [table.nameOf(name), name]));
  return new Map(table.schema.map(({ name }) => [name, features.get(name) ?? name]));
}

export async function gatherColumns(
  table: Table,
  options: TableOptions,
): Promise<Record<string, TableColumn>> {
  const columns = table.schema.map(({ name, type }): [string, TableColumn] => {
    return [name, type === 'number' ? new Float64Array(table.rows) : []];
  });
  for await (const batch of table.batches()) {
    await checkpoint(options.signal);
    for (const [name, cells] of columns) {
      const part = batch.columns[name];
      if (!Array.isArray(cells))
        withTimeUnit(cells, timeUnits.get(part)).set(part as Float64Array, batch.firstRow);
      else for (let row = 0; row < batch.rows; row++) cells.push(part[row]);
    }
  }
  const names = namesForCaller(table, options);
  const named = columns.map(([name, cells]) => [names.get(name), cells]);
  return withOrigin(Object.fromEntries(named), table.origin);
}
