// Opens the data file, and finds the columns that a command or a model names.
import { closest, distance } from 'fastest-levenshtein';
import { invalidData, show } from '../core/errors.js';
import { hasNumericCategories } from '../data/encoder.js';
import type { Feature } from '../data/types.js';
import type { AnyModel } from '../ensemble/from-json.js';
import {
  type ColumnSummary,
  openTable,
  peekNames,
  type Table,
  type TableOptions,
} from '../node/table/open-table.js';
import { listNames } from '../node/table/options.js';
import { formatCount } from '../plot/format.js';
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

/** Keeps the table open while `use` runs. The user's --types override `wanted.types`. */
export async function withTable<Result>(
  path: string,
  flags: ReadingFlags,
  wanted: Pick<TableOptions, 'columns' | 'types'>,
  use: (table: Table, notes: Notes) => Promise<Result>,
): Promise<Result> {
  const { drop, missing, delimiter, decimal, dateOrder } = flags;
  const columns = wanted.columns && [...new Set(wanted.columns)];
  const types = { ...wanted.types, ...flags.types };
  const options = { columns, drop, types, missing, delimiter, decimal, dateOrder };
  const table = await withProgress('Reading', (onProgress) =>
    openTable(path, { ...options, onProgress }),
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
export async function checkHeader(
  path: string,
  flags: ReadingFlags & Partial<Roles>,
): Promise<string[]> {
  const { names, areAll } = await peekNames(path, { delimiter: flags.delimiter });
  for (const role of ['target', 'weight', 'group'] as const) {
    const name = flags[role];
    if (areAll && name !== undefined && !names.includes(name))
      throw unknownColumn(names, name, `--${role}`);
  }
  return names;
}

/** Finds each feature's column: the exact name, or else the one unused name in another case. */
function matchCase(features: string[], header: string[]): string[] {
  const [wanted, present] = [new Set(features), new Set(header)];
  const free = header.filter((name) => !wanted.has(name));
  return features.map((name) => {
    if (present.has(name)) return name;
    const isAlike = (other: string): boolean => other.toLowerCase() === name.toLowerCase();
    const alike = free.filter(isAlike);
    return alike.length === 1 && features.filter(isAlike).length === 1 ? alike[0] : name;
  });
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
  const name = show(target.name);
  if (target.missing === table.rows) throw invalidData(`No row has a value in column ${name}.`);
  if (target.type === 'date')
    throw invalidData(`Column ${name} holds dates, and a target must be a number or a class.`);
  if (target.missing > 0)
    notes.add(`Left out ${formatCount(target.missing, 'row')} with no value in ${name}.`);
  return target;
}

/** Whether the features have only the placeholder names that libraries give a matrix's columns. */
const isUnnamed = (features: readonly Feature[]): boolean =>
  features.every(({ name }, at) => [`f${at}`, `Column_${at}`, `${at}`].includes(name));

function byPosition(model: AnyModel, table: Table, others: string[], notes: Notes): string[] {
  const wanted = model.features.map(({ name }) => name);
  const names = table.schema.map(({ name }) => name);
  if (wanted.every((name) => names.includes(name))) return wanted;
  const free = names.filter((name) => !others.includes(name));
  if (free.length !== wanted.length) {
    throw invalidData(
      `The model's ${wanted.length} features have no names, and the file has ${free.length} ` +
        'columns for them. Use --drop, or name them with convert --feature-names.',
    );
  }
  notes.add(`The model's features have no names, so they are taken in order: ${listNames(free)}.`);
  return free;
}

/**
 * The type to read a feature's column as. Inferring the type from a few rows could differ from
 * training: "7" must stay text if the training file also held "007" and "A7".
 */
function typeFor(feature: Feature): ColumnSummary['type'] | undefined {
  return hasNumericCategories(feature) ? undefined : feature.type;
}

interface ModelTable {
  readonly table: Table;
  readonly features: FeatureColumns;
  readonly notes: Notes;
}

/** Reads only the model's features, and the columns that `flags` name. */
export async function withModelTable<Result>(
  model: AnyModel,
  path: string,
  flags: ReadingFlags & Partial<Roles> & { readonly keep?: string[] },
  use: (data: ModelTable) => Promise<Result>,
): Promise<Result> {
  const { keep = [], target } = flags;
  const features = model.features.map(({ name }) => name);
  const names = matchCase(features, await checkHeader(path, flags));
  const others = [...roleColumns(flags), ...keep];
  const unnamed = isUnnamed(model.features);
  const classes = model.task === 'classification' ? model.classes : [];
  const types = [
    // Read --keep columns as text, so that an id such as 007 is written back unchanged.
    ...keep.filter((name) => !names.includes(name)).map((name) => [name, 'category']),
    ...(unnamed ? [] : model.features.map((feature, at) => [names[at], typeFor(feature)])),
    [target, target && typeFor({ name: target, type: 'category', categories: classes })],
  ].filter(([, type]) => type);
  const wanted = {
    columns: unnamed ? undefined : [...names, ...others],
    types: Object.fromEntries(types),
  };
  return withTable(path, flags, wanted, (table, notes) => {
    const columns = unnamed ? byPosition(model, table, others, notes) : names;
    return use({
      table,
      notes,
      features: new Map(features.map((name, at) => [name, columns[at]])),
    });
  });
}
