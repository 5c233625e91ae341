import { BINS } from '../../data/bins.js';

const GROUP = 16;
const EDGE_TABLE_BYTES = 4 * GROUP + 12 * BINS;

/** Each list of ascending edges in the layout of `kernels/edge-table.ts`. */
export function packEdgeTables(lists: readonly ArrayLike<number>[]): Float32Array {
  const edgeTables = new Float32Array((lists.length * EDGE_TABLE_BYTES) / 4).fill(Infinity);
  const exact = new Float64Array(edgeTables.buffer);
  for (const [index, edges] of lists.entries()) {
    const coarse = (index * EDGE_TABLE_BYTES) / 4;
    const fine = coarse + GROUP;
    const at = (fine + BINS) / 2;
    edgeTables.set(edges, fine);
    for (let last = GROUP - 1; last < edges.length; last += GROUP)
      edgeTables[coarse + Math.floor(last / GROUP)] = edges[last];
    exact.fill(Infinity, at, at + BINS).set(edges, at);
  }
  return edgeTables;
}
