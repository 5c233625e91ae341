import { invalidData, show } from '../core/errors.js';
import { spans } from '../core/math.js';
import { checkpoint } from '../core/pause.js';
import { CategoryCodes, isCodeBelow } from './category-codes.js';
import { parseNumber, toCategory, toScalar } from './cells.js';
import { checkCategoriesAreKnown } from './check-categories.js';
import { type CodedFeature, derivedColumn } from './derived.js';
import type { Reading } from './reading.js';
import { inputRow, type RowSelection } from './rows.js';
import { denseSource, type Source, type SourceColumn } from './source.js';
import type { Feature, Matrix } from './types.js';

export interface EncodeOptions {
  /** `'missing'` accepts named input that lacks a feature in every row. */
  readonly absentFeatures?: 'error' | 'missing';
  /** Whether a category unseen in training counts as missing, the default, or is an error. */
  readonly unknownCategories?: 'missing' | 'error';
}

/** Whether the caller takes sparse rows as they are. If not, or if they need coding, they are made dense. */
type Options = EncodeOptions & { readonly keepsSparse?: boolean };

const ABSENT: SourceColumn = { numeric: 'float32', read: () => NaN };
/** `encode` yields to the event loop after this many cells. */
const CELLS_PER_SLICE = 2 ** 18;
/** Float columns are copied in blocks of so few rows that the output stays in the cache. */
const BLOCK_ROWS = 64;

const normalizeName = (name: string): string =>
  name
    .normalize()
    .replace(/[\s_-]/g, '')
    .toLowerCase();

/** LightGBM treats any value of at most this magnitude as zero. */
export const NEAR_ZERO = Math.fround(1e-35);

/** Whether a tensor or `Matrix` holds this feature's categories themselves, not their indices. */
export function hasNumericCategories({ categories }: Feature): boolean {
  return categories?.every((category) => typeof category === 'number') ?? false;
}

/** Whether this feature's values in a tensor or `Matrix` differ from its coded values. */
export function needsCoding(feature: Feature): boolean {
  return hasNumericCategories(feature) || Boolean(feature.zeroIsMissing);
}

/** Whether the feature is from an imported model that knows its categories only by their codes. */
export function takesCodes(feature: Feature): boolean {
  return Boolean(feature.lastIsOther) && hasNumericCategories(feature);
}

/** Returns a function from value to code, for an imported feature whose coding is not a lookup. */
function codingFunction(feature: Feature): ((value: number) => number) | undefined {
  if (feature.zeroIsMissing) return (value) => (Math.abs(value) <= NEAR_ZERO ? NaN : value);
  if (!takesCodes(feature)) return undefined;
  const last = (feature.categories?.length ?? 0) - 1;
  return (value) => (value < 0 ? last : Math.min(Math.floor(value), last));
}

/**
 * Copies a block of one float column into row-major `data`, through `small` if it holds categories.
 * Returns the position of the first cell that `small` lacks, or `end`.
 */
function copyFloats(
  { floats: cells = new Float32Array(), step = 1 }: SourceColumn,
  small: Int32Array | undefined,
  indices: Int32Array | undefined,
  start: number,
  end: number,
  data: Matrix['data'],
  column: number,
  width: number,
): number {
  for (let position = start; position < end; position++) {
    let value = cells[(indices ? indices[position] : position) * step];
    if (small && !Number.isNaN(value)) {
      value = value >>> 0 === value && value < small.length ? small[value] : -1;
      if (value < 0) return position;
    }
    data[position * width + column] = value;
  }
  return end;
}

/**
 * Turns input into a *coded* matrix, the only form that engines see: one column per feature,
 * a category as its index in `categories`, and NaN for missing or unseen.
 */
export class Encoder {
  /** The columns of the coded matrix: the given features, and then any derived ones. */
  readonly features: readonly CodedFeature[];
  readonly given: readonly CodedFeature[];
  /** How the training file was read, if there was one. */
  readonly reading?: Reading;
  /** Whether the model takes Arrow's times in their column's own unit, as those of version 0.1.0 did. */
  readonly countsTicks: boolean;
  private readonly codes: (CategoryCodes | undefined)[];
  private readonly numericCategories: boolean[];
  private readonly codingFunctions: ReturnType<typeof codingFunction>[];
  private readonly matrixNeedsCoding: boolean;
  /** Whether every feature is a number that is taken as it is. */
  private readonly isPlain: boolean;

