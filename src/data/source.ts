import { invalidData, show } from '../core/errors.js';
import { checkLimit, MAX_FEATURES, MAX_ROWS } from '../core/limits.js';
import { isRecord } from '../core/options.js';
import { arrowCells, arrowColumns, isArrowTable, isArrowVector, timeUnits } from './arrow.js';
import { isFloat32, isList, isMatrix, isTensor } from './matrix.js';
import { type Origin, origins } from './reading.js';
import { inputRow, type RowSelection } from './rows.js';
import { isSparse, readSparse, type SparseMatrix, toDense } from './sparse.js';
import type { ArrowTable, Matrix } from './types.js';

export interface SourceColumn {
  /** The array type that holds every cell exactly, where that is known without looking. */
  readonly numeric?: 'float32' | 'float64';
  /** The cells, if they are in a float array, so that loops need not `read`. Row r is at r · `step`. */
  readonly floats?: Float32Array | Float64Array;
  readonly step?: number;
  /** If the cells are milliseconds from an Arrow or Parquet column, the unit that it had. */
  readonly timeUnit?: number;
  read(row: number): unknown;
}

/** A common interface to every form of x that is not a tensor. */
export interface Source {
  readonly rows: number;
  /** The first row's number in error messages: 0, unless the source is a batch of a stream. */
  readonly firstRow: number;
  /** Set when the input is a `Matrix`, whose data can often be used with no copy. */
  readonly matrix?: Matrix;
  /** Set for sparse rows, which have no columns to read until they are made dense. */
  readonly sparse?: SparseMatrix;
  /** Set when a table reader made the columns. */
  readonly origin?: Origin;
  /** The columns in order, if the input has no column names. */
  readonly positional?: readonly SourceColumn[];
  /** The names of the columns that these rows have, in order of first appearance. */
  names(rows: RowSelection): string[];
  /** A column of named input, or undefined if no row has it. */
  column(name: string): SourceColumn | undefined;
}

type Cells = Omit<Source, 'firstRow'>;

function fromPositions(
  rows: number,
  width: number,
  columnAt: (index: number) => SourceColumn,
  matrix?: Matrix,
): Cells {
  checkLimit('x has', width, 'columns', MAX_FEATURES);
  const positional = Array.from({ length: width }, (_, index) => columnAt(index));
  return {
    rows,
    matrix,
    positional,
    names: () => positional.map((_, index) => `f${index}`),
    column: () => undefined,
  };
}

const floatsOf = (cells: unknown): SourceColumn['floats'] =>
  cells instanceof Float64Array || cells instanceof Float32Array ? cells : undefined;

function fromMatrix(matrix: Matrix): Cells {
  const { data, shape } = matrix;
  const [rows, width] = shape;
  const numeric = isFloat32(data) ? 'float32' : 'float64';
  const columnAt = (column: number): SourceColumn => ({
    numeric,
    floats: floatsOf(data)?.subarray(column),
    step: width,
    read: (row) => data[row * width + column],
  });
  return fromPositions(rows, width, columnAt, matrix);
}

function fromArrays(rows: readonly unknown[], width: number, first: number): Cells {
  for (let row = 0; row < rows.length; row++) {
    const cells = rows[row];
    if (!isList(cells))
      throw invalidData(`Row ${first + row} of x must be an array; received ${show(cells)}.`);
    if (cells.length !== width) {
      throw invalidData(
        `Row ${first + row} of x has ${cells.length} values, but row ${first} has ${width}.`,
      );
    }
  }
  const arrays = rows as readonly ArrayLike<unknown>[];
  return fromPositions(rows.length, width, (column) => ({ read: (row) => arrays[row][column] }));
}

