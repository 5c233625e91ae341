import { decode } from '@shelacek/ubjson';
import { EnsembleError, messageOf } from '../../core/errors.js';

/** By marker, the bytes of a value of fixed size. */
const SIZES: Record<string, number> = { i: 1, U: 1, C: 1, I: 2, l: 4, d: 4, L: 8, D: 8 };
const MAX_DEPTH = 32;

/** JSON has a quote or a space after its brace, where UBJSON has the type of a length. */
export function isUbjson(bytes: Uint8Array): boolean {
  return /^\{[iUIlL#$]/.test(String.fromCharCode(...bytes.subarray(0, 2)));
}

/**
 * Throws unless every container ends within the file. The decoder trusts counts and reads on past
 * the end, so that a file which was cut short would fill the memory.
 */
function checkExtent(bytes: Uint8Array): void {
  let at = 0;
  const peek = (): string => String.fromCharCode(bytes[at]);
  const skip = (count: number): void => {
    at += count;
    if (at > bytes.length) throw new Error('it ends early');
  };
  const next = (): string => {
    skip(1);
    return String.fromCharCode(bytes[at - 1]);
  };
  const accept = (marker: string): boolean => peek() === marker && Boolean(next());
  const length = (): number => {
    const marker = next();
    if (!'iUIlL'.includes(marker)) throw new Error(`byte ${at - 1} starts no length`);
    skip(SIZES[marker]);
    return bytes.subarray(at - SIZES[marker], at).reduce((high, low) => 256 * high + low, 0);
  };
  const value = (marker: string, depth: number): void => {
    if (SIZES[marker]) skip(SIZES[marker]);
    else if (marker === 'S') skip(length());
    else if ((marker === '[' || marker === '{') && depth < MAX_DEPTH) container(marker, depth + 1);
    else if (!'ZTF'.includes(marker)) throw new Error(`byte ${at - 1} starts no value`);
  };
  const container = (marker: string, depth: number): void => {
    const type = accept('$') ? next() : undefined;
    if (type && !SIZES[type]) throw new Error(`byte ${at - 1} is no known type of number`);
    const count = accept('#') ? length() : undefined;
    const end = marker === '[' ? ']' : '}';
    for (let item = 0; count === undefined ? !accept(end) : item < count; item++) {
      if (marker === '{') skip(length());
      value(type ?? next(), depth);
    }
  };
  value(next(), 0);
}

export function parseUbjson(bytes: Uint8Array): unknown {
  try {
    checkExtent(bytes);
    return decode(new Uint8Array(bytes).buffer, {
      int64Handling: ({ view }, offset) => Number(view.getBigInt64(offset)),
    });
  } catch (cause) {
    const message = `The XGBoost model is not whole UBJSON: ${messageOf(cause)}.`;
    throw new EnsembleError('INVALID_MODEL', message, { cause });
  }
}
