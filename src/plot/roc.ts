import { sum } from '../core/math.js';
import { checkOptions } from '../core/options.js';
import type { Label, Target } from '../data/types.js';
import { areaUnder, mapCurves, rocStrip } from '../metrics/probabilities.js';
import { DASHED } from './colours.js';
import { CLASS_PLOT_RULES, type ClassPlotOptions } from './confusion-matrix.js';
import { format } from './format.js';
import { render } from './frame.js';
import { lineChart, SQUARE_WIDTH, squareHeight } from './lines.js';
import { line } from './svg.js';

/**
 * Draws the ROC curve and its area. More than two classes get a one-versus-rest curve each.
 *
 * @param yTrue The true label of each row.
 * @param yPred Each row's score for each class or, with two classes, for the second only.
 * @param options The heading and width, the order of the classes, and row weights.
 * @returns SVG text.
 * @example
 * ```js
 * const svg = plotRoc(y, await model.predictProba(x), { classes: model.classes });
 * svg.slice(0, 4); // '<svg'
 * ```
 */
export function plotRoc(
  yTrue: Target<Label | bigint>,
  yPred: Target<number>,
  options: ClassPlotOptions = {},
): string {
  const given = checkOptions('plotRoc', CLASS_PLOT_RULES, options);
  const { title, width = SQUARE_WIDTH } = given;
  const series = mapCurves('plotRoc', yTrue, yPred, given, (curve, label) => {
    const [positives, negatives] = curve[curve.length - 1];
    const area = areaUnder(curve, rocStrip);
    return {
      name: String(label),
      suffix: ` (${format('.3f')(area)})`,
      points: curve.map(([tp, fp]) => [fp / negatives, tp / positives] as const),
      area,
      priority: -area,
    };
  });
  const chart = lineChart({
    series,
    xAxis: { name: 'False positive rate' },
    yAxis: { name: 'True positive rate' },
    width,
    height: squareHeight(width),
    hasLegend: true,
    guides: (x, y) => line(x.at(0), y.at(0), x.at(1), y.at(1), DASHED),
  });
  const mean = sum(series.map(({ area }) => area)) / series.length;
  const note = `${series.length > 1 ? 'Mean area' : 'Area'} ${format('.3f')(mean)}`;
  return render({ name: 'ROC curve', note, ...chart }, title);
}
