// The figure of how much the model depends on each feature.
import { clamp } from '../../core/math.js';
import { plotImportances } from '../../plot/index.js';
import type { Content } from '../../plot/svg.js';
import { shuffledImportances, treeImportances } from '../importances.js';
import { metricInSentence } from '../scores.js';
import { figure, PLOT_WIDTH } from './markup.js';
import type { Report } from './report.js';
import { allTrees, lossSample } from './sample.js';
import { metricUnit } from './units.js';

const REPEATS = 3;
/** The most rows × features × trees to predict for each repeat, which takes about a second. */
const WORK = 2 ** 25;
/** Each feature costs `REPEATS` predictions of the sample, so a wider model shows its gains instead. */
const MAX_SHUFFLED_FEATURES = 500;
/** A shuffle of fewer rows leaves too many in place: with one row, every importance would be 0. */
const MIN_SHUFFLED_ROWS = 10;

export async function importanceFigure({ model, data, scored }: Report): Promise<Content> {
  const features = model.features.length;
  const options = { width: PLOT_WIDTH, maxFeatures: 15 };
  if (
    !scored ||
    scored.predicted.truth.length < MIN_SHUFFLED_ROWS ||
    features > MAX_SHUFFLED_FEATURES
  ) {
    const found = await treeImportances(model);
    if (!found) return undefined;
    const svg = plotImportances(found.importances, { ...options, measure: 'Share of the total' });
    return figure(svg, `Each feature's ${found.meaning}.`);
  }
  // Coding a row's features costs about as much as that many trees.
  const rows = WORK / features / (features + allTrees(model.fitted.predictor).length);
  const sample = await lossSample(model, scored, clamp(rows, 500, 5000));
  const { importances, meaning, metric } = await shuffledImportances(model, data, sample, REPEATS);
  const change = metric === 'ndcg' ? 'Fall' : 'Rise';
  const measure = `${change} in ${metricInSentence(metric)} (${metricUnit(metric, data.target)})`;
  return figure(
    plotImportances(importances, { ...options, measure }),
    `Each feature's ${meaning}. A line is the standard deviation of ${REPEATS} shuffles.`,
  );
}
