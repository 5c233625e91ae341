// A Vite plugin that serves and builds the README and docs/ as pages under manual/.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import MarkdownIt from 'markdown-it';

const ROOT = new URL('../../', import.meta.url);
const read = (path) => readFileSync(new URL(path, ROOT));
const publishedAs = (path) => `manual/${path.replace(/\.md$/, '.html')}`;

function listSources() {
  const docs = readdirSync(new URL('docs/', ROOT)).filter((name) => /\.(md|png|svg)$/.test(name));
  return ['README.md', 'CONTRIBUTING.md', ...docs.map((name) => `docs/${name}`)];
}

/** Gives headings GitHub's anchors, and points links at pages. Links to source code become text. */
function mendLinks(tokens, path, sources) {
  for (const [at, token] of tokens.entries()) {
    if (token.type === 'heading_open') {
      const words = tokens[at + 1].content.toLowerCase().replace(/[^\p{L}\d _-]/gu, '');
      token.attrSet('id', words.replaceAll(' ', '-'));
    }
    for (const link of token.children?.filter(({ type }) => type === 'link_open') ?? []) {
      const href = link.attrGet('href');
      if (/^(#|https?:)/.test(href)) continue;
      const isPublished = sources.includes(posix.join(posix.dirname(path), href.split('#')[0]));
      link.attrs = isPublished ? [['href', href.replace(/\.md(?=#|$)/, '.html')]] : [];
    }
  }
}

function render(path, sources) {
  if (!path.endsWith('.md')) return read(path);
  const markdown = new MarkdownIt();
  const tokens = markdown.parse(String(read(path)), {});
  mendLinks(tokens, path, sources);
  const home = path.includes('/') ? '../' : '';
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>tfjs-ensemble manual</title>
<style>${read('examples/playground/manual.css')}</style>
<nav><a href="${home}README.html">Manual</a> · <a href="${home}../">Playground</a></nav>
${markdown.renderer.render(tokens, markdown.options, {})}`;
}

const TYPES = { '.md': 'text/html', '.png': 'image/png', '.svg': 'image/svg+xml' };

export const manual = () => ({
  name: 'manual',
  configureServer({ middlewares }) {
    middlewares.use((request, response, next) => {
      const sources = listSources();
      const path = sources.find((source) => request.url === `/${publishedAs(source)}`);
      if (!path) return next();
      response.setHeader('content-type', TYPES[posix.extname(path)]);
      response.end(render(path, sources));
    });
  },
  generateBundle() {
    const sources = listSources();
    for (const path of sources)
      this.emitFile({ type: 'asset', fileName: publishedAs(path), source: render(path, sources) });
  },
});
