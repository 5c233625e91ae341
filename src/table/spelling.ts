// Compares names and categories apart from letter case, surrounding spaces, Unicode form and the
// spelling of a number.
import type { DecimalMark } from '../data/reading.js';
import type { Label } from '../data/types.js';
import { readNumber } from './number-text.js';

/** A whole number that float64 may not hold, and so is compared digit by digit. */
const LONG_INTEGER = /^(?:\+|(-))?0*([1-9]\d{15,})(?:[.,]0*)?$/;
/** No number is longer, so longer text skips the regular expressions. */
const LONGEST_NUMBER = 64;

/** Returns a text that is equal for two labels if they differ only in spelling. */
export function spellingKey(label: Label, decimal: DecimalMark = '.'): string {
  if (typeof label === 'number')
    return Number.isInteger(label) ? BigInt(label).toString() : String(label);
  // Going through upper case makes ß equal to ss.
  const text = String(label).normalize('NFKC').trim().toUpperCase().toLowerCase().normalize();
  if (text.length > LONGEST_NUMBER) return text;
  const long = LONG_INTEGER.exec(text);
  if (long) return (long[1] ?? '') + long[2];
  const number = readNumber(text);
  if (number?.unit !== '') return text;
  const [usual, other] = decimal === '.' ? [number.dot, number.comma] : [number.comma, number.dot];
  const value = Number.isNaN(usual) ? other : usual;
  // A long id that a spreadsheet has rounded to 1.20831E+18 stands for no id in particular.
  return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? spellingKey(value) : text;
}

/** Groups the items by their keys, in order of first appearance. */
export function groupBy<Item>(
  items: Iterable<Item>,
  keyOf: (item: Item) => string,
): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
