import type { Feature } from '../data/types.js';

/** Rounds to `digits` significant digits, but keeps every digit of a whole part below 10¹³. */
export function formatNumber(value: number, digits = 3): string {
  const size = Math.abs(value);
  if (Number.isNaN(value)) return 'NaN';
  if (size === 0) return '0';
  const sign = value < 0 ? '−' : '';
  if (size === Infinity) return `${sign}∞`;
  if (size < 1e-4 || size >= 1e13)
    return sign + size.toExponential(digits - 1).replace(/\.?0*e\+?/, 'e');
  const whole = Math.floor(Math.log10(size)) + 1;
  // A four-digit number gets no thousands separator, since it may be a year.
  const style = { maximumSignificantDigits: Math.max(digits, whole), useGrouping: size >= 1e4 };
  return sign + size.toLocaleString('en', style);
}

export const formatSigned = (value: number): string => (value > 0 ? '+' : '') + formatNumber(value);

export const formatCount = (count: number, one: string, many = `${one}s`): string =>
  `${count.toLocaleString('en')} ${count === 1 ? one : many}`;

export const isDateValue = (time: number): boolean => !Number.isNaN(new Date(time).getTime());

/** Formats epoch milliseconds as ISO 8601 in UTC, without trailing time fields that are 0. */
export function formatDate(time: number): string {
  const [day, clock] = new Date(time).toISOString().split('T');
  const short = clock.replace(/(:00)?\.000Z$|Z$/, '');
  return short === '00:00' ? day : `${day} ${short}`;
}

export function formatValue({ type }: Feature, value: number): string {
  return type === 'date' && isDateValue(value) ? formatDate(value) : formatNumber(value, 6);
}
