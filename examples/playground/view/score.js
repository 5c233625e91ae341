import { bar, byId, setText, tableRow } from './dom.js';
import { formatEstimate, formatNumber, percent, quote, unitOf } from './format.js';

/** As at the command line, a score on fewer rows than this is called rough. */
const FEW_ROWS = 50;

export function showScore({ score, baseline, guess }, problem) {
  const { task, unit, testRows } = problem;
  const classifies = task === 'classification';
  const full = classifies ? 1 : Math.max(score, baseline) || 1;
  for (const [id, value] of Object.entries({ score, baseline })) {
    setText(id, classifies ? percent(value) : formatNumber(value));
    byId(`${id}-bar`).replaceChildren(bar(value / full));
  }
  const remarks = [
    classifies ? 'Accuracy.' : `RMSE in ${unitOf(problem)}. Lower is better.`,
    testRows < FEW_ROWS && 'Rough, on so few rows.',
    (classifies ? score <= baseline : score >= baseline) && 'No better than a constant guess.',
  ];
  setText('metric', remarks.filter(Boolean).join(' '));
  setText('guess', `Always ${(classifies ? quote : formatEstimate)(guess, unit)}`);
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
