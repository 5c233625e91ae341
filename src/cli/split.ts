// Chooses the held-out rows as they stream by, with no record of each.
import { drawSeed, hashRow, randomStream } from '../core/random.js';
import type { Label } from '../data/types.js';

export interface SplitPlan {
  readonly fraction: number;
  readonly seed: number;
  /** Whether each class gives the same share. */
  readonly stratify: boolean;
}

/** Asked once for each row, in order. */
export type Chooser = (target: Label, group?: Label) => boolean;

const SHARE = 0.2;
/** More would make the score no surer, and be missed in training. */
const MAX_ROWS = 100_000;

export const defaultFraction = (rows: number): number => Math.min(SHARE, MAX_ROWS / rows);

/**
 * Takes one item at random from each run of 1/fraction, so that the share is right even in a small or
 * sorted file. The first is never taken: every class must be seen in training.
 */
function oneInEachRun(fraction: number, seed: number): () => boolean {
  let [item, runs, end, taken] = [0, 0, 1, -1];
  return () => {
    if (item === end) {
      end = 1 + Math.round(++runs / fraction);
      taken = item + (hashRow(seed, runs) % (end - item));
    }
    return item++ === taken;
  };
}

/** A new pass over the rows, which says of each whether it is held out. A group stays whole. */
export function startSplit({ fraction, seed, stratify }: SplitPlan): Chooser {
  if (fraction === 0) return () => false;
  const random = randomStream(seed, 'held out');
  const stream = (): (() => boolean) => oneInEachRun(fraction, drawSeed(random));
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

/** About `most` of `rows` rows, spread through them. */
export function startSample(rows: number, most: number): Chooser {
  return rows > most ? startSplit({ fraction: most / rows, seed: 0, stratify: false }) : () => true;
}
