// Line charts.
import { line as d3Line } from 'd3-shape';
import { clamp } from '../core/math.js';
import { GREY, GRID, MUTED, palette } from './colours.js';
import { formatCount } from './format.js';
import { AXIS_HEIGHT, drawXAxis, type LegendEntry, legend, MARGIN, yAxisName } from './frame.js';
import { label } from './label.js';
import { linearScale, type Scale, type ScaleOptions } from './scale.js';
import { type Content, element, line, tooltip } from './svg.js';
import { LINE_HEIGHT, widest } from './text.js';

export interface Series extends Omit<LegendEntry, 'colour'> {
  /** A point that is not finite leaves a gap. */
  readonly points: readonly (readonly [x: number, y: number])[];
  /** When the colours run out, the series of lowest priority are drawn in grey. */
  readonly priority?: number;
}

interface Axis extends ScaleOptions {
  readonly name: string;
  /** Values to keep in view besides the points. */
  readonly include?: readonly number[];
}

export interface LineChart {
  readonly series: readonly Series[];
  readonly xAxis: Axis;
  readonly yAxis: Axis;
  readonly width: number;
  /** The height of the plotting area in pixels, without the x axis and the legend. */
  readonly height?: number;
  readonly hasLegend: boolean;
  /** Draws reference lines or other marks under the series. */
  readonly guides?: (x: Scale, y: Scale) => Content;
}

/** A point within this many pixels of the previous point is skipped, to keep the SVG small. */
const MIN_STEP = 0.5;

/** The default width of a chart whose two axes have the same range. */
export const SQUARE_WIDTH = 440;
/** The y axis and the margins take about 70 pixels of the width. */
export const squareHeight = (width: number): number => width - 70;

export function colourSeries(series: readonly Omit<Series, 'points'>[]): {
  colours: string[];
  entries: LegendEntry[];
} {
  const available = palette(series.length);
  const ranked = [...series].sort((a, b) => (b.priority ?? 0) - (a.priority ?? 0));
  const best = new Set(ranked.slice(0, available.length));
  const named = series.filter((each) => best.has(each));
  const entries = named.map(
    ({ name, suffix }, index): LegendEntry => ({ name, suffix, colour: available[index] }),
  );
  const others = series.length - named.length;
  if (others > 0) entries.push({ name: formatCount(others, 'other'), colour: GREY });
  return { colours: series.map((each) => available[named.indexOf(each)] ?? GREY), entries };
}

/** Returns the `d` attribute of the series' path. A point with no finite neighbour shows as a dot. */
function pathData({ points }: Series, x: Scale, y: Scale): string {
  const isDrawn = (point?: readonly number[]): boolean => point?.every(Number.isFinite) === true;
  let last = [NaN, NaN];
  const places = points.flatMap((point, index): [number, number][] => {
    if (!isDrawn(point)) return [[NaN, NaN]];
    const [across, up] = [x.at(point[0]), y.at(point[1])];
    const isInner = isDrawn(points[index - 1]) && isDrawn(points[index + 1]);
    if (isInner && Math.hypot(across - last[0], up - last[1]) < MIN_STEP) return [];
    last = [across, up];
    return [[across, up]];
  });
  return d3Line().defined(isDrawn).digits(2)(places) ?? '';
}

export function lineChart(chart: LineChart): { content: Content; width: number; height: number } {
  const { series, xAxis, yAxis, width, height = clamp(width * 0.42, 260, 420) } = chart;
  const valuesOn = (axis: 0 | 1, { include = [] }: Axis): number[] =>
    series.flatMap(({ points }) => points.map((point) => point[axis])).concat(include);
  const y = linearScale(valuesOn(1, yAxis), [height, 0], { ...yAxis, vertical: true });
  const left =
    MARGIN + (yAxis.name ? LINE_HEIGHT : 0) + widest(y.ticks.map(({ text }) => text)) + 8;
  const right = width - 2 * MARGIN;
  const x = linearScale(valuesOn(0, xAxis), [left, right], xAxis);
  const { colours, entries } = colourSeries(series);
  const key = legend(chart.hasLegend ? entries : [], width, height + AXIS_HEIGHT + 4);

  const paths = series.map((each, index) => {
    const stroke = colours[index];
    const weight =
      stroke === GREY ? { 'stroke-width': 1, 'stroke-opacity': 0.5 } : { 'stroke-width': 2 };
    const style = { class: 'series', d: pathData(each, x, y), stroke, ...weight };
    return element('path', style, tooltip(each.name + (each.suffix ?? '')));
  });
  const content = [
    y.ticks.map(({ value, text }) => [
      line(left, y.at(value), right, y.at(value), GRID),
      label(text, left - 8, y.at(value), {
        anchor: 'end',
        attributes: { class: 'y-tick', ...MUTED },
      }),
    ]),
    yAxis.name && yAxisName(yAxis.name, height),
    drawXAxis(x, xAxis.name, height, width),
    chart.guides?.(x, y),
    element(
      'g',
      { fill: 'none', 'stroke-linejoin': 'round', 'stroke-linecap': 'round' },
      paths.filter((_, index) => colours[index] === GREY),
      paths.filter((_, index) => colours[index] !== GREY),
    ),
    key.content,
  ];
  return { content, width, height: height + AXIS_HEIGHT + (key.height && key.height + 4) };
}
