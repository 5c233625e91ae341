// Opens the data file, and finds the columns that a command or a model names.

import { closest, distance } from 'fastest-levenshtein';
import type { Cluster } from '../core/cluster.js';
import { invalidData, quoteName, show } from '../core/errors.js';
import type { AnyModel } from '../ensemble/rebuild.js';
import type { Paths } from '../node/table/find-files.js';
import { openTable, peekNames } from '../node/table/open-table.js';
import { formatCount } from '../plot/format.js';
import { areUnnamed, listNames, NameMatcher } from '../table/names.js';
import { checkHasTargets } from '../table/target.js';
import type { ColumnSummary, OpenOptions, Table } from '../table/types.js';
import type { FeatureColumns } from './examples.js';
import type { ReadingFlags, Roles } from './flags.js';
import { say, withProgress } from './terminal.js';
import { invalidOption } from './wording.js';

/** Notes on how the input was read. Each is printed at once, and kept for the report. */
export class Notes {
  readonly all: string[] = [];

  add(note: string): void {
    this.all.push(note);
    say(`note: ${note}`);
  }
}

type Flags = ReadingFlags & Partial<Roles>;

function optionsOf(flags: Flags): OpenOptions {
  const { drop, types, missing, delimiter, decimal, dateOrder, target, group } = flags;
  const { encoding, header, sheet, badRows } = flags;
  return {
    ...{ types, missing, delimiter, decimal, dateOrder, encoding, header, sheet, badRows },
    ...{ target, group, sought: [...roleColumns(flags), ...[flags.time ?? []].flat()] },
    // The time column is read even if it is no feature.
    drop: drop?.filter((name) => name !== flags.time),
  };
}

/** Returns the flags with each role's column named as the file spells it. */
export function withFileNames<Given extends Partial<Roles>>(flags: Given, table: Table): Given {
  const [target, weight, group, time] = [flags.target, flags.weight, flags.group, flags.time].map(
    (name) => name && table.nameOf(name),
  );
  return { ...flags, target, weight, group, time };
}

/** Keeps the table open while `use` runs. */
export async function withTable<Result>(
  path: Paths,
  flags: Flags,
  { cluster, ...wanted }: OpenOptions & { readonly cluster?: Cluster },
  use: (table: Table, notes: Notes) => Promise<Result>,
): Promise<Result> {
  const table = await withProgress('Reading', (onProgress) =>
    openTable(path, { ...optionsOf(flags), ...wanted, onProgress }, cluster),
  );
  try {
    const notes = new Notes();
    for (const note of table.notes) notes.add(note);
    return await use(table, notes);
  } finally {
    await table.close();
  }
}

function unknownColumn(names: string[], name: string, flag: string): Error {
  const folded = names.map((each) => each.toLowerCase());
  const near = closest(name.toLowerCase(), folded);
  const advice =
    distance(name.toLowerCase(), near) <= Math.ceil(name.length / 3)
      ? `Did you mean ${show(names[folded.indexOf(near)])}?`
      : `Its columns are ${listNames(names)}.`;
  return invalidOption(`${flag} names ${show(name)}, which is not in the file. ${advice}`);
}

export function columnOf({ schema }: Table, name: string, flag: string): ColumnSummary {
  const column = schema.find((each) => each.name === name);
  if (column) return column;
  throw unknownColumn(
    schema.map((each) => each.name),
    name,
    flag,
  );
}

/** Returns the column names. A wrong --target, --weight or --group fails before a long read. */
export async function checkHeader(path: Paths, flags: Flags, like?: AnyModel): Promise<string[]> {
  const { names, areAll } = await peekNames(path, { ...optionsOf(flags), like });
  const matcher = new NameMatcher(roleColumns(flags));
  matcher.add(names);
  for (const role of ['target', 'weight', 'group'] as const) {
    const name = flags[role];
    if (areAll && name !== undefined && !matcher.columnOf.has(name))
      throw unknownColumn(names, name, `--${role}`);
  }
  return names;
}

export function roleColumns({ target, weight, group }: Partial<Roles>): string[] {
  const names = [target, weight, group].filter((name) => name !== undefined);
  if (new Set(names).size === names.length) return names;
  throw invalidOption('--target, --weight and --group must each name a different column.');
}

/** Checks the target, weight and group columns, and returns the target column's summary. */
export function checkRoles(table: Table, roles: Roles, notes: Notes): ColumnSummary {
  const target = columnOf(table, roles.target, '--target');
  if (roles.group !== undefined) columnOf(table, roles.group, '--group');
  if (roles.weight !== undefined && columnOf(table, roles.weight, '--weight').type !== 'number')
    throw invalidData(`--weight needs numbers, which column ${show(roles.weight)} does not hold.`);
  const time = roles.time === undefined ? undefined : columnOf(table, roles.time, '--time');
  if (time && (time.type === 'category' || time.missing > 0))
    throw invalidData(
      `--time needs a date or a number in every row, which column ${show(time.name)} does not have.`,
    );
  checkHasTargets(target, table.rows);
  if (target.missing > 0)
    notes.add(
      `Left out ${formatCount(target.missing, 'row')} with no value in ${quoteName(target.name)}.`,
    );
  return target;
}

interface ModelTable {
  readonly table: Table;
  readonly features: FeatureColumns;
  readonly notes: Notes;
  /** The names in the file's header, with those of the columns that were not read. */
  readonly header: string[];
}

/** Reads the model's features as they were read in training, and the columns that `flags` name. */
export async function withModelTable<Result>(
  model: AnyModel,
  path: string,
  flags: Flags & { readonly keep?: string[] },
  use: (data: ModelTable) => Promise<Result>,
): Promise<Result> {
  const { keep = [] } = flags;
  const features = model.features.map(({ name }) => name);
  const matcher = new NameMatcher(features);
  const header = await checkHeader(path, flags, model);
  matcher.add(header);
  const others = [...roleColumns(flags), ...keep];
  // Read --keep columns as text, so that an id such as 007 is written back unchanged.
  const asText = keep.filter((name) => !matcher.expectedOf.has(name) && !features.includes(name));
  const wanted = {
    like: model,
    sought: [...roleColumns(flags), ...asText],
    columns: areUnnamed(features) ? undefined : [...features, ...others],
    types: {
      ...Object.fromEntries(asText.map((name) => [name, 'category' as const])),
      ...flags.types,
    },
  };
  return withTable(path, flags, wanted, (table, notes) =>
    use({
      table,
      notes,
      header,
      features: new Map(features.map((name) => [name, table.nameOf(name)])),
    }),
  );
}
