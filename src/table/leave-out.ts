// The rules for columns that a model should not learn from, such as ids.
import { quoteName } from '../core/errors.js';
import { formatCount } from '../plot/format.js';
import type { ColumnSummary, Table } from './types.js';

/** Names such as `id`, `Order No.`, `id_client` and `PassengerId`. */
const ID_NAMES = [
  /^(#|row|record|serial|id[ _.-].*|index|(.*[ _.-])?(id|idx|key|no|nr|num|number)\.?)$/i,
  /[a-z](I[dD]|No|Nr|Number|Key)$/,
];

/** Whether a column trips the library's many-categories warning, or has 20+ values, all unique. */
export function isMostlyUnique({ distinct = 0, missing }: ColumnSummary, rows: number): boolean {
  const present = rows - missing;
  return (distinct > 100 && distinct > present / 2) || (distinct >= 20 && distinct === present);
}

/** Why to leave a column out, if at all. A row number leaks the target of a file sorted by it. */
export function reasonToLeaveOut(
  column: ColumnSummary,
  { rows, namedIndex }: Pick<Table, 'rows' | 'namedIndex'>,
): string | undefined {
  const { name, type, missing, whole, sorted, min = NaN, max = NaN, distinct = rows } = column;
  if (missing === rows) return 'it is empty';
  if (type === 'category' && isMostlyUnique(column, rows))
    return `with ${formatCount(distinct, 'distinct text')} in ${formatCount(rows, 'row')}, it looks like an id`;
  if (!whole || missing > 0 || distinct !== rows) return undefined;
  if (name === namedIndex && max - min + 1 >= rows) return "it is the table's index";
  // Ids have gaps once rows are filtered out, but they stay in order.
  return (max - min + 1 === rows || sorted) && ID_NAMES.some((pattern) => pattern.test(name))
    ? 'it numbers the rows'
    : undefined;
}

/** Warns of columns that may be ids under another name. They are kept, since years and sizes look the same. */
export function describePossibleIds(table: Table, names: Iterable<string>): string[] {
  const wanted = new Set(names);
  return table.schema
    .filter(({ name, sorted }) => sorted && wanted.has(name))
    .filter((column) => !reasonToLeaveOut(column, table))
    .filter((column) => reasonToLeaveOut({ ...column, name: 'id' }, table))
    .map(
      ({ name }) =>
        `Column ${quoteName(name)} has a new whole number in every row, in order. If it is an id, leave it ` +
        'out: in a file that is sorted by the target, it gives the answer away.',
    );
}
