import type { Label } from './types.js';

export function isDate(value: unknown): value is Date {
  return typeof value === 'object' && Object.prototype.toString.call(value) === '[object Date]';
}

/**
 * Converts a cell to a number, string or boolean. Returns NaN if it is missing, undefined if
 * invalid.
 */
export function toScalar(cell: unknown): Label | undefined {
  if (typeof cell === 'number' || typeof cell === 'string' || typeof cell === 'boolean')
    return cell;
  if (cell === null || cell === undefined) return NaN;
  if (typeof cell === 'bigint') return Number(cell);
  return isDate(cell) ? cell.getTime() : undefined;
}

/** Like `toScalar`, but a bigint that float64 would round, and so merge with others, becomes text. */
export function toCategory(cell: unknown): Label | undefined {
  const value = toScalar(cell);
  return typeof cell === 'bigint' && !Number.isSafeInteger(value) ? String(cell) : value;
}

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$|^[+-]?Infinity$/i;
const ISO_DATE =
  /^(\d{4}-\d\d-(\d\d))(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(?:Z|([+-]\d\d)(?::?(\d\d))?)?)?$/;

/** Parses a decimal number, or an ISO date as epoch milliseconds. Returns NaN for any other text. */
export function parseNumber(padded: string): number {
  const text = padded.trim();
  if (DECIMAL.test(text)) return Number(text);
  const match = ISO_DATE.exec(text);
  if (!match) return NaN;
  // Without a zone, Date.parse would use the machine's, and predictions would differ by machine.
  const [, date, day, time = '00:00', zoneHours = '+00', zoneMinutes = '00'] = match;
  // Date.parse rolls 30 February over into March.
  if (new Date(date).getUTCDate() !== Number(day)) return NaN;
  return Date.parse(`${date}T${time}${zoneHours}:${zoneMinutes}`);
}

/** Ascending order: booleans, then numbers, then strings by code unit. */
export function compareLabels(a: Label, b: Label): number {
  if (typeof a !== typeof b) return typeof a < typeof b ? -1 : 1;
  return a < b ? -1 : a > b ? 1 : 0;
}
