import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { build } from 'vite';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { readCsv } from '../../examples/playground/data/csv.js';
import { fromJSON } from '../../src/index.js';
import { lacksBrowser, launch, serve } from './harness.mjs';

describe('the CSV reader', () => {
  const read = async (bytes) => Object.fromEntries(await readCsv(new File([bytes], 'my.csv')));

  test.each([
    ['commas', 'a,b,c\n1.5,2.25,"x, y"\n,-0.5,z\n'],
    ['tabs', 'a\tb\tc\n1.5\t2.25\tx, y\nNaN\t-5e-1\tz'],
    ['decimal commas', '\uFEFF\r\na;b;c\r\n1,5;2,25;x, y\r\n;;\r\n\r\nNA; -0,5;z\r\n'],
  ])('reads %s', async (_, text) => {
    expect(await read(text)).toEqual({ a: [1.5, null], b: [2.25, -0.5], c: ['x, y', 'z'] });
  });

  test.each([
    ['', 'needs a header'],
    ['a,a\n1,2', 'two columns called “a”'],
    ['a,b\n1,2\n3', '2 columns, but 1 in data row 2'],
    ['a,b\n1,"2\n3,4', 'quote in row 2'],
    [Buffer.from('a,b\n1,café', 'latin1'), 'not UTF-8'],
  ])('refuses %j', (bytes, message) => expect(read(bytes)).rejects.toThrow(message));
});

describe.skipIf(lacksBrowser())('the playground', () => {
  const MARKUP = '<img src=x onerror=self.ran=1>';
  const LABELS = ['<u>low</u>', '<u>high</u>'];
  // Three rows in four are low.
  const rows = Array.from({ length: 160 }, (_, row) => {
    const size = `${(row % 4 ? 1 : 5) + (row % 3)},${row % 10}`;
    return [size, row % 7 ? row % 5 : 'NA', LABELS[row % 4 ? 0 : 1]].join(';');
  });
  const CSV = `\uFEFF${MARKUP};noise;level\r\n\r\n${rows.join('\r\n')}\r\n`;
  let folder: string;
  let server: Awaited<ReturnType<typeof serve>>;
  let browser: Browser;
  let page: Page;

  const status = (text) => page.getByRole('status').filter({ hasText: text }).waitFor();
  const drop = (text) =>
    page.evaluate((text) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([text], 'my.csv'));
      document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
    }, text);

  async function downloadModel() {
    const saved = page.waitForEvent('download');
    await page.getByRole('button', { name: 'Download model' }).click();
    return fromJSON(readFileSync(await (await saved).path(), 'utf8'));
  }

  async function trainOnCsv() {
    await page.getByLabel('slow motion').uncheck();
    await drop(CSV);
    await page.getByText('120 rows to train on, 40 held out').waitFor();
    await status('Trained 100 rounds');
  }

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'playground-'));
    await build({ root: 'examples/playground', logLevel: 'error', build: { outDir: folder } });
    server = await serve({ folder, isolated: true });
    browser = await launch();
    page = await browser.newPage();
    page.setDefaultTimeout(90_000);
  }, 120_000);

  afterAll(async () => {
    await browser?.close();
    server?.close();
    rmSync(folder, { recursive: true });
  });

  test('opens training, and keeps the rounds of a fit that is stopped', async () => {
    await page.goto(server.url);
    await page.locator('#curve .series').first().waitFor({ state: 'attached' });
    await page.getByRole('button', { name: 'Stop' }).dispatchEvent('click');
    await status('Stopped after');
    const rounds = Number((await page.textContent('#status')).match(/\d+/)[0]);
    expect(rounds).toBeLessThan(100);
    expect((await downloadModel()).nTrees).toBe(3 * rounds);
  });

  test('goes from a dropped CSV to a model that predicts in Node', async () => {
    await page.goto(server.url);
    await trainOnCsv();
    expect(await page.textContent('#status')).toContain('on cpu: simd engine');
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

    const model = await downloadModel();
    expect(model.features.map(({ type }) => type)).toEqual(['number', 'number']);
    const unseen = [2.25, 6.75].map((size) => ({ [MARKUP]: size, noise: null }));
    expect(await model.predict(unseen)).toEqual(LABELS);
  });

  test('explains the model and a chosen row, at the width of a phone too', async () => {
    await page.goto(server.url);
    await trainOnCsv();
    const texts = (selector) => page.locator(selector).allTextContents();
    // The first column decides the level alone.
    expect(await texts('#importances .amount')).toEqual(['1', expect.stringMatching(/^0$|e-/)]);
    expect((await texts('#importances .name'))[1]).toBe('noise');

    const model = await downloadModel();
    const sizes = new Set();
    for (const row of [2, 17, 40]) {
      await page.getByLabel('Held-out row').fill(String(row));
      const [, size, noise] = (await texts('#waterfall .name')).map((name) =>
        name.split(' = ').at(-1),
      );
      const x = [{ [MARKUP]: Number(size), noise: Number(noise) }];
      const { data } = await model.predictMatrix(x, { output: 'raw' });
      const total = (await texts('#waterfall .amount')).at(-1).replace('−', '-');
      expect(Number(total)).toBeCloseTo(data[0], 1);
      const level = LABELS[size < 5 ? 0 : 1];
      expect(await page.textContent('#outcome')).toContain(`Row ${row} of 40: level is “${level}”`);
      sizes.add(size);
    }
    expect(sizes.size).toBeGreaterThan(1);
    await page.getByLabel('Held-out row').fill('41');
    expect(await page.textContent('#outcome')).toContain('Row 40 of 40');

    const desktop = page.viewportSize();
    await page.setViewportSize({ width: 375, height: 700 });
    await page.waitForFunction(
      "document.querySelector('#waterfall svg').getAttribute('width') < 375",
    );
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(375);
    await page.setViewportSize(desktop);
  });

  test('says when SHAP refuses a model', async () => {
    await page.goto(server.url);
    await trainOnCsv();
    await page.selectOption('#family', 'AdaBoost');
    await page.selectOption('#target', 'noise');
    await page.selectOption('#task', 'regression');
    await page.getByText(/Not for this model.*AdaBoostRegressor/).waitFor();
    expect(await page.locator('#waterfall svg').count()).toBe(0);
    expect(await page.textContent('#error')).toBe('');

    await page.selectOption('#family', 'Random forest');
    await page.locator('#waterfall svg').waitFor();
    expect(await page.textContent('#waterfall-refusal')).toBe('');
  });

  test('keeps names and labels as text, and a model through a bad file', async () => {
    await page.goto(server.url);
    await trainOnCsv();
    expect(await page.inputValue('#across')).toBe(MARKUP);
    expect(await page.textContent('#legend')).toContain(LABELS[0]);
    expect(await page.textContent('#guess')).toContain(LABELS[0]);

    await drop(`${MARKUP},${MARKUP}\n1,2`);
    await page
      .getByRole('alert')
      .filter({ hasText: `two columns called “${MARKUP}”` })
      .waitFor();
    expect(await page.locator('img[src=x], u').count()).toBe(0);
    expect(await page.evaluate('self.ran')).toBeUndefined();
    expect((await downloadModel()).classes).toEqual(LABELS.toReversed());
  });
});
