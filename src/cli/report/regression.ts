// The figures of how well a regressor's values, quantiles and intervals fit the scored rows.
import { extent, minIndex, range } from 'd3-array';
import type { AnyModel } from '../../ensemble/rebuild.js';
import { BLUE, CORAL, DASHED } from '../../plot/colours.js';
import { formatCount, formatPercent } from '../../plot/format.js';
import { render } from '../../plot/frame.js';
import { lineChart } from '../../plot/lines.js';
import { descending } from '../../plot/rows.js';
import { type Content, element, line } from '../../plot/svg.js';
import { type Interval, intervalsOf, shareBelow } from '../coverage.js';
import { type Predicted, quantilesOf } from '../scores.js';
import { startSample } from '../split.js';
import { figure, PLOT_WIDTH, table, tableFigure } from './markup.js';

const MAX_DOTS = 1500;
const MAX_MISSES = 50;
const MAX_INTERVALS = 100;
const SIZE = { width: PLOT_WIDTH, height: 0.7 * PLOT_WIDTH, hasLegend: false };

function evenRows(count: number, most: number): number[] {
  const wanted = startSample(count, most);
  return range(count).filter((row) => wanted(row));
}

const countNote = (shown: number, all: number): string =>
  `${shown < all ? `${shown.toLocaleString('en')} of ` : ''}${formatCount(all, 'row')}`;

/** Draws the rows with the largest errors, and an even sample of the others. */
function plotAgainstActual(
  truth: readonly number[],
  predicted: readonly number[],
  [xName, yName]: readonly string[],
): string {
  const isDrawn = (row: number): boolean => Number.isFinite(predicted[row]);
  const misses = descending(truth.map((y, row) => Math.abs(y - predicted[row])))
    .filter(isDrawn)
    .slice(0, Math.min(MAX_MISSES, Math.ceil(truth.length / 20)));
  const others = evenRows(truth.length, MAX_DOTS).filter(
    (row) => isDrawn(row) && !misses.includes(row),
  );
  const rows = [...others, ...misses];
  // Predictions often span far less than the targets, so each axis has its own range.
  const [low = 0, high = 0] = extent(rows, (row) => predicted[row]);
  const chart = lineChart({
    ...SIZE,
    series: [],
    xAxis: { name: xName, include: [low, high], padding: 0.03 },
    yAxis: { name: yName, include: [...rows.map((row) => truth[row]), low, high], padding: 0.03 },
    guides: (x, y) => {
      const dot = (row: number, kind?: string): Content =>
        element('circle', { class: kind, cx: x.at(predicted[row]), cy: y.at(truth[row]), r: 2.2 });
      return [
        element(
          'g',
          { fill: BLUE, 'fill-opacity': rows.length > 300 ? 0.3 : 0.6 },
          others.map((row) => dot(row)),
        ),
        element(
          'g',
          { fill: CORAL },
          misses.map((row) => dot(row, 'miss')),
        ),
        line(x.at(low), y.at(low), x.at(high), y.at(high), DASHED),
      ];
    },
  });
  const note = `${countNote(rows.length, truth.length)}, with the worst ${misses.length} of all in red`;
  return render({ name: 'Actual against predicted', note, ...chart });
}

/** Draws an even sample, so that the share of dots outside their bars is about that of all rows. */
function plotIntervals(
  truth: readonly number[],
  intervals: readonly Interval[],
  yName: string,
): string {
  const middle = (row: number): number => (intervals[row][0] + intervals[row][1]) / 2;
  const rows = evenRows(truth.length, MAX_INTERVALS).sort((a, b) => middle(a) - middle(b) || 0);
  const chart = lineChart({
    ...SIZE,
    series: [],
    xAxis: {
      name: 'Rows, in the order of their intervals',
      kind: 'integer',
      include: [0, rows.length + 1],
    },
    yAxis: {
      name: yName,
      include: rows.flatMap((row) => [truth[row], ...intervals[row]]),
      padding: 0.03,
    },
    guides: (x, y) =>
      rows.map((row, at) => {
        const [cx, [low, high]] = [x.at(at + 1), intervals[row]];
        const fill = low <= truth[row] && truth[row] <= high ? BLUE : CORAL;
        const bar = {
          class: 'interval',
          stroke: BLUE,
          'stroke-width': 2.4,
          'stroke-opacity': 0.35,
        };
        return [
          line(cx, y.at(low), cx, y.at(high), bar),
          element('circle', { cx, cy: y.at(truth[row]), r: 2, fill }),
        ];
      }),
  });
  return render({ name: 'Intervals', note: countNote(rows.length, truth.length), ...chart });
}

function quantileTable(levels: readonly number[], predicted: Predicted): Content {
  const rows = levels.map((level, output) => [
    String(level),
    formatPercent(level),
    formatPercent(shareBelow(predicted, output)),
  ]);
  return tableFigure(
    'Coverage of each quantile',
    table([['Quantile', 'Aim', 'Observed'], ...rows], 1),
    'The share of rows whose actual value is at or below the predicted quantile.',
  );
}

/** The output of the quantile nearest to the median, or else the first output. */
export const centralOutput = (model: AnyModel): number =>
  minIndex(quantilesOf(model) ?? [0.5], (level) => Math.abs(level - 0.5));

export function regressorFigures(model: AnyModel, predicted: Predicted, target: string): Content {
  const { data, shape } = predicted.prediction;
  const truth = predicted.truth as number[];
  const levels = quantilesOf(model);
  const output = centralOutput(model);
  const names = [
    `Predicted ${levels ? `${levels[output]} quantile of ` : ''}${target}`,
    `Actual ${target}`,
  ];
  const values = truth.map((_, row) => data[row * shape[1] + output]);
  const found = intervalsOf(model, predicted.prediction);
  return [
    figure(
      plotAgainstActual(truth, values, names),
      'Each dot is a row. On the dashed line, the prediction equals the actual value.',
    ),
    found &&
      figure(
        plotIntervals(truth, found.intervals, target),
        `Each bar is a row's ${formatPercent(found.wanted)} interval, and its dot is the actual value. ` +
          'A red dot is outside its interval.',
      ),
    levels && levels.length > 1 && quantileTable(levels, predicted),
  ];
}
