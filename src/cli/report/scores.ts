// The sections of the scores, and of an automatic ensemble's leaderboard.
import { quoteName } from '../../core/errors.js';
import { formatPercent } from '../../plot/format.js';
import type { Content } from '../../plot/svg.js';
import { COVERED, type Coverage } from '../coverage.js';
import { leaderboardCells, leaderboardMetric, leaderboardOf } from '../leaderboard.js';
import { beatsBaseline, METRIC_TITLES, metricInSentence, type Score } from '../scores.js';
import { formatScore } from '../terminal.js';
import { section, styled, table, tag } from './markup.js';
import type { Report } from './report.js';
import { metricUnit, unitsOf } from './units.js';

const card = (title: string, value: string, unit: string, ...remark: Content[]): Content =>
  styled(
    'div',
    'card',
    styled('div', 'muted', title),
    tag('div', styled('span', 'score', value), styled('span', 'muted', ` ${unit}`)),
    tag('div', ...remark),
  );

function scoreCard(metric: string, score: Score, target: string): Content {
  const verdict = beatsBaseline(score) ? 'better' : 'no better';
  return card(
    `${METRIC_TITLES[metric]} (${score.greaterIsBetter ? 'higher' : 'lower'} is better)`,
    formatScore(score.model),
    metricUnit(metric, target),
    styled('b', verdict.replace(' ', '-'), verdict),
    ` than the baseline's ${formatScore(score.baseline)}`,
  );
}

function coverageCards({ of, wanted, observed, meanSize }: Coverage, target: string): Content {
  const [title, unit] =
    of === 'set'
      ? ['Mean size of a set', 'classes']
      : ['Mean width of an interval', unitsOf(target)];
  return [
    card(
      'Coverage',
      formatPercent(observed),
      'of rows',
      `${COVERED[of]}; the aim is ${formatPercent(wanted)}`,
    ),
    meanSize !== undefined &&
      card(title, formatScore(meanSize), unit, 'lower is better, at the same coverage'),
  ];
}

export function scoreSection({ scored, data: { target, weight } }: Report): Content {
  if (!scored) return undefined;
  const { metrics, coverage } = scored;
  const cards = Object.entries(metrics).map(([metric, score]) => scoreCard(metric, score, target));
  return section(
    'Scores',
    weight !== undefined &&
      styled(
        'p',
        'muted',
        `In every score and share of rows, a row counts by its weight in ${quoteName(weight)}.`,
      ),
    styled('div', 'scores', cards, coverage && coverageCards(coverage, target)),
  );
}

export function leaderboardSection({ model, data }: Report): Content {
  const entries = leaderboardOf(model);
  if (!entries) return undefined;
  const [, ...rows] = leaderboardCells(entries);
  const metric = leaderboardMetric(model);
  const head = ['Member', METRIC_TITLES[metric], 'Weight'];
  return section(
    'Leaderboard',
    styled(
      'p',
      'muted',
      `Each member's score is its ${metricInSentence(metric)} (${metricUnit(metric, data.target)}) out of fold, on the ` +
        "training rows, and the best is first. A weight is a member's share of the blend, which is the " +
        'model. Members with no weight were dropped.',
    ),
    styled('div', 'card leaderboard', table([head, ...rows], 1)),
  );
}
