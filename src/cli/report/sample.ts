// Samples of the scored rows, for the plots that predict or explain them again.
import { rollup } from 'd3-array';
import type { Label } from '../../data/types.js';
import type { Predictor } from '../../ensemble/predictor.js';
import type { AnyModel } from '../../ensemble/rebuild.js';
import type { Tree } from '../../tree/tree.js';
import { collect, type Examples } from '../examples.js';
import { startSample } from '../split.js';
import type { Scored } from './report.js';

/** The trees of a predictor and of its members, which set how many rows a plot can afford. */
export function allTrees({ trees, parts = [] }: Predictor): readonly Tree[] {
  return trees.length > 0 ? trees : parts.flatMap(({ predictor }) => allTrees(predictor));
}

/** About `most` rows, spread evenly. A ranker's queries are kept whole. */
export function evenSample(model: AnyModel, scored: Scored, most: number): Promise<Examples> {
  const { truth, group } = scored.predicted;
  const wanted = startSample(truth.length, most);
  if (model.task !== 'ranking') return collect(scored.read((label) => wanted(label)));
  // The first query is always taken, since a sample of a few large queries could be empty.
  return collect(scored.read((label, query) => wanted(label, query) || query === group?.[0]));
}

/**
 * About `most` rows to estimate a loss from. Each class gets an equal part of them, so that a rare class
 * is not missed, and each row is weighted by the number of rows that it stands for.
 */
export async function lossSample(model: AnyModel, scored: Scored, most: number): Promise<Examples> {
  const { truth } = scored.predicted;
  if (model.task !== 'classification' || truth.length <= most)
    return evenSample(model, scored, most);
  const perClass = Math.max(most / model.classes.length, 2);
  const classes = rollup(
    truth,
    ({ length }) => ({ rows: length, taken: 0, wanted: startSample(length, perClass) }),
    (label) => label,
  );
  const picks: { rows: number; taken: number }[] = [];
  let row = 0;
  const sample = await collect(
    scored.read((label: Label) => {
      const own = classes.get(truth[row++]);
      if (!own?.wanted(label)) return false;
      own.taken++;
      picks.push(own);
      return true;
    }),
  );
  const weightOf = (at: number): number => sample.sampleWeight?.[at] ?? 1;
  return {
    ...sample,
    sampleWeight: picks.map(({ rows, taken }, at) => (weightOf(at) * rows) / taken),
  };
}
