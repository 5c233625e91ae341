// The cards that show a model: while it trains, and once it has.
import { clearCharts, showCurve, showImportances } from './view/charts.js';
import { readAxes } from './view/controls.js';
import { byId, setText } from './view/dom.js';
import { showExplanation } from './view/explanation.js';
import { formatCount, formatSeconds, quote } from './view/format.js';
import { showLeaderboard, showScore } from './view/score.js';
import { snippetFor } from './view/snippet.js';
import { showSurface } from './view/surface.js';

/** The held-out row that is explained, counted from 0. */
let shownRow = 0;

/** Empties every element of the class `result`, so that nothing of an earlier model stays. */
export function clearResults() {
  clearCharts();
  for (const element of document.querySelectorAll('.result')) element.replaceChildren();
  byId('surface').width = 0;
  byId('progress').value = 0;
}

export function showProgress({ progress, history, scores, surface }, { problem, settings }) {
  if (surface) return showSurface(surface);
  const { iteration, total, member, fold } = progress;
  byId('progress').value = iteration / total;
  if (member)
    return setText('status', `Trying ${member}, fold ${fold}… Stop discards the whole ensemble.`);
  showCurve(history, problem.task, settings.family);
  showScore(scores, problem);
}

export async function redrawSurface(runner, { settings }) {
  const { family, backend } = settings;
  const isRough = backend.isSoftware || family === 'auto';
  showSurface(await runner.call('surface', { axes: readAxes(), isRough }));
}

/** Explains the chosen row, and puts it in the snippet. */
export async function showRow(runner, { problem, settings }) {
  // The last row stays while a number is half typed or out of range.
  if (byId('row').validity.valid) shownRow = byId('row').valueAsNumber - 1;
  const explained = await runner.call('explain', shownRow);
  showExplanation(explained, problem, settings.family);
  setText('snippet', snippetFor(explained.cells, problem, byId('runtime').value));
}

export async function showModel(runner, run, { scores, importances, leaderboard, history }) {
  const { problem, settings } = run;
  showScore(scores, problem);
  showImportances(importances);
  if (leaderboard) showLeaderboard(leaderboard, problem);
  else showCurve(history, problem.task, settings.family);
  byId('row').max = problem.testRows;
  if (!byId('row').validity.valid) byId('row').value = 1;
  await showRow(runner, run);
  await redrawSurface(runner, run);
  byId('progress').value = 1;
}

export function describeTraining(result, { problem, settings }) {
  const { leaderboard, history, earlyEnd, isUnderived, seconds, engine } = result;
  const work = leaderboard
    ? `and blended ${formatCount(leaderboard.length - 1, 'model')}`
    : formatCount(history.length, 'round');
  const sentences = [
    `Trained ${work} in ${formatSeconds(seconds)} on ${settings.backend.name}: ${engine}.`,
    earlyEnd && `It ended before round ${settings.rounds}, since ${earlyEnd}.`,
    isUnderived &&
      `So that ${quote(problem.datesAsCategory)} stays a category, no features such as a date's month were derived.`,
  ];
  return sentences.filter(Boolean).join(' ');
}
