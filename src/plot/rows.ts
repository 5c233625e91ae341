// Charts with a named row for each feature or category.
import { integer, type Rules } from '../core/options.js';
import { AXIS_HEIGHT, drawXAxis, MARGIN, MEASURE_RULES, type MeasureOptions } from './frame.js';
import { label } from './label.js';
import { linearScale, type Scale } from './scale.js';
import { type Attributes, type Content, element } from './svg.js';
import { BOLD_WIDENING, textWidth } from './text.js';

export interface FeaturePlotOptions extends MeasureOptions {
  /** How many features to show. Default: 20 importances, 12 in a summary, 10 in a waterfall. */
  readonly maxFeatures?: number;
}

export const FEATURE_PLOT_RULES: Rules<FeaturePlotOptions> = {
  ...MEASURE_RULES,
  maxFeatures: integer(1),
};

export interface Row {
  readonly name: string;
  readonly suffix?: string;
  /** A number to write at the right edge. */
  readonly amount?: string;
  readonly bold?: boolean;
  /** The values that the x axis must cover. */
  readonly values: readonly number[];
  /** Draws the row, centred on the height `y`. `pitch` is the distance to the next row. */
  draw(x: Scale, y: number, pitch: number): Content;
}

const ROW_HEIGHT = 24;
/** Below this width, long names go above their rows. */
const NARROW = 480;
const NAME_HEIGHT = 15;
const GAP = 10;

export function rowChart(
  rows: readonly Row[],
  axisName: string,
  width: number,
  rowHeight = ROW_HEIGHT,
): { content: Content; width: number; height: number } {
  const widthOf = (text: (row: Row) => string): number =>
    rows.reduce(
      (most, row) => Math.max(most, textWidth(text(row)) * (row.bold ? BOLD_WIDENING : 1)),
      0,
    );
  const wanted = widthOf(({ name, suffix = '' }) => name + suffix);
  const isStacked = width < NARROW && wanted > 0.38 * width;
  const amountRoom = Math.min(
    widthOf(({ amount = '' }) => amount),
    0.25 * width,
  );
  const right = width - MARGIN - amountRoom - GAP;
  const room = isStacked ? right - MARGIN : Math.min(wanted, 0.38 * width);
  const x = linearScale(
    rows.flatMap(({ values }) => values),
    [isStacked ? MARGIN : MARGIN + room + GAP, right],
    { padding: 0.03 },
  );
  const pitch = rowHeight + (isStacked ? NAME_HEIGHT : 0);
  const bottom = rows.length * pitch;
  const among = rows.map(({ name }) => name);
  const content = [
    drawXAxis(x, axisName, bottom, width),
    rows.map(({ name, suffix, amount, bold, draw }, index) => {
      const y = (index + 1) * pitch - rowHeight / 2;
      const textY = isStacked ? index * pitch + NAME_HEIGHT / 2 + 2 : y;
      const nameStyle = { suffix, room, among, bold, attributes: { class: 'name' } };
      const amountStyle = { room: amountRoom, bold, attributes: { class: 'amount' } };
      return [
        draw(x, y, pitch),
        isStacked
          ? label(name, MARGIN, textY, nameStyle)
          : label(name, MARGIN + room, textY, { ...nameStyle, anchor: 'end' }),
        amount && label(amount, width - MARGIN, textY, { ...amountStyle, anchor: 'end' }),
      ];
    }),
  ];
  return { content, width, height: bottom + AXIS_HEIGHT };
}

/** Returns the indices that sort `sizes` in descending order, with NaN last. */
export function descending(sizes: readonly number[]): number[] {
  const keys = sizes.map((size) => (Number.isNaN(size) ? -Infinity : size));
  return [...keys.keys()].sort((a, b) => keys[b] - keys[a] || 0);
}

/** Draws a row's bar from 0 to `value`, centred on the height `y`. */
export function bar(at: Scale['at'], value: number, y: number, attributes: Attributes): Content {
  const place = {
    x: at(Math.min(value, 0)),
    y: y - 8,
    width: Math.abs(at(value) - at(0)),
    height: 16,
  };
  return element('rect', { class: attributes.class, ...place, ...attributes });
}
