// Chooses the held-out rows of a stream, without storing anything for each row.
import { drawSeed, hashRow, randomStream } from '../core/random.js';
import type { Label } from '../data/types.js';

export interface SplitPlan {
  readonly fraction: number;
  readonly seed: number;
  /** Whether to hold out the same share of each class. */
  readonly stratify: boolean;
}

/** Selects rows. It keeps state, so call it once for each row, in order. */
export type RowFilter = (target: Label, group?: Label) => boolean;

const DEFAULT_FRACTION = 0.2;
/** The most rows to hold out by default. More would barely sharpen the score, and cost training. */
const MAX_ROWS = 100_000;

export const defaultFraction = (rows: number): number =>
  Math.min(DEFAULT_FRACTION, MAX_ROWS / rows);

/**
 * Takes one item at random from each block of 1/fraction items, so that the share is right even in
 * a small or sorted file. The very first item is never taken, so that training sees every class.
 */
function onePerBlock(fraction: number, seed: number): () => boolean {
  let [item, blocks, end, taken] = [0, 0, 1, -1];
  return () => {
    if (item === end) {
      end = 1 + Math.round(++blocks / fraction);
      taken = item + (hashRow(seed, blocks) % (end - item));
    }
    return item++ === taken;
  };
}

/** Returns a filter that is true for held-out rows, for one pass. A group is never split. */
export function startSplit({ fraction, seed, stratify }: SplitPlan): RowFilter {
  if (fraction === 0) return () => false;
  const random = randomStream(seed, 'held out');
  const stream = (): (() => boolean) => onePerBlock(fraction, drawSeed(random));
  const next = stream();
  const classes = new Map<Label, () => boolean>();
  const groups = new Map<Label, boolean>();
  return (target, group) => {
    if (group !== undefined) {
      if (!groups.has(group)) groups.set(group, next());
      return groups.get(group) === true;
    }
    if (!stratify) return next();
    const ofClass = classes.get(target) ?? classes.set(target, stream()).get(target);
    return ofClass?.() === true;
  };
}

/** Returns a filter that selects about `most` of `rows` rows, spread evenly. */
export function startSample(rows: number, most: number): RowFilter {
  return rows > most ? startSplit({ fraction: most / rows, seed: 0, stratify: false }) : () => true;
}
