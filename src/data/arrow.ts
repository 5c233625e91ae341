// Apache Arrow tables and vectors, known by their shape so that no Arrow library is imported.
import { invalidData, show } from '../core/errors.js';
import { isRecord } from '../core/options.js';
import type { ArrowTable, ArrowType, ArrowVector, Cell } from './types.js';

/** The `Type` union of Arrow's Schema.fbs. Its JavaScript libraries give dictionaries -1. */
const TYPE = {
  null: 1,
  int: 2,
  float: 3,
  utf8: 5,
  bool: 6,
  decimal: 7,
  date: 8,
  time: 9,
  timestamp: 10,
  duration: 18,
  largeUtf8: 20,
  utf8View: 24,
};
const SCALAR_TYPES = new Set(Object.values(TYPE));
const SINGLE_PRECISION = 1;

export function isArrowTable(x: unknown): x is ArrowTable {
  return (
    isRecord(x) &&
    typeof x.getChildAt === 'function' &&
    isRecord(x.schema) &&
    Array.isArray(x.schema.fields)
  );
}

export function isArrowVector(y: unknown): y is ArrowVector {
  return isRecord(y) && typeof y.get === 'function' && isRecord(y.type) && 'typeId' in y.type;
}

function valueType(type: ArrowType): ArrowType {
  return type.dictionary ?? type;
}

export function isArrowScalar(type: ArrowType): boolean {
  return SCALAR_TYPES.has(valueType(type).typeId);
}

export function isArrowText(type: ArrowType): boolean {
  return [TYPE.utf8, TYPE.largeUtf8, TYPE.utf8View].includes(valueType(type).typeId);
}

/** The unit of a type that holds times of day or durations. */
export function timeUnitOf(type: ArrowType): number | undefined {
  const { typeId, unit = 1 } = valueType(type);
  return typeId === TYPE.time || typeId === TYPE.duration ? unit : undefined;
}

/** `unit` is Arrow's `TimeUnit`: 0 to 3 for seconds, milliseconds, microseconds and nanoseconds. */
export function toMilliseconds(count: number, unit: number): number {
  return unit ? count / 1000 ** (unit - 1) : 1000 * count;
}

/** By array of milliseconds, the unit that its Arrow or Parquet column had. */
export const timeUnits = new WeakMap<object, number>();

/** Records the unit, if there is one, and returns the cells. */
export function withTimeUnit<Cells extends object>(cells: Cells, unit?: number): Cells {
  if (unit !== undefined) timeUnits.set(cells, unit);
  return cells;
}

/** apache-arrow gives a decimal unscaled, as the little-endian words of its two's complement. */
function fromDecimal(cell: unknown, scale: number): number {
  if (typeof cell === 'number') return cell;
  if (!ArrayBuffer.isView(cell)) return Number(`${cell}e${-scale}`);
  const words = new Uint32Array(cell.buffer, cell.byteOffset, cell.byteLength / 4);
  const bits = words.reduceRight((sum, word) => (sum << 32n) | BigInt(word), 0n);
  return Number(`${BigInt.asIntN(words.length * 32, bits)}e${-scale}`);
}

/** Decodes a vector. Numbers become a typed array, with NaN for null. `what` names it in errors. */
export function arrowCells(vector: ArrowVector, what: string): ArrayLike<Cell> {
  if (!isArrowScalar(vector.type)) {
    throw invalidData(
      `${what} has a nested, binary or interval Arrow type, but a cell must be one number, date, ` +
        'string or boolean. Flatten it or leave it out.',
    );
  }
  const { typeId, precision, scale = 0 } = valueType(vector.type);
  const unit = timeUnitOf(vector.type);
  if (isArrowText(vector.type) || typeId === TYPE.bool) return Array.from(vector) as Cell[];
  if (typeId === TYPE.date || typeId === TYPE.timestamp)
    return Array.from(vector, (time) =>
      time === null ? null : new Date(Math.floor(Number(time))),
    );
  if (unit !== undefined)
    return withTimeUnit(
      Float64Array.from(vector, (cell) => toMilliseconds(Number(cell ?? NaN), unit)),
      unit,
    );
  const isSingle = typeId === TYPE.float && precision === SINGLE_PRECISION;
  const numbers = new (isSingle ? Float32Array : Float64Array)(vector.length);
  let row = 0;
  for (const cell of vector) {
    // Rounding would merge long ids.
    if (typeof cell === 'bigint' && typeId === TYPE.int && !Number.isSafeInteger(Number(cell)))
      return Array.from(vector) as Cell[];
    if (cell === null) numbers[row++] = NaN;
    else numbers[row++] = typeId === TYPE.decimal ? fromDecimal(cell, scale) : Number(cell);
  }
  return numbers;
}

/** Returns a lazy decoder for each column name, so that columns which no model uses cost nothing. */
export function arrowColumns(table: ArrowTable): Map<string, () => ArrayLike<Cell>> {
  const columns = new Map<string, () => ArrayLike<Cell>>();
  for (const [index, { name }] of table.schema.fields.entries()) {
    if (columns.has(name)) throw invalidData(`x has two columns named ${show(name)}.`);
    let cells: ArrayLike<Cell> | undefined;
    columns.set(name, () => {
      cells ??= arrowCells(table.getChildAt(index) as ArrowVector, `Column ${show(name)}`);
      return cells;
    });
  }
  return columns;
}
