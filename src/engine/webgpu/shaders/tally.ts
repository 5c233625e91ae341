// Exact sums over all the rows. They are integers, so the order of rows, workgroups and shards changes none.
import { atomicAddWide, readWide } from './wide.js';

const CACHE_LINES = 512;

/**
 * Declares `tally`, which adds to the 64-bit sum at an index of `array`. Most rows add to the same few
 * sums, so each workgroup gathers its share in a direct-mapped cache, which `flushTallies` empties.
 */
export function tallies(array: string): string {
  return /* wgsl */ `
// A line's tag is 1 more than the index that claimed it, or 0 while the line is free.
var<workgroup> cacheTags: array<atomic<u32>, ${CACHE_LINES}>;
var<workgroup> cachedSums: array<atomic<u32>, ${2 * CACHE_LINES}>;
${atomicAddWide('addToTotal', array)}${atomicAddWide('addToCache', 'cachedSums')}
fn tally(at: u32, value: vec2u) {
  // The second term spreads out indices that are a large power of two apart.
  let line = (at / 2u + at / 1024u * 37u) % ${CACHE_LINES}u;
  if (atomicLoad(&cacheTags[line]) == 0u) {
    atomicCompareExchangeWeak(&cacheTags[line], 0u, at + 1u);
  }
  if (atomicLoad(&cacheTags[line]) == at + 1u) {
    addToCache(2u * line, value);
  } else {
    addToTotal(at, value);
  }
}

fn flushTallies(lane: u32) {
  workgroupBarrier();
  for (var line = lane; line < ${CACHE_LINES}u; line += 256u) {
    let tag = atomicLoad(&cacheTags[line]);
    if (tag != 0u) {
      addToTotal(tag - 1u, vec2u(atomicLoad(&cachedSums[2u * line]), atomicLoad(&cachedSums[2u * line + 1u])));
    }
  }
}
`;
}

/** A sum of floats has a 64-bit limb for each run of 8 exponents (Kulisch, 2013). */
const LIMBS = 32;
/** After the limbs come two flags: one for an infinite term, and one for NaN. */
export const FLOAT_SUM_WORDS = 2 * LIMBS + 2;

/** Declares `tallyFloat`, which adds without rounding to the `FLOAT_SUM_WORDS` at an index of `array`. */
export function floatTallies(array: string): string {
  return /* wgsl */ `
fn tallyFloat(at: u32, value: f32) {
  let bits = bitcast<u32>(value);
  let exponent = extractBits(bits, 23u, 8u);
  let fraction = extractBits(bits, 0u, 23u);
  if (exponent == 255u) {
    atomicStore(&${array}[at + ${2 * LIMBS}u + u32(fraction != 0u)], 1u);
  } else if (exponent > 0u) {
    let magnitude = vec2u((fraction | 0x800000u) << (exponent % 8u), 0u);
    tally(at + exponent / 8u * 2u, select(magnitude, subtractWide(vec2u(), magnitude), value < 0.0));
  }
}
`;
}

export function readFloatSum(words: Uint32Array, at: number): number {
  if (words[at + 2 * LIMBS + 1]) return NaN;
  if (words[at + 2 * LIMBS]) return Infinity;
  let total = 0;
  // A float32 is its 24-bit significand times 2^(exponent − 150).
  for (let limb = 0; limb < LIMBS; limb++)
    total += readWide(words, at + 2 * limb) * 2 ** (8 * limb - 150);
  return total;
}
