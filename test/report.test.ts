// The page of --report, checked against figures that are worked out here from the model's predictions.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { nameFlags } from '../src/cli/wording.js';
import { randomStream } from '../src/core/random.js';
import * as library from '../src/index.js';
import { lacksBrowser, launch } from './browser/harness.mjs';
import { BIN, houses, scratchFolder } from './helpers/cli.js';
import { find, reader, texts } from './helpers/svg.js';

const { cwd, path, write, read, ok, json } = scratchFolder();
const range = (length) => [...Array(length).keys()];
const mean = (values) => values.reduce((a, b) => a + b, 0) / values.length;
const percent = (share) => `${Number((100 * share).toFixed(1))}%`;
const number = (text) => Number(text.replace('−', '-'));

const textOf = (html) =>
  html.replace(/<[^>]*>/g, '').replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));
const plots = (html, title) =>
  html.match(/<svg.*?<\/svg>/gs).filter((svg) => texts(svg, 'title')[0] === title);
/** The body of the first table after a heading, as [row][cell]. */
const tableUnder = (html, heading) =>
  html
    .slice(html.indexOf(`>${heading}</h`))
    .match(/<tbody>.*?<\/tbody>/s)[0]
    .match(/<tr>.*?<\/tr>/gs)
    .map((row) => row.match(/<t[dh].*?<\/t[dh]>/gs).map(textOf));
/** Maps each row's name in a chart to the number at its right. */
const amounts = (svg) =>
  Object.fromEntries(
    texts(svg, 'name').map((name, at) => [name.split(' ')[0], number(texts(svg, 'amount')[at])]),
  );

/** Saves a model and its rows, and returns the output and the page of `evaluate --report`. */
async function evaluate(name, model, x, y, flags = '') {
  write(`${name}.json`, JSON.stringify(model));
  write(
    `${name}.csv`,
    x.map((row, at) => ({ ...row, y: y[at] })),
  );
  const { stdout } = await ok(
    `evaluate ${name}.json ${name}.csv --target y --report ${name}.html${flags}`,
  );
  return { stdout, html: read(`${name}.html`) };
}

describe('a booster trained on awkward names', () => {
  const TARGET = `</title><script>alert(1)</script> it's $HOME`;
  const ID = `maxDepth  "the types option" \\ ${'of a very long name, '.repeat(4)}too`;
  const LABELS = { high: 'yes', low: '<img src=x onerror=alert(1)>' };
  const bin = (...words) => execFileSync(process.execPath, [BIN, ...words], { cwd, stdio: 'pipe' });
  /** Runs a command from the page in a real shell, with `npx tfjs-ensemble` standing for this build. */
  const inShell = (command) =>
    execFileSync('sh', ['-c', `npx() { shift; "$NODE" "$BIN" "$@"; }; ${command}`], {
      cwd,
      env: { ...process.env, NODE: process.execPath, BIN },
      stdio: 'pipe',
    });
  let [html, result, command] = [];
  beforeAll(() => {
    const rows = houses(400).map(({ grade, ...rest }, row) => ({
      'Unnamed: 0': row,
      [ID]: `key ${row}`,
      blank: null,
      ...rest,
      [TARGET]: LABELS[row % 9 === 0 ? 'high' : grade],
    }));
    write('odd names.csv', rows);
    const flags = '--drop price --learning-rate 0.5 --early-stopping-rounds 4 --seed 7 --json';
    const outputs = ['--out', 'odd.json', '--report', 'odd.html'];
    result = JSON.parse(
      bin('train', 'odd names.csv', '--target', TARGET, ...outputs, ...flags.split(' ')),
    );
    html = read('odd.html');
    command = textOf(html.match(/<pre.*<\/pre>/s)[0]);
  });

  test('gives a command that makes the same model file', () => {
    const model = read('odd.json');
    rmSync(path('odd.json'));
    inShell(command);
    expect(read('odd.json')).toBe(model);
  });

  test('lists the columns that were left out, and why', () => {
    expect(tableUnder(html, 'Columns left out')).toEqual([
      ['Unnamed: 0', expect.stringContaining('index')],
      [ID, 'with 400 distinct texts in 400 rows, it looks like an id'],
      ['blank', 'it is empty'],
      ['price', '--drop names it'],
    ]);
  });

  test('has names in its notes as the file spells them, with advice that works in a shell', () => {
    const note = html
      .match(/<li>.*?<\/li>/gs)
      .map(textOf)
      .find((text) => text.includes(`column "${ID}":`));
    const [, advice] = /pass (--types .*)\.$/.exec(note);
    const { features } = JSON.parse(inShell(`${command} --out id.json --report id.html ${advice}`));
    expect(features).toContain(ID);
  });

  test('marks the round that early stopping kept', () => {
    const [curve] = plots(html, 'Learning curve');
    const x = reader(curve, 'x');
    const lastRound = x(Number(/([\d.]+),[\d.]+$/.exec(find(curve, 'series')[0].d)[1]));
    expect([x(find(curve, 'best')[0].x1), lastRound].map(Math.round)).toEqual([
      result.trees,
      result.trees + 4,
    ]);
  });

  test('shows which way each category pushes, in log-odds', () => {
    // Kind b lowers the price, and so the odds of "yes".
    const [svg] = plots(html, 'Effects of kind');
    expect(
      Object.entries(amounts(svg))
        .filter(([, effect]) => effect < 0)
        .map(([kind]) => kind),
    ).toEqual(['b']);
    expect(texts(svg)).toEqual(expect.arrayContaining(['Class yes', 'Effect (log-odds)']));
    expect(plots(html, 'Calibration')).toHaveLength(1);
  });
});

