// A second CSV parser, for lines with no quotes. It reads numbers straight from the bytes, where
// Papa Parse makes a string of every cell. It is worth keeping only while it makes a whole read of a
// numeric file at least 1.5 times as fast. `npm run bench:csv` shows that it does, and
// docs/performance.md has the figures.
import { PLAIN_DECIMAL } from './number-text.js';
import type { PlainNumbers } from './types.js';

const NEWLINE = 10;
const MINUS = 45;
const ZERO = 48;
const DOT = 46;
const COMMA = 44;

// These flags describe a cell, and are ORed together for each column.
const HAS_DOT = 1;
const HAS_COMMA = 2;
const PROVES_MARK = 4;
const HAS_TEXT = 8;

/**
 * Powers up to 10²² and mantissas below 2⁵³ are exact in float64, so value = mantissa / 10^places is
 * correctly rounded (Clinger, 1990).
 */
const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

export class NumberScanner {
  /** The parsed numbers, [width, stride]. `stride` is the most rows that a piece of text has had. */
  private values = new Float64Array(0);
  private bytes = new Uint8Array(0);
  private readonly encoder = new TextEncoder();
  private stride = 0;
  private rows = 0;
  private readonly flags: Uint8Array;
  private readonly delimiter: number;

  constructor(
    private readonly width: number,
    delimiter: string,
  ) {
    this.flags = new Uint8Array(width);
    this.delimiter = delimiter.charCodeAt(0);
  }

  /** Returns the number of lines parsed, or 0 if a line lacks exactly `width` cells or any number. */
  scan(text: string): number {
    this.rows = 0;
    for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) this.rows++;
    if (this.rows * this.width > text.length || this.delimiter >= 0x7f) return 0;
    if (this.rows > this.stride) {
      this.stride = this.rows;
      this.values = new Float64Array(this.stride * this.width);
    }
    // Bytes index faster than a string. Each character becomes one byte, so that positions agree.
    if (this.bytes.length < 3 * text.length) this.bytes = new Uint8Array(4 * text.length);
    const isAscii = this.encoder.encodeInto(text, this.bytes).written === text.length;
    if (!isAscii) this.encoder.encodeInto(text.replace(/[\u0080-\uffff]/g, '\x7f'), this.bytes);
    this.flags.fill(0);
    for (let row = 0, at = 0; row < this.rows; row++) {
      at = this.scanLine(text, at, row);
      if (at < 0) return 0;
    }
    return this.rows;
  }

  /** Returns the position of the next line, or -1 if this line must go to Papa Parse. */
  private scanLine(text: string, from: number, row: number): number {
    const { bytes, values, flags, width, stride, delimiter } = this;
    let at = from;
    let hasNumber = false;
    for (let column = 0; column < width; column++) {
      const start = at;
      let code = bytes[at];
      const isNegative = code === MINUS;
      if (isNegative) code = bytes[++at];
      const firstDigit = at;
      const startsWithZero = code === ZERO;
      let mantissa = 0;
      for (; code >= ZERO && code <= ZERO + 9; code = bytes[++at])
        mantissa = mantissa * 10 + (code - ZERO);
      const wholeDigits = at - firstDigit;
      let flag = wholeDigits === 0 || (startsWithZero && wholeDigits > 1) ? HAS_TEXT : 0;
      let places = 0;
      if (code !== delimiter && (code === DOT || code === COMMA)) {
        flag |= code === DOT ? HAS_DOT : HAS_COMMA;
        const mark = at;
        for (code = bytes[++at]; code >= ZERO && code <= ZERO + 9; code = bytes[++at])
          mantissa = mantissa * 10 + (code - ZERO);
        places = at - mark - 1;
        if (places === 0) flag |= HAS_TEXT;
        if (places !== 3 || wholeDigits > 3 || startsWithZero) flag |= PROVES_MARK;
      }
      let value: number;
      if (code !== delimiter && code !== NEWLINE) {
        // The cell has an exponent, or is text.
        while (code !== delimiter && code !== NEWLINE) code = bytes[++at];
        const cell = flags[column] & HAS_TEXT ? '' : text.slice(start, at);
        value = PLAIN_DECIMAL.test(cell) ? Number(cell) : NaN;
        if (Number.isNaN(value) && cell !== 'NA') flag |= HAS_TEXT;
        else if (cell === 'NA') flag = 0;
      } else if (at === start) {
        value = NaN;
        flag = 0;
      } else if (mantissa <= Number.MAX_SAFE_INTEGER && places < POWERS_OF_TEN.length) {
        value = (isNegative ? -mantissa : mantissa) / POWERS_OF_TEN[places];
      } else {
        const cell = text.slice(start, at);
        value = Number(flag & HAS_COMMA ? cell.replace(',', '.') : cell);
      }
      if ((code === NEWLINE) !== (column === width - 1)) return -1;
      hasNumber ||= wholeDigits > 0;
      values[column * stride + row] = value;
      flags[column] |= flag;
      at++;
    }
    return hasNumber ? at : -1;
  }

  /** Returns a column of the last scan, or undefined if it has text or both decimal marks. */
  column(index: number): PlainNumbers | undefined {
    const flags = this.flags[index];
    if (flags & HAS_TEXT || (flags & HAS_DOT && flags & HAS_COMMA)) return undefined;
    return {
      values: this.values.subarray(index * this.stride, index * this.stride + this.rows),
      mark: flags & HAS_DOT ? '.' : flags & HAS_COMMA ? ',' : undefined,
      provesMark: (flags & PROVES_MARK) !== 0,
    };
  }
}
