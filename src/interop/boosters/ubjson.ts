// Decodes the UBJSON (Universal Binary JSON) that XGBoost writes. The decoder on npm trusts counts
// and reads past the end of its input, so a truncated file would fill the memory.
import { EnsembleError, messageOf } from '../../core/errors.js';
import { exactInteger } from './file.js';

const NUMBERS: Record<string, [bytes: number, read: (view: DataView, at: number) => number]> = {
  i: [1, (view, at) => view.getInt8(at)],
  U: [1, (view, at) => view.getUint8(at)],
  I: [2, (view, at) => view.getInt16(at)],
  l: [4, (view, at) => view.getInt32(at)],
  L: [8, (view, at) => Number(view.getBigInt64(at))],
  d: [4, (view, at) => view.getFloat32(at)],
  D: [8, (view, at) => view.getFloat64(at)],
};
const CONSTANTS: Record<string, boolean | null> = { Z: null, T: true, F: false };
const MAX_DEPTH = 32;

/** After the opening brace, JSON has a quote or a space, and UBJSON has a one-byte marker. */
export function isUbjson(bytes: Uint8Array): boolean {
  return /^\{[iUIlL#$]/.test(String.fromCharCode(...bytes.subarray(0, 2)));
}

function decode(bytes: Uint8Array): unknown {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });
  let at = 0;
  /** Consumes `count` bytes and returns the offset of the first. */
  const take = (count: number): number => {
    at += count;
    if (at > bytes.length) throw new Error('it ends early');
    return at - count;
  };
  const next = (): string => String.fromCharCode(bytes[take(1)]);
  const accept = (marker: string): boolean => bytes[at] === marker.charCodeAt(0) && Boolean(next());
  const number = (marker: string): number => NUMBERS[marker][1](view, take(NUMBERS[marker][0]));
  const length = (): number => {
    const marker = next();
    const count = 'iUIlL'.includes(marker) ? number(marker) : -1;
    if (count < 0) throw new Error(`a length is needed before byte ${at}`);
    return count;
  };
  const text = (count: number): string => utf8.decode(bytes.subarray(take(count), at));
  const items = <Item>(end: string, read: (type?: string) => Item): Item[] => {
    // Only numbers may share one type marker, so that every item consumes at least one byte.
    const type = accept('$') ? next() : undefined;
    if (type && !NUMBERS[type]) throw new Error(`byte ${at - 1} is no known type of number`);
    const count = accept('#') ? length() : undefined;
    const list: Item[] = [];
    while (count === undefined ? !accept(end) : list.length < count) list.push(read(type));
    return list;
  };
  const value = (depth: number, marker = next()): unknown => {
    if (marker === 'L') return exactInteger(view.getBigInt64(take(8)));
    if (NUMBERS[marker]) return number(marker);
    if (marker in CONSTANTS) return CONSTANTS[marker];
    if (marker === 'S' || marker === 'C') return text(marker === 'S' ? length() : 1);
    if (depth === MAX_DEPTH) throw new Error(`it nests more than ${MAX_DEPTH} deep`);
    if (marker === '[') return items(']', (type) => value(depth + 1, type));
    if (marker !== '{') throw new Error(`byte ${at - 1} starts no value`);
    return Object.fromEntries(items('}', (type) => [text(length()), value(depth + 1, type)]));
  };
  return value(0);
}

export function parseUbjson(bytes: Uint8Array): unknown {
  try {
    return decode(bytes);
  } catch (cause) {
    const message = `The XGBoost model is not whole UBJSON: ${messageOf(cause)}.`;
    throw new EnsembleError('INVALID_MODEL', message, { cause });
  }
}
