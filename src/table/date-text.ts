// Parses dates as spreadsheets write them. A date with no time zone is in UTC.
import { parseNumber } from '../data/cells.js';

/** Epoch milliseconds with the day first and with the month first, or NaN for an invalid date. */
export interface DateReadings {
  readonly dmy: number;
  readonly mdy: number;
}

const MONTHS =
  'january february march april may june july august september october november december'.split(
    ' ',
  );
const ISO_START = /^\d{4}-\d\d-\d\d/;
const TIME =
  /(?:T|,? +)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s?(?:([ap])m)? ?(?:Z|UTC|GMT)?(?:([+-])(\d\d):?(\d\d)?)?$/i;
const YEAR_FIRST = /^(\d{4})([-/.])(\d\d?)\2(\d\d?)$/;
// A two-digit year needs slashes or padding, or a version such as 1.2.10 would be a date.
const YEAR_LAST = /^(?=.*\/|.*\d{4}|.{8}$)(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)$/;
const DAY_THEN_NAME = /^(?:[a-z]+, )?(\d\d?)\.?[- ]([a-z]{3,})\.?,?[- ](\d{4}|\d\d)$/i;
const NAME_THEN_DAY = /^(?:[a-z]+,? )?([a-z]{3,})\.? (\d\d?),? (\d{4})$/i;
/** As in POSIX, 69 is 1969 and 68 is 2068. */
const CENTURY_PIVOT = 69;

function startOfDay(yearText: string, month: number, dayText: string): number {
  const [short, day] = [Number(yearText), Number(dayText)];
  const year = yearText.length > 2 ? short : short + (short < CENTURY_PIVOT ? 2000 : 1900);
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? date.getTime() : NaN;
}

function monthNamed(name: string): number {
  return MONTHS.findIndex((month) => month.startsWith(name.toLowerCase())) + 1;
}

function timeOfDay(match: RegExpExecArray): number {
  const [, hours, minutes, seconds = 0, fraction = '', half, sign, zoneHours = 0, zoneMinutes = 0] =
    match;
  if (+hours > (half ? 12 : 23) || +minutes > 59 || +seconds > 59) return NaN;
  const hour = half ? (+hours % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : +hours;
  const zone = (sign === '-' ? -1 : 1) * (+zoneHours * 60 + +zoneMinutes);
  const milliseconds = Number(fraction.slice(0, 3).padEnd(3, '0'));
  return ((hour * 60 + +minutes - zone) * 60 + +seconds) * 1000 + milliseconds;
}

function readDay(text: string): [dmy: number, mdy: number] {
  let match = YEAR_LAST.exec(text);
  if (match)
    return [startOfDay(match[4], +match[3], match[1]), startOfDay(match[4], +match[1], match[3])];
  let day = NaN;
  match = YEAR_FIRST.exec(text);
  if (match) day = startOfDay(match[1], +match[3], match[4]);
  match = DAY_THEN_NAME.exec(text);
  if (match) day = startOfDay(match[3], monthNamed(match[2]), match[1]);
  match = NAME_THEN_DAY.exec(text);
  if (match) day = startOfDay(match[3], monthNamed(match[1]), match[2]);
  return [day, day];
}

/** Parses trimmed text under both date orders. Returns undefined if the text is not a date. */
export function readDate(text: string): DateReadings | undefined {
  const iso = ISO_START.test(text) ? parseNumber(text) : NaN;
  if (!Number.isNaN(iso)) return { dmy: iso, mdy: iso };
  const time = TIME.exec(text);
  const offset = time ? timeOfDay(time) : 0;
  const [dmy, mdy] = readDay(time ? text.slice(0, time.index) : text).map((day) => day + offset);
  return Number.isNaN(dmy) && Number.isNaN(mdy) ? undefined : { dmy, mdy };
}
