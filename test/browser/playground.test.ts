import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gunzipSync } from 'node:zlib';
import type { Browser, Page } from 'playwright-core';
import { build, createServer } from 'vite';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { inVisitorWords } from '../../examples/playground/worker/wording.js';
import { fromJSON } from '../../src/index.js';
import { parseTable } from '../../src/table/index.js';
import { bundle, lacksBrowser, launch, serve } from './harness.mjs';

const csv = (header, rows, line) =>
  [header, ...Array.from({ length: rows }, (_, row) => line(row))].join('\n');

describe("a message in a visitor's words", () => {
  test.each([
    ['a,b\n1,x\n-,y\n2,z', {}, 'list it in the “Missing values” setting'],
    ['a,b\n$1,x\n€2,y', {}, 'or read the column as a category.'],
    ['a;b\n1.148;x', {}, 'Set the “Decimal mark” setting'],
    ['a,b\n01/02/2024,x', {}, 'Say which is first.'],
    ['a,b\n1.5,x', { decimal: ',' }, 'the “Decimal mark” setting says'],
    ['a,b\n1,2\n3', {}, 'set the “Separator” setting'],
    ['a,b\n1,2', { sheet: 'x' }, 'The “Sheet” setting does not apply'],
    ['a,b\n1,2', { encoding: 'x' }, 'The encoding must be a standard name'],
    ['the sheet option,the sheet option\n1,2', {}, '"the sheet option" twice'],
    ['maxDepth,maxDepth\n1,2', {}, 'Rename one, or leave both out.'],
  ])('for %j', async (text, options, expected) => {
    expect(await parseTable(Buffer.from(text), options).catch(inVisitorWords)).toContain(expected);
  });

  test("leaves out a parser's own words", async () => {
    const message = await parseTable('abc', { name: 'a.parquet' }).catch(inVisitorWords);
    expect(message).toBe('The file is damaged, cut short or not Parquet.');
  });

  test('never names a function', () => {
    expect(inVisitorWords(new Error('Use fitDataset.'))).toMatch(/^This failed with these data/);
  });
});

test('the development server has the manual', async () => {
  const cacheDir = mkdtempSync(join(tmpdir(), 'playground-cache-'));
  const server = await createServer({
    root: 'examples/playground',
    cacheDir,
    optimizeDeps: { noDiscovery: true },
    server: { port: 0, watch: null },
  });
  try {
    const [url] = (await server.listen()).resolvedUrls.local;
    const page = await (await fetch(`${url}manual/docs/playground.html`)).text();
    expect(page).toContain('<h1 id="the-playground">');
    expect(page).toContain('<a href="files.html#formats">');
  } finally {
    await server.close();
    rmSync(cacheDir, { recursive: true });
  }
});

