// What every plot has: the root element, a heading, and perhaps a legend and axes.
import { clamp } from '../core/math.js';
import { integer, type Rules, rule } from '../core/options.js';
import { GRID, MUTED } from './colours.js';
import type { Scale } from './scale.js';
import { type Content, element, line, tooltip } from './svg.js';
import { FONT_SIZE, LINE_HEIGHT, label, textWidth } from './text.js';

export interface PlotOptions {
  /** The heading. `''` draws none, and leaves the default as the accessible name. */
  readonly title?: string;
  /** In pixels. Default: 640. */
  readonly width?: number;
}

export const textRule = rule('a string', (value) => typeof value === 'string');
export const PLOT_RULES: Rules<PlotOptions> = { title: textRule, width: integer(240, 10_000) };

export const DEFAULT_WIDTH = 640;
export const MARGIN = 8;
/** Tick labels, and the axis's name under them. */
export const AXIS_HEIGHT = 42;
const SWATCH = 15;

export interface Drawing {
  /** The default heading. */
  readonly name: string;
  /** A line under the heading. */
  readonly note?: string;
  readonly width: number;
  readonly height: number;
  readonly content: Content;
}

/** There is no id and no style sheet, so any number of plots can share a page. */
export function render({ name, note, width, height, content }: Drawing, title = name): string {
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
    title && label(title, MARGIN, MARGIN + LINE_HEIGHT / 2, { room, bold: true }),
    note && label(note, MARGIN, noteTop + LINE_HEIGHT / 2, { room, attributes: MUTED }),
    element('g', { transform: `translate(0 ${top})` }, content),
  ).xml;
}

export interface LegendEntry {
  readonly name: string;
  readonly colour: string;
}

/** Entries flow in rows down from `top`. */
export function legend(
  entries: readonly LegendEntry[],
  width: number,
  top: number,
): { content: Content; height: number } {
  const room = Math.min(width - 2 * MARGIN - SWATCH, 280);
  let [x, rows] = [Infinity, 0];
  const content = entries.map(({ name, colour }) => {
    const length = SWATCH + Math.min(textWidth(name), room);
    if (x + length > width - MARGIN) [x, rows] = [MARGIN, rows + 1];
    const [left, y] = [x, top + (rows - 0.5) * LINE_HEIGHT];
    x += length + 12;
    return [
      element('rect', { x: left, y: y - 5, width: 10, height: 10, rx: 3, fill: colour }),
      label(name, left + SWATCH, y, { room }),
    ];
  });
  return { content, height: rows * LINE_HEIGHT };
}

/** Grid lines from 0 down to `bottom`, then `AXIS_HEIGHT` of labels. */
export function bottomAxis(scale: Scale, name: string, bottom: number, width: number): Content {
  const room = width - 2 * MARGIN;
  /** Labels at the ends move inwards to stay in view. */
  const centred = (text: string, x: number, y: number, className: string) => {
    const half = Math.min(textWidth(text), room) / 2;
    const middle = clamp(x, half, width - half);
    const attributes = { class: className, ...MUTED };
    const markup = label(text, middle, y, { anchor: 'middle', room, attributes });
    return { markup, left: middle - half, right: middle + half };
  };
  let taken = -Infinity;
  const ticks = scale.ticks.map(({ value, text }) => {
    const x = scale.at(value);
    const { markup, left, right } = centred(text, x, bottom + 13, 'x-tick');
    const isFree = left > taken + 2;
    if (isFree) taken = right;
    return [line(x, 0, x, bottom, GRID), isFree && markup];
  });
  const middle = (scale.at(-Infinity) + scale.at(Infinity)) / 2;
  return [ticks, centred(name, middle, bottom + 33, 'x-name').markup];
}

/** Reads upwards along the left edge, beside the heights from 0 to `bottom`. */
export function leftName(name: string, bottom: number): Content {
  const style = { anchor: 'middle', turn: 90, room: bottom, attributes: MUTED } as const;
  return label(name, MARGIN + FONT_SIZE / 2, bottom / 2, style);
}
