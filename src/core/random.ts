import alea from 'seedrandom/lib/alea.js';
import { indices } from './math.js';

/** Returns a number drawn uniformly from [0, 1). */
export type Random = () => number;

/** Returns an independent generator for each purpose, so that one use never shifts another's draws. */
export function randomStream(seed: number, purpose: string): Random {
  return alea(`${seed}/${purpose}`);
}

/** A 32-bit seed for another stream. */
export function drawSeed(random: Random): number {
  return Math.floor(random() * 2 ** 32);
}

/**
 * Returns 32 random bits for a row, by mixing a counter as SplitMix does (Steele et al., 2014). The
 * kernels of `simd` and `webgpu` compute the same hash.
 */
export function hashRow(seed: number, row: number): number {
  const counter = (seed + Math.imul(row, 0x9e3779b9)) | 0;
  let bits = Math.imul(counter ^ (counter >>> 16), 0x21f0aaad);
  bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
  return (bits ^ (bits >>> 15)) >>> 0;
}

/** Returns the seed under which `hashRow` numbers the rows from `first` on as 0, 1, … */
export const seedFromRow = (seed: number, first: number): number =>
  (seed + Math.imul(first, 0x9e3779b9)) >>> 0;

/** A generator that applies `hashRow` to a counter. It is cheap enough to create at every tree node. */
export function hashStream(seed: number): Random {
  let counter = 0;
  return () => hashRow(seed, ++counter) / 2 ** 32;
}

/** Draws `count` distinct numbers below `size`, in random order, by a partial Fisher-Yates shuffle. */
export function sampleWithoutReplacement(size: number, count: number, random: Random): Int32Array {
  const pool = indices(size);
  for (let i = 0; i < count; i++) {
    const other = i + Math.floor(random() * (size - i));
    const picked = pool[other];
    pool[other] = pool[i];
    pool[i] = picked;
  }
  return pool.subarray(0, count);
}
