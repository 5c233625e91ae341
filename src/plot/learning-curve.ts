import { checkOptions, integer, isRecord, type Rules } from '../core/options.js';
import type { Progress } from '../ensemble/options.js';
import { RULE } from './colours.js';
import { formatNumber } from './format.js';
import { DEFAULT_WIDTH, PLOT_RULES, type PlotOptions, render, textRule } from './frame.js';
import { checkList, demand, isNumber } from './inputs.js';
import { type LineChart, lineChart, type Series } from './lines.js';
import { line } from './svg.js';

export interface LearningCurveOptions extends PlotOptions {
  /** What the vertical axis is called. Default: `'Loss'`. */
  readonly measure?: string;
  /** A round to mark with a line. */
  readonly bestIteration?: number;
}

const RULES: Rules<LearningCurveOptions> = {
  ...PLOT_RULES,
  measure: textRule,
  bestIteration: integer(0),
};
const NAMES = { train: 'Training', validation: 'Validation' };

/** The `train` and `validation` of each round of `trainingInfo.history`. */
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
    const last = points.at(-1);
    return last ? [{ name: `${NAMES[key]} ${formatNumber(last[1])}`, points }] : [];
  });
  demand(series.length > 0, what, "one with losses, as a gradient booster's is", history);

  const include = [0, best ?? 0, ...history.map(({ iteration }) => iteration)];
  const guides: LineChart['guides'] = (x, y) =>
    best !== undefined &&
    line(x.at(best), 0, x.at(best), y.at(-Infinity), {
      class: 'best',
      'stroke-dasharray': '4 3',
      ...RULE,
    });
  const chart = lineChart({
    series,
    across: { name: 'Round', kind: 'integer', include },
    up: { name: measure, padding: 0.05 },
    width,
    hasLegend: true,
    guides,
  });
  const note = best === undefined ? undefined : `Best at round ${best}`;
  return render({ name: 'Learning curve', note, ...chart }, title);
}
