// The report's markup. Every string goes through `element`, which escapes it.

import { formatCount, formatValue } from '../../plot/format.js';
import { type Content, element, type Markup } from '../../plot/svg.js';
import type { ColumnSummary } from '../../table/types.js';
import { beatsBaseline, METRIC_TITLES, type Score } from '../scores.js';
import { formatScore } from '../terminal.js';
import { flagOf } from '../wording.js';
import type { Figure, Report } from './figures.js';
import { STYLE } from './style.js';

const MAX_EXAMPLE = 40;

/** `element` self-closes an empty tag, which HTML forbids for these tags, so a space is added. */
const tag = (name: string, ...content: Content[]): Markup => element(name, {}, content, ' ');
const styled = (name: string, style: string, ...content: Content[]): Markup =>
  element(name, { class: style }, content, ' ');

function scoreCard(name: string, score: Score): Markup {
  const verdict = beatsBaseline(score) ? 'better' : 'no better';
  return styled(
    'div',
    'card',
    styled(
      'div',
      'muted',
      METRIC_TITLES[name],
      ` (${score.greaterIsBetter ? 'higher' : 'lower'} is better)`,
    ),
    styled('div', 'score', formatScore(score.model)),
    tag(
      'div',
      styled('b', verdict.replace(' ', '-'), verdict),
      `than the baseline's ${formatScore(score.baseline)}`,
    ),
  );
}

function valuesOf({ name, type, min, max, distinct, examples }: ColumnSummary): string {
  if (type !== 'category') {
    if (min === undefined || max === undefined || min > max) return '';
    return [min, max].map((value) => formatValue({ name, type }, value)).join(' to ');
  }
  const shown = examples
    .map(String)
    .map((text) => (text.length > MAX_EXAMPLE ? `${text.slice(0, MAX_EXAMPLE)}…` : text));
  const more = (distinct ?? 0) > shown.length ? ', …' : '';
  return `${formatCount(distinct ?? 0, 'category', 'categories')}: ${shown.join(', ')}${more}`;
}

function schemaTable({ data }: Report): Markup {
  const { table, target, weight, group } = data;
  const features = new Set(data.features.values());
  const rows = table.schema.map((column) => {
    const { name, type, missing } = column;
    const role = Object.entries({ target, weight, group }).find(([, each]) => each === name)?.[0];
    const mark = role ?? (!features.has(name) && 'left out');
    return tag(
      'tr',
      element('th', { scope: 'row' }, tag('bdi', name), mark && styled('span', 'role', mark)),
      tag('td', type),
      styled('td', missing > 0 ? 'count' : 'count muted', missing.toLocaleString('en')),
      styled('td', 'values', valuesOf(column)),
    );
  });
  const head = tag(
    'tr',
    tag('th', 'Column'),
    tag('th', 'Type'),
    styled('th', 'count', 'Missing'),
    tag('th', 'Values'),
  );
  return tag('table', tag('thead', head), tag('tbody', rows));
}

function settingOf(value: unknown): string {
  if (Array.isArray(value)) return value.map(settingOf).join(',');
  if (typeof value !== 'object' || value === null) return String(value);
  return 'task' in value ? (value as Report['model']).algorithm.name : JSON.stringify(value);
}

export function renderPage(report: Report, figures: readonly Figure[]): string {
  const { model, data, facts, notes, scored } = report;
  const title = `Predicting ${data.target}`;
  const settings = Object.entries(model.options).map(([option, value]) =>
    tag('code', `${flagOf(option)} ${settingOf(value)}`),
  );
  const head = tag(
    'head',
    element('meta', { charset: 'utf-8' }),
    element('meta', { name: 'viewport', content: 'width=device-width, initial-scale=1' }),
    element('meta', {
      'http-equiv': 'Content-Security-Policy',
      content: "default-src 'none'; style-src 'unsafe-inline'",
    }),
    element('title', {}, title),
    tag('style', { xml: STYLE }),
  );
  const body = tag(
    'body',
    tag('h1', title),
    tag(
      'dl',
      facts.map(([name, text]) => [tag('dt', name), tag('dd', text)]),
    ),
    notes.length > 0 &&
      styled(
        'ul',
        'notes',
        notes.map((note) => tag('li', note)),
      ),
    scored && [
      tag('h2', 'Scores'),
      styled(
        'div',
        'scores',
        Object.entries(scored.metrics).map(([name, score]) => scoreCard(name, score)),
      ),
    ],
    figures.length > 0 && [
      tag('h2', 'Plots'),
      styled(
        'div',
        'plots',
        figures.map(({ svg, caption }) =>
          styled('figure', 'card', { xml: svg }, styled('figcaption', 'muted', caption)),
        ),
      ),
    ],
    tag('h2', 'Columns as read'),
    styled('div', 'card', schemaTable(report)),
    tag('h2', 'Options'),
    styled('p', 'settings', settings),
  );
  return `<!doctype html>\n${element('html', { lang: 'en' }, head, body).xml}\n`;
}
