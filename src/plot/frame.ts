// The parts that plots share: the root element, the heading, the legend and the axes.
import { clamp } from '../core/math.js';
import { integer, type Rules, rule } from '../core/options.js';
import { GRID, MUTED } from './colours.js';
import { label } from './label.js';
import type { Scale } from './scale.js';
import { type Content, element, line, tooltip } from './svg.js';
import { FONT_SIZE, LINE_HEIGHT, textWidth } from './text.js';

export interface PlotOptions {
  /** The heading. Default: the plot's name. `''` draws none, but keeps the accessible name. */
  readonly title?: string;
  /** The width in pixels, from 240 to 10,000. Default: 640, or 440 for `plotRoc` and `plotCalibration`. */
  readonly width?: number;
}

export interface MeasureOptions extends PlotOptions {
  /** The name of the axis of values, which is the place to give their unit. Default: a general name. */
  readonly measure?: string;
}

export const textRule = rule('a string', (value) => typeof value === 'string');
export const PLOT_RULES: Rules<PlotOptions> = { title: textRule, width: integer(240, 10_000) };
export const MEASURE_RULES: Rules<MeasureOptions> = { ...PLOT_RULES, measure: textRule };

export const DEFAULT_WIDTH = 640;
export const MARGIN = 8;
/** The pixels that the x axis takes: its tick labels, and its name under them. */
export const AXIS_HEIGHT = 42;
const SWATCH_WIDTH = 15;

export interface Drawing {
  /** The default heading. */
  readonly name: string;
  /** The headings of similar plots, which this one must still be told from if it is shortened. */
  readonly among?: readonly string[];
  /** A line under the heading. */
  readonly note?: string;
  readonly width: number;
  readonly height: number;
  readonly content: Content;
}

/** Returns the SVG text. It has no id and no style sheet, so many plots can share a page. */
export function render(
  { name, among, note, width, height, content }: Drawing,
  title = name,
): string {
  const room = width - 2 * MARGIN;
  const noteTop = MARGIN + (title ? LINE_HEIGHT : 0);
  const top = title || note ? noteTop + (note ? LINE_HEIGHT : 0) + 6 : MARGIN;
  const size = { width: Math.ceil(width), height: Math.ceil(top + height + MARGIN) };
  return element(
    'svg',
    {
      xmlns: 'http://www.w3.org/2000/svg',
      ...size,
      viewBox: `0 0 ${size.width} ${size.height}`,
      role: 'img',
      direction: 'ltr',
      fill: 'currentColor',
      'font-family': 'system-ui, sans-serif',
      'font-size': FONT_SIZE,
    },
    tooltip(title || name),
    note && element('desc', {}, note),
    title && label(title, MARGIN, MARGIN + LINE_HEIGHT / 2, { room, among, bold: true }),
    note && label(note, MARGIN, noteTop + LINE_HEIGHT / 2, { room, attributes: MUTED }),
    element('g', { transform: `translate(0 ${top})` }, content),
  ).xml;
}

export interface LegendEntry {
  readonly name: string;
  /** Text after the name, which is kept when the name is shortened. */
  readonly suffix?: string;
  readonly colour: string;
}

/** Draws a legend that starts at the height `top` and wraps its entries into rows. */
export function legend(
  entries: readonly LegendEntry[],
  width: number,
  top: number,
): { content: Content; height: number } {
  const room = Math.min(width - 2 * MARGIN - SWATCH_WIDTH, 280);
  const among = entries.map(({ name }) => name);
  let [x, rows] = [Infinity, 0];
  const content = entries.map(({ name, suffix = '', colour }) => {
    const length = SWATCH_WIDTH + Math.min(textWidth(name + suffix), room);
    if (x + length > width - MARGIN) [x, rows] = [MARGIN, rows + 1];
    const [left, y] = [x, top + (rows - 0.5) * LINE_HEIGHT];
    x += length + 12;
    return [
      element('rect', { x: left, y: y - 5, width: 10, height: 10, rx: 3, fill: colour }),
      label(name, left + SWATCH_WIDTH, y, { suffix, room, among }),
    ];
  });
  return { content, height: rows * LINE_HEIGHT };
}

/** Draws the x axis: grid lines from y = 0 to `bottom`, with `AXIS_HEIGHT` of labels below. */
export function drawXAxis(scale: Scale, name: string, bottom: number, width: number): Content {
  const room = width - 2 * MARGIN;
  /** Labels at the ends move inwards to stay in view. */
  const centred = (text: string, x: number, y: number, className: string) => {
    const half = Math.min(textWidth(text), room) / 2;
    const middle = clamp(x, half, width - half);
    const attributes = { class: className, ...MUTED };
    const markup = label(text, middle, y, { anchor: 'middle', room, attributes });
    return { markup, left: middle - half, right: middle + half };
  };
  let lastLabelEnd = -Infinity;
  const ticks = scale.ticks.map(({ value, text }) => {
    const x = scale.at(value);
    const { markup, left, right } = centred(text, x, bottom + 13, 'x-tick');
    const isFree = left > lastLabelEnd + 2;
    if (isFree) lastLabelEnd = right;
    return [line(x, 0, x, bottom, GRID), isFree && markup];
  });
  const middle = (scale.at(-Infinity) + scale.at(Infinity)) / 2;
  return [ticks, centred(name, middle, bottom + 33, 'x-name').markup];
}

/** Draws the y axis's name, rotated to read upwards and centred between y = 0 and `bottom`. */
export function yAxisName(name: string, bottom: number): Content {
  const style = { anchor: 'middle', rotation: 90, room: bottom, attributes: MUTED } as const;
  return label(name, MARGIN + FONT_SIZE / 2, bottom / 2, style);
}