test('importances find the signal of a class too rare to be predicted, here and in explain', async () => {
  const random = randomStream(0, 'rare');
  const x = range(8000).map(() => ({ signal: Number(random() < 0.1), noise: random() }));
  const y = x.map(({ signal }) => (signal && random() < 0.1 ? 'rare' : 'usual'));
  const model = await new library.LogisticRegression().fit(x, y);
  expect(new Set(await model.predict(x))).toEqual(new Set(['usual']));
  // Shuffling gives a row the signal of a row at random: the loss is the mixture of both values'.
  const lossWith = async (rows) => library.logLoss(y, await model.predictProba(rows));
  const [off, on] = await Promise.all(
    [0, 1].map((signal) => lossWith(x.map((row) => ({ ...row, signal })))),
  );
  const share = mean(x.map(({ signal }) => signal));
  const expected = share * on + (1 - share) * off - (await lossWith(x));

  const { html } = await evaluate('rare', model, x, y);
  const [svg] = plots(html, 'Feature importances');
  expect(texts(svg)).toContain('Rise in log loss (nats per row)');
  const { metric, importances } = await json('explain rare.json rare.csv --target y');
  expect(metric).toBe('logLoss');
  for (const found of [amounts(svg).signal, importances[0].importance])
    expect(Math.abs(found / expected - 1)).toBeLessThan(0.15);

  // The calibration plot is of the rare class too, though it is the first.
  const [calibration] = plots(html, 'Calibration');
  expect(texts(calibration)).toContain('Probability of class rare');
  const observed = reader(calibration, 'y')(find(calibration, 'bin')[0].cy);
  expect(observed).toBeCloseTo(0, 3);
});

describe('a forest of 26 classes', () => {
  const letters = range(26).map((k) => String.fromCharCode(65 + k));
  const x = range(260).map((row) => ({ code: row % 26, kind: row % 26 < 13 ? 'early' : 'late' }));
  const labels = x.map(({ code }) => letters[code]);
  // The model will be right, so these are its only confusions.
  const truth = labels.map((label, row) =>
    label === 'O' && row < 80 ? 'Q' : row === 8 ? 'J' : label,
  );
  let html;
  beforeAll(async () => {
    const forest = new library.RandomForestClassifier({ nEstimators: 5, bootstrap: false });
    ({ html } = await evaluate('letters', await forest.fit(x, labels), x, truth));
  });

  test('keeps every count of its matrix, and lists its commonest confusions', () => {
    const counts = letters.flatMap((a) =>
      letters.map((b) => truth.filter((label, row) => label === a && labels[row] === b).length),
    );
    expect(texts(plots(html, 'Confusion matrix')[0], 'count').map(Number)).toEqual(counts);
    expect(tableUnder(html, 'Commonest confusions')).toEqual([
      ['Q', 'O', '3', percent(3 / 13)],
      ['J', 'I', '1', percent(1 / 11)],
    ]);
  });

  test('explains every class, in probability', () => {
    const notes = plots(html, 'SHAP summary').map((svg) => texts(svg, 'desc')[0].split(' · ')[0]);
    expect(notes).toEqual(letters.map((letter) => `Class ${letter}`));
    const categories = plots(html, 'Effects of kind');
    expect(categories.map((svg) => amounts(svg).early > 0)).toEqual(range(26).map((k) => k < 13));
    expect(texts(categories[0])).toContain('Effect (probability)');
  });
});

