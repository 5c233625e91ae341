// The page around the report's sections: one file, with no script and nothing to fetch.
import { type Content, element } from '../../plot/svg.js';
import { styled, tag } from './markup.js';
import type { Report } from './report.js';
import { STYLE } from './style.js';

export function renderPage({ data, facts, notes }: Report, sections: Content): string {
  const title = `Predicting ${data.target}`;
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
    sections,
  );
  return `<!doctype html>\n${element('html', { lang: 'en' }, head, body).xml}\n`;
}
