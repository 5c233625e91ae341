// The decision surface: predictions on a canvas, under the rows in SVG.
import { range } from 'd3-array';
import { scaleLinear } from 'd3-scale';
import { linearScale } from '../../../src/plot/scale.ts';
import { shorten } from '../../../src/plot/shorten.ts';
import { widest } from '../../../src/plot/text.ts';
import { classColours, valueColours } from './colours.js';
import { byId, html, svg } from './dom.js';
import { formatNumber } from './format.js';

/** In pixels. Ticks are chosen for the plot at its smallest, since it is resized with no redrawing. */
const AXIS_LENGTH = 250;
/** How many categories an axis names, and the pixels that each name may take. */
const CATEGORY_LABELS = { across: { count: 4, room: 64 }, up: { count: Infinity, room: 96 } };
/** The colours repeat after so many classes. */
const LEGEND_CLASSES = 32;

/** `{ value, text }` at round numbers, round dates or categories. A category's `title` is uncut. */
function ticks({ type, domain, categories }, direction) {
  if (!categories)
    return linearScale(domain, [0, AXIS_LENGTH], { kind: type, vertical: direction === 'up' })
      .ticks;
  const { count, room } = CATEGORY_LABELS[direction];
  const names = categories.map(String);
  return range(0, names.length, Math.max(1, Math.ceil(names.length / count))).map((value) => ({
    value,
    text: shorten(names[value], room, names),
    title: names[value],
  }));
}

const tickLabel = ({ text, title = text }, attributes) =>
  svg('text', attributes, text, svg('title', {}, title));

function legend({ classes, span }) {
  if (span) {
    const stops = range(9).map(valueColours([0, 8]));
    const ramp = html('i', {
      class: 'ramp',
      style: `background: linear-gradient(90deg, ${stops})`,
    });
    return [html('li', {}, formatNumber(span[0]), ramp, formatNumber(span[1]))];
  }
  const colourOf = classColours(classes);
  const entries = classes
    .slice(0, LEGEND_CLASSES)
    .map((label) => html('li', {}, html('i', { style: `background: ${colourOf(label)}` }), label));
  const more = classes.length - LEGEND_CLASSES;
  return more > 0 ? [...entries, html('li', {}, `and ${more} more`)] : entries;
}

function showLayout(layout) {
  const { axes, points, target, isSlice } = layout;
  const [across, up] = axes;
  // Places are percentages, so that the plot can be resized with no redrawing.
  const [x, y] = [
    scaleLinear(across.domain, ['0%', '100%']),
    scaleLinear(up.domain, ['100%', '0%']),
  ];
  byId('points').setAttribute(
    'aria-label',
    `Predicted ${target} over ${across.name} and ${up.name}`,
  );
  const upTicks = ticks(up, 'up');
  byId('plot').style.marginLeft = `${widest(upTicks.map(({ text }) => text)) + 8}px`;
  byId('points').replaceChildren(
    ...ticks(across, 'across').map((tick) =>
      tickLabel(tick, { x: x(tick.value), y: '100%', dy: 18, class: 'below' }),
    ),
    ...upTicks.map((tick) => tickLabel(tick, { x: -6, y: y(tick.value), dy: 4, class: 'beside' })),
    ...points.map((point) =>
      svg('circle', {
        cx: x(point.x),
        cy: y(point.y),
        r: 3,
        class: point.part,
        fill: point.colour,
      }),
    ),
  );
  const heldOut = html('li', {}, html('i', { class: 'ring' }), 'held out');
  byId('legend').replaceChildren(...legend(layout), heldOut);
  byId('slice-note').hidden = !isSlice;
}

export function showSurface({ image, layout }) {
  if (layout) showLayout(layout);
  const canvas = Object.assign(byId('surface'), { width: image.width, height: image.height });
  // This keeps the canvas on the CPU. One on the GPU blocks the page while a driver starts.
  canvas.getContext('2d', { willReadFrequently: true }).putImageData(image, 0, 0);
}
