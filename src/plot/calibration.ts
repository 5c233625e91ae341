import { groups, max, range, sum } from 'd3-array';
import { argMax } from '../core/math.js';
import { checkOptions, integer, type Rules } from '../core/options.js';
import type { Label, Target } from '../data/types.js';
import { openPair, scoresByClass } from '../metrics/inputs.js';
import { BLUE, DASHED } from './colours.js';
import { CLASS_PLOT_RULES, type ClassPlotOptions } from './confusion-matrix.js';
import { formatCount, formatNumber, formatPercent } from './format.js';
import { render } from './frame.js';
import { checkThat } from './inputs.js';
import { lineChart, SQUARE_WIDTH, squareHeight } from './lines.js';
import { element, line, tooltip } from './svg.js';

export interface CalibrationPlotOptions extends ClassPlotOptions {
  /** How many bins of equal width to group the probabilities into, up to 100. Default: 10. */
  readonly bins?: number;
}

/** A row's probability of an event, and whether the event happened. */
interface Forecast {
  readonly probability: number;
  readonly happened: boolean;
  readonly weight: number;
}

interface Bin {
  readonly rows: number;
  readonly weight: number;
  /** The mean probability. */
  readonly predicted: number;
  /** The share of the rows in which the event happened, and the ends of its 95% interval. */
  readonly observed: number;
  readonly low: number;
  readonly high: number;
}

const OWNER = 'plotCalibration';
const RULES: Rules<CalibrationPlotOptions> = { ...CLASS_PLOT_RULES, bins: integer(1, 100) };
const Z_95 = 1.96;
/** Allows for rounding in a sum of votes. */
const TOLERANCE = 1e-4;

function summarise(forecasts: readonly Forecast[]): Bin {
  const weight = sum(forecasts, (each) => each.weight);
  const predicted = sum(forecasts, (each) => each.weight * each.probability) / weight;
  const observed = sum(forecasts, (each) => each.weight * Number(each.happened)) / weight;
  // Wilson's score interval, (p + k/2 ± √(k·p(1 − p) + k²/4)) / (1 + k) with k = z²/n. The effective
  // number of weighted rows is n = (Σw)² / Σw².
  const k = Z_95 ** 2 * sum(forecasts, (each) => (each.weight / weight) ** 2);
  const radius = Math.sqrt(k * observed * (1 - observed) + k ** 2 / 4);
  const [low, high] = [-radius, radius].map((offset) => (observed + k / 2 + offset) / (1 + k));
  return { rows: forecasts.length, weight, predicted, observed, low, high };
}

/**
 * Draws a reliability diagram: how often a class is the true one, against the probability that it was
 * given. With two classes it is of the second class, and with more, of each row's likeliest class.
 *
 * @param yTrue The true label of each row.
 * @param yPred Each row's probability of each class or, with two classes, of the second only.
 * @param options The heading and width, the order of the classes, row weights and the number of bins.
 * @returns SVG text.
 * @example
 * ```js
 * const svg = plotCalibration(y, await model.predictProba(x), { classes: model.classes });
 * svg.slice(0, 4); // '<svg'
 * ```
 */
export function plotCalibration(
  yTrue: Target<Label | bigint>,
  yPred: Target<number>,
  options: CalibrationPlotOptions = {},
): string {
  const given = checkOptions(OWNER, RULES, options);
  const { title, width = SQUARE_WIDTH, bins: count = 10 } = given;
  const pair = openPair(yTrue, yPred, given);
  const { classes, labels, columns } = scoresByClass(pair, given.classes);
  const isBinary = columns.length === 2;
  const forecasts = range(labels.length)
    .map((row): Forecast => {
      const shares = columns.map((column) => column[row]);
      const k = isBinary ? 1 : argMax(shares, 0, shares.length);
      const isProbability = shares[k] >= -TOLERANCE && shares[k] <= 1 + TOLERANCE;
      checkThat(isProbability, `In ${OWNER}, row ${row} of yPred`, 'from 0 to 1', shares[k]);
      const probability = Math.max(shares[k], 0);
      return { probability, happened: labels[row] === k, weight: pair.weights[row] };
    })
    .filter(({ weight }) => weight > 0);

  // The probabilities of a rare class may all be small, so the bins end at the largest one.
  const top = max(forecasts, ({ probability }) => probability) || 1;
  const bins = groups(forecasts, ({ probability }) =>
    Math.min(Math.floor((count * probability) / top), count - 1),
  )
    .sort(([a], [b]) => a - b)
    .map(([, members]) => summarise(members));
  const total = sum(bins, ({ weight }) => weight);
  // The expected calibration error is Σ (the bin's share of the weight) · |observed − predicted|.
  const error = sum(bins, (bin) => bin.weight * Math.abs(bin.observed - bin.predicted)) / total;

  const highest = Math.max(top, ...bins.map(({ observed }) => observed));
  const end = highest > 0.5 ? 1 : highest;
  const axis = { include: [0, end], padding: 0.03 };
  const chart = lineChart({
    series: [
      { name: 'Bins', points: bins.map(({ predicted, observed }) => [predicted, observed]) },
    ],
    xAxis: {
      ...axis,
      name: `Probability of ${isBinary ? `class ${classes[1]}` : 'the likeliest class'}`,
    },
    yAxis: { ...axis, name: 'Share of rows that have that class' },
    width,
    height: squareHeight(width),
    hasLegend: false,
    guides: (x, y) => [
      line(x.at(0), y.at(0), x.at(end), y.at(end), DASHED),
      bins.map(({ rows, weight, predicted, observed, low, high }) => {
        const [cx, cy] = [x.at(predicted), y.at(observed)];
        const [said, seen] = [predicted, observed].map(formatPercent);
        return [
          line(cx, y.at(low), cx, y.at(high), {
            class: 'spread',
            stroke: BLUE,
            'stroke-opacity': 0.5,
          }),
          element(
            'circle',
            { class: 'bin', cx, cy, r: 2.5 + 4 * Math.sqrt(weight / total), fill: BLUE },
            tooltip(`${formatCount(rows, 'row')}: predicted ${said}, observed ${seen}`),
          ),
        ];
      }),
    ],
  });
  const note = `Expected calibration error ${formatNumber(error, 2)}`;
  return render({ name: 'Calibration', note, ...chart }, title);
}
