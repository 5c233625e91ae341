import type { Feature } from '../data/types.js';

/** At most `digits` significant digits, though never fewer than the whole part has. */
export function formatNumber(value: number, digits = 3): string {
  const size = Math.abs(value);
  if (Number.isNaN(value)) return 'NaN';
  if (size === 0) return '0';
  const sign = value < 0 ? '−' : '';
  if (size === Infinity) return `${sign}∞`;
  if (size < 1e-4 || size >= 1e13)
    return sign + size.toExponential(digits - 1).replace(/\.?0*e\+?/, 'e');
  const whole = Math.floor(Math.log10(size)) + 1;
  // Four digits go ungrouped, as they may be a year.
  const style = { maximumSignificantDigits: Math.max(digits, whole), useGrouping: size >= 1e4 };
  return sign + size.toLocaleString('en', style);
}

export const formatSigned = (value: number): string => (value > 0 ? '+' : '') + formatNumber(value);

export const formatCount = (count: number, one: string, many = `${one}s`): string =>
  `${count.toLocaleString('en')} ${count === 1 ? one : many}`;

export const isDateValue = (time: number): boolean => !Number.isNaN(new Date(time).getTime());

/** ISO 8601 in UTC, without the parts of the time that are 0. */
export function formatDate(time: number): string {
  const [day, clock] = new Date(time).toISOString().split('T');
  const short = clock.replace(/(:00)?\.000Z$|Z$/, '');
  return short === '00:00' ? day : `${day} ${short}`;
}

/** A value of a number or date feature. */
export function formatValue({ type }: Feature, value: number): string {
  return type === 'date' && isDateValue(value) ? formatDate(value) : formatNumber(value, 6);
}
