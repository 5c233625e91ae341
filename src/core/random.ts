import alea from 'seedrandom/lib/alea.js';

/** Uniform on [0, 1). */
export type Random = () => number;

/** An independent stream for each purpose, so that one use never shifts the draws of another. */
export function randomStream(seed: number, purpose: string): Random {
  return alea(`${seed}/${purpose}`);
}
