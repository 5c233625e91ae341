// Plots from the library, drawn at the width of their card so that the text keeps its size.
import { plotLearningCurve } from 'tfjs-ensemble/plot';
import { byId } from './dom.js';

const MIN_WIDTH = 240;
const drawings = new Map();

function redraw(holder) {
  const width = Math.max(holder.clientWidth, MIN_WIDTH);
  // Plots escape every name and label.
  holder.innerHTML = drawings.get(holder)?.({ width, title: '' }) ?? '';
}

// A plot changes its holder's height, which must not happen while sizes are being reported.
const resizes = new ResizeObserver((entries) =>
  requestAnimationFrame(() => {
    for (const { target } of entries) redraw(target);
  }),
);

/** `draw(options)` returns SVG text. Without it, the chart is cleared. */
export function showChart(id, draw) {
  drawings.set(byId(id), draw);
  resizes.observe(byId(id));
  redraw(byId(id));
}

export function showCurve(history, measure) {
  // A last round with no losses keeps the axis still while the curves grow.
  const rounds = [...history, { iteration: history.at(-1).total }];
  showChart('curve', (options) => plotLearningCurve(rounds, { ...options, measure }));
}
