// The same page in each browser: it trains, predicts and opens a report, and must agree with Node.
import { build } from 'vite';
import { beforeAll, describe, expect, test } from 'vitest';
import { GradientBoostingClassifier, RandomForestClassifier } from '../../src/index.js';
import { loadModelFile, readTable } from '../../src/node/index.js';
import { assertAllClose } from '../helpers/assert.js';
import { scratchFolder } from '../helpers/cli.js';
import { randomOf, range } from '../helpers/data.js';
import { RELEASE } from '../helpers/release.js';
import { bundle, lacksBrowser, launch, serve } from './harness.mjs';
import { lacks, visit } from './other-browsers.mjs';

const OPTIONS = {
  booster: { nEstimators: 20, threads: 2 },
  forest: { nEstimators: 10, threads: 2 },
};
const { cwd, path, write, ok } = scratchFolder();

let serving;
let expected;
beforeAll(async () => {
  const { normal } = randomOf(0);
  const rows = range(3000).map((row) => {
    const [age, income, city] = [normal(), normal(), ['Köln', 'Oslo', 'Lima'][row % 3]];
    const label = age + (city === 'Oslo' ? income : 0) + 0.3 * normal() > 0 ? 'yes' : 'no';
    return { age, income: row % 7 ? income : null, city, label };
  });
  write('rows.csv', rows);
  await ok('train rows.csv --target label --n-estimators 20 --out model.bin --report report.html');
  const { label, ...columns } = (await readTable(path('rows.csv'))).columns;
  const valuesOf = async (model) => (await model.predictMatrix({ columns })).data;
  const fitted = async (model) => valuesOf(await model.fit({ columns }, label));
  expected = {
    booster: await fitted(new GradientBoostingClassifier(OPTIONS.booster)),
    forest: await fitted(new RandomForestClassifier(OPTIONS.forest)),
    saved: await valuesOf(await loadModelFile(path('model.bin'))),
  };
  const script = `import { tour } from '/main.js';
    await fetch('/', { method: 'POST', body: JSON.stringify(await tour(${JSON.stringify(OPTIONS)})) });`;
  const files = {
    '/index.html': `<!doctype html><body><script type="module">${script}</script>`,
    '/main.js': await bundle(new URL('./tour-page.mjs', import.meta.url)),
  };
  await build({
    root: 'examples/playground',
    logLevel: 'error',
    build: { outDir: path('playground') },
  });
  serving = { files, folder: cwd, isolated: true };
});

async function inChromium() {
  const [server, browser] = await Promise.all([serve(serving), launch()]);
  await (await browser.newPage()).goto(server.url);
  return server.posted.finally(() => browser.close().finally(server.close));
}

for (const { name, agent, open, skip, tags } of [
  { name: 'Chromium', agent: /Chrome/, open: inChromium, skip: lacksBrowser() },
  { name: 'Firefox', agent: /Firefox/, skip: lacks('Firefox') },
  { name: 'WebKit', agent: /Version\/.*Safari/, skip: lacks('WebKit'), ...RELEASE },
])
  describe.skipIf(skip)(`in ${name} (see install-tools.sh)`, { tags }, () => {
    let results;
    beforeAll(async () => {
      results = await (open ? open() : visit(name, serving));
      expect(results.agent).toMatch(agent);
      expect(Object.values(results).filter((result) => result.error)).toEqual([]);
    }, 240_000);

    test.each([
      ['booster', 'booster'],
      ['forest', 'forest'],
      ['worker', 'booster'],
    ])('the %s trains the model that Node does', (step, model) => {
      const { engine, threads, values } = results[step];
      expect([engine, threads]).toEqual(['simd', 2]);
      assertAllClose(values, expected[model], 1e-6);
    });

    test('a model saved in Node predicts the same on the CPU and on WebGL', () => {
      const { host, webgl } = results.predict;
      assertAllClose(host, expected.saved, 1e-6);
      expect(webgl.kernelNames).toContain('EnsembleTraverse');
      assertAllClose(webgl.values, expected.saved, 1e-5);
    });

    test('the playground learns its first sample', () => {
      const { state, score } = results.playground;
      expect([state, Number.parseFloat(score) > 90]).toEqual(['trained', true]);
    });

    test.each(['desktop', 'phone'])('the report draws its charts whole on a %s', (size) => {
      const { title, overflow, charts } = results[size];
      expect([title, overflow]).toEqual(['Predicting label', 0]);
      expect(charts.map((chart) => chart.name)).toContain('Confusion matrix');
      expect(charts.filter(({ isDrawn, cut }) => !isDrawn || cut.length > 0)).toEqual([]);
    });
  });
