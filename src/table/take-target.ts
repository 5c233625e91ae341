import { EnsembleError, invalidData, show } from '../core/errors.js';
import { checkOptions, oneOf, type Rules } from '../core/options.js';
import { toScalar } from '../data/cells.js';
import { takeRows } from '../selection/take-rows.js';
import type { ParsedTable, TableColumn } from './columns.js';
import { listNames } from './names.js';
import { texts } from './options.js';
import { checkHasTargets, checkTarget, inferTask } from './target.js';
import type { ColumnSummary } from './types.js';

/** The options of `takeTarget`. */
export interface TakeTargetOptions {
  /** Default: inferred from the target's values, as the command line infers it. */
  readonly task?: 'classification' | 'regression';
  /** The feature columns. Default: all but the target and those that have a `leaveOut`. */
  readonly features?: readonly string[];
}

/** What `takeTarget` returns: the rows that have a target, as `fit` takes them. */
export interface LabelledTable {
  readonly x: { readonly columns: Record<string, TableColumn> };
  readonly y: TableColumn;
  readonly task: 'classification' | 'regression';
  /** If the task was inferred, why: such as `"price" holds fractions`. */
  readonly reason?: string;
}

const RULES: Rules<TakeTargetOptions> = {
  task: oneOf('classification', 'regression'),
  features: texts,
};

/**
 * Divides a table into features and a target by the command line's rules. It leaves out ids, empty
 * columns and rows with no target, and throws `INVALID_DATA` for a target that cannot be learned.
 *
 * @param table A result of `parseTable`.
 * @param target The name of the column to predict.
 * @param options The task and the features, where they are not to be inferred.
 * @example
 * ```js
 * const table = await parseTable('id,area,rent\n1,40,510.5\n2,75,\n3,90,1100\n');
 * const { x, y, task } = takeTarget(table, 'rent');
 * [Object.keys(x.columns), y.length, task]; // [['area'], 2, 'regression']
 * ```
 */
export function takeTarget(
  table: ParsedTable,
  target: string,
  options: TakeTargetOptions = {},
): LabelledTable {
  const { columns, schema } = table;
  const {
    task: given,
    features = schema.filter(({ leaveOut }) => !leaveOut).map(({ name }) => name),
  } = checkOptions('takeTarget', RULES, options);
  const summaries = new Map(schema.map((column) => [column.name, column]));
  const summaryOf = (name: string): ColumnSummary => {
    const column = summaries.get(name);
    if (column) return column;
    throw new EnsembleError(
      'INVALID_OPTION',
      `The table has no column ${show(name)}. Its columns are ${listNames(Object.keys(columns))}.`,
    );
  };
  const column = summaryOf(target);
  const cells = columns[target];
  checkHasTargets(column, cells.length);
  const { task, reason } = given ? { task: given } : inferTask(column, cells.length);
  checkTarget(column, task, cells.length);
  if (column.min === -Infinity || column.max === Infinity)
    throw invalidData(`Column ${show(target)} holds an infinite value, which cannot be learned.`);

  const names = features.filter((name) => summaryOf(name) !== column);
  if (names.length === 0)
    throw invalidData(`The table has no column to predict ${show(target)} from.`);
  const x = { columns: Object.fromEntries(names.map((name) => [name, columns[name]])) };
  if (column.missing === 0) return { x, y: cells, task, reason };
  const rows = Int32Array.from(cells.keys()).filter((row) => !Number.isNaN(toScalar(cells[row])));
  return { x: takeRows(x, rows), y: takeRows(cells, rows), task, reason };
}
