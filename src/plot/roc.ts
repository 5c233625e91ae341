import { sum } from '../core/math.js';
import { checkOptions } from '../core/options.js';
import type { Label, Target } from '../data/types.js';
import { areaUnder, mapCurves, rocStrip } from '../metrics/probabilities.js';
import { RULE } from './colours.js';
import { CLASS_PLOT_RULES, type ClassPlotOptions } from './confusion-matrix.js';
import { render } from './frame.js';
import { lineChart } from './lines.js';
import { line } from './svg.js';

const DEFAULT_WIDTH = 440;
/** About what the vertical axis's labels and the margins take, so that the area is near square. */
const SIDES = 70;

/** Takes what `rocAuc` takes. With more than two classes, each is set against the rest. */
export function plotRoc(
  yTrue: Target<Label | bigint>,
  yPred: Target<number>,
  options: ClassPlotOptions = {},
): string {
  const given = checkOptions('plotRoc', CLASS_PLOT_RULES, options);
  const { title, width = DEFAULT_WIDTH } = given;
  const series = mapCurves('plotRoc', yTrue, yPred, given, (curve, label) => {
    const [positives, negatives] = curve[curve.length - 1];
    const area = areaUnder(curve, rocStrip);
    return {
      name: `${label} (${area.toFixed(3)})`,
      points: curve.map(([hits, misses]) => [misses / negatives, hits / positives] as const),
      area,
      interest: -area,
    };
  });
  const chart = lineChart({
    series,
    across: { name: 'False positive rate' },
    up: { name: 'True positive rate' },
    width,
    height: width - SIDES,
    hasLegend: true,
    guides: (x, y) =>
      line(x.at(0), y.at(0), x.at(1), y.at(1), { 'stroke-dasharray': '4 3', ...RULE }),
  });
  const mean = sum(series.map(({ area }) => area)) / series.length;
  const note = `${series.length > 1 ? 'Mean area' : 'Area'} ${mean.toFixed(3)}`;
  return render({ name: 'ROC curve', note, ...chart }, title);
}