  constructor(features: readonly CodedFeature[], reading?: Reading, countsTicks = false) {
    this.reading = reading;
    this.countsTicks = countsTicks;
    // Callers see these, and predictions depend on them.
    for (const feature of features) Object.freeze(Object.freeze(feature).categories);
    this.features = Object.freeze(features);
    this.given = Object.freeze(features.filter(({ derived }) => !derived));
    this.isPlain = features.every(
      ({ type, zeroIsMissing, derived }) => !(type === 'category' || zeroIsMissing || derived),
    );
    this.codingFunctions = features.map(codingFunction);
    this.codes = features.map((feature, column) =>
      feature.categories && !this.codingFunctions[column] ? new CategoryCodes(feature) : undefined,
    );
    this.matrixNeedsCoding = features.some(needsCoding);
    this.numericCategories = features.map(hasNumericCategories);
  }

  encodeSync(given: Source, options: Options): Matrix {
    const source = this.usable(given, options);
    const { matrix, fill } = this.plan(source, options, { count: source.rows });
    fill?.(0, source.rows);
    return this.checked(matrix, source, options);
  }

  async encode(
    given: Source,
    options: Options & { readonly signal?: AbortSignal },
    rows: RowSelection = { count: given.rows },
  ): Promise<Matrix> {
    const source = this.usable(given, options);
    const { matrix, fill } = this.plan(source, options, rows);
    // The first slice is copied before any `await`, so that callers may reuse a small buffer.
    if (!fill) {
      this.checked(matrix, source, options);
      return matrix.data.length > CELLS_PER_SLICE
        ? matrix
        : { ...matrix, data: matrix.data.slice() };
    }
    for (const span of spans(rows.count, Math.ceil(CELLS_PER_SLICE / this.features.length))) {
      fill(...span);
      if (span[1] === rows.count) this.checked(matrix, source, options);
      await checkpoint(options.signal);
    }
    return matrix;
  }

  checkWidth(width: number): void {
    if (width === this.features.length) return;
    throw invalidData(
      width === this.given.length
        ? `The model derives features, so it needs the ${this.features.length} columns that encode gives.`
        : `x has ${width} columns, but the model was fitted on ${this.given.length}.`,
    );
  }

  /** Returns the column's coder. A `Matrix` cannot hold strings, so its text categories are already codes. */
  codesFor(source: Source, column: number): CategoryCodes | undefined {
    const isDerivedHere =
      this.features[column].derived && source.positional?.length !== this.features.length;
    return source.matrix && !this.numericCategories[column] && !isDerivedHere
      ? undefined
      : this.codes[column];
  }

  private usable(source: Source, { keepsSparse }: Options): Source {
    return keepsSparse && this.isPlain ? source : denseSource(source);
  }

