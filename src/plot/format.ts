// Numbers and dates as text. The command line loads this file at start-up, so it imports only d3-format.
import { formatLocale } from 'd3-format';
import type { Feature } from '../data/types.js';

/** d3's default locale is global, and a page may have changed it. */
export const { format } = /* @__PURE__ */ formatLocale({
  decimal: '.',
  thousands: ',',
  grouping: [3],
  currency: ['', ''],
});

/** Rounds to `digits` significant digits, but keeps every digit of a whole part below 10¹³. */
export function formatNumber(value: number, digits = 3): string {
  const size = Math.abs(value);
  if (size === Infinity) return value < 0 ? '−∞' : '∞';
  if ((size > 0 && size < 1e-4) || size >= 1e13) return format(`.${digits - 1}~e`)(value);
  const wholeDigits = size >= 1 ? Math.floor(Math.log10(size)) + 1 : 0;
  // A four-digit number gets no thousands separator, since it may be a year.
  return format(`${size >= 1e4 ? ',' : ''}.${Math.max(digits, wholeDigits)}~r`)(value);
}

export const formatSigned = (value: number): string => (value > 0 ? '+' : '') + formatNumber(value);

export const formatPercent = (share: number): string => format('.1~%')(share);

export const formatCount = (count: number, one: string, many = `${one}s`): string =>
  `${format(',')(count)} ${count === 1 ? one : many}`;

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
