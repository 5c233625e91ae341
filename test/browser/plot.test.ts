// Awkward names and numbers, through a real XML parser and a real font.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { DecisionTreeClassifier } from '../../src/index.js';
import * as plot from '../../src/plot/index.js';
import { lacksBrowser, launch } from './harness.mjs';

const MARKUP = `</text><b a="1">&amp;'`;
const NAMES = [MARKUP, 'nul\0 half\ud800', 'WM'.repeat(600), 'a_long_name_'.repeat(6), ''];
const NUMBERS = {
  ordinary: (i) => Math.sin(i),
  zero: () => 0,
  constant: () => -7.5,
  tiny: (i) => i * 1e-310,
  huge: (i) => (i % 2 ? 1e305 : -1e305),
  close: (i) => 1e9 + i / 1000,
  broken: (i) => [NaN, Infinity, 1, -Infinity][i % 4],
};
const times = (length, make) => Array.from({ length }, (_, index) => make(index));

async function drawAll(number, width) {
  const labels = times(60, (i) => NAMES[i % 5] + (i % 30));
  const x = times(60, (i) => ({
    ...Object.fromEntries(NAMES.map((name, k) => [name, k % 2 ? NAMES[i % 5] : number(i + k)])),
    day: new Date(1.7e12 + i * 1e7),
  }));
  const model = await new DecisionTreeClassifier().fit(x, labels);
  const finite = (i) => (Number.isFinite(number(i)) ? number(i) : 0);
  const table = (rows, cell) => times(rows, (i) => times(30, (k) => cell(i + k)));
  const shap = {
    baseValues: times(30, finite),
    values: table(60, (i) => times(6, (k) => finite(i + k))),
  };
  const options = { width, title: MARKUP };
  const dependence = (feature, grid) =>
    plot.plotPartialDependence(model, { feature, grid, values: table(5, number) }, options);
  const importances = NAMES.map((feature, i) => ({
    feature,
    importance: number(i),
    std: number(1),
  }));
  const history = times(9, (i) => ({
    iteration: i + 1,
    train: number(i),
    validation: number(2 * i),
  }));
  return [
    plot.plotTree(model, { title: MARKUP, maxDepth: 6 }),
    plot.plotImportances(importances, options),
    plot.plotLearningCurve(history, { ...options, measure: NAMES[2] }),
    dependence(NAMES[1], NAMES),
    dependence(NAMES[2], times(5, number)),
    dependence(
      'day',
      times(5, (i) => 1.7e12 + i * 1e7),
    ),
    plot.plotShapSummary(model, x, shap, options),
    plot.plotShapCategories(model, x, shap, options),
    plot.plotCalibration(
      labels,
      table(60, (i) => Math.min(Math.abs(finite(i)), 1)),
      options,
    ),
    plot.plotShapWaterfall(model, x, shap, { ...options, row: 2 }),
    plot.plotConfusionMatrix(labels, labels.toReversed(), options),
    plot.plotConfusionMatrix(NAMES, NAMES, options),
    plot.plotRoc(labels, table(60, finite), options),
  ];
}

/** Runs in the page. */
function inspect(text) {
  const parsed = new DOMParser().parseFromString(text, 'image/svg+xml');
  const strangers = parsed.querySelectorAll(
    ':not(svg,title,desc,g,text,line,rect,circle,path), [id]',
  );
  document.body.innerHTML = text;
  const svg = document.body.firstChild;
  const frame = svg.getBoundingClientRect();
  const boxOf = (node) => node.getBoundingClientRect();
  const outside = [...svg.querySelectorAll('text,line,rect,circle,path:not([d=""])')].filter(
    (node) => {
      const { left, right, top, bottom, width } = boxOf(node);
      return (
        width > 0 &&
        Math.max(frame.left - left, right - frame.right, frame.top - top, bottom - frame.bottom) > 1
      );
    },
  );
  const labels = [...svg.querySelectorAll('text')].map((node) => [node, boxOf(node)]);
  const overlap = (a, b) =>
    Math.min(
      Math.min(a.right, b.right) - Math.max(a.left, b.left),
      Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top),
    );
  const touching = labels.filter(([, a], i) =>
    labels.slice(i + 1).some(([, b]) => overlap(a, b) > 2),
  );
  const show = (nodes) => [...nodes].map((node) => node.outerHTML.slice(0, 200));
  return {
    title: parsed.querySelector('svg > title')?.textContent,
    strangers: show(strangers),
    outside: show(outside),
    touching: show(touching.map(([node]) => node)),
  };
}

describe.skipIf(lacksBrowser())('plots are well formed, in their frame and legible', () => {
  let browser;
  let page;
  beforeAll(async () => {
    browser = await launch();
    page = await browser.newPage();
  });
  afterAll(() => browser?.close());

  test.each(Object.keys(NUMBERS))('with %s numbers', async (kind) => {
    for (const width of [240, 640]) {
      for (const svg of await drawAll(NUMBERS[kind], width)) {
        expect(svg).not.toMatch(/="[^"]*(NaN|Infinity|undefined)/);
        const clean = { title: MARKUP, strangers: [], outside: [], touching: [] };
        expect(await page.evaluate(inspect, svg)).toEqual(clean);
      }
    }
  });
});
