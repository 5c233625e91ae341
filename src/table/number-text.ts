// Parses numbers as spreadsheets write them: with digit grouping, units and either decimal mark.
// A time of day or a duration is a number too, of milliseconds.

/** A text's value under each decimal mark, or NaN if the text is invalid with that mark. */
interface NumberReadings {
  readonly dot: number;
  readonly comma: number;
  /** A currency or percent sign, 'time', or ''. */
  readonly unit: string;
}

/** Text that is safe to pass to `Number`, which would also accept hexadecimal and blank text. */
export const PLAIN_DECIMAL = /^[+-]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/;
export const PLAIN_INTEGER = /^-?(?:0|[1-9]\d*)$/;
/** A postcode or an account number, which would lose its leading zeros as a number. */
export const PADDED_CODE = /^0\d+$/;

const INFINITY = /^([+-]?)inf(?:inity)?$/i;
const DECORATED =
  /^([+-]?)(\p{Sc}?)\s?([+-]?)([\d.,](?:[\d.,'’\s]*[\d.,])?)(?:e([+-]?\d+))?\s?([%\p{Sc}]?)$/iu;
// Digits are grouped in threes or, as in India, in twos before the last three.
const WITH_DOT = /^(\d*|[1-9]\d{0,2}(?:[,'’\s]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?$/;
const WITH_COMMA = /^(\d*|[1-9]\d{0,2}(?:[.'’\s]\d{3})+)(?:,(\d+))?$/;

const CLOCK =
  /^(-?)(?:(\d+) days?,? \+?)?(\d{1,4}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?\s?(?:([ap])\.?m\.?)?$/i;

/** Parses a number of JSON or of a workbook. A whole one that float64 would round is a bigint. */
export function exactNumber(text: string): number | bigint {
  const value = Number(text);
  return Number.isSafeInteger(value) || !PLAIN_INTEGER.test(text) ? value : BigInt(text);
}

/** Returns the milliseconds in 20:24, 8:24 PM, 36:15:00.5 or 2 days 01:00:00, or else NaN. */
function readClock(text: string): number {
  const match = CLOCK.exec(text);
  if (!match) return NaN;
  const [, sign, days, hours, minutes, seconds, half] = match;
  // 45:10 may as well be minutes and seconds, or a score.
  if (Number(hours) > (half ? 12 : seconds ? Infinity : 24)) return NaN;
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hours);
  const rest = Number(`${seconds?.replace(',', '.') ?? 0}e3`);
  const clock = (hour * 60 + Number(minutes)) * 60_000 + rest;
  // As Python writes a negative duration, the sign belongs to the days alone.
  if (days) return Number(sign + days) * 86_400_000 + clock;
  return sign ? -clock : clock;
}

function readDigits(digits: string, form: RegExp, exponent: number): number {
  const match = form.exec(digits);
  if (!match || !(match[1] || match[2])) return NaN;
  return Number(`${match[1].replace(/\D/g, '')}.${match[2] ?? ''}e${exponent}`);
}

/** Parses trimmed text under both decimal marks. Returns undefined if the text is not a number. */
export function readNumber(text: string): NumberReadings | undefined {
  // Accountants write a negative amount in brackets.
  const signed = text.replace('−', '-').replace(/^\((.*)\)$/, '-$1');
  const match = DECORATED.exec(signed);
  if (!match) {
    const time = readClock(text);
    if (!Number.isNaN(time)) return { dot: time, comma: time, unit: 'time' };
    const sign = INFINITY.exec(signed)?.[1];
    const value = sign === '-' ? -Infinity : Infinity;
    return sign === undefined ? undefined : { dot: value, comma: value, unit: '' };
  }
  const [, outerSign, prefix, innerSign, digits, power = '0', suffix] = match;
  if ((outerSign && innerSign) || (prefix && suffix)) return undefined;
  const sign = outerSign === '-' || innerSign === '-' ? -1 : 1;
  const exponent = Number(power) - (suffix === '%' ? 2 : 0);
  const dot = sign * readDigits(digits, WITH_DOT, exponent);
  const comma = sign * readDigits(digits, WITH_COMMA, exponent);
  if (Number.isNaN(dot) && Number.isNaN(comma)) return undefined;
  return { dot, comma, unit: prefix || suffix };
}
