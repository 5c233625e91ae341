// Parses a table file, infers its column types and stores its cells. The first pass guesses each
// type from the first rows. Another pass runs only if a guess was wrong, or to leave out bad rows.

import { invalidData, quoteName } from '../core/errors.js';
import type { CellStore } from './cell-store.js';
import { checkValues } from './check-values.js';
import type { Column, ColumnFormat } from './column.js';
import { ReadContext } from './context.js';
import type { TableFile } from './file.js';
import { readChunks } from './formats.js';
import { inferFormats } from './infer-formats.js';
import { Pass } from './pass.js';
import { readingOf } from './record-reading.js';
import { describeMatches } from './remarks.js';
import { withRemedies } from './remedies.js';
import type { OpenOptions, Table } from './types.js';

const CELLS_PER_BATCH = 2 ** 19;

/** Whether the guessed format stored the same values that the inferred format would store. */
function guessedRight({ format, lostCategories }: Column, inferred: ColumnFormat): boolean {
  if (lostCategories && inferred.type === 'category') return false;
  return (
    (format.type ?? 'number') === inferred.type &&
    (!inferred.decimal || inferred.decimal === format.decimal) &&
    (!inferred.dateOrder || inferred.dateOrder === format.dateOrder)
  );
}

/**
 * Returns the rows that are sums of others if bad rows are to be skipped. Otherwise it throws for them,
 * or only notes them in a file for prediction, where they harm no other row.
 */
function checkSums(pass: Pass): number[] {
  // Some row groups of a file cannot show what is a sum of its rows.
  const sums = pass.context.file.rowGroups ? [] : pass.sumRows();
  const { options, notes } = pass.context;
  if (sums.length === 0 || options.badRows === 'skip') return sums.map(({ row }) => row);
  const [{ row, column }] = sums;
  const which = row === pass.sourceRow(pass.rows - 1) ? 'last row' : 'row';
  const more =
    sums.length > 1
      ? `, and ${sums.length - 1} more ${sums.length > 2 ? 'summarise' : 'summarises'} them too`
      : '';
  const finding = `The ${which}, at ${pass.locate(row)}, is the sum of other rows in column ${quoteName(column)}${more}.`;
  if (options.like && options.target === undefined) {
    notes.add(finding);
    return [];
  }
  throw withRemedies(
    invalidData(
      `${finding} Remove such totals, or set the badRows option to "skip". If it is an ordinary row, ` +
        'move it among the others.',
    ),
    [{ badRows: 'skip' }],
  );
}

/** The cells of one pass, or of the passes over all the parts of a table. */
type Stored = Pick<
  Pass,
  'rows' | 'columns' | 'stats' | 'context' | 'batches' | 'locateStored' | 'close'
>;

export function checkHasRows({ rows, context: { skipped } }: Stored): void {
  if (rows === 0)
    throw invalidData(
      `The file has no rows of data.${skipped.count ? ` ${skipped.describe()}` : ''}`,
    );
}

/**
 * Checks a first pass for totals, and reads the file again if it has bad rows or `infer` gives other
 * formats than were guessed. Returns the pass that holds the right cells.
 */
export async function settle(
  first: Pass,
  infer: () => ReadonlyMap<string, ColumnFormat>,
  startPass: () => Pass,
): Promise<Pass> {
  let pass = first;
  const badRows = new Set(checkSums(pass));
  const formats = infer();
  const needsAnother = (column: Column): boolean => {
    const format = formats.get(column.name);
    return format !== undefined && (format.hasStrays || !guessedRight(column, format));
  };
  for (let again = badRows.size > 0 || pass.columns.some(needsAnother); again; ) {
    pass.store.close();
    pass = startPass();
    await pass.read(formats, pass.context.options.badRows === 'skip' ? badRows : undefined);
    const sums = checkSums(pass);
    for (const row of sums) badRows.add(row);
    again = sums.length > 0;
  }
  return pass;
}

export function tableOf(pass: Stored, formats: readonly ColumnFormat[], found: Set<string>): Table {
  const { rows, columns, stats, context } = pass;
  const { options, unnamed, names, skipped } = context;
  const summaries = columns.map((column, index) => {
    const unit = formats[index]?.unit;
    return { ...stats[index].summarise(column, rows), ...(unit && { unit }) };
  });
  const indices = new Map(columns.map(({ name }, index) => [name, index]));
  const nameOf = (expected: string): string => names.columnOf.get(expected) ?? expected;
  const kept = options.columns
    ? [...new Set(options.columns.map(nameOf))].flatMap((name) => indices.get(name) ?? [])
    : [...indices.values()].filter(
        (index) => !unnamed.has(columns[index].name) || summaries[index].missing < rows,
      );
  const notes = [
    ...found,
    ...(skipped.count > 0 ? [skipped.describe()] : []),
    ...kept.flatMap((at) => checkValues(columns[at], summaries[at], formats[at], context)),
    ...describeMatches(columns, context),
  ];
  const usualRows = Math.ceil(CELLS_PER_BATCH / Math.max(kept.length, 8));
  return {
    rows,
    schema: kept.map((index) => summaries[index]),
    notes,
    skipped,
    origin: { reading: readingOf(columns, formats, context) },
    namedIndex: context.namedIndex,
    nameOf,
    spellings: (name) => columns[indices.get(name) ?? -1]?.levels.spellings ?? [],
    batches: (batchRows = usualRows) => pass.batches(kept, batchRows),
    locate: (row) => pass.locateStored(row),
    close: () => pass.close(),
  };
}

export async function parseFile(
  file: TableFile,
  options: OpenOptions,
  createStore: () => CellStore,
): Promise<Table> {
  const passes: Pass[] = [];
  const startPass = (): Pass =>
    passes[passes.push(new Pass(new ReadContext(file, options), createStore())) - 1];
  try {
    const first = startPass();
    await first.read(new Map());
    checkHasRows(first);
    const { columns, context } = first;
    let formats: ColumnFormat[] = [];
    const infer = (): Map<string, ColumnFormat> => {
      formats = inferFormats(columns, context, first.locate);
      return new Map(columns.map(({ name }, at) => [name, formats[at]]));
    };
    const last = await settle(first, infer, startPass);
    checkHasRows(last);
    return tableOf(last, formats, context.notes);
  } catch (error) {
    await passes.pop()?.close();
    throw error;
  }
}

/** Reads the column names from the start of a file. `areAll` is false if later JSON may add more. */
export async function peekFile(
  file: TableFile,
  options: OpenOptions,
): Promise<{ names: string[]; areAll: boolean }> {
  const context = new ReadContext(file, { ...options, columns: [], drop: [], types: {} });
  // No column is read, so none can be at fault.
  context.choose = (names) => names.map((name) => !context.seen.add(name));
  for await (const { rows } of readChunks(context)) if (context.hasAllNames || rows > 0) break;
  return { names: [...context.seen], areAll: context.hasAllNames };
}
