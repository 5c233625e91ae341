// A scatter plot of the true values against a regressor's predictions.
import { BLUE } from '../../plot/colours.js';
import { formatCount } from '../../plot/format.js';
import { render } from '../../plot/frame.js';
import { lineChart } from '../../plot/lines.js';
import { element, line } from '../../plot/svg.js';
import { startSample } from '../split.js';

const MAX_DOTS = 1500;

export function plotAgainstActual(
  truth: readonly number[],
  predicted: readonly number[],
  name: string,
  width: number,
): string {
  const wanted = startSample(truth.length, MAX_DOTS);
  const rows = [...truth.keys()].filter((row) => wanted(row) && Number.isFinite(predicted[row]));
  const [xs, ys] = [predicted, truth].map((values) => rows.map((row) => values[row]));
  // Predictions often span far less than the targets, so each axis has its own range.
  const ends = [Math.min(...xs), Math.max(...xs)];
  const chart = lineChart({
    series: [],
    xAxis: { name, include: ends, padding: 0.03 },
    yAxis: { name: 'Actual', include: [...ys, ...ends], padding: 0.03 },
    width,
    height: 0.55 * width,
    hasLegend: false,
    guides: (x, y) => [
      element(
        'g',
        { fill: BLUE, 'fill-opacity': rows.length > 300 ? 0.3 : 0.6 },
        xs.map((value, at) => element('circle', { cx: x.at(value), cy: y.at(ys[at]), r: 2.2 })),
      ),
      line(x.at(ends[0]), y.at(ends[0]), x.at(ends[1]), y.at(ends[1]), {
        'stroke-dasharray': '4 3',
        'stroke-opacity': 0.8,
      }),
    ],
  });
  const all = formatCount(truth.length, 'row');
  const note = rows.length < truth.length ? `${rows.length.toLocaleString('en')} of ${all}` : all;
  return render({ name: 'Actual against predicted', note, ...chart });
}
