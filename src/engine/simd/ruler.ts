import { BINS } from '../../data/bins.js';

const GROUP = 16;
const RULER_BYTES = 4 * GROUP + 12 * BINS;

/** Each list of ascending edges in the layout of `kernels/ruler.ts`. */
export function packRulers(lists: readonly ArrayLike<number>[]): Float32Array {
  const rulers = new Float32Array((lists.length * RULER_BYTES) / 4).fill(Infinity);
  const exact = new Float64Array(rulers.buffer);
  for (const [index, edges] of lists.entries()) {
    const coarse = (index * RULER_BYTES) / 4;
    const fine = coarse + GROUP;
    const at = (fine + BINS) / 2;
    rulers.set(edges, fine);
    for (let last = GROUP - 1; last < edges.length; last += GROUP)
      rulers[coarse + Math.floor(last / GROUP)] = edges[last];
    exact.fill(Infinity, at, at + BINS).set(edges, at);
  }
  return rulers;
}
