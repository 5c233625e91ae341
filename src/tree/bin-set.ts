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
  let bin = MISSING_BIN + 1;
  while (bin < BINS && !hasBin(set, bin)) bin++;
  return bin;
}

/** The highest bin, or the missing one if there is no other. */
export function highestBin(set: BinSet): number {
  let bin = BINS - 1;
  while (bin > MISSING_BIN && !hasBin(set, bin)) bin--;
  return bin;
}