describe.skipIf(lacksBrowser())('the playground', () => {
  const MARKUP = `<img src=x onerror=self.ran=1> it's \\ \${1} \`*/`;
  const LABELS = ['<u>low</u>', '<u>high</u>'];
  // Three rows in four are low, and the first column decides the level alone.
  const LEVELS = csv(`${MARKUP};__proto__;day;level`, 200, (row) => {
    const size = `${(row % 4 ? 1 : 5) + (row % 3)},${1234567 + row}`;
    return [size, 2016, `2024-03-${10 + (row % 7)}`, LABELS[row % 4 ? 0 : 1]].join(';');
  });
  let folder: string;
  let server: Awaited<ReturnType<typeof serve>>;
  let browser: Browser;
  let page: Page;

  const text = (selector) => page.textContent(selector);
  const settle = () => page.waitForSelector('body:is([data-state=trained], [data-state=empty])');
  const cellsOf = (id) =>
    page
      .locator(`#${id} tr`)
      .evaluateAll((rows) => rows.map(({ cells }) => [...cells].map((cell) => cell.textContent)));
  const types = () =>
    page.locator('#columns select').evaluateAll((menus) => menus.map(({ value }) => value));
  const toNumber = (shown) => Number(shown.replace('−', '-').replaceAll(',', ''));

  async function open(contents, name = 'my.csv') {
    await page.setInputFiles('#file', { name, mimeType: '', buffer: Buffer.from(contents) });
    await settle();
  }

  async function choose(selector, value) {
    await page.selectOption(selector, value);
    await settle();
  }

  async function press(name) {
    await page.getByRole('button', { name }).click();
    await settle();
  }

  async function downloadJson() {
    const saved = page.waitForEvent('download');
    await page.click('#download');
    return readFileSync(await (await saved).path(), 'utf8');
  }

  async function expectNoResults() {
    expect([await text('#score'), await text('#snippet'), await text('#waterfall')]).toEqual([
      '',
      '',
      '',
    ]);
    expect(await page.locator('.chart svg, #points *, section:visible').count()).toBe(0);
    expect(await page.isDisabled('#download')).toBe(true);
  }

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'playground-'));
    await build({ root: 'examples/playground', logLevel: 'error', build: { outDir: folder } });
    server = await serve({ folder, isolated: true });
    browser = await launch();
    page = await browser.newPage();
    page.setDefaultTimeout(90_000);
    await page.goto(server.url);
  }, 120_000);

  // The tests share a page, and so its worker, since starting one costs more than a small fit.
  beforeEach(async () => {
    if ((await page.inputValue('#family')) !== 'boosting') await choose('#family', 'boosting');
  });

  afterAll(async () => {
    await browser?.close();
    server?.close();
    rmSync(folder, { recursive: true });
  });

  test.each([
    ['boosting', 3],
    ['forest', 1],
  ])('keeps the rounds of a %s that is stopped, and says why it ended', async (family, trees) => {
    await page.fill('#rounds', '400');
    await page.selectOption('#family', family);
    await page.locator('#curve svg').waitFor();
    await press('Stop');
    const [, rounds] = /^Trained (\d+) round.*before round 400, since you pressed Stop/.exec(
      await text('#status'),
    );
    expect(fromJSON(await downloadJson()).nTrees).toBe(trees * Number(rounds));
    await page.uncheck('#slow');
    await page.fill('#rounds', '30');
    await settle();
    await page.check('#slow');
  });

  test('reads notation, dates and placeholders as the library does', async () => {
    const line = (row) =>
      `${99 + (row % 9)},06;${row === 9 ? 'NA' : 'Köln'};${row === 5 ? '-' : row % 4};2024-05-${10 + (row % 9)};1.${148 + (row % 20)}`;
    await open(Buffer.from(csv('area;city;floor;day;rent', 60, line), 'latin1'));
    await press('Read it as windows-1252');
    expect(await text('#error')).toContain('has "-" at line 7');
    await press('Treat “-” as missing');
    expect(await types()).toEqual(['number', 'category', 'number', 'date', 'number']);
    expect((await cellsOf('columns')).map((cells) => cells[2])).toEqual([
      '99.06 · 100.06 · 101.06',
      'Köln (1 missing)',
      '0 · 1 · 2 (1 missing)',
      '2024-05-10 · 2024-05-11 · 2024-05-12',
      'The target. 1148 · 1149 · 1150',
    ]);
    const json = JSON.parse(await downloadJson());
    expect(json.reading).toMatchObject({
      decimal: ',',
      missing: expect.arrayContaining(['-', 'NA']),
    });
    expect(JSON.stringify(json)).toContain('weekday(day)');

    await open(csv('fee,opens,price', 40, (row) => `7.1%,20:24,"$${230 + row},000"`));
    const values = (await cellsOf('waterfall')).map((cells) => cells[1]);
    expect(values).toEqual(['', '7.1%', '20:24:00', '']);
    expect(await text('#rows')).toBe(
      'Predicting “price” as a number: 32 rows to train on, 8 held out.',
    );
    expect(toNumber((await text('#guess')).replace('Always ', ''))).toBeGreaterThan(230_000);
  });

  test('names the unit of a target or a column that the reader converted', async () => {
    await open(csv('fee,lap', 60, (row) => `${row % 2 ? 7.5 : 2.5}%,1:${row % 2 ? 40 : 10}:00`));
    await choose('#task', 'regression');
    expect(await text('#guess')).toMatch(/^Always 1:2\d:\d\d/);
    expect(await text('#metric')).toContain('RMSE in milliseconds.');
    expect(await text('#outcome')).toMatch(/lap is 1:[14]0:00, and the model predicts 1:\d\d:/);
    expect(await text('#snippet')).toMatch(/"fee": 0\.0([27])5, \/\/ \1\.5%, in fractions/);
    expect(await text('#points .below title >> nth=0')).toBe('3%');
    await choose('#target', 'fee');
    expect(await text('#points .below title >> nth=0')).toBe('1:15:00');
    expect(await text('#legend li')).toBe('2.5%7.5%');
    expect(await text('#outcome')).toMatch(/fee is [27]\.5%, and the model predicts [27]\.\d+%/);
    expect(await text('#unit')).toContain('Effects are in fractions');
  });

  test('starts with a likely target, and says when the model is no better than a guess', async () => {
    await open(
      csv('1 1:1', 40, (row) => `${row % 2} 1:${row % 2} 2:${row % 3}`),
      'my.libsvm',
    );
    expect([await page.inputValue('#target'), await text('#score')]).toEqual(['target', '100.0%']);
    expect(await text('#metric')).not.toContain('No better');
    await open(csv('a,y,id', 40, (row) => `1,${row % 2},${row + 1}`));
    expect(await page.inputValue('#target')).toBe('y');
    expect(await text('#metric')).toContain('No better than a constant guess.');
    await choose('#target', 'id');
    expect(await text('#columns')).toContain('The target, but it numbers the rows.');
  });

  test('keeps dates that were made a category as one, and forgets that under other names', async () => {
    await open(csv('a,b,y', 60, (row) => `2024-03-1${row % 3},2024-04-1${row % 7},${row % 3}`));
    await choose('[aria-label="Type of a"]', 'category');
    for (const family of ['auto', 'boosting']) {
      await choose('#family', family);
      const { features } = fromJSON(await downloadJson());
      expect(features.map(({ type }) => type)).toEqual(['category', 'date']);
      expect(await text('#status')).toContain('So that “a” stays a category');
    }
    await page.click('#reading summary');
    await choose('[name=delimiter]', ';');
    expect(await page.locator('#target option').allTextContents()).toEqual(['a,b,y']);
  });

  test('gives distinct labels to the ticks of the decision surface', async () => {
    const line = (row) => `52.52000${row % 9},Department of ${row % 2 ? 'Law' : 'Art'},${row % 2}`;
    await open(csv('latitude,office,y', 40, line));
    for (const side of ['below', 'beside']) {
      const labels = await page
        .locator(`#points .${side}`)
        .evaluateAll((ticks) => ticks.map(({ firstChild }) => firstChild.textContent));
      expect(labels.length).toBeGreaterThan(1);
      expect(labels).toEqual([...new Set(labels)]);
    }
  });

  test('says that stopping the automatic ensemble keeps nothing', async () => {
    await open(LEVELS);
    await page.selectOption('#family', 'auto');
    // The page presses Stop itself, so that the fit cannot end first.
    await page.evaluate(`{
      const status = document.getElementById('status');
      const watch = new MutationObserver(() => {
        if (!status.textContent.includes('Stop discards')) return;
        watch.disconnect();
        document.getElementById('stop').click();
      });
      watch.observe(status, { childList: true });
      document.getElementById('train').click();
    }`);
    await settle();
    expect(await text('#status')).toContain('no model until it ends, so nothing was kept');
    await expectNoResults();
  });

  test('reads workbooks, Parquet and Arrow', async () => {
    const files = JSON.parse(gunzipSync(readFileSync('test/fixtures/tables/files.json.gz')));
    const openFixture = (name) => open(Buffer.from(files[name], 'base64'), name);
    for (const name of ['same pandas.xlsx', 'same polars-lz4.arrow', 'same polars-zstd.parquet']) {
      await openFixture(name);
      expect((await cellsOf('columns')).find(([column]) => column === 'x')[2]).toContain('0.25');
    }
    await openFixture('two sheets.xlsx');
    await press('Use the sheet “2024”');
    expect((await cellsOf('columns'))[0][2]).toBe('The target. 2');
  });

  test('leaves out an id, and lets the visitor take it in or change a type', async () => {
    await open(
      csv('customer_id,noise,y', 200, (row) => `${900 + 3 * row},${row % 5},${+(row >= 100)}`),
    );
    expect(await types()).toEqual(['out', 'number', 'number']);
    expect(await text('#columns')).toContain('Left out: it numbers the rows.');
    expect(Number.parseFloat(await text('#score'))).toBeLessThan(70);

    await choose('[aria-label="Type of customer_id"]', 'number');
    expect(Number.parseFloat(await text('#score'))).toBeGreaterThan(90);
    await choose('[aria-label="Type of noise"]', 'category');
    await choose('[aria-label="Type of customer_id"]', 'out');
    expect(fromJSON(await downloadJson()).features).toMatchObject([
      { name: 'noise', type: 'category' },
    ]);
  });

  test('leaves no results after a refused file, target, type or fit', async () => {
    await open(LEVELS);
    await choose('#target', 'day');
    await expectNoResults();
    expect(await text('#error p')).toMatch(/holds dates.*Choose another target/);
    await press('Predict “level”');
    expect(await text('#score')).toBe('100.0%');

    await choose('[aria-label="Type of level"]', 'number');
    await expectNoResults();
    await choose('[aria-label="Type of level"]', 'category');
    expect([await text('#score'), await text('#error')]).toEqual(['100.0%', '']);

    await page.evaluate((contents) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([contents], 'dropped.csv'));
      document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
    }, `${MARKUP},${MARKUP}\n1,2`);
    await settle();
    await expectNoResults();
    expect(await text('#error')).toMatch(/^dropped.csv.*<img src=x.*twice/);
    expect(await page.locator('#columns tr, #target option, img[src=x], u').count()).toBe(0);

    await open(csv('a,b', 40, (row) => `1,${row % 2}`));
    await choose('#family', 'adaboost');
    await expectNoResults();
    expect(await text('#error')).toMatch(/no better than chance.*Try deeper trees/);
  });

  test('says why AdaBoost ended early', async () => {
    await open(LEVELS);
    await choose('#family', 'adaboost');
    expect(await text('#status')).toMatch(/^Trained 1 round .*fits every training row/);
    await open(csv('a,y', 100, (row) => `${row % 3},${(row * 37) % 101}`));
    expect(await text('#status')).toContain('no better than chance');
    expect(await text('#unit')).toContain('median of its trees');
  });

  test("shows a row's values in full, and explains the class that is predicted", async () => {
    await open(LEVELS);
    expect(await page.locator('.figure').allTextContents()).toEqual(['100.0%', '75.0%']);
    // Classes are in ascending order: high is blue, on the right, and low is coral.
    const isBlue = await page.locator('#surface').evaluate((canvas) =>
      [0.1, 0.9].map((across) => {
        const { width, height } = canvas;
        const { data } = canvas.getContext('2d').getImageData(across * width, height / 2, 1, 1);
        return data[2] > data[0];
      }),
    );
    expect(isBlue).toEqual([false, true]);

    const model = fromJSON(await downloadJson());
    const explained = new Set();
    for (let row = 1; explained.size < 2; row++) {
      await page.fill('#row', String(row));
      await page.getByText(`Row ${row} of 40`).waitFor();
      const rows = await cellsOf('waterfall');
      const values = new Map(rows.map(([name, value]) => [name, value]));
      expect(values.get(MARKUP)).toMatch(/^\d\.1234\d{2,3}$/);
      expect([values.get('__proto__'), values.get('day').length]).toEqual(['2016', 10]);

      const size = Number(values.get(MARKUP));
      const level = LABELS[size < 5 ? 0 : 1];
      const x = [{ [MARKUP]: size, ['__proto__']: 2016, day: new Date(values.get('day')) }];
      const p = (await model.predictProba(x))[0][model.classes.indexOf(level)];
      expect(toNumber(rows.at(-1)[3])).toBeCloseTo(Math.log(p / (1 - p)), 2);
      expect(rows[1][3]).toMatch(/^\+/);
      expect(await text('#unit')).toContain(`A plus raises the log-odds of “${level}”`);
      explained.add(level);
    }
    expect(await page.locator('img[src=x], u').count()).toBe(0);

    const desktop = page.viewportSize();
    await page.setViewportSize({ width: 375, height: 700 });
    await page.waitForFunction("document.querySelector('#curve svg').getAttribute('width') < 375");
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(375);
    await page.setViewportSize(desktop);
  });

  test('gives snippets that run on the automatic ensemble, and a link to the manual', async () => {
    await open(LEVELS);
    await choose('#family', 'auto');
    const json = await downloadJson();
    const { leaderboard } = fromJSON(json);
    expect((await cellsOf('leaderboard')).map((cells) => toNumber(cells[1]))).toEqual(
      leaderboard.map(({ score }) => expect.closeTo(score, 3)),
    );
    const [, predicted, percent] = /predicts “(.*)” \((.*)%/.exec(await text('#outcome'));
    expect(toNumber((await cellsOf('waterfall')).at(-1)[3])).toBeCloseTo(Number(percent), 0);

    const project = join(folder, 'project');
    mkdirSync(join(project, 'node_modules'), { recursive: true });
    symlinkSync(process.cwd(), join(project, 'node_modules/tfjs-ensemble'));
    symlinkSync(
      join(process.cwd(), 'node_modules/@tensorflow'),
      join(project, 'node_modules/@tensorflow'),
    );
    writeFileSync(join(project, 'model.json'), json);
    const script = join(project, 'use.mjs');
    writeFileSync(script, await text('#snippet'));
    const output = execFileSync(process.execPath, [script], {
      cwd: project,
      encoding: 'utf8',
      stdio: 'pipe',
    });
    expect(output).toContain(`[ '${predicted}' ]`);

    await page.selectOption('#runtime', 'page');
    await page.getByText("loadModel('model.json')").waitFor();
    writeFileSync(script, await text('#snippet'));
    writeFileSync(join(project, 'use.js'), await bundle(pathToFileURL(script)));
    writeFileSync(
      join(project, 'index.html'),
      '<meta charset="utf-8"><script type="module" src="use.js"></script>',
    );
    const other = await browser.newPage();
    const logged = other.waitForEvent('console', {
      predicate: (message) => message.type() === 'log',
      timeout: 90_000,
    });
    await other.goto(`${server.url}project/`);
    expect(await (await logged).args()[0].jsonValue()).toEqual([predicted]);

    await other.goto(await page.locator('#manual').evaluate(({ href }) => href));
    await other.locator('a[href="docs/files.html"]').first().click();
    expect(await other.textContent('h1')).toBe(
      /^# (.*)/.exec(readFileSync('docs/files.md', 'utf8'))[1],
    );
    await other.close();
  });

  test('compares the backends, and asks before it runs a software driver', async () => {
    await open(LEVELS);
    await page.click('#compare');
    expect(await page.getByRole('dialog').textContent()).toContain('webgl and webgpu');
    await press("Don't run it");
    const [cpu, wasm, ...gpus] = await cellsOf('timings');
    expect([cpu[4], toNumber(wasm[4])]).toEqual(['–', expect.closeTo(0, 5)]);
    expect(await text('#agreement')).toContain(`predictions is ${wasm[4]}, in probability`);
    expect(gpus.map(([, note]) => note.slice(0, 7))).toEqual(['Not run', 'Not run']);

    await page.selectOption('#backend', 'webgl');
    await press("Don't run it");
    await expect.poll(() => page.inputValue('#backend')).toBe('cpu');
    expect(await text('#status')).toContain('on cpu');
  });

  test('says why a backend is missing', async () => {
    // The same workers, in a browser with no WebGPU.
    await page.route(/probe-.*\.js$/, async (route) => {
      const response = await route.fetch();
      const body = `delete WorkerNavigator.prototype.gpu;${await response.text()}`;
      await route.fulfill({ response, body });
    });
    await page.reload();
    await page.getByText('webgpu (unavailable)').waitFor({ state: 'attached' });
    expect((await cellsOf('timings'))[3][1]).toContain('This browser has no WebGPU');
  });
});