describe('a regressor', () => {
  const rows = houses(4000);
  const x = rows.map(({ size, kind }) => ({ size, kind }));
  const y = rows.map(({ price }) => price);

  test('of quantiles shows their coverage, and keeps the worst misses in its scatter', async () => {
    const options = { loss: 'quantile', quantile: [0.1, 0.5, 0.9], nEstimators: 30 };
    const model = await new library.GradientBoostingRegressor(options).fit(x, y);
    const truth = y.map((value, row) => ({ 1234: 400, 2345: -300, 3456: 250 })[row] ?? value);
    const predicted = await model.predict(x);
    const inside = mean(
      predicted.map(([low, , high], row) => Number(low <= truth[row] && truth[row] <= high)),
    );
    const { stdout, html } = await evaluate('quantile', model, x, truth);

    for (const text of [stdout, textOf(html)])
      expect(text).toMatch(
        new RegExp(`${percent(inside)} of rows ?are inside their interval; the aim is 80%`),
      );
    expect(textOf(html)).toContain(
      `${mean(predicted.map(([low, , high]) => high - low)).toFixed(2)} units of y`,
    );
    expect(tableUnder(html, 'Coverage of each quantile').map((cells) => cells[2])).toEqual(
      range(3).map((k) =>
        percent(mean(truth.map((value, row) => Number(value <= predicted[row][k])))),
      ),
    );
    expect(find(plots(html, 'Intervals')[0], 'interval').length).toBeGreaterThan(90);
    expect(plots(html, 'Effects of kind').map((svg) => texts(svg, 'desc')[0])).toEqual(
      options.quantile.map((level) => `Quantile ${level}`),
    );

    const [scatter] = plots(html, 'Actual against predicted');
    const worst = find(scatter, 'miss').map(({ cy }) => Math.round(reader(scatter, 'y')(cy)));
    expect(worst.slice(0, 3).sort((a, b) => a - b)).toEqual([-300, 250, 400]);
    expect(find(scatter, 'circle').length).toBeLessThan(1600);
    const loss = library.pinball(truth, predicted, { quantile: options.quantile });
    expect(texts(plots(html, 'Learning curve')[0])).toContain(
      `Validation ${Number(loss.toPrecision(3))}`,
    );
  });

  test('that is automatic and conformal shows its leaderboard and its coverage', async () => {
    const part = (at) => [x, y].map((all) => all.slice(150 * at, 150 * (at + 1)));
    const auto = await new library.AutoRegressor({ effort: 'quick', cv: 2 }).fit(...part(0));
    const model = await library.conformalize(auto, ...part(1), { coverage: 0.7 });
    const [rest, truth] = part(2);
    const intervals = await model.predictInterval(rest);
    const { stdout, html } = await evaluate('auto', model, rest, truth, ' --json');
    expect(JSON.parse(stdout).coverage).toEqual({
      of: 'interval',
      wanted: 0.7,
      observed: expect.closeTo(
        mean(intervals.map(([low, high], row) => Number(low <= truth[row] && truth[row] <= high))),
        9,
      ),
      meanSize: expect.closeTo(mean(intervals.map(([low, high]) => high - low)), 6),
    });
    expect(
      tableUnder(html, 'Leaderboard').map((cells) => [
        cells[0],
        Number(cells[1]),
        Number(cells[2]),
      ]),
    ).toEqual(
      auto.leaderboard.map(({ name, score, weight }) => [
        name,
        expect.closeTo(score, 1),
        expect.closeTo(weight, 1),
      ]),
    );
  });

  test('with a log link says that its effects are logarithms', async () => {
    const counts = y.slice(0, 200).map((price) => Math.round(price + 60));
    const booster = new library.GradientBoostingRegressor({ loss: 'poisson', nEstimators: 3 });
    const { html } = await evaluate(
      'counts',
      await booster.fit(x.slice(0, 200), counts),
      x.slice(0, 200),
      counts,
    );
    expect(texts(plots(html, 'SHAP summary')[0])).toContain('Effect (natural log of y)');
  });
});

