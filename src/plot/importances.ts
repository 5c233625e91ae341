import { checkOptions, isRecord } from '../core/options.js';
import { BLUE, CORAL } from './colours.js';
import { formatCount, formatNumber } from './format.js';
import { DEFAULT_WIDTH, render } from './frame.js';
import { checkList, isNumber } from './inputs.js';
import {
  bar,
  descending,
  FEATURE_PLOT_RULES,
  type FeaturePlotOptions,
  type Row,
  rowChart,
} from './rows.js';
import { line } from './svg.js';

interface Importance {
  readonly feature: string;
  readonly importance: number;
  readonly std?: number;
}

function barRow({ feature, importance, std = 0 }: Importance): Row {
  const [low, high] = [importance - std, importance + std];
  return {
    name: feature,
    amount: formatNumber(importance),
    values: [0, importance, low, high],
    draw: ({ at }, y) =>
      Number.isFinite(importance) && [
        bar(at, importance, y, { class: 'importance', rx: 2, fill: importance < 0 ? CORAL : BLUE }),
        std > 0 && line(at(low), y, at(high), y, { class: 'spread', 'stroke-width': 1.5 }),
      ],
  };
}

/**
 * Draws feature importances as a bar chart, the largest first.
 *
 * @param importances A result of `featureImportances` or `permutationImportance`.
 * @param options The heading and width, the name of the axis, and how many features to show (default: 20).
 * @returns SVG text.
 * @example
 * ```js
 * const svg = plotImportances(featureImportances(model), { maxFeatures: 10 });
 * svg.slice(0, 4); // '<svg'
 * ```
 */
export function plotImportances(
  importances: readonly Importance[],
  options: FeaturePlotOptions = {},
): string {
  const given = checkOptions('plotImportances', FEATURE_PLOT_RULES, options);
  const { title, width = DEFAULT_WIDTH, maxFeatures = 20 } = given;
  checkList(
    'The importances of plotImportances',
    importances,
    '{ feature, importance }',
    (item) =>
      isRecord(item) &&
      typeof item.feature === 'string' &&
      [item.importance, item.std ?? 0].every(isNumber),
  );
  const rows = descending(importances.map(({ importance }) => importance))
    .slice(0, maxFeatures)
    .map((index) => barRow(importances[index]));
  const hasSpread = importances.some(({ std }) => std !== undefined);
  const { measure = hasSpread ? 'Importance ± standard deviation' : 'Importance' } = given;
  const chart = rowChart(rows, measure, width);
  const note =
    rows.length < importances.length
      ? `The top ${rows.length} of ${formatCount(importances.length, 'feature')}`
      : undefined;
  return render({ name: 'Feature importances', note, ...chart }, title);
}
