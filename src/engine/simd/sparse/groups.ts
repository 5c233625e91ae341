// Joins the neighbouring bins of each sparse column into groups, for `Screen`.
import { MISSING_BIN } from '../../../data/bins.js';
import type { SparseCells } from './cells.js';

/** A group after n entries takes this many times √n. Larger groups have looser bounds. */
const GROUP_SIZE = 1.5;

/**
 * A run is a feature's groups on one side of its zero bin, from the outermost inwards. So every cut has a
 * start of a run on one side, and never needs the zero bin's sums.
 */
export interface BinGroups {
  /** The features that have missing values. They have no runs, and their entries are in group 0. */
  readonly withMissing: readonly number[];
  /** The features that have runs. */
  readonly features: readonly number[];
  /** [2 · all features + 1] the first group of each feature's run below its zero bin, and of that above. */
  readonly runStarts: Int32Array;
  /** The group of each of `SparseCells.rowCells`. */
  readonly rowGroups: Int32Array;
  /** [groups + 1] where each group starts in `entries`. */
  readonly groupStarts: Int32Array;
  /** In the order of the runs' bins: twice the row, plus 1 for the last entry of a bin. */
  readonly entries: Int32Array;
}

/** A run's first group has too few entries to fill a leaf, so no cut inside it needs a look. */
export function groupBins(
  { firstCell, zeroBin, rowStarts, rowCells }: SparseCells,
  minSamplesLeaf: number,
): BinGroups {
  const sizes = new Int32Array(firstCell[zeroBin.length]);
  for (let at = 0; at < rowCells.length; at++) sizes[rowCells[at]]++;
  const [groupOf, nextEntry] = [new Int32Array(sizes.length), new Int32Array(sizes.length)];
  const [withMissing, features, groupStarts]: number[][] = [[], [], [0]];
  const runStarts = new Int32Array(2 * zeroBin.length + 1);
  let size = 0;
  const addRun = (outer: number, zero: number): void => {
    const start = size;
    let room = 0;
    for (let cell = outer; cell !== zero; cell += Math.sign(zero - outer)) {
      if (sizes[cell] === 0) continue;
      if (sizes[cell] > room) {
        groupStarts.push(size);
        room = size > start ? GROUP_SIZE * Math.sqrt(size - start) : minSamplesLeaf - 1;
      }
      groupOf[cell] = groupStarts.length - 1;
      nextEntry[cell] = size;
      size += sizes[cell];
      room -= sizes[cell];
    }
  };
  for (const [feature, zero] of zeroBin.entries()) {
    const [first, end] = [firstCell[feature], firstCell[feature + 1]];
    const hasRuns = first < end && sizes[first + MISSING_BIN] === 0;
    if (first < end) (hasRuns ? features : withMissing).push(feature);
    for (const [side, outer] of [first, end - 1].entries()) {
      runStarts[2 * feature + side] = groupStarts.length;
      if (hasRuns) addRun(outer, first + zero);
    }
  }
  runStarts[2 * zeroBin.length] = groupStarts.length;

  const [entries, rowGroups] = [new Int32Array(size), new Int32Array(rowCells.length)];
  for (let row = 0, at = 0; at < rowCells.length; row++) {
    for (; at < rowStarts[row + 1]; at++) {
      const cell = rowCells[at];
      rowGroups[at] = groupOf[cell];
      if (groupOf[cell] > 0) entries[nextEntry[cell]++] = 2 * row + Number(--sizes[cell] === 0);
    }
  }
  return {
    withMissing,
    features,
    runStarts,
    rowGroups,
    groupStarts: Int32Array.from([...groupStarts, size]),
    entries,
  };
}
