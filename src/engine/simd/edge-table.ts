import { BINS } from '../../data/bins.js';

const GROUP = 16;
const EDGE_TABLE_BYTES = 4 * GROUP + 12 * BINS;

/** Packs each list of ascending bin edges as an edge table; `kernels/edge-table.ts` gives the layout. */
export function packEdgeTables(lists: readonly ArrayLike<number>[]): Float32Array {
  const edgeTables = new Float32Array((lists.length * EDGE_TABLE_BYTES) / 4).fill(Infinity);
  const exact = new Float64Array(edgeTables.buffer);
  for (const [index, edges] of lists.entries()) {
    const coarse = (index * EDGE_TABLE_BYTES) / 4;
    const fine = coarse + GROUP;
    const exactAt = (fine + BINS) / 2;
    edgeTables.set(edges, fine);
    for (let last = GROUP - 1; last < edges.length; last += GROUP)
      edgeTables[coarse + Math.floor(last / GROUP)] = edges[last];
    exact.fill(Infinity, exactAt, exactAt + BINS).set(edges, exactAt);
  }
  return edgeTables;
}
