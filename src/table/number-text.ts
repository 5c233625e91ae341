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
/** A stopwatch's minutes and seconds, which the fraction tells from hours and minutes. */
const LAP = /^(\d{1,3}):([0-5]\d[.,]\d+)$/;
/** A time of day with a zone, as databases and ISO 8601 write it. */
const ZONED = /^(\d\d:\d\d:\d\d(?:\.\d+)?|\d\d:\d\d(?=Z))(?:Z|([+-])(0\d|1[0-4])(?::?([0-5]\d))?)$/;
/** An ISO 8601 duration, as pandas and Polars write one to JSON. Months have no fixed length. */
const PERIOD = /^(-?)P(?=.)(?:(-?\d+)D)?(?:T(?=.)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?$/;
const DAY = 86_400_000;

/** Parses a number of JSON or of a workbook. A whole one that float64 would round is a bigint. */
export function exactNumber(text: string): number | bigint {
  const value = Number(text);
  return Number.isSafeInteger(value) || !PLAIN_INTEGER.test(text) ? value : BigInt(text);
}

/** Returns the milliseconds in 20:24, 8:24 PM, 36:15:00.5 or 2 days 01:00:00, or else NaN. */
function readClock(text: string): number {
  const match = CLOCK.exec(text);
  if (!match) return readOtherClock(text);
  const [, sign, days, hours, minutes, seconds, half] = match;
  // 45:10 may as well be minutes and seconds, or a score.
  if (Number(hours) > (half ? 12 : seconds ? Infinity : 24)) return NaN;
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hours);
  const rest = Number(`${seconds?.replace(',', '.') ?? 0}e3`);
  const clock = (hour * 60 + Number(minutes)) * 60_000 + rest;
  // As Python writes a negative duration, the sign belongs to the days alone.
  if (days) return Number(sign + days) * DAY + clock;
  return sign ? -clock : clock;
}

/** Returns the milliseconds in 1:23.456, P1DT2H or 20:24:00+02:00 (since midnight UTC), or else NaN. */
function readOtherClock(text: string): number {
  const lap = LAP.exec(text);
  if (lap) return Number(lap[1]) * 60_000 + Number(`${lap[2].replace(',', '.')}e3`);
  const period = PERIOD.exec(text);
  if (period) {
    const [, sign, days = 0, hours = 0, minutes = 0, seconds = 0] = period;
    const whole = Number(days) * DAY + (Number(hours) * 60 + Number(minutes)) * 60_000;
    return (sign ? -1 : 1) * (whole + Number(`${seconds}e3`));
  }
  const zoned = ZONED.exec(text);
  if (!zoned) return NaN;
  const [, clock, sign, hours = 0, minutes = 0] = zoned;
  const offset = (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
  return (readClock(clock) - offset + DAY) % DAY;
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
