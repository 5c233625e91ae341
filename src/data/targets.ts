import type { Tensor } from '@tensorflow/tfjs-core';
import { EnsembleError, show } from '../core/errors.js';
import { arrowCells, isArrowVector } from './arrow.js';
import { compareLabels, toScalar } from './cells.js';
import { checkNotDisposed, isList, isMatrix, isTensor } from './matrix.js';
import { inputRow, type RowSelection } from './rows.js';
import type { Label, Task } from './types.js';

export const MAX_CLASSES = 4096;
/** Half-star ratings are classes; more fractional labels than this are a regression target. */
const MAX_FRACTIONAL_CLASSES = 32;

/** Per-row values in any form, behind one way to read them. */
export interface Values {
  readonly name: string;
  readonly rows: number;
  /** Values per row; undefined for a 1-D input. */
  readonly width?: number;
  read(row: number, column: number): unknown;
}

export interface ClassTarget {
  readonly classes: readonly Label[];
  /** [rows] indices into `classes`. */
  readonly labels: Int32Array;
}

export interface NumericTarget {
  /** [outputs][rows] */
  readonly columns: readonly Float64Array[];
  /** Whether y was 2-D, so that predictions are too. */
  readonly multiOutput: boolean;
  /** [rows] for ranking: equal within a query. */
  readonly queries?: Int32Array;
}

function invalid(message: string): EnsembleError {
  return new EnsembleError('INVALID_DATA', message);
}

function flat(name: string, data: ArrayLike<unknown>, [rows, width]: readonly number[]): Values {
  return { name, rows, width, read: (row, column) => data[row * (width ?? 1) + column] };
}

function fromTensor(name: string, { dtype, shape }: Tensor, data: ArrayLike<unknown>): Values {
  if (shape.length !== 1 && shape.length !== 2) {
    throw invalid(`${name} must have rank 1 or 2; received shape [${shape.join(', ')}].`);
  }
  return flat(name, dtype === 'bool' ? Array.from(data, Boolean) : data, shape);
}

function fromHost(given: unknown, name: string, firstRow = 0): Values {
  if (isArrowVector(given)) return flat(name, arrowCells(given, name), [given.length]);
  if (isMatrix(given, name)) return flat(name, given.data, given.shape);
  if (!isList(given)) {
    throw invalid(`${name} must be an array, a typed array or a tensor; received ${show(given)}.`);
  }
  if (!isList(given[0])) return flat(name, given, [given.length]);
  const width = given[0].length;
  const read = (row: number, column: number): unknown => {
    const cells = given[row];
    if (isList(cells) && cells.length === width) return cells[column];
    throw invalid(
      `Row ${firstRow + row} of ${name} must hold ${width} values; received ${show(cells)}.`,
    );
  };
  return { name, rows: given.length, width, read };
}

function checkShape(values: Values, rows = values.rows, owner = 'x'): Values {
  if (values.rows !== rows)
    throw invalid(`${owner} has ${rows} rows, but ${values.name} has ${values.rows}.`);
  if (values.width === 0) throw invalid(`The rows of ${values.name} are empty.`);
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
  throw invalid(`Row ${row} of ${values.name} must be a finite number; received ${show(cell)}.`);
}

export function readLabel(y: Values, row: number): Label {
  if ((y.width ?? 1) > 1) return readOneHot(y, row);
  const cell = y.read(row, 0);
  const label = toScalar(cell);
  const isRounded = typeof cell === 'bigint' && !Number.isSafeInteger(label);
  if (label !== undefined && !Number.isNaN(label) && !isRounded) return label;
  throw invalid(
    `Row ${row} of ${y.name} must be a number, string or boolean label; received ${show(cell)}.`,
  );
}

function readOneHot(y: Values, row: number): number {
  const cells = Array.from({ length: y.width ?? 1 }, (_, column) => readNumber(y, row, column));
  const hot = cells.indexOf(1);
  if (hot >= 0 && cells.every((cell, column) => cell === 0 || column === hot)) return hot;
  throw invalid(`Row ${row} of ${y.name} must be one-hot: a single 1 among zeros.`);
}

export function readClasses(y: Values, rows: RowSelection): ClassTarget {
  const firstSeen = new Map<Label, number>();
  let fractional = false;
  const note = (label: Label): number => {
    fractional ||= typeof label === 'number' && !Number.isInteger(label);
    const limit = fractional ? MAX_FRACTIONAL_CLASSES : MAX_CLASSES;
    if (firstSeen.size >= limit) {
      throw new EnsembleError(
        'LIMIT_EXCEEDED',
        `y has more than ${limit} distinct ${fractional ? 'fractional ' : ''}labels, such as ` +
          `${show(label)}. To predict a quantity, use a regressor.`,
      );
    }
    return firstSeen.set(label, firstSeen.size).size - 1;
  };
  // Every column of a one-hot y is a class, even one that no row has.
  const width = y.width ?? 1;
  if (width > 1) for (let column = 0; column < width; column++) note(column);

  const labels = new Int32Array(rows.count);
  for (let position = 0; position < rows.count; position++) {
    const label = readLabel(y, inputRow(rows, position));
    labels[position] = firstSeen.get(label) ?? note(label);
  }
  const classes = [...firstSeen.keys()].sort(compareLabels);
  const rank = Array.from(firstSeen.keys(), (label) => classes.indexOf(label));
  for (let position = 0; position < rows.count; position++) {
    labels[position] = rank[labels[position]];
  }
  return { classes, labels };
}

export function readNumbers(y: Values, rows: RowSelection): NumericTarget {
  const columns = Array.from({ length: y.width ?? 1 }, (_, column) => {
    const values = new Float64Array(rows.count);
    for (let position = 0; position < rows.count; position++) {
      values[position] = readNumber(y, inputRow(rows, position), column);
    }
    return values;
  });
  return { columns, multiOutput: y.width !== undefined };
}

/** Numbers the distinct ids. */
export function readQueries(group: Values, rows: RowSelection): Int32Array {
  const known = new Map<Label, number>();
  return new Int32Array(rows.count).map((_, position) => {
    const id = readLabel(group, inputRow(rows, position));
    return known.get(id) ?? known.set(id, known.size).size - 1;
  });
}

export type AnyTarget = ClassTarget | NumericTarget;

export function isClassTarget(target: AnyTarget): target is ClassTarget {
  return 'classes' in target;
}

/** Columns in a prediction of the target. */
export function targetWidth(target: AnyTarget): number {
  return isClassTarget(target) ? target.classes.length : target.columns.length;
}

/** A target in the terms of an existing model: its classes, or its number of outputs. */
export function alignTarget<Target extends AnyTarget>(
  target: Target,
  rows: RowSelection,
  model: { readonly classes?: readonly Label[]; readonly width: number },
): Target {
  const { classes = [], width } = model;
  if (!isClassTarget(target)) {
    if (target.columns.length === width) return target;
    throw invalid(`y has ${target.columns.length} columns, but the model has ${width}.`);
  }
  const places = target.classes.map((label) => classes.indexOf(label));
  const labels = target.labels.map((label, position) => {
    if (places[label] >= 0) return places[label];
    throw invalid(
      `Row ${inputRow(rows, position)} of y is ${show(target.classes[label])}, which is not one of the model's classes.`,
    );
  });
  return { ...target, classes, labels };
}

export function taskOf(target: AnyTarget): Task {
  return isClassTarget(target) ? 'classification' : target.queries ? 'ranking' : 'regression';
}