  /**
   * Returns the output matrix and a function that fills a range of its rows. If the input is
   * already a coded matrix, it is the output and there is no `fill`.
   */
  private plan(
    source: Source,
    options: EncodeOptions,
    rows: RowSelection,
  ): { matrix: Matrix; fill?: (start: number, end: number) => void } {
    if (source.sparse) {
      this.checkWidth(source.sparse.shape[1]);
      return { matrix: source.sparse };
    }
    const columns = this.matchColumns(source, options);
    if (source.matrix?.shape[1] === columns.length && !rows.indices && !this.matrixNeedsCoding) {
      return { matrix: source.matrix };
    }
    const width = columns.length;
    const fitsFloat32 = columns.every(({ numeric }) => numeric === 'float32');
    const data = new (fitsFloat32 ? Float32Array : Float64Array)(rows.count * width);
    const codes = columns.map((_, column) => this.codesFor(source, column));
    const others = [...columns.keys()].filter((column) => !columns[column].floats);
    const fill = (start: number, end: number): void => {
      for (let first = start; first < end && others.length < width; first += BLOCK_ROWS) {
        const last = Math.min(first + BLOCK_ROWS, end);
        for (let column = 0; column < width; column++) {
          const from = columns[column];
          for (let at = first; from.floats && at < last; at++) {
            at = copyFloats(
              from,
              codes[column]?.small,
              rows.indices,
              at,
              last,
              data,
              column,
              width,
            );
            if (at === last) break;
            const row = inputRow(rows, at);
            data[at * width + column] = this.encodeCell(
              from.read(row),
              from,
              column,
              source.firstRow + row,
            );
          }
        }
      }
      for (let position = start; position < end && others.length > 0; position++) {
        const row = inputRow(rows, position);
        for (let index = 0; index < others.length; index++) {
          const column = others[index];
          const cell = columns[column].read(row);
          const small = codes[column]?.small;
          const at = position * width + column;
          if (!small && typeof cell === 'number') data[at] = cell;
          else if (small && isCodeBelow(cell, small.length) && small[cell] >= 0)
            data[at] = small[cell];
          else data[at] = this.encodeCell(cell, columns[column], column, source.firstRow + row);
        }
      }
      for (const [column, toCode] of this.codingFunctions.entries()) {
        if (!toCode) continue;
        for (let i = start * width + column; i < end * width; i += width) data[i] = toCode(data[i]);
      }
    };
    return { matrix: { data, shape: [rows.count, width] }, fill };
  }

  private checked(coded: Matrix, source: Source, options: EncodeOptions): Matrix {
    if (options.unknownCategories === 'error' && !source.sparse)
      checkCategoriesAreKnown(this.given, this.matchColumns(source, options), coded);
    return coded;
  }

  /** Returns a column for each feature. The output of `encode` already has the derived ones. */
  matchColumns(source: Source, options: EncodeOptions): readonly SourceColumn[] {
    const { positional } = source;
    if (positional && positional.length !== this.given.length) {
      this.checkWidth(positional.length);
      return positional;
    }
    const given = positional ?? this.matchNames(source, options);
    return this.features.map(({ derived }, column) =>
      derived ? derivedColumn(derived, given) : given[column],
    );
  }

  private matchNames(source: Source, { absentFeatures }: EncodeOptions): SourceColumn[] {
    return this.given.map(({ name }) => {
      const column = source.column(name);
      const unit = this.countsTicks ? column?.timeUnit : undefined;
      if (column && unit !== undefined)
        return { read: (row) => Math.round(Number(column.read(row)) * 1000 ** (unit - 1)) };
      if (column || absentFeatures === 'missing' || source.rows === 0) return column ?? ABSENT;
      const similar = source
        .names({ count: 1 })
        .find((other) => normalizeName(other) === normalizeName(name));
      const advice = similar
        ? `Rename its column ${show(similar)}.`
        : "Pass absentFeatures: 'missing' to treat it as missing.";
      throw invalidData(`Feature ${show(name)} is absent from every row of x. ${advice}`);
    });
  }

  private encodeCell(cell: unknown, from: SourceColumn, column: number, row: number): number {
    const codes = this.codes[column];
    const value = (codes ? toCategory : toScalar)(cell);
    const { name, type, categories = [], lastIsOther, inText } = this.features[column];
    if (codes && value !== undefined) {
      const code = codes.codeOf(value, from.numeric === 'float32');
      const isOther = lastIsOther && Number.isNaN(code) && !Number.isNaN(value);
      return isOther ? categories.length - 1 : code;
    }
    if (typeof value === 'number') return value;
    // Python's libraries train on a column of booleans as numbers.
    if (typeof value === 'boolean' && type === 'number') return Number(value);
    const parsed = typeof value === 'string' ? parseNumber(value) : NaN;
    if (!Number.isNaN(parsed) || (inText && typeof value === 'string')) return parsed;
    const fix =
      lastIsOther && typeof value === 'string'
        ? 'a code. The model was imported without its names: give them in option categories.'
        : `a ${type}. Use null for a missing value.`;
    throw invalidData(
      `Row ${row} of ${type} column ${show(name)} holds ${show(cell)}, which is not ${fix}`,
    );
  }
}
