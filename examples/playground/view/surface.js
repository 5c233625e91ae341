// The decision surface: predictions on a canvas, under the rows in SVG.
import { range } from 'd3-array';
import { scaleLinear } from 'd3-scale';
import { linearScale } from '../../../src/plot/scale.ts';
import { shorten } from '../../../src/plot/shorten.ts';
import { widest } from '../../../src/plot/text.ts';
import { classColours, valueColours } from './colours.js';
import { byId, html, svg } from './dom.js';
import { formatCell, formatEstimate } from './format.js';

/** The plot's side on a phone, in pixels. Ticks are chosen for it, since a resize redraws nothing. */
const SIDE = 310;
/** The pixels that a category's name gets: at least, below the plot, and at most, beside it. */
const NAME_ROOM = { below: 64, beside: 96 };
/** The colours repeat after so many classes. */
const LEGEND_CLASSES = 32;

/** `{ value, text }` at round numbers, round dates or categories. A category's `title` is uncut. */
function ticks({ type, unit, domain, categories }, side, length) {
  const vertical = side === 'beside';
  if (!categories) {
    // Times are milliseconds, as dates are, so the same steps are round for both.
    const kind = unit === 'time' ? 'date' : type;
    return linearScale(domain, [0, length], { kind, vertical }).ticks.map(({ value, text }) => ({
      value,
      text: unit ? formatCell(value, unit) : text,
    }));
  }
  const room = NAME_ROOM[side];
  const names = categories.map(String);
  const every = vertical ? 1 : Math.ceil((names.length * room) / length);
  return range(0, names.length, Math.max(1, every)).map((value) => ({
    value,
    text: shorten(names[value], vertical ? room : (length * every) / names.length, names),
    title: names[value],
  }));
}

const tickLabel = ({ text, title = text }, attributes) =>
  svg('text', attributes, text, svg('title', {}, title));

function legend({ classes, span, unit }) {
  if (span) {
    const stops = range(9).map(valueColours([0, 8]));
    const ramp = html('i', {
      class: 'ramp',
      style: `background: linear-gradient(90deg, ${stops})`,
    });
    return [html('li', {}, formatEstimate(span[0], unit), ramp, formatEstimate(span[1], unit))];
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
  const upTicks = ticks(up, 'beside', SIDE);
  const margin = widest(upTicks.map(({ text }) => text)) + 8;
  const acrossTicks = ticks(across, 'below', SIDE - margin);
  // A label at the right end is centred on it, and the card's padding holds 16 pixels of that.
  const overhang = Math.max(4, widest(acrossTicks.map(({ text }) => text)) / 2 - 16);
  byId('plot').style.marginInline = `${margin}px ${overhang}px`;
  byId('points').replaceChildren(
    ...acrossTicks.map((tick) =>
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
