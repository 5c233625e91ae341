// A split that sorts many small categories by their gradients fits their noise. So ensembles of trees
// train with such categories as missing values, and learn of them only through target statistics.
import { LEAF, NO_SET, setHas, type Tree } from '../../tree/tree.js';
import type { Levels } from './statistics.js';

/** A category of fewer rows is rare. */
export const MIN_ROWS = 100;
/** A column is treated once it has this many rare categories, which hold this share of the rows. */
export const MANY_RARE = { categories: 24, share: 0.1 };
/** Or once the categories that share the last bin hold this share. */
const OVERFLOW_SHARE = 0.01;

const overflows = ({ counts }: Levels, maxBins: number): boolean => counts.length - 1 > maxBins;

export function overflowsBins(levels: Levels, maxBins: number): boolean {
  if (!overflows(levels, maxBins)) return false;
  const rows = levels.counts.subarray(maxBins - 1, -1).reduce((a, b) => a + b, 0);
  return rows >= OVERFLOW_SHARE * levels.codes.length;
}

export function hasManyRare({ codes, counts }: Levels): boolean {
  const rare = counts.subarray(0, -1).filter((count) => count > 0 && count < MIN_ROWS);
  return (
    rare.length >= MANY_RARE.categories &&
    rare.reduce((a, b) => a + b, 0) >= MANY_RARE.share * codes.length
  );
}

function visitSets(
  trees: readonly Tree[],
  feature: number,
  use: (tree: Tree, node: number) => void,
): void {
  for (const tree of trees) {
    for (let node = 0; node < tree.feature.length; node++)
      if (tree.feature[node] === feature && feature !== LEAF && tree.setStart[node] !== NO_SET)
        use(tree, node);
  }
}

/** [categories] 1 for each that trains as missing. One that a tree of `initModel` tells from that does not. */
export function findRare(levels: Levels, maxBins: number, earlier: readonly Tree[]): Uint8Array {
  // The categories of the last bin can only go together.
  const shared = overflows(levels, maxBins) ? maxBins - 1 : Infinity;
  const isRare = Uint8Array.from(levels.counts.subarray(0, -1), (count, code) =>
    Number(count < MIN_ROWS || code >= shared),
  );
  visitSets(earlier, levels.feature, ({ sets, setStart, missingLeft }, node) => {
    const bits = sets[setStart[node]];
    for (let code = 0; code < bits; code++) {
      if (Number(setHas(sets, setStart[node], code)) === missingLeft[node]) continue;
      if (code === bits - 1 || code >= shared) isRare.fill(0, Math.min(code, shared));
      else isRare[code] = 0;
    }
  });
  return isRare;
}

/** Changes the trees in place, so that they send rare categories the way of missing values. */
export function routeAsMissing(trees: readonly Tree[], feature: number, isRare: Uint8Array): void {
  visitSets(trees, feature, ({ sets, setStart, missingLeft }, node) => {
    const start = setStart[node];
    for (let code = 0; code < sets[start]; code++) {
      const [word, bit] = [start + 1 + (code >> 5), 1 << (code & 31)];
      if (isRare[code]) sets[word] = missingLeft[node] ? sets[word] | bit : sets[word] & ~bit;
    }
  });
}
