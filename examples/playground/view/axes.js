import { svg } from './dom.js';
import { percent } from './format.js';

const MAX_LABEL = 7;

export const shareOf = ({ min, max }, value) => (value - min) / (max - min);

/** About five [value, label] pairs, at round numbers or at categories. */
function ticks({ min, max, categories }) {
  if (categories) {
    const every = Math.ceil(categories.length / 6);
    return categories
      .map((name, code) => [
        code,
        name.length > MAX_LABEL ? `${name.slice(0, MAX_LABEL - 1)}…` : name,
      ])
      .filter(([code]) => code % every === 0);
  }
  const rough = (max - min) / 6;
  const step = [1, 2, 5, 10]
    .map((factor) => factor * 10 ** Math.floor(Math.log10(rough)))
    .find((size) => size >= rough);
  const first = Math.ceil(min / step);
  const notation = Math.max(-min, max) >= 1e5 ? 'compact' : 'standard';
  return Array.from({ length: Math.floor(max / step) - first + 1 }, (_, index) => {
    const value = (first + index) * step;
    const style = { notation, maximumSignificantDigits: 6, useGrouping: false };
    return [value, value.toLocaleString('en', style)];
  });
}

/** Placed in percentages, so that a plot can be resized with no redrawing. */
export function axisLabels(across, up) {
  const below = ticks(across).map(([value, label]) =>
    svg('text', { x: percent(shareOf(across, value)), y: '100%', dy: 18, class: 'below' }, label),
  );
  const beside = ticks(up).map(([value, label]) =>
    svg('text', { x: -8, y: percent(1 - shareOf(up, value)), dy: 4, class: 'beside' }, label),
  );
  return [...below, ...beside];
}
