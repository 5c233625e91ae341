import { BINS, MISSING_BIN } from '../data/bins.js';

/** A set of bins, as 256 bits in 8 words. */
export type BinSet = ArrayLike<number>;

export const BIN_SET_WORDS = BINS / 32;

export function hasBin(set: BinSet, bin: number): boolean {
  return ((set[bin >> 5] >>> (bin & 31)) & 1) === 1;
}

export function addBin(set: Uint32Array, bin: number): void {
  set[bin >> 5] |= 1 << (bin & 31);
}

/** The lowest bin but the missing one, or `BINS` if there is none. */
export function lowestValueBin(set: BinSet): number {
  for (let word = 0; word < BIN_SET_WORDS; word++) {
    const bits = word === 0 ? set[word] & ~1 : set[word];
    if (bits !== 0) return 32 * word + 31 - Math.clz32(bits & -bits);
  }
  return BINS;
}

/** The highest bin, or the missing one if there is no other. */
export function highestBin(set: BinSet): number {
  for (let word = BIN_SET_WORDS - 1; word >= 0; word--) {
    if (set[word] !== 0) return 32 * word + 31 - Math.clz32(set[word]);
  }
  return MISSING_BIN;
}
