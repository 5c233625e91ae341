// The decision surface: predictions on a canvas, under the rows in SVG.
import { range } from 'd3-array';
import { format } from 'd3-format';
import { scaleLinear, scaleUtc } from 'd3-scale';
import { classColours, valueColours } from './colours.js';
import { byId, html, svg } from './dom.js';
import { formatNumber } from './format.js';

const TICKS = 5;
const MAX_LABEL = 8;
/** The colours repeat after so many classes. */
const LEGEND_CLASSES = 32;

/** [value, label] pairs, at round numbers, round dates or categories. */
function ticks({ type, domain, categories }, mostCategories) {
  if (categories) {
    const every = Math.max(1, Math.ceil(categories.length / mostCategories));
    return range(0, categories.length, every).map((at) => [at, String(categories[at])]);
  }
  const scale = (type === 'date' ? scaleUtc : scaleLinear)().domain(domain);
  const isLarge = Math.max(...domain.map(Math.abs)) >= 1e5;
  const label =
    type === 'date' ? scale.tickFormat() : isLarge ? format('~s') : scale.tickFormat(TICKS, '~f');
  return scale.ticks(TICKS).map((value) => [value, label(value)]);
}

function tickLabel(text, attributes) {
  const short = text.length > MAX_LABEL ? `${text.slice(0, MAX_LABEL - 1)}…` : text;
  return svg('text', attributes, short, svg('title', {}, text));
}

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
  byId('points').replaceChildren(
    ...ticks(across, TICKS).map(([value, text]) =>
      tickLabel(text, { x: x(value), y: '100%', dy: 18, class: 'below' }),
    ),
    ...ticks(up, Infinity).map(([value, text]) =>
      tickLabel(text, { x: -6, y: y(value), dy: 4, class: 'beside' }),
    ),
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
