import { bar, byId, setText, tableRow } from './dom.js';
import { formatNumber, percent, quote } from './format.js';

/** As at the command line, a score on fewer rows than this is called rough. */
const FEW_ROWS = 50;

export function showScore({ score, baseline, guess }, { task, target, testRows }) {
  const classifies = task === 'classification';
  const full = classifies ? 1 : Math.max(score, baseline) || 1;
  for (const [id, value] of Object.entries({ score, baseline })) {
    setText(id, classifies ? percent(value) : formatNumber(value));
    byId(`${id}-bar`).replaceChildren(bar(value / full));
  }
  const metric = classifies ? 'Accuracy' : `RMSE in units of ${quote(target)}, lower is better`;
  setText('metric', testRows < FEW_ROWS ? `${metric}. Rough, on so few rows` : metric);
  setText('guess', `Always ${classifies ? quote(guess) : formatNumber(guess)}`);
}

export function showLeaderboard(leaderboard, { task }) {
  setText('leaderboard-metric', task === 'classification' ? 'Log loss' : 'RMSE');
  const rows = leaderboard.map(({ name, score, weight }) =>
    name === 'blend'
      ? tableRow('The blend (this model)', formatNumber(score), '')
      : tableRow(name, formatNumber(score), percent(weight)),
  );
  byId('leaderboard').replaceChildren(...rows);
}
