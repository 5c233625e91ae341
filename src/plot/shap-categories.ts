import { extent, groups, mean, range, sort } from 'd3-array';
import { checkOptions, integer, type Rules, rule } from '../core/options.js';
import type { Input } from '../data/types.js';
import { BLUE, CORAL, RULE } from './colours.js';
import { formatCount, formatSigned } from './format.js';
import { DEFAULT_WIDTH, MEASURE_RULES, render } from './frame.js';
import { checkIndex, checkThat, type PlottedModel } from './inputs.js';
import { bar, type Row, rowChart } from './rows.js';
import {
  defaultOutput,
  type ExplainedRows,
  openExplained,
  outputNote,
  type Shap,
  type ShapPlotOptions,
} from './shap-inputs.js';
import { line } from './svg.js';

export interface ShapCategoriesOptions extends Omit<ShapPlotOptions, 'maxFeatures'> {
  /** The names of the category features to draw. Default: all of them. */
  readonly features?: readonly string[];
  /** How many categories to show: those whose effects, added over their rows, are largest in size. Default: 30. */
  readonly maxCategories?: number;
}

export interface Category {
  readonly name: string;
  /** The SHAP values of the rows that have this category, and their mean. */
  readonly effects: readonly number[];
  readonly mean: number;
}

const OWNER = 'plotShapCategories';
const RULES: Rules<ShapCategoriesOptions> = {
  ...MEASURE_RULES,
  output: integer(0),
  features: rule('an array of names', Array.isArray),
  maxCategories: integer(1),
};

/**
 * The categories of the features `names`, in order of the size of their total effect on one output. By
 * the mean effect, categories of a single row would come before those that move most predictions.
 */
export function categoryEffects(
  { features }: PlottedModel,
  coded: ExplainedRows['coded'],
  { values }: Shap,
  output: number,
  names: readonly string[],
): Category[] {
  const categories = names.flatMap((name) => {
    const index = features.findIndex((feature) => feature.name === name);
    const labels = features[index].categories;
    return groups(range(values.length), (row) => coded(row, index)).map(
      ([code, rows]): Category => {
        const text = Number.isNaN(code) ? '(missing or unseen)' : String(labels?.[code] ?? code);
        const effects = rows.map((row) => values[row][output][index]);
        const shown = names.length > 1 ? `${name} = ${text}` : text;
        return { name: shown, effects, mean: mean(effects) ?? 0 };
      },
    );
  });
  return sort(categories, ({ mean, effects }) => -Math.abs(mean) * effects.length);
}

function categoryRow({ name, effects, mean }: Category): Row {
  const [low = 0, high = 0] = extent(effects);
  return {
    name,
    suffix: ` (${formatCount(effects.length, 'row')})`,
    amount: formatSigned(mean),
    values: [0, low, high],
    draw: ({ at }, y) => [
      bar(at, mean, y, { class: 'effect', fill: mean > 0 ? CORAL : BLUE }),
      line(at(low), y, at(high), y, { class: 'spread', ...RULE }),
      line(at(0), y - 12, at(0), y + 12, RULE),
    ],
  };
}

/**
 * Draws which way each category pushes the output: a bar for the mean SHAP value of the category's
 * rows, and a line from their lowest value to their highest.
 *
 * @param model The fitted model that was explained.
 * @param x The rows that were explained.
 * @param shap The result of `shapValues(model, x)`.
 * @param options The heading and width, the output, the features, and how many categories to show.
 * @returns SVG text.
 * @example
 * ```js
 * const svg = plotShapCategories(model, x, await shapValues(model, x), { features: ['job'] });
 * svg.slice(0, 4); // '<svg'
 * ```
 */
export function plotShapCategories(
  model: PlottedModel,
  x: Input,
  shap: Shap,
  options: ShapCategoriesOptions = {},
): string {
  const given = checkOptions(OWNER, RULES, options);
  const { coded } = openExplained(OWNER, model, x, shap);
  const all = model.features.filter(({ type }) => type === 'category').map(({ name }) => name);
  const { title, width = DEFAULT_WIDTH, features: names = all, maxCategories = 30 } = given;
  const { output = defaultOutput(model, shap), measure = 'Mean effect on the raw output' } = given;
  checkIndex(OWNER, 'output', output, shap.baseValues.length);
  checkThat(names.length > 0, `The category features of ${OWNER}`, 'one or more', names);

  for (const name of names)
    checkThat(all.includes(name), `A feature of ${OWNER}`, 'one that has categories', name);

  const categories = categoryEffects(model, coded, shap, output, names);
  const rows = categories
    .slice(0, maxCategories)
    .sort((a, b) => b.mean - a.mean)
    .map(categoryRow);
  const note = [
    outputNote(model, shap, output, width),
    rows.length < categories.length &&
      `Top ${rows.length} of ${formatCount(categories.length, 'category', 'categories')}`,
  ]
    .filter(Boolean)
    .join(' · ');
  const among = all.map((feature) => `Effects of ${feature}`);
  const name = names.length > 1 ? 'Effects of categories' : among[all.indexOf(names[0])];
  return render({ name, among, note, ...rowChart(rows, measure, width) }, title);
}
