import { argMax, largest, sum } from '../core/math.js';
import { checkOptions, integer, type Rules } from '../core/options.js';
import type { Feature, Input } from '../data/types.js';
import { GREEN, GREY, RULE, ramp } from './colours.js';
import { formatCount } from './format.js';
import { DEFAULT_WIDTH, legend, render } from './frame.js';
import { checkIndex, type PlottedModel } from './inputs.js';
import { descending, type Row, rowChart } from './rows.js';
import {
  defaultOutput,
  openExplained,
  outputNote,
  SHAP_RULES,
  type Shap,
  type ShapPlotOptions,
} from './shap-inputs.js';
import { type Content, element, line } from './svg.js';

export interface ShapSummaryOptions extends ShapPlotOptions {
  /** How many rows to draw for each feature, besides its two extremes. Default: 400. */
  readonly maxDots?: number;
}

const OWNER = 'plotShapSummary';
const RULES: Rules<ShapSummaryOptions> = { ...SHAP_RULES, maxDots: integer(1) };
const ROW_HEIGHT = 32;
const RADIUS = 2.2;
const UNORDERED = [
  { name: 'Category', colour: GREEN },
  { name: 'Missing or unseen', colour: GREY },
];

/** Picks up to `most` evenly spaced rows, plus the rows of the lowest and highest effect. */
function sampleRows(effects: readonly number[], most: number): number[] {
  const count = effects.length;
  if (count <= most) return [...effects.keys()];
  // The golden ratio keeps the picks from falling in step with a pattern in the rows.
  const picks = Array.from({ length: most }, (_, pick) =>
    Math.floor(((pick + ((pick * 0.618034) % 1)) * count) / most),
  );
  const negated = effects.map((effect) => -effect);
  return [...new Set([...picks, argMax(effects, 0, count), argMax(negated, 0, count)])];
}

/** Colours values by rank, so that an outlier or an infinity does not wash out the other dots. */
function coloursOf({ categories }: Feature, coded: readonly number[]): string[] {
  if (categories?.some((category) => typeof category === 'string'))
    return coded.map((code) => (Number.isNaN(code) ? GREY : GREEN));
  const values = categories ? coded.map((code) => Number(categories[code])) : coded;
  const sorted = Float64Array.from(values.filter((value) => !Number.isNaN(value))).sort();
  const rankOf = (value: number): number => sorted.indexOf(value) + sorted.lastIndexOf(value);
  const [low, high] = [rankOf(sorted[0]), rankOf(sorted[sorted.length - 1])];
  return values.map((value) =>
    Number.isNaN(value) ? GREY : ramp(high > low ? (rankOf(value) - low) / (high - low) : 0.5),
  );
}

/** Stacks dots that share an x above and below `y` in turn, squeezed until they fit the row. */
function swarm(places: readonly number[], colours: readonly string[], y: number): Content {
  const piles = new Map<number, number>();
  const levels = places.map((place) => {
    const pile = Math.round(place / (2 * RADIUS));
    const below = piles.get(pile) ?? 0;
    piles.set(pile, below + 1);
    return Math.ceil(below / 2) * (below % 2 ? 1 : -1);
  });
  const step = Math.min(1.5 * RADIUS, (ROW_HEIGHT / 2 - RADIUS - 1) / Math.max(largest(levels), 1));
  return element(
    'g',
    { class: 'swarm', 'fill-opacity': 0.8 },
    places.map((cx, dot) =>
      element('circle', { cx, cy: y + step * levels[dot], r: RADIUS, fill: colours[dot] }),
    ),
  );
}

/**
 * Draws a beeswarm of SHAP values: a dot for each row and feature, coloured by the feature's value.
 *
 * @param model The fitted model that was explained.
 * @param x The rows that were explained.
 * @param shap The result of `shapValues(model, x)`.
 * @param options The heading and width, the output, and how many features to show (default: 12).
 * @returns SVG text.
 * @example
 * ```js
 * const svg = plotShapSummary(model, x, await shapValues(model, x));
 * svg.slice(0, 4); // '<svg'
 * ```
 */
export function plotShapSummary(
  model: PlottedModel,
  x: Input,
  shap: Shap,
  options: ShapSummaryOptions = {},
): string {
  const given = checkOptions(OWNER, RULES, options);
  const { coded } = openExplained(OWNER, model, x, shap);
  const { features } = model;
  const outputs = shap.baseValues.length;
  const { title, width = DEFAULT_WIDTH, maxFeatures = 12, maxDots = 400 } = given;
  const { output = defaultOutput(model, shap), measure = 'Effect on the raw output' } = given;
  checkIndex(OWNER, 'output', output, outputs);

  const effectsOf = (feature: number): number[] => shap.values.map((row) => row[output][feature]);
  const strengths = features.map((_, feature) => sum(effectsOf(feature).map(Math.abs)));
  const used = new Set<string>();
  const rows = descending(strengths)
    .slice(0, maxFeatures)
    .map((feature): Row => {
      const effects = effectsOf(feature);
      const sample = sampleRows(effects, maxDots);
      const values = sample.map((row) => effects[row]);
      const colours = coloursOf(
        features[feature],
        sample.map((row) => coded(row, feature)),
      );
      for (const colour of colours) used.add(colour);
      return {
        name: features[feature].name,
        values: [0, ...values],
        draw: ({ at }, y) => [
          line(at(0), y - ROW_HEIGHT / 2, at(0), y + ROW_HEIGHT / 2, RULE),
          swarm(values.map(at), colours, y),
        ],
      };
    });

  const chart = rowChart(rows, measure, width, ROW_HEIGHT);
  const ranks = ['Low value', 'Middle', 'High value'].map((name, index) => ({
    name,
    colour: ramp(index / 2),
  }));
  const unordered = UNORDERED.filter(({ colour }) => used.has(colour));
  const entries = [...(used.size > unordered.length ? ranks : []), ...unordered];
  const key = legend(entries, width, chart.height + 4);
  const count = shap.values.length;
  const note = [
    outputNote(model, shap, output, width),
    (count > maxDots ? 'Sample of ' : '') + formatCount(count, 'row'),
    rows.length < features.length &&
      `Top ${rows.length} of ${formatCount(features.length, 'feature')}`,
  ]
    .filter(Boolean)
    .join(' · ');
  const height = chart.height + key.height + 4;
  const content = [chart.content, key.content];
  return render({ name: 'SHAP summary', note, width, height, content }, title);
}
