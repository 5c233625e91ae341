// Converts a forest of small trees to the form that `kernels/sweep.ts` reads. The forest's own thresholds
// become bin edges, so that every split is a comparison of bytes.
import { spans } from '../../core/math.js';
import { BINS } from '../../data/bins.js';
import { BIN_SET_WORDS } from '../../tree/bin-set.js';
import { setHas } from '../../tree/tree.js';
import {
  CATEGORICAL,
  FLAG_BITS,
  MISSING_RIGHT,
  type PackedForest,
  packForest,
} from '../packed-forest.js';
import type { ResidentForest } from '../resident-forest.js';
import { packEdgeTables } from './edge-table.js';

/** How many rows the kernel takes at a time. */
export const SWEEP_BLOCK = 64;
/** The kernel holds a leaf index or a bin in one byte. */
const MAX_NODES = 2 * 256 - 1;
/** The kernel adds every output of a leaf. Past this many, adding only those that are not 0 is faster. */
const MAX_LEAF_WIDTH = 16;
const MAX_EDGES = BINS - 2;
/** Multiplying a byte by this repeats it in all four bytes of a word. */
const EVERY_BYTE = 0x01010101;

export interface SweepPlan {
  /** [columns, 3] the feature and, for a categorical one, its number of categories and its last bin. */
  readonly columns: Uint32Array;
  readonly edgeTables: Float32Array;
  /** [trees + 1] the index of each tree's first split. */
  readonly firstSplits: Uint32Array;
  /** [splits, 6] each tree's splits in preorder. The kernel names the six words. */
  readonly splits: Uint32Array;
  /** [sets, 8] the bins that go right. Set 0 is unused, since offset 0 marks a numeric split. */
  readonly sets: Uint32Array;
  /** [leaves, leafWidth] each tree's leaf values, from left to right. */
  readonly values: Float64Array;
}

/** Columns of bins. A numeric feature has one per 254 thresholds, and a categorical feature has one. */
interface Columns {
  readonly records: number[];
  readonly edges: Float64Array[];
  /** Maps a feature and a threshold to 254 · column + the threshold's index among that column's edges. */
  readonly edgeIndices: Map<number, Map<number, number>>;
  /** Maps a categorical feature to its column. */
  readonly categoryColumns: Map<number, number>;
}

function planColumns(
  { test, left, threshold, sets }: PackedForest,
  categoryCounts: readonly number[],
): Columns | undefined {
  const columns: Columns = {
    records: [],
    edges: [],
    edgeIndices: new Map(),
    categoryColumns: new Map(),
  };
  const { records, edges, edgeIndices, categoryColumns } = columns;
  const longestSets = new Map<number, number>();
  for (let node = 0; node < left.length; node++) {
    if (left[node] === 0) continue;
    const feature = test[node] >> FLAG_BITS;
    if (test[node] & CATEGORICAL)
      longestSets.set(feature, Math.max(longestSets.get(feature) ?? 1, sets[threshold[node] + 1]));
    else edgeIndices.set(feature, (edgeIndices.get(feature) ?? new Map()).set(threshold[node], 0));
  }
  for (const [feature, own] of edgeIndices) {
    const sorted = new Float64Array([...own.keys()]).sort();
    for (let at = 0; at < sorted.length; at++) own.set(sorted[at], edges.length * MAX_EDGES + at);
    for (const span of spans(sorted.length, MAX_EDGES)) {
      records.push(feature, 0, 0);
      edges.push(sorted.subarray(...span));
    }
  }
  for (const [feature, bits] of longestSets) {
    if (bits >= BINS) return undefined;
    categoryColumns.set(feature, records.length / 3);
    records.push(feature, categoryCounts[feature], bits);
  }
  return columns;
}

/** Appends the bit set of the bins that go right. Bin 0 is missing, and bin c + 1 is category c. */
function pushSet({ test, sets, threshold }: PackedForest, node: number, words: number[]): void {
  const start = words.length;
  const set = threshold[node] + 1;
  // The set's last bit stands for all later categories.
  const rest = setHas(sets, set, BINS) ? 0 : -1;
  for (let word = 0; word < BIN_SET_WORDS; word++) words.push(rest);
  for (let bin = 0; bin < sets[set]; bin++) {
    const goesRight = bin === 0 ? test[node] & MISSING_RIGHT : !setHas(sets, set, bin - 1);
    if (!goesRight !== !rest) words[start + (bin >> 5)] ^= 1 << (bin & 31);
  }
}

/** Returns undefined for wide leaves, if a tree has over 256 leaves, or if a split distinguishes over 255 categories. */
export function planSweep(resident: ResidentForest): SweepPlan | undefined {
  const { trees, leafWidth, categoryCounts } = resident.forest;
  if (leafWidth > MAX_LEAF_WIDTH || trees.some(({ feature }) => feature.length > MAX_NODES))
    return undefined;
  const packed = packForest(resident);
  const columns = planColumns(packed, categoryCounts);
  if (!columns) return undefined;

  const { roots, test, left, threshold } = packed;
  const firstSplits = new Uint32Array(trees.length + 1);
  const splits = new Uint32Array(3 * left.length);
  const values = new Float64Array(((left.length + trees.length) >> 1) * leafWidth);
  const sets = new Array<number>(BIN_SET_WORDS).fill(0);
  let [splitCount, leafCount, firstLeaf] = [0, 0, 0];
  const visit = (node: number): void => {
    if (left[node] === 0) {
      for (let k = 0; k < leafWidth; k++)
        values[leafCount * leafWidth + k] = packed.values[node * leafWidth + k];
      leafCount++;
      return;
    }
    const at = 6 * splitCount++;
    const feature = test[node] >> FLAG_BITS;
    if (test[node] & CATEGORICAL) {
      splits[at] = (columns.categoryColumns.get(feature) ?? 0) * SWEEP_BLOCK;
      splits[at + 1] = 4 * sets.length;
      pushSet(packed, node, sets);
    } else {
      const edge = columns.edgeIndices.get(feature)?.get(threshold[node]) ?? 0;
      const shift = 128 - (test[node] & MISSING_RIGHT);
      splits[at] = Math.floor(edge / MAX_EDGES) * SWEEP_BLOCK;
      splits[at + 2] = shift * EVERY_BYTE;
      splits[at + 3] = (((edge % MAX_EDGES) + 1 + shift) & 255) * EVERY_BYTE;
    }
    const before = leafCount;
    visit(left[node]);
    splits[at + 4] = (before - firstLeaf) * EVERY_BYTE;
    splits[at + 5] = (leafCount - before) * EVERY_BYTE;
    visit(left[node] + 1);
  };
  for (const [tree, root] of roots.entries()) {
    firstLeaf = leafCount;
    visit(root);
    firstSplits[tree + 1] = splitCount;
  }
  return {
    columns: Uint32Array.from(columns.records),
    edgeTables: packEdgeTables(columns.edges),
    firstSplits,
    splits,
    sets: Uint32Array.from(sets),
    values,
  };
}
