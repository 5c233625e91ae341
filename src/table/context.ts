// The state of one pass over a file: which columns to read, and what the reader has found out.

import { EnsembleError, invalidData, quoteName, show } from '../core/errors.js';
import { MAX_FEATURES } from '../core/limits.js';
import { takesCodes } from '../data/encoder.js';
import type { TableFile } from './file.js';
import { type Expectation, expectationOf, type KnownColumn } from './like.js';
import { listNames, NameMatcher } from './names.js';
import { withRemedies } from './remedies.js';
import { SkippedRows } from './skipped-rows.js';
import type { ColumnType, OpenOptions } from './types.js';

/** The names that pandas and R give to the column of row numbers that they write. */
const INDEX_NAME = /^(?:Unnamed: 0|__index_level_\d+__|)$/;

export class ReadContext {
  readonly options: OpenOptions;
  readonly expected: Expectation;
  readonly names: NameMatcher;
  readonly notes = new Set<string>();
  readonly skipped = new SkippedRows();
  /** Every column of the file that has appeared so far. */
  readonly seen = new Set<string>();
  /** Columns with no name in the file, which are left out if they are also empty. */
  readonly unnamed = new Set<string>();
  /** Columns that the file itself declares to be text, which are never taken for numbers. */
  readonly typedText = new Set<string>();
  /** Columns that the file itself declares to be times or durations. */
  readonly typedTimes = new Map<string, number>();
  /** The column that pandas wrote from an index with a name. */
  namedIndex?: string;
  /** The CSV reader's delimiter. With `;`, 1.234 may well mean 1234. */
  delimiter?: string;
  /** The names that the columns were given, if the file has no header. */
  header?: readonly string[];
  /** Whether the file is a workbook, where a date or a time that has lost its format counts days. */
  countsDays = false;
  /** The rows of the file that come before this rank's share of it. */
  rowsBefore?: number;
  /** Whether `seen` is complete. */
  hasAllNames = false;
  /** Whether a column may be absent from rows, and so from a whole file, as a key of JSON may. */
  hasOptionalNames = false;
  private readonly chosen?: ReadonlySet<string>;
  private readonly dropped: ReadonlySet<string>;
  private wanted = 0;

  constructor(
    readonly file: TableFile,
    options: OpenOptions,
    /** Whether the file is one of several, whose names are checked together. */
    private readonly isPart = false,
  ) {
    const { target, sought = [], columns, drop } = options;
    this.expected = expectationOf(options);
    this.options = { ...options, missing: options.missing ?? this.expected.reading?.missing };
    this.names = new NameMatcher([...this.expected.features, ...[target ?? []].flat(), ...sought]);
    this.chosen = columns && new Set(columns);
    this.dropped = new Set(drop);
  }

  readonly onProgress = (fractionRead: number): void => this.options.onProgress?.(fractionRead);

  /** Says whether to read each of these columns. A reader passes every column of the file once. */
  choose(names: readonly string[]): boolean[] {
    const isFirst = this.seen.size === 0;
    for (const name of names) this.seen.add(name);
    const kept = names.filter((name) => !this.dropped.has(name));
    this.names.add(kept);
    if (isFirst && this.expected.areUnnamed) this.matchByPosition(kept);
    return names.map((name) => this.wants(name));
  }

  /** Throws if an option names an absent column. A reader calls this after its last `choose`. */
  checkNames(): void {
    const { columns, drop, types = {} } = this.options;
    this.hasAllNames = true;
    if (this.isPart) return;
    for (const [option, names] of Object.entries({ columns, drop, types: Object.keys(types) })) {
      const absent = names?.find((name) => !this.seen.has(name) && !this.names.columnOf.has(name));
      if (absent === undefined) continue;
      throw new EnsembleError(
        'INVALID_OPTION',
        `The file has no column ${show(absent)}${option === 'columns' ? '' : `, which the ${option} option names`}. ` +
          `It has ${listNames([...this.seen])}.`,
      );
    }
  }

  /** Throws `error` for a row that cannot be read, unless such rows are to be skipped. */
  rejectRow(place: string, error: Error): void {
    if (this.options.badRows !== 'skip') throw withRemedies(error, [{ badRows: 'skip' }]);
    this.skipped.add(place);
  }

  known(name: string): KnownColumn | undefined {
    const expected = this.names.expectedOf.get(name);
    return expected === undefined ? undefined : this.expected.columns.get(expected);
  }

  /** The type that the options or the model give a column. Its cells then have no say. */
  declaredType(name: string): ColumnType | undefined {
    const known = this.known(name);
    const isGroup = this.spellings(name).some((each) => each === this.options.group);
    // A group's id is kept as text, since float64 would round long ids into one.
    const implied = isGroup ? 'category' : known && takesCodes(known) ? 'number' : known?.type;
    return this.givenType(name) ?? implied;
  }

  private givenType(name: string): ColumnType | undefined {
    const { types = {} } = this.options;
    const key = this.spellings(name).find((each) => Object.hasOwn(types, each));
    return key === undefined ? undefined : types[key];
  }

  /** An option may name a column as the file does, or as the model does. */
  private spellings(name: string): string[] {
    return [name, this.names.expectedOf.get(name) ?? name];
  }

  private isIndex(name: string): boolean {
    return INDEX_NAME.test(name) && !this.givenType(name) && !this.names.expectedOf.has(name);
  }

  private wants(name: string): boolean {
    const { chosen } = this;
    if (this.dropped.has(name)) return false;
    if (chosen && !this.spellings(name).some((each) => chosen.has(each))) return false;
    if (!chosen && this.isIndex(name)) {
      this.notes.add(
        `The unnamed index column was skipped. To read it, give ${show(name)} a type.`,
      );
      return false;
    }
    if (++this.wanted <= MAX_FEATURES) return true;
    throw new EnsembleError(
      'LIMIT_EXCEEDED',
      `The file has over ${MAX_FEATURES} columns, which is the limit.`,
    );
  }

  /** Gives features that have no names the columns that nothing else claims, in order. */
  private matchByPosition(names: readonly string[]): void {
    const { features } = this.expected;
    const { columnOf, expectedOf } = this.names;
    if (features.every((name) => columnOf.has(name))) return;
    const isFree = (name: string): boolean =>
      (!expectedOf.has(name) || this.known(name) !== undefined) &&
      name !== columnOf.get(this.options.target ?? '') &&
      (this.chosen?.has(name) ?? !this.isIndex(name));
    const all = names.filter(isFree);
    const named = all.filter((name) => !this.unnamed.has(name));
    const free = all.length === features.length ? all : named;
    if (free.length !== features.length) {
      throw invalidData(
        `The model's ${features.length} features have no names, and the file has ${free.length} ` +
          'columns for them. Leave the others out with the drop option, or name the features with ' +
          'the featureNames option when you import the model.',
      );
    }
    for (const [at, name] of features.entries()) this.names.pair(name, free[at]);
    this.notes.add(
      `The model's features have no names, so they are taken in order: ${listNames(free, quoteName)}.`,
    );
  }
}
