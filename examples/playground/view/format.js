import { format } from 'd3-format';
import { utcFormat } from 'd3-time-format';

const significant = format(',.4~r');
const exponent = format('.3~e');
const whole = format('.0f');
const grouped = format(',.0f');

/** A computed number: four significant digits, but every digit of a whole part. */
export function formatNumber(value) {
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e15)) return exponent(value);
  // Four digits get no separator, since they may be a year.
  return (size >= 1e4 ? grouped : size >= 999.95 ? whole : significant)(value);
}

function formatDuration(ms) {
  const size = Math.abs(ms);
  const rest = utcFormat('%M:%S.%L')(size).replace(/\.000$/, '');
  return `${ms < 0 ? '-' : ''}${Math.floor(size / 3_600_000)}:${rest}`;
}

/** A cell of the visitor's own, in full. `unit` is its column's, if the reader converted it. */
export function formatCell(cell, unit) {
  if (cell === null || Number.isNaN(cell)) return 'missing';
  if (unit === '%') return format('.15~p')(cell);
  if (unit === 'time') return formatDuration(cell);
  if (!(cell instanceof Date)) return String(cell);
  const text = utcFormat('%Y-%m-%d %H:%M:%S.%L')(cell);
  return text.replace(/( 00:00:00)?\.000$/, '');
}

/** A computed value of a column, in the column's own notation. */
export function formatEstimate(value, unit) {
  if (unit === '%') return `${formatNumber(100 * value)}%`;
  return unit === 'time' ? formatDuration(Math.round(value)) : formatNumber(value);
}

const CONVERTED_UNITS = { '%': 'fractions (0.01 is one percentage point)', time: 'milliseconds' };

/** The unit of a regressor's predictions and errors. */
export const unitOf = ({ target, unit }) => CONVERTED_UNITS[unit] ?? `units of ${quote(target)}`;

export const formatCount = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;

export const formatSeconds = (seconds) =>
  seconds < 1 ? `${format('.3~r')(seconds * 1000)} ms` : `${format('.3~r')(seconds)} s`;

export const percent = format('.1%');

export const quote = (cell, unit) => `“${formatCell(cell, unit)}”`;
