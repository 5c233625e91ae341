// Targets, weights and groups: a value or a row of values for each row of x.
import type { Tensor } from '@tensorflow/tfjs-core';
import { invalidData, show } from '../core/errors.js';
import { arrowCells, isArrowVector } from './arrow.js';
import { toScalar } from './cells.js';
import { checkNotDisposed, isList, isMatrix, isTensor } from './matrix.js';
import type { Label } from './types.js';

/** A common interface to every form of per-row values. */
export interface Values {
  readonly name: string;
  readonly rows: number;
  /** The number of values per row. Undefined for a 1-D input. */
  readonly width?: number;
  read(row: number, column: number): unknown;
}

function fromFlat(
  name: string,
  data: ArrayLike<unknown>,
  [rows, width]: readonly number[],
): Values {
  return { name, rows, width, read: (row, column) => data[row * (width ?? 1) + column] };
}

function fromTensor(name: string, { dtype, shape }: Tensor, data: ArrayLike<unknown>): Values {
  if (shape.length !== 1 && shape.length !== 2) {
    throw invalidData(`${name} must have rank 1 or 2; received shape [${shape.join(', ')}].`);
  }
  return fromFlat(name, dtype === 'bool' ? Array.from(data, Boolean) : data, shape);
}

function fromHost(given: unknown, name: string, firstRow = 0): Values {
  if (isArrowVector(given)) return fromFlat(name, arrowCells(given, name), [given.length]);
  if (isMatrix(given, name)) return fromFlat(name, given.data, given.shape);
  if (!isList(given)) {
    throw invalidData(
      `${name} must be an array, a typed array or a tensor; received ${show(given)}.`,
    );
  }
  if (!isList(given[0])) return fromFlat(name, given, [given.length]);
  const width = given[0].length;
  const read = (row: number, column: number): unknown => {
    const cells = given[row];
    if (isList(cells) && cells.length === width) return cells[column];
    throw invalidData(
      `Row ${firstRow + row} of ${name} must hold ${width} values; received ${show(cells)}.`,
    );
  };
  return { name, rows: given.length, width, read };
}

function checkShape(values: Values, rows = values.rows, owner = 'x'): Values {
  if (values.rows !== rows)
    throw invalidData(`${owner} has ${rows} rows, but ${values.name} has ${values.rows}.`);
  if (values.width === 0) throw invalidData(`The rows of ${values.name} are empty.`);
  return values;
}

/** Opens per-row values, and checks that there is one for each of the `rows` of `owner`. */
export function openValuesSync(
  given: unknown,
  name: string,
  rows?: number,
  owner?: string,
): Values {
  if (!isTensor(given)) return checkShape(fromHost(given, name), rows, owner);
  checkNotDisposed(given, name);
  return checkShape(fromTensor(name, given, given.dataSync()), rows, owner);
}

export async function openValues(
  given: unknown,
  name: string,
  rows: number,
  firstRow = 0,
): Promise<Values> {
  const owner = firstRow > 0 ? `The batch of x from row ${firstRow}` : 'x';
  if (!isTensor(given)) return checkShape(fromHost(given, name, firstRow), rows, owner);
  checkNotDisposed(given, name);
  return checkShape(fromTensor(name, given, await given.data()), rows, owner);
}

export function readNumber(values: Values, row: number, column: number): number {
  const cell = values.read(row, column);
  const value = toScalar(cell);
  if (typeof value === 'number' && Number.isFinite(value)) return value;
  throw invalidData(
    `Row ${row} of ${values.name} must be a finite number; received ${show(cell)}.`,
  );
}

export function readLabel(y: Values, row: number): Label {
  if ((y.width ?? 1) > 1) return readOneHot(y, row);
  const cell = y.read(row, 0);
  const label = toScalar(cell);
  const isRounded = typeof cell === 'bigint' && !Number.isSafeInteger(label);
  if (label !== undefined && !Number.isNaN(label) && !isRounded) return label;
  throw invalidData(
    `Row ${row} of ${y.name} must be a number, string or boolean label; received ${show(cell)}.`,
  );
}

function readOneHot(y: Values, row: number): number {
  const cells = Array.from({ length: y.width ?? 1 }, (_, column) => readNumber(y, row, column));
  const hot = cells.indexOf(1);
  if (hot >= 0 && cells.every((cell, column) => cell === 0 || column === hot)) return hot;
  throw invalidData(`Row ${row} of ${y.name} must be one-hot: a single 1 among zeros.`);
}
