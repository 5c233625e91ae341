import { byId, html } from './dom.js';
import { formatSeconds, percent } from './format.js';

function idleNote({ isAvailable, isSoftware, device }) {
  if (isAvailable === false) return 'Unavailable in this browser';
  return isSoftware ? 'Software driver (not a GPU)' : (device ?? 'Ready');
}

/** `results` maps a backend to its `{ engine, fit, predict }`, or to a `{ note }`. */
export function showTimings(backends, results = new Map()) {
  const timeCell = (seconds, job) => {
    if (seconds === undefined) return html('td', {}, '–');
    const slowest = Math.max(...[...results.values()].map((result) => result[job] ?? 0));
    const bar = html('span', { style: `width: ${percent(seconds / slowest)}` });
    return html('td', {}, formatSeconds(seconds), html('div', { class: 'bar' }, bar));
  };
  const rows = backends.map((backend) => {
    const { engine, note, fit, predict } = results.get(backend) ?? {};
    return html(
      'tr',
      {},
      html('th', { scope: 'row' }, backend.name),
      html('td', { title: backend.device ?? '' }, engine ?? note ?? idleNote(backend)),
      timeCell(fit, 'fit'),
      timeCell(predict, 'predict'),
    );
  });
  byId('timings').replaceChildren(...rows);
}
