// Numbers as people and spreadsheets write them.

/** A text's value under each decimal mark, or NaN where that mark cannot explain it. */
interface NumberReadings {
  readonly dot: number;
  readonly comma: number;
  /** A currency or percent sign, or ''. */
  readonly unit: string;
}

/** What `Number` may be trusted with: it also takes hexadecimal and blanks. */
export const PLAIN_DECIMAL = /^[+-]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/;
export const PLAIN_INTEGER = /^-?(?:0|[1-9]\d*)$/;
/** A postcode or an account number, which would lose its zeros as a number. */
export const PADDED_CODE = /^0\d+$/;

const INFINITY = /^([+-]?)inf(?:inity)?$/i;
const DECORATED =
  /^([+-]?)(\p{Sc}?)\s?([+-]?)([\d.,](?:[\d.,'’\s]*[\d.,])?)(?:e([+-]?\d+))?\s?([%\p{Sc}]?)$/iu;
// Groups are of three digits or, as in India, of two before the last three.
const WITH_DOT = /^(\d*|[1-9]\d{0,2}(?:[,'’\s]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?$/;
const WITH_COMMA = /^(\d*|[1-9]\d{0,2}(?:[.'’\s]\d{3})+)(?:,(\d+))?$/;

function readDigits(digits: string, form: RegExp, exponent: number): number {
  const match = form.exec(digits);
  if (!match || !(match[1] || match[2])) return NaN;
  return Number(`${match[1].replace(/\D/g, '')}.${match[2] ?? ''}e${exponent}`);
}

/** Undefined if the trimmed `text` is no number. */
export function readNumber(text: string): NumberReadings | undefined {
  // Accountants write a negative amount in brackets.
  const signed = text.replace('−', '-').replace(/^\((.*)\)$/, '-$1');
  const match = DECORATED.exec(signed);
  if (!match) {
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
