import { BINS, MISSING_BIN } from '../data/bins.js';

/** A set of bins, as 256 bits in 8 words. In an array of several sets, `start` is a set's first word. */
export type BinSet = ArrayLike<number>;

export const BIN_SET_WORDS = BINS / 32;

export function hasBin(set: BinSet, bin: number, start = 0): boolean {
  return ((set[start + (bin >> 5)] >>> (bin & 31)) & 1) === 1;
}

export function addBin(set: Uint32Array, bin: number): void {
  set[bin >> 5] |= 1 << (bin & 31);
}

/** The lowest bin other than the missing bin, or `BINS` if there is none. */
export function lowestValueBin(set: BinSet, start = 0): number {
  for (let word = 0; word < BIN_SET_WORDS; word++) {
    const bits = word === 0 ? set[start] & ~(1 << MISSING_BIN) : set[start + word];
    if (bits !== 0) return 32 * word + 31 - Math.clz32(bits & -bits);
  }
  return BINS;
}

/** The highest bin, or the missing bin if there is no other. */
export function highestBin(set: BinSet, start = 0): number {
  for (let word = BIN_SET_WORDS - 1; word >= 0; word--) {
    if (set[start + word] !== 0) return 32 * word + 31 - Math.clz32(set[start + word]);
  }
  return MISSING_BIN;
}