function fromRecords(rows: readonly unknown[], first: number): Cells {
  for (let row = 0; row < rows.length; row++) {
    if (!isRecord(rows[row])) {
      throw invalidData(
        `Row ${first + row} of x must be a record, as row ${first} is; received ${show(rows[row])}.`,
      );
    }
  }
  const records = rows as readonly Record<string, unknown>[];
  return {
    rows: records.length,
    names(selected) {
      const names = new Set<string>();
      for (let position = 0; position < selected.count; position++) {
        for (const name of Object.keys(records[inputRow(selected, position)])) names.add(name);
      }
      return [...names];
    },
    column(name) {
      // Every object inherits names such as `constructor`, so only an own property counts as data.
      if (name in Object.prototype) {
        if (!records.some((record) => Object.hasOwn(record, name))) return undefined;
        return { read: (row) => (Object.hasOwn(records[row], name) ? records[row][name] : null) };
      }
      if (!records.some((record) => name in record)) return undefined;
      return { read: (row) => records[row][name] };
    },
  };
}

function columnOf(cells: ArrayLike<unknown>): SourceColumn {
  const numeric = isFloat32(cells) ? 'float32' : ArrayBuffer.isView(cells) ? 'float64' : undefined;
  return {
    numeric,
    floats: floatsOf(cells),
    timeUnit: timeUnits.get(cells),
    read: (row) => cells[row],
  };
}

function fromArrow(table: ArrowTable): Cells {
  const columns = arrowColumns(table);
  return {
    rows: table.numRows,
    names: () => [...columns.keys()],
    column(name) {
      const cells = columns.get(name)?.();
      return cells && columnOf(cells);
    },
  };
}

function fromColumns(given: Record<string, unknown>): Cells {
  const columns = new Map<string, SourceColumn>();
  let rows = 0;
  let origin: Origin | undefined;
  for (const [name, cells] of Object.entries(given)) {
    if (!isList(cells)) {
      throw invalidData(`Column ${show(name)} must be an array; received ${show(cells)}.`);
    }
    if (columns.size > 0 && cells.length !== rows) {
      const [other] = columns.keys();
      throw invalidData(
        `Column ${show(name)} has ${cells.length} values, but column ${show(other)} has ${rows}.`,
      );
    }
    rows = cells.length;
    origin ??= origins.get(cells);
    columns.set(
      name,
      columnOf(isArrowVector(cells) ? arrowCells(cells, `Column ${show(name)}`) : cells),
    );
  }
  return { rows, origin, names: () => [...columns.keys()], column: (name) => columns.get(name) };
}

function openCells(x: unknown, first: number): Cells {
  if (Array.isArray(x)) {
    const head: unknown = x[0];
    if (Array.isArray(head) || (ArrayBuffer.isView(head) && isList(head))) {
      return fromArrays(x, head.length, first);
    }
    if (isTensor(head))
      throw invalidData(
        'x is a list of tensors. Join them into one of rank 2, with tf.concat or tf.stack.',
      );
    if (x.length === 0 || isRecord(head)) return fromRecords(x, first);
    throw invalidData(
      `x must be a list of rows, but row ${first} is ${show(head)}. Wrap a single row as [row], ` +
        'or a single feature as values.map((value) => [value]).',
    );
  }
  if (isArrowTable(x)) return fromArrow(x);
  if (isSparse(x)) {
    const sparse = readSparse(x);
    const [rows, width] = sparse.shape;
    const names = (): string[] => Array.from({ length: width }, (_, index) => `f${index}`);
    return { rows, sparse, names, column: () => undefined };
  }
  if (isMatrix(x, 'x')) return fromMatrix(x);
  if (isRecord(x) && isRecord(x.columns)) return fromColumns(x.columns);
  throw invalidData(
    'x must be an array of rows (arrays or records), { columns }, { data, shape }, an Arrow table or a tensor; ' +
      `received ${show(x)}. Wrap a single row as [row].`,
  );
}

export function openSource(x: unknown, firstRow = 0): Source {
  const cells = openCells(x, firstRow);
  checkLimit('x has', firstRow + cells.rows, 'rows', MAX_ROWS);
  return { ...cells, firstRow };
}

/** Returns the source, or for sparse rows one of their dense form. */
export function denseSource(source: Source): Source {
  return source.sparse ? openSource(toDense(source.sparse), source.firstRow) : source;
}
