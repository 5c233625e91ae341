// Parses a table file, infers its column types and stores its cells. The first pass guesses each
// type from the first rows. A second pass runs only if a guess was wrong.
import { stat } from 'node:fs/promises';
import { invalidData, rethrowFrom } from '../../core/errors.js';
import { callback, checkOptions } from '../../core/options.js';
import { checkpoint } from '../../core/pause.js';
import type { Cell } from '../../data/types.js';
import { CellStore } from './cell-store.js';
import { Column, type ColumnFormat } from './column.js';
import { ColumnStats } from './column-stats.js';
import { readChunks } from './formats.js';
import { inferFormats } from './infer-formats.js';
import { LineIndex } from './line-index.js';
import { createContext, TABLE_RULES } from './options.js';
import type { ReadContext, Table, TableBatch, TableOptions } from './types.js';

export type { ColumnSummary, Table, TableBatch, TableOptions } from './types.js';

interface OpenOptions extends TableOptions {
  /** Receives the fraction of the file read, which starts again from 0 on a second pass. */
  onProgress?(fractionRead: number): void;
}

const CELLS_PER_BATCH = 2 ** 19;

/** One pass over the file, and the cells that it stored. */
class Pass {
  readonly columns: Column[] = [];
  readonly stats: ColumnStats[] = [];
  readonly lines = new LineIndex();
  readonly store = new CellStore();
  rows = 0;

  async read(context: ReadContext, formats: readonly ColumnFormat[]): Promise<void> {
    const { options } = context;
    const { decimal, dateOrder } = options;
    let buffer = new Float64Array(0);
    for await (const chunk of readChunks(context)) {
      await checkpoint(options.signal);
      const { rows, names } = chunk;
      for (const name of names.slice(this.columns.length)) {
        const format = formats[this.columns.length] ?? { decimal, dateOrder };
        this.columns.push(new Column(name, format, options, this.lines.locate));
        this.stats.push(new ColumnStats());
      }
      if (rows === 0) continue;
      this.lines.add(chunk, this.rows);
      if (buffer.length < rows * names.length) buffer = new Float64Array(rows * names.length);
      for (const [index, column] of this.columns.entries()) {
        const values = buffer.subarray(index * rows, (index + 1) * rows);
        column.read(chunk, index, this.rows, values);
        this.stats[index].add(values);
      }
      this.store.add({ rows, values: buffer.subarray(0, rows * names.length) });
      this.rows += rows;
    }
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
          return [column.name, decode(column, buffers[at].subarray(0, filled))];
        });
        yield { firstRow, rows: filled, columns: Object.fromEntries(columns) };
        firstRow += filled;
        filled = 0;
      }
    }
  }
}

function decode({ format: { type }, categories }: Column, values: Float64Array): ArrayLike<Cell> {
  if (type !== 'date' && type !== 'category') return values;
  const cells = new Array<Cell>(values.length);
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    cells[row] = Number.isNaN(value) ? null : type === 'date' ? new Date(value) : categories[value];
  }
  return cells;
}

/** Whether the guessed format stored the same values that the inferred format would store. */
function guessedRight({ format, lostCategories }: Column, inferred: ColumnFormat): boolean {
  if (lostCategories && inferred.type === 'category') return false;
  return (
    (format.type ?? 'number') === inferred.type &&
    (!inferred.decimal || inferred.decimal === format.decimal) &&
    (!inferred.dateOrder || inferred.dateOrder === format.dateOrder)
  );
}

function tableOf(pass: Pass, { options, unnamed, notes }: ReadContext): Table {
  const { rows, columns, stats } = pass;
  const summaries = columns.map((column, index) => stats[index].summarise(column, rows));
  const indices = new Map(columns.map(({ name }, index) => [name, index]));
  const kept = options.columns
    ? [...new Set(options.columns)].flatMap((name) => indices.get(name) ?? [])
    : [...indices.values()].filter(
        (index) => !unnamed.has(columns[index].name) || summaries[index].missing < rows,
      );
  const usualRows = Math.ceil(CELLS_PER_BATCH / Math.max(kept.length, 8));
  return {
    rows,
    schema: kept.map((index) => summaries[index]),
    notes: [...notes],
    batches: (batchRows = usualRows) => pass.batches(kept, batchRows),
    locate: pass.lines.locate,
    close: async () => pass.store.close(),
  };
}

async function checkIsFile(path: string): Promise<void> {
  if (!(await stat(path)).isFile())
    throw invalidData(
      'This is a folder or a pipe, but a table must be a file that can be read twice.',
    );
}

async function readFile(path: string, options: OpenOptions): Promise<Table> {
  const { onProgress = () => {} } = options;
  await checkIsFile(path);
  const context = createContext(path, options, onProgress);
  let pass = new Pass();
  try {
    await pass.read(context, []);
    const { columns, rows } = pass;
    if (rows === 0) throw invalidData('The file has no rows of data.');
    const formats = inferFormats(columns, context, pass.lines.locate);
    if (!columns.every((column, index) => guessedRight(column, formats[index]))) {
      pass.store.close();
      pass = new Pass();
      await pass.read(createContext(path, options, onProgress), formats);
      if (pass.rows !== rows) throw invalidData('The file changed while it was being read.');
    }
    return tableOf(pass, context);
  } catch (error) {
    pass.store.close();
    throw error;
  }
}

export async function openTable(path: string, options: OpenOptions = {}): Promise<Table> {
  const rules = { ...TABLE_RULES, onProgress: callback };
  return readFile(path, checkOptions('a table', rules, options)).catch(rethrowFrom(path));
}

/** Reads the column names from the start of a file. `areAll` is false if later JSON may add more. */
export async function peekNames(
  path: string,
  options: TableOptions,
): Promise<{ names: string[]; areAll: boolean }> {
  const found = { names: [] as string[], areAll: false };
  const context: ReadContext = {
    ...createContext(path, checkOptions('a table', TABLE_RULES, options), () => {}),
    wants(name) {
      found.names.push(name);
      return false;
    },
    checkNames() {
      found.areAll = found.names.length > 0;
    },
  };
  const peek = async (): Promise<void> => {
    await checkIsFile(path);
    for await (const { rows } of readChunks(context)) if (found.areAll || rows > 0) return;
  };
  await peek().catch(rethrowFrom(path));
  return found;
}
