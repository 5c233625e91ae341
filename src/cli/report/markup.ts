// The parts that the report's sections are built from. `element` escapes every string.
import { type Content, element, type Markup } from '../../plot/svg.js';

/** A plot's width in pixels: two plots fit across a desktop, and one is legible on a phone. */
export const PLOT_WIDTH = 400;

/** `element` self-closes an empty tag, which HTML does not allow, so an empty one gets an end tag. */
export function styled(name: string, style: string | undefined, ...content: Content[]): Markup {
  const { xml } = element(name, { class: style }, content);
  return { xml: xml.endsWith('/>') ? `${xml.slice(0, -2)}></${name}>` : xml };
}

export const tag = (name: string, ...content: Content[]): Markup =>
  styled(name, undefined, content);

export const section = (heading: string, ...content: Content[]): Markup =>
  tag('section', tag('h2', heading), ...content);

/** Lays out figures in two columns, or in one on a phone. */
export const grid = (...figures: Content[]): Markup => styled('div', 'plots', ...figures);

export const figure = (svg: string, caption: string, underPlot?: Content): Markup =>
  styled('figure', 'card', { xml: svg }, underPlot, tag('figcaption', caption));

/** A figure across both columns, which scrolls sideways where it would be too small to read. */
export const wideFigure = (svg: string, caption: string): Markup =>
  styled('figure', 'card wide', styled('div', 'scroll', { xml: svg }), tag('figcaption', caption));

/** A table whose columns from index `firstNumber` on hold numbers. */
export function table([head, ...rows]: readonly string[][], firstNumber = Infinity): Markup {
  const line = (name: string, cells: readonly string[]): Markup =>
    tag(
      'tr',
      cells.map((cell, at) => styled(name, at < firstNumber ? 'text' : 'count', cell)),
    );
  return tag(
    'table',
    tag('thead', line('th', head)),
    tag(
      'tbody',
      rows.map((row) => line('td', row)),
    ),
  );
}

export const tableFigure = (heading: string, content: Markup, caption: string): Markup =>
  styled('figure', 'card', tag('div', tag('h3', heading), content), tag('figcaption', caption));
