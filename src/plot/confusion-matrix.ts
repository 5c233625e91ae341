import { clamp, sum } from '../core/math.js';
import { checkOptions, type Rules } from '../core/options.js';
import type { Label, Target } from '../data/types.js';
import { CLASS_METRIC_RULES, type ClassMetricOptions } from '../metrics/inputs.js';
import { tabulate } from '../metrics/labels.js';
import { BLUE, GRID, MUTED } from './colours.js';
import { format, formatNumber } from './format.js';
import { DEFAULT_WIDTH, MARGIN, PLOT_RULES, type PlotOptions, render, yAxisName } from './frame.js';
import { label } from './label.js';
import { element, tooltip } from './svg.js';
import { FONT_SIZE, LINE_HEIGHT, textWidth, widest } from './text.js';

export interface ClassPlotOptions extends PlotOptions, ClassMetricOptions {}

export const CLASS_PLOT_RULES: Rules<ClassPlotOptions> = { ...PLOT_RULES, ...CLASS_METRIC_RULES };
const MAX_CELL = 140;
const MIN_WIDTH = 240;
/** The most pixels that a matrix takes unless it is given a width, and that a class's name takes. */
const MAX_WIDTH = 2400;
const MAX_NAME_WIDTH = 160;
const MIN_LABELLED_CELL = FONT_SIZE + 3;
/** The pixels on the left that are not the names of classes. */
const LEFT_PADDING = MARGIN + LINE_HEIGHT + 8;

const widestCount = (counts: readonly (readonly number[])[]): number =>
  widest([...new Set(counts.flat())].map((count) => formatNumber(count)));

/** The width at which every label and count is written, or `MAX_WIDTH` if that is less. */
export function legibleWidth(classes: readonly Label[], counts: readonly number[][]): number {
  const cell = Math.max(widestCount(counts) + 3, MIN_LABELLED_CELL + 3);
  const room = Math.min(widest(classes.map(String)), MAX_NAME_WIDTH);
  return Math.min(Math.ceil(LEFT_PADDING + room + cell * classes.length + MARGIN), MAX_WIDTH);
}

/**
 * Draws a confusion matrix. Each cell is shaded by its share of the true class. Without a `width`,
 * the matrix is as wide as its labels and counts need.
 *
 * @param yTrue The true label of each row.
 * @param yPred The predicted label of each row.
 * @param options The heading and width, the order of the classes, and row weights.
 * @returns SVG text.
 * @example
 * ```js
 * const svg = plotConfusionMatrix(y, await model.predict(x));
 * svg.slice(0, 4); // '<svg'
 * ```
 */
export function plotConfusionMatrix(
  yTrue: Target<Label | bigint>,
  yPred: Target<Label | bigint>,
  options: ClassPlotOptions = {},
): string {
  const given = checkOptions('plotConfusionMatrix', CLASS_PLOT_RULES, options);
  const { classes, counts } = tabulate(yTrue, yPred, given);
  const { title, width: maxWidth = Math.max(DEFAULT_WIDTH, legibleWidth(classes, counts)) } = given;
  const names = classes.map(String);
  const room = Math.min(widest(names), maxWidth / 3, MAX_NAME_WIDTH);
  const left = LEFT_PADDING + room;
  const cell = Math.min((maxWidth - MARGIN - left) / names.length, MAX_CELL);
  const side = cell * names.length;
  const isRotated = room > cell - 6;
  const labelsBottom = side + (isRotated ? room + 10 : LINE_HEIGHT + 4);
  const labelStep = Math.ceil(MIN_LABELLED_CELL / cell);
  const totals = counts.map(sum);
  // Write every count or none: writing only the short numbers would make small counts stand out.
  const showsCounts = labelStep === 1 && widestCount(counts) < cell - 2;
  const minOpacity = showsCounts ? 0.08 : 0.2;

  const cells = counts.map((row, truth) =>
    row.flatMap((count, predicted) => {
      if (!count && !showsCounts) return [];
      const [x, y, text] = [left + predicted * cell, truth * cell, formatNumber(count)];
      const place = { class: 'cell', x, y, width: Math.max(cell, 1), height: Math.max(cell, 1) };
      const shade = { fill: BLUE, 'fill-opacity': minOpacity + (0.67 * count) / totals[truth] };
      const description = `${names[truth]} predicted as ${names[predicted]}: ${text}`;
      const attributes = { class: 'count', 'fill-opacity': count ? undefined : 0.25 };
      return [
        count > 0 && element('rect', { ...place, ...shade }, tooltip(description)),
        showsCounts && label(text, x + cell / 2, y + cell / 2, { anchor: 'middle', attributes }),
      ];
    }),
  );
  const labels = names.map((name, index) => {
    const middle = (index + 0.5) * cell;
    return (
      index % labelStep === 0 && [
        label(name, left - 8, middle, { anchor: 'end', room, among: names }),
        isRotated
          ? label(name, left + middle, side + 8, {
              anchor: 'end',
              room,
              among: names,
              rotation: 90,
            })
          : label(name, left + middle, side + 13, { anchor: 'middle', room, among: names }),
      ]
    );
  });
  const border = { x: left, y: 0, width: side, height: side, fill: 'none', stroke: 'currentColor' };
  const content = [
    cells,
    element('rect', { ...border, ...GRID }),
    labels,
    yAxisName('True class', side),
    label('Predicted class', left + side / 2, labelsBottom + 10, {
      anchor: 'middle',
      attributes: MUTED,
    }),
  ];
  const accuracy = sum(counts.map((row, index) => row[index])) / sum(totals);
  const note = `Accuracy ${format('.1%')(accuracy)}`;
  const wanted = Math.max(left + side + MARGIN, 1.2 * textWidth(title ?? '') + 2 * MARGIN);
  const [width, height] = [clamp(wanted, MIN_WIDTH, maxWidth), labelsBottom + LINE_HEIGHT];
  return render({ name: 'Confusion matrix', note, width, height, content }, title);
}
