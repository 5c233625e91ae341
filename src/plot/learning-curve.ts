import { checkOptions, integer, isRecord, type Rules } from '../core/options.js';
import type { Progress } from '../ensemble/options.js';
import { DASHED } from './colours.js';
import { formatNumber } from './format.js';
import { DEFAULT_WIDTH, PLOT_RULES, type PlotOptions, render, textRule } from './frame.js';
import { checkList, checkThat, isNumber } from './inputs.js';
import { type LineChart, lineChart, type Series } from './lines.js';
import { line } from './svg.js';

export interface LearningCurveOptions extends PlotOptions {
  /** The name of the y axis. Default: `'Loss'`. */
  readonly measure?: string;
  /** The last round that the model kept, to mark with a dashed line. Default: none. */
  readonly bestIteration?: number;
}

const RULES: Rules<LearningCurveOptions> = {
  ...PLOT_RULES,
  measure: textRule,
  bestIteration: integer(0),
};
const NAMES = { train: 'Training', validation: 'Validation' };

/**
 * Draws a gradient booster's training and validation loss after each round.
 *
 * @param history The booster's `trainingInfo.history`.
 * @param options The heading and width, the name of the y axis, and a round to mark.
 * @returns SVG text.
 * @example
 * ```js
 * const svg = plotLearningCurve(model.trainingInfo.history, { measure: 'Log loss' });
 * svg.slice(0, 4); // '<svg'
 * ```
 */
export function plotLearningCurve(
  history: readonly Pick<Progress, 'iteration' | 'train' | 'validation'>[],
  options: LearningCurveOptions = {},
): string {
  const given = checkOptions('plotLearningCurve', RULES, options);
  const { title, width = DEFAULT_WIDTH, measure = 'Loss', bestIteration: best } = given;
  const what = 'The history of plotLearningCurve';
  checkList(
    what,
    history,
    '{ iteration, train, validation }',
    (round) =>
      isRecord(round) && [round.iteration, round.train ?? 0, round.validation ?? 0].every(isNumber),
  );
  const series = (['train', 'validation'] as const).flatMap((key): Series[] => {
    const points = history
      .filter((round) => round[key] !== undefined)
      .map((round) => [round.iteration, round[key] ?? NaN] as const);
    // The legend gives the loss of the model that was kept.
    const kept = points.find(([iteration]) => iteration === best) ?? points.at(-1);
    return kept ? [{ name: `${NAMES[key]} ${formatNumber(kept[1])}`, points }] : [];
  });
  checkThat(series.length > 0, what, "one with losses, as a gradient booster's is", history);

  const include = [0, best ?? 0, ...history.map(({ iteration }) => iteration)];
  const guides: LineChart['guides'] = (x, y) =>
    best !== undefined &&
    line(x.at(best), 0, x.at(best), y.at(-Infinity), {
      class: 'best',
      ...DASHED,
    });
  const chart = lineChart({
    series,
    xAxis: { name: 'Round', kind: 'integer', include, padding: 0.02 },
    yAxis: { name: measure, padding: 0.05 },
    width,
    hasLegend: true,
    guides,
  });
  const note = best === undefined ? undefined : `The model ends at round ${best}, the dashed line`;
  return render({ name: 'Learning curve', note, ...chart }, title);
}
