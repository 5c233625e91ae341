// Writes results for each row of a file after the --keep columns, for `predict` and `explain`.
import { indices } from '../core/math.js';
import type { Cell } from '../data/types.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import { type Examples, featuresOf, locateError } from './examples.js';
import type { ModelFlags, ReadingFlags } from './flags.js';
import { withModelTable } from './open-data.js';
import { writeRecords } from './records.js';
import type { Advance } from './terminal.js';

export interface RowFlags extends ModelFlags, ReadingFlags {
  readonly keep?: string[];
  readonly out?: string;
}

interface RowResults {
  readonly header: string[];
  readonly batchRows?: number;
  /** Computes a batch's output lines. Every input row must give the same number of lines. */
  lines(x: Examples['xs']): Promise<Cell[][]>;
}

/** Returns the number of input rows. */
export function writeRowResults(
  model: AnyModel,
  path: string,
  flags: RowFlags,
  { header, batchRows, lines }: RowResults,
): Promise<number> {
  const { keep = [] } = flags;
  return withModelTable(model, path, flags, async ({ table, features }) => {
    async function* batches(advance: Advance, signal?: AbortSignal): AsyncGenerator<Cell[][]> {
      for await (const batch of table.batches(batchRows)) {
        signal?.throwIfAborted();
        advance(batch.firstRow / table.rows);
        const results = await lines(featuresOf(batch, features)).catch((error) =>
          locateError(error, { table }, [
            { rows: indices(batch.rows).map((row) => batch.firstRow + row) },
          ]),
        );
        const perRow = results.length / batch.rows;
        const kept = (line: number): Cell[] =>
          keep.map((name) => {
            const cell = batch.columns[table.nameOf(name)][Math.floor(line / perRow)];
            return Number.isNaN(cell) ? null : cell;
          });
        yield keep.length > 0 ? results.map((cells, line) => [...kept(line), ...cells]) : results;
      }
    }
    await writeRecords([...keep, ...header], batches, flags);
    return table.rows;
  });
}
