import { extent } from 'd3-array';
import { checkOptions, isRecord } from '../core/options.js';
import type { Cell } from '../data/types.js';
import { GREY, GRID } from './colours.js';
import { formatCount } from './format.js';
import {
  DEFAULT_WIDTH,
  type Drawing,
  legend,
  MEASURE_RULES,
  type MeasureOptions,
  render,
} from './frame.js';
import {
  checkList,
  checkModel,
  checkThat,
  isNumber,
  outputNames,
  type PlottedModel,
} from './inputs.js';
import { colourSeries, lineChart } from './lines.js';
import { descending, type Row, rowChart } from './rows.js';
import { element, line, tooltip } from './svg.js';

interface Dependence {
  readonly feature: string;
  readonly grid: readonly Cell[];
  /** The mean predictions, as [grid point][output]. */
  readonly values: readonly (readonly number[])[];
}

interface Curve {
  readonly name: string;
  /** One output's mean prediction at each grid point. */
  readonly values: readonly number[];
  readonly priority: number;
}

const OWNER = 'plotPartialDependence';
const MAX_CATEGORIES = 30;

function spread(values: readonly number[]): number {
  const [low = 0, high = 0] = extent(values.filter(Number.isFinite));
  return high - low;
}

/** Categories have no order to draw a line along, so each gets a row of dots. */
function categoryChart(
  grid: Dependence['grid'],
  curves: readonly Curve[],
  axisName: string,
  width: number,
): Omit<Drawing, 'name'> {
  const { colours, entries } = colourSeries(curves);
  const greyFirst = descending(colours.map((colour) => Number(colour === GREY)));
  const [lead] = descending(curves.map(({ priority }) => priority));
  const order = descending(curves[lead].values);
  const hidden = Math.max(order.length - MAX_CATEGORIES, 0);
  order.splice(MAX_CATEGORIES / 2, hidden);
  const rows = order.map(
    (point): Row => ({
      name: String(grid[point]),
      values: curves.map(({ values }) => values[point]),
      draw: ({ at }, y) => [
        line(at(-Infinity), y, at(Infinity), y, GRID),
        greyFirst.map((index) => {
          const { name, values } = curves[index];
          if (!Number.isFinite(values[point])) return undefined;
          const fill = colours[index];
          const dot = { class: 'dot', cx: at(values[point]), cy: y, r: fill === GREY ? 2 : 4.5 };
          return element('circle', { ...dot, fill }, name && tooltip(name));
        }),
      ],
    }),
  );
  const chart = rowChart(rows, axisName, width);
  const key = legend(curves[0].name ? entries : [], width, chart.height + 4);
  return {
    note: hidden
      ? `The ${MAX_CATEGORIES / 2} highest and lowest of ${formatCount(grid.length, 'category', 'categories')}`
      : undefined,
    width,
    height: chart.height + key.height + 4,
    content: [chart.content, key.content],
  };
}

/**
 * Draws the mean prediction against one feature: lines for a number or date, dots for categories.
 *
 * @param model The fitted model, which supplies the feature's type and the class names.
 * @param dependence A result of `partialDependence` for that model.
 * @param options The heading and width, and the name of the axis of predictions.
 * @returns SVG text.
 * @example
 * ```js
 * const svg = plotPartialDependence(model, await partialDependence(model, x, 'age'));
 * svg.slice(0, 4); // '<svg'
 * ```
 */
export function plotPartialDependence(
  model: PlottedModel,
  dependence: Dependence,
  options: MeasureOptions = {},
): string {
  const given = checkOptions(OWNER, MEASURE_RULES, options);
  const { title, width = DEFAULT_WIDTH, measure = 'Mean prediction' } = given;
  checkModel(OWNER, model);
  const isResult = isRecord(dependence) && Array.isArray(dependence.grid);
  checkThat(
    isResult,
    `The second argument of ${OWNER}`,
    'a result of partialDependence',
    dependence,
  );
  const { feature, grid, values } = dependence;
  const type = model.features.find(({ name }) => name === feature)?.type;
  checkThat(Boolean(type), `The feature of ${OWNER}`, "one of the model's", feature);
  checkList(
    `The values of ${OWNER}`,
    values,
    'a number for each output',
    (row) => Array.isArray(row) && row.length === (values[0].length || 1) && row.every(isNumber),
  );
  checkThat(values.length === grid.length, `The grid of ${OWNER}`, `${values.length} long`, grid);

  const curves = outputNames(model, values[0].length)
    .map((name, output): Curve => {
      const column = values.map((row) => row[output]);
      return { name, values: column, priority: spread(column) };
    })
    // With two classes, the first class's curve only mirrors the second's, so it is left out.
    .slice(model.classes?.length === 2 ? -1 : 0);
  const chart =
    type === 'category'
      ? categoryChart(grid, curves, measure, width)
      : lineChart({
          series: curves.map((curve) => ({
            ...curve,
            points: curve.values.map((value, point) => [Number(grid[point] ?? NaN), value]),
          })),
          xAxis: { name: feature, kind: type },
          yAxis: { name: measure, padding: 0.05 },
          width,
          hasLegend: Boolean(curves[0].name),
        });
  const headingOf = (name: string): string => `Partial dependence on ${name}`;
  const among = model.features.map(({ name }) => headingOf(name));
  return render({ name: headingOf(feature), among, ...chart }, title);
}
