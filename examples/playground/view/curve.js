import { axisLabels, shareOf } from './axes.js';
import { byId, svg } from './dom.js';
import { formatNumber } from './format.js';

const SERIES = ['train', 'validation'];

/** `history` holds `{ iteration, total, train, validation }`. */
export function showCurve(history, measure) {
  const last = history.at(-1);
  byId('measure').textContent = `${measure} by round`;
  for (const name of SERIES)
    byId(`last-${name}`).textContent = last ? formatNumber(last[name]) : '';
  if (!last) return byId('curve').replaceChildren();

  const highest = Math.max(...history.flatMap((round) => SERIES.map((name) => round[name])));
  const across = { min: 0, max: last.total };
  const up = { min: 0, max: 1.05 * highest || 1 };
  const lines = SERIES.map((name) => {
    const places = history.map((round) => [
      shareOf(across, round.iteration),
      1 - shareOf(up, round[name]),
    ]);
    // The first point twice, so that a single round shows as a dot.
    return svg('polyline', { class: name, points: [places[0], ...places].join(' ') });
  });
  byId('curve').replaceChildren(
    ...axisLabels(across, up, { grid: true }),
    svg('svg', { viewBox: '0 0 1 1', preserveAspectRatio: 'none' }, ...lines),
  );
}