describe('a feature of many categories', () => {
  // Two common shops move the target by ±1. Each of 30 others has two rows, and moves it by ±5.
  const shops = range(600).map((row) => (row < 60 ? `rare${row % 30}` : ['up', 'down'][row % 2]));
  const x = shops.map((shop, row) => ({ shop, side: 'lr'[Math.floor(row / 2) % 2] }));
  const y = shops.map((_, row) => (row % 2 ? -1 : 1) * (row < 60 ? 5 : 1));

  test('draws the common ones, and lists the effect of every one', async () => {
    const tree = await new library.DecisionTreeRegressor().fit(x, y);
    const { html } = await evaluate('shops', tree, x, y);
    const bars = amounts(plots(html, 'Effects of shop')[0]);
    expect(Object.keys(bars)).toHaveLength(12);
    expect(bars).toMatchObject({ up: 1, down: -1 });
    const listed = tableUnder(html.replace('32 categories</summary>', '>List</h'), 'List');
    expect(Object.fromEntries(listed.map(([shop, , effect]) => [shop, number(effect)]))).toEqual(
      Object.fromEntries(shops.map((shop, row) => [shop, y[row]])),
    );
  });

  test('unfolds only the median of several quantiles', async () => {
    const options = { loss: 'quantile', quantile: [0.1, 0.5, 0.9], nEstimators: 3 };
    const model = await new library.GradientBoostingRegressor(options).fit(x, y);
    const { html } = await evaluate('folded', model, x, y);
    expect(html.match(/<details open.*?<\/b>/gs).map(textOf)).toEqual([
      'Towards a higher 0.5 quantile of "y".',
    ]);
  });
});

test('with one scored row, importances are gains, since a shuffle would change nothing', async () => {
  const x = range(20).map((size) => ({ size, flat: 1 }));
  const tree = await new library.DecisionTreeRegressor().fit(x, range(20));
  const { html } = await evaluate('one', tree, x.slice(0, 1), [0]);
  expect(amounts(plots(html, 'Feature importances')[0])).toEqual({ size: 1, flat: 0 });
});

test("a ranker's report is in NDCG", async () => {
  const rows = houses(300).map(({ size, noise }, row) => ({
    size,
    noise,
    query: Math.floor(row / 10),
    y: Math.floor(size / 25),
  }));
  write('queries.csv', rows);
  const { metrics } = await json(
    'train queries.csv --target y --group query --n-estimators 5 --out rank.json --report rank.html',
  );
  const html = read('rank.html');
  expect(texts(plots(html, 'Learning curve')[0])).toContain(
    `Validation ${Number(metrics.ndcg.model.toPrecision(3))}`,
  );
  const { size, noise } = amounts(plots(html, 'Feature importances')[0]);
  expect(size).toBeGreaterThan(Math.abs(noise) + 0.1);
  expect(texts(plots(html, 'SHAP summary')[0])).toContain('Effect (ranking score)');
});

test('an error names flags, but not in the name of a file', () => {
  const flags = new Map([['--max-depth', '--max-depth']]);
  expect(
    nameFlags('In 5" maxDepth (1).csv: "maxDepth" needs maxDepth.', flags, ['5" maxDepth (1).csv']),
  ).toBe('In 5" maxDepth (1).csv: "maxDepth" needs --max-depth.');
});

// These open the pages that the tests above have written.
describe.skipIf(lacksBrowser())('in a browser', () => {
  let browser;
  beforeAll(async () => {
    browser = await launch();
  });
  afterAll(() => browser?.close());

  test('the page shows names as text with their spaces, loads nothing and fits a phone', async () => {
    const page = await browser.newPage({ viewport: { width: 360, height: 700 } });
    const requests = [];
    page.on('request', (request) => requests.push(request.url()));
    for (const name of ['letters', 'auto', 'odd']) {
      await page.goto(pathToFileURL(path(`${name}.html`)).href);
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
    }
    expect(requests).toHaveLength(3);
    expect(await page.title()).toBe(`Predicting </title><script>alert(1)</script> it's $HOME`);
    expect(await page.locator('script, img').count()).toBe(0);
    expect(await page.locator('.schema').innerText()).toContain('<img src=x onerror=alert(1)>');
    expect(await page.locator('.notes').innerText()).toContain('maxDepth  "the types option"');
  });

  test('in print, every chart is shown, and lies whole on one page', async () => {
    // A4 inside its margins, in CSS pixels. Columns of that size break as pages do, and can be measured.
    const [width, height] = [688, 1016];
    const page = await browser.newPage({ viewport: { width, height } });
    await page.emulateMedia({ media: 'print' });
    await page.goto(pathToFileURL(path('letters.html')).href);
    const charts = await page.evaluate(
      ([width, height]) => {
        document.body.style.cssText = `height: ${height}px; columns: ${width}px; column-gap: 0; column-fill: auto`;
        return [...document.querySelectorAll('svg')].map((svg) => {
          const box = svg.closest('figure').getBoundingClientRect();
          const { left, right } = svg.getBoundingClientRect();
          const pages = [box.left + 1, box.right - 1, left + 1, right - 1].map((x) =>
            Math.floor(x / width),
          );
          return svg.checkVisibility() && new Set(pages).size === 1 && box.bottom <= height;
        });
      },
      [width, height],
    );
    expect(charts).toEqual(
      read('letters.html')
        .match(/<svg/g)
        .map(() => true),
    );
  });
});
