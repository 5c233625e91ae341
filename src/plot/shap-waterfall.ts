import { argMax, sum } from '../core/math.js';
import { checkOptions, integer, type Rules } from '../core/options.js';
import { toScalar } from '../data/cells.js';
import type { Feature, Input } from '../data/types.js';
import { BLUE, CORAL, RULE } from './colours.js';
import { formatCount, formatNumber, formatSigned, formatValue } from './format.js';
import { DEFAULT_WIDTH, render } from './frame.js';
import { checkIndex, type PlottedModel } from './inputs.js';
import { descending, type Row, rowChart } from './rows.js';
import {
  type ExplainedRows,
  openExplained,
  outputNote,
  SHAP_RULES,
  type Shap,
  type ShapPlotOptions,
} from './shap-inputs.js';
import { element, line } from './svg.js';

export interface WaterfallOptions extends ShapPlotOptions {
  /** The row of `x` to explain. Default: 0. */
  readonly row?: number;
}

interface Step extends Pick<Row, 'name' | 'suffix'> {
  readonly effect: number;
}

const OWNER = 'plotShapWaterfall';
const RULES: Rules<WaterfallOptions> = { ...SHAP_RULES, row: integer(0) };
const HALF_BAR = 8;

function cellText(rows: ExplainedRows, row: number, index: number, feature: Feature): string {
  const value = rows.coded(row, index);
  if (!Number.isNaN(value))
    return String(
      feature.categories ? (feature.categories[value] ?? value) : formatValue(feature, value),
    );
  // An unseen category is coded as missing, so read its name from the input.
  const column = rows.source.positional?.[index] ?? rows.source.column(feature.name);
  const cell = toScalar(column?.read(row));
  return Number.isNaN(cell) ? 'missing' : String(cell);
}

function totalRow(name: string, total: number, isLast: boolean): Row {
  return {
    name,
    amount: formatNumber(total, 4),
    bold: true,
    values: [total],
    draw: ({ at }, y, pitch) => [
      !isLast && line(at(total), y, at(total), y + pitch - HALF_BAR, RULE),
      isLast && line(at(total), y - HALF_BAR, at(total), y, RULE),
      element('circle', { class: 'total', cx: at(total), cy: y, r: 4 }),
    ],
  };
}

function stepRow({ effect, ...names }: Step, from: number): Row {
  const to = from + effect;
  return {
    ...names,
    amount: formatSigned(effect),
    values: [to],
    draw: ({ at }, y, pitch) => [
      line(at(to), y - HALF_BAR, at(to), y + pitch - HALF_BAR, RULE),
      element('rect', {
        class: 'effect',
        x: at(Math.min(from, to)),
        y: y - HALF_BAR,
        width: Math.abs(at(to) - at(from)),
        height: 2 * HALF_BAR,
        fill: effect > 0 ? CORAL : BLUE,
      }),
    ],
  };
}

/**
 * Draws how one row's SHAP values add up from the base value to the row's raw output.
 *
 * @param model The fitted model that was explained.
 * @param x The rows that were explained.
 * @param shap The result of `shapValues(model, x)`.
 * @param options The heading and width, the row, the output, and how many features to show
 * (default: 10).
 * @returns SVG text.
 * @example
 * ```js
 * const svg = plotShapWaterfall(model, x, await shapValues(model, x), { row: 3 });
 * svg.slice(0, 4); // '<svg'
 * ```
 */
export function plotShapWaterfall(
  model: PlottedModel,
  x: Input,
  shap: Shap,
  options: WaterfallOptions = {},
): string {
  const given = checkOptions(OWNER, RULES, options);
  const { title, width = DEFAULT_WIDTH, maxFeatures = 10, row = 0, measure = 'Raw output' } = given;
  const explained = openExplained(OWNER, model, x, shap);
  checkIndex(OWNER, 'row', row, shap.values.length);
  const raw = shap.baseValues.map((base, output) => base + sum(shap.values[row][output]));
  const { output = model.classes ? argMax(raw, 0, raw.length) : 0 } = given;
  checkIndex(OWNER, 'output', output, raw.length);

  const effects = Array.from(shap.values[row][output]);
  const order = descending(effects.map(Math.abs));
  const steps = order.slice(0, maxFeatures).map((index): Step => {
    const feature = model.features[index];
    const suffix = ` = ${cellText(explained, row, index, feature)}`;
    return { name: feature.name, suffix, effect: effects[index] };
  });
  const rest = order.slice(maxFeatures).map((index) => effects[index]);
  if (rest.length > 0)
    steps.push({ name: formatCount(rest.length, 'other feature'), effect: sum(rest) });

  let reached = shap.baseValues[output];
  const rows = [totalRow('Base value', reached, false)];
  for (const step of steps) {
    rows.push(stepRow(step, reached));
    reached += step.effect;
  }
  rows.push(totalRow('This row', raw[output], true));
  const note = outputNote(model, shap, output, width);
  const name = shap.values.length > 1 ? `SHAP values of row ${row}` : 'SHAP values';
  return render({ name, note, ...rowChart(rows, measure, width) }, title);
}
