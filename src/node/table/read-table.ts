import { type Cluster, clusterRule } from '../../core/cluster.js';
import { EnsembleError, invalidData, show } from '../../core/errors.js';
import { gather } from '../../core/gather.js';
import { checkOptions, integer, type Rules } from '../../core/options.js';
import { checkpoint } from '../../core/pause.js';
import { withOrigin } from '../../data/reading.js';
import type { Batch, Cell } from '../../data/types.js';
import { gatherColumns, namesForCaller, type TableColumn } from '../../table/columns.js';
import { listNames } from '../../table/names.js';
import { columnName, TABLE_RULES } from '../../table/options.js';
import type { OpenOptions, Table, TableOptions } from '../../table/types.js';
import { checkPaths } from '../check-path.js';
import { describePaths, type Paths } from './find-files.js';
import { openTable, versionOf } from './open-table.js';

/** The options of `streamTable`. Every column but `target`, `weight` and `group` is a feature. */
export interface StreamTableOptions extends TableOptions {
  /** The column to predict. Required. */
  readonly target: string;
  /** The column of row weights. Default: every row weighs 1. */
  readonly weight?: string;
  /** The column of each row's group, which validation keeps whole, or of a ranker's query. Default: none. */
  readonly group?: string;
  /** The number of rows in a batch. Default: about half a million cells, and at most 65,536 rows. */
  readonly batchRows?: number;
  /** From `joinCluster`. Each rank then reads its own share of the files. Give it to `fitDataset` too. */
  readonly cluster?: Cluster;
}

const STREAM_RULES: Rules<StreamTableOptions> = {
  ...TABLE_RULES,
  target: columnName,
  weight: columnName,
  group: columnName,
  batchRows: integer(1),
  cluster: clusterRule,
};

/** Opens the table, and warns of any rows that were skipped. */
async function openAndWarn(path: Paths, options: OpenOptions, cluster?: Cluster): Promise<Table> {
  const table = await openTable(path, options, cluster);
  if (table.skipped.count > 0 && !cluster?.rank)
    console.warn(`tfjs-ensemble: In ${describePaths(path)}: ${table.skipped.describe()}`);
  return table;
}

/**
 * Reads a CSV, JSON, .xlsx, Parquet or Arrow file into memory, and infers each column's type.
 *
 * @param path The file to read. Its ending gives the format, and an unknown ending means CSV. A glob or a list
 *   of files is read as one table, in sorted order, with columns matched by name.
 * @param options Which columns to read, and how to parse their cells.
 * @returns The columns by name, in a form that `fit` and `predict` accept as `x`. Under
 *   `badRows: 'skip'`, `skipped` counts the rows left out, and locates the first five.
 * @example
 * ```js
 * const { writeFile } = await import('node:fs/promises');
 * await writeFile('people.csv', 'age,job\n25,clerk\n55,pilot\n');
 * const table = await readTable('people.csv');
 * table.columns.job; // ['clerk', 'pilot']
 * await model.predict(table);
 * ```
 */
export async function readTable(
  path: string | readonly string[],
  options: TableOptions = {},
): Promise<{
  columns: Record<string, TableColumn>;
  skipped?: { count: number; places: string[] };
}> {
  checkPaths('readTable', path);
  const table = await openAndWarn(path, checkOptions('readTable', TABLE_RULES, options));
  try {
    const columns = await gatherColumns(table, options);
    return options.badRows === 'skip' ? { columns, skipped: { ...table.skipped } } : { columns };
  } finally {
    await table.close();
  }
}

async function* batchesOf(
  path: string,
  table: Table,
  options: StreamTableOptions,
): AsyncGenerator<Batch> {
  const { batchRows, signal } = options;
  const target = table.nameOf(options.target);
  const [weight, group] = [options.weight, options.group].map((name) => name && table.nameOf(name));
  const featureNames = namesForCaller(table, options);
  const names = [...featureNames.keys()];
  for (const [option, name] of Object.entries({ target, weight, group })) {
    if (name === undefined || names.includes(name)) continue;
    throw new EnsembleError(
      'INVALID_OPTION',
      `Option ${option} names ${show(name)}, but the columns of ${path} are ${listNames(names)}.`,
    );
  }
  const features = names.filter((name) => name !== target && name !== weight && name !== group);
  const mayLackTarget = table.schema[names.indexOf(target)].missing > 0;
  for await (const { columns, firstRow } of table.batches(batchRows)) {
    await checkpoint(signal);
    const weights = weight === undefined ? undefined : columns[weight];
    // Targets are checked here so that the error can give the line. Rows of weight 0 are exempt.
    const lacksTarget = (cell: Cell, row: number): boolean =>
      (cell === null || Number.isNaN(cell)) && weights?.[row] !== 0;
    const row = mayLackTarget ? Array.from(columns[target]).findIndex(lacksTarget) : -1;
    if (row >= 0)
      throw invalidData(
        `In ${path}: The target ${show(target)} is missing at ${table.locate(firstRow + row)}.`,
      );
    const xs = Object.fromEntries(features.map((name) => [featureNames.get(name), columns[name]]));
    yield {
      xs: { columns: withOrigin(xs, table.origin) },
      ys: columns[target],
      ...(weights && { sampleWeight: weights }),
      ...(group !== undefined && { group: columns[group] }),
    } as Batch;
  }
}

/**
 * Makes a `fitDataset` source from a table file of any size. The file is parsed on the first read,
 * and again only if it has changed.
 *
 * @param path A file, a glob or a list, as for `readTable`.
 * @param options The options of `readTable`, and the columns that hold the target, weight and group.
 * @example
 * ```js
 * const { writeFile } = await import('node:fs/promises');
 * const lines = rows.map(({ age, job }, row) => `${age},${job},${labels[row]}`);
 * await writeFile('people.csv', ['age,job,label', ...lines].join('\n'));
 * const classifier = new GradientBoostingClassifier();
 * await classifier.fitDataset(streamTable('people.csv', { target: 'label' }));
 * ```
 */
export function streamTable(
  path: string | readonly string[],
  options: StreamTableOptions,
): () => AsyncIterable<Batch> {
  checkPaths('streamTable', path);
  const checked = checkOptions('streamTable', STREAM_RULES, options);
  const { target, weight, group, batchRows: _, cluster, ...rest } = checked;
  if (target === undefined)
    throw new EnsembleError('INVALID_OPTION', 'streamTable needs option target, a column name.');
  const roles = [target, weight, group].filter((name) => name !== undefined);
  const columns = rest.columns && [...rest.columns, ...roles];
  let table: Table | undefined;
  return async function* () {
    const isStale = table?.origin.version !== (await versionOf(path));
    if (gather(cluster, isStale).includes(true) || !table)
      table = await openAndWarn(path, { ...rest, columns, target, group, sought: roles }, cluster);
    yield* batchesOf(describePaths(path), table, checked);
  };
}
