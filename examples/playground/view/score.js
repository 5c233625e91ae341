import { byId } from './dom.js';
import { formatNumber, percent } from './format.js';

export function showScore(task, { score, baseline, guess }) {
  const classifies = task === 'classification';
  const full = classifies ? 1 : Math.max(score, baseline) || 1;
  for (const [id, value] of Object.entries({ score, baseline })) {
    byId(id).textContent = classifies ? percent(value) : formatNumber(value);
    byId(`${id}-bar`).style.width = percent(value / full);
  }
  byId('metric').textContent = classifies ? 'Accuracy' : 'RMSE, lower is better';
  byId('guess').textContent = `Always ${classifies ? `“${guess}”` : formatNumber(guess)}`;
}

export function clearScore() {
  for (const id of ['score', 'baseline']) {
    byId(id).textContent = '–';
    byId(`${id}-bar`).style.width = 0;
  }
  byId('guess').textContent = 'A constant guess';
}
