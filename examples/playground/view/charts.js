// Plots from the library, drawn at the width of their card so that the text keeps its size.
import { plotImportances, plotLearningCurve } from 'tfjs-ensemble/plot';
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

/** `draw(options)` returns SVG text. */
function showChart(id, draw) {
  drawings.set(byId(id), draw);
  resizes.observe(byId(id));
  redraw(byId(id));
}

export const clearCharts = () => drawings.clear();

export function showCurve(history, task, family) {
  // A booster reports its loss. The others report a score, and only on the held-out rows.
  const measures = family === 'boosting' ? ['Log loss', 'RMSE'] : ['Accuracy', 'R²'];
  const measure = measures[task === 'classification' ? 0 : 1];
  // A last round with no losses keeps the axis still while the curves grow.
  const rounds = [...history, { iteration: history.at(-1).total }];
  showChart('curve', (options) => plotLearningCurve(rounds, { ...options, measure }));
}

export function showImportances(importances) {
  byId('no-splits').hidden = importances.some(({ importance }) => importance > 0);
  showChart('importances', (options) =>
    plotImportances(importances, { ...options, maxFeatures: 12 }),
  );
}
