import { BIN_SET_WORDS } from './bin-set.js';
import type { NodeRecords } from './contract.js';
import { LEAF } from './tree.js';

/** `size` leaves, to be filled in. */
export function allocateRecords(roots: Int32Array, size: number, leafWidth: number): NodeRecords {
  return {
    roots,
    feature: new Int32Array(size).fill(LEAF),
    left: new Int32Array(size),
    sides: new Uint32Array(2 * BIN_SET_WORDS * size),
    cutDraw: new Uint8Array(size),
    count: new Float64Array(size),
    weight: new Float64Array(size),
    gain: new Float64Array(size),
    value: new Float64Array(size * leafWidth),
  };
}

/** The indices [root, end) of one tree's nodes. */
export function treeSpan({ roots, feature }: NodeRecords, tree: number): [number, number] {
  return [roots[tree], roots[tree + 1] ?? feature.length];
}

/** Where a node's left (0) or right (1) set of bins starts in `NodeRecords.sides`. */
export function sideStart(node: number, side: 0 | 1): number {
  return (2 * node + side) * BIN_SET_WORDS;
}
