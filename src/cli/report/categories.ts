// The figures of which way each category pushes one output.
import { range, sort } from 'd3-array';
import { quoteName } from '../../core/errors.js';
import type { AnyModel } from '../../ensemble/rebuild.js';
import type { ShapValues } from '../../explain/shap.js';
import { formatCount, formatNumber, formatSigned } from '../../plot/format.js';
import { plotShapCategories } from '../../plot/index.js';
import { type Category, categoryEffects } from '../../plot/shap-categories.js';
import type { ExplainedRows } from '../../plot/shap-inputs.js';
import type { Content } from '../../plot/svg.js';
import type { Examples } from '../examples.js';
import { figure, PLOT_WIDTH, styled, table, tag } from './markup.js';

/** With this many bars, a plot is about as tall as the SHAP summary beside it. */
const MAX_BARS = 12;
const MAX_PLOTS = 11;
/** The plots, and the rows of the lists under them, that all outputs share. They keep the page near 1 MB. */
const ALL_PLOTS = 24;
const ALL_LISTED = 4000;

/** A sample of the scored rows, with its SHAP values. */
export interface Explained {
  readonly model: AnyModel;
  readonly xs: Examples['xs'];
  readonly coded: ExplainedRows['coded'];
  readonly shap: ShapValues;
  /** The name of an axis of effects, with their unit. */
  readonly measure: string;
  /** The number of outputs that get plots. */
  readonly shown: number;
}

/** A folded table of the first `most` categories, from the highest mean effect to the lowest. */
function categoryList(categories: readonly Category[], most: number): Content {
  const rows = categories
    .slice(0, most)
    .sort((a, b) => b.mean - a.mean)
    .map(({ name, effects, mean }) => [name, formatNumber(effects.length), formatSigned(mean)]);
  const which = rows.length < categories.length ? `the top ${formatNumber(rows.length)} of` : 'all';
  return styled(
    'details',
    'list',
    tag('summary', `List ${which} ${formatCount(categories.length, 'category', 'categories')}`),
    table([['Category', 'Rows', 'Mean'], ...rows], 1),
  );
}

/** `names` are the category features, strongest first. Each gets a plot, until the rest share the last. */
export function categoryFigures(
  { model, xs, coded, shap, measure, shown }: Explained,
  output: number,
  names: readonly string[],
  direction: string,
): Content[] {
  const plots = Math.min(Math.ceil(ALL_PLOTS / shown), MAX_PLOTS, names.length);
  const listed = Math.floor(ALL_LISTED / shown / plots);
  const options = { width: PLOT_WIDTH, output, measure, maxCategories: MAX_BARS };
  const groups = range(plots).map((at) => {
    const features = names.slice(at, at < plots - 1 ? at + 1 : undefined);
    const categories = categoryEffects(model, coded, shap, output, features);
    return { features, categories, isCut: categories.length > MAX_BARS };
  });
  // The full plots go first, so that a short plot seldom has a tall one beside it.
  return sort(groups, ({ isCut }) => !isCut).map(({ features, categories, isCut }) =>
    figure(
      plotShapCategories(model, xs, shap, { ...options, features }),
      `A bar is the mean effect of a category${features.length > 1 ? '' : ` of ${quoteName(features[0])}`}, ` +
        `and a line is its range over the rows. ${direction}` +
        (isCut ? ' The top categories have the largest total effect.' : ''),
      isCut && listed > MAX_BARS && categoryList(categories, listed),
    ),
  );
}
