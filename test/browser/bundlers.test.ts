// The packed library in a page, by each of the usual routes and with no configuration.
import { execFileSync } from 'node:child_process';
import {
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gunzipSync, gzipSync } from 'node:zlib';
import { build, createServer } from 'vite';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { GradientBoostingClassifier } from '../../src/index.js';
import { mixedData } from '../helpers/data.js';
import { madeModels } from '../helpers/imports.mjs';
import { bundle, lacksBrowser, launch, serve } from './harness.mjs';

const PAGE = '<!doctype html><script type="module" src="./main.js"></script>';
const TRAIN = `
  const x = Array.from({ length: 2000 }, (_, row) => ({ size: row % 100, kind: 'abc'[row % 3] }));
  const y = x.map(({ size, kind }) => (size > 50 && kind === 'a' ? 'yes' : 'no'));
  self.result = new GradientBoostingClassifier({ nEstimators: 20 }).fit(x, y).then((model) => {
    const { data, shape } = model.encode([{ size: 90, kind: 'a' }, { size: 90, kind: 'b' }]);
    return model.predictTensor(tf.tensor2d(data, shape)).argMax(1).array();
  });`;
const MODULE = `import * as tf from '@tensorflow/tfjs';
  import { GradientBoostingClassifier } from 'tfjs-ensemble';${TRAIN}`;

describe.skipIf(lacksBrowser())('the packed library', () => {
  let scratch;
  let browser;
  beforeAll(async () => {
    scratch = realpathSync(mkdtempSync(join(tmpdir(), 'tfjs-ensemble-')));
    const installed = join(scratch, 'node_modules/tfjs-ensemble');
    mkdirSync(installed, { recursive: true });
    const [{ filename }] = JSON.parse(
      execFileSync('npm', ['pack', '--ignore-scripts', '--json', '--pack-destination', scratch], {
        stdio: 'pipe',
      }),
    );
    execFileSync('tar', ['-xf', join(scratch, filename), '-C', installed, '--strip-components=1']);
    const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
    for (const name of ['@tensorflow', ...Object.keys(dependencies)]) {
      const link = join(scratch, 'node_modules', name);
      mkdirSync(join(link, '..'), { recursive: true });
      symlinkSync(realpathSync(join('node_modules', name)), link);
    }
    browser = await launch();
  }, 120_000);
  afterAll(async () => {
    await browser?.close();
    rmSync(scratch, { recursive: true, force: true });
  });

  function project(main) {
    const root = mkdtempSync(join(scratch, 'page-'));
    writeFileSync(join(root, 'index.html'), PAGE);
    writeFileSync(join(root, 'main.js'), main);
    return { root, configFile: false, logLevel: 'error' };
  }

  /** The page's `result`. Closes the server. */
  async function visit({ url, close }) {
    const page = await browser.newPage();
    try {
      const failure = new Promise((_, reject) => page.once('pageerror', reject));
      const result = page.goto(url, { timeout: 0 }).then(() => page.evaluate('self.result'));
      return await Promise.race([failure, result]);
    } finally {
      await page.close();
      await close();
    }
  }

  test("trains and predicts under Vite's development server", async () => {
    const server = await (await createServer(project(MODULE))).listen();
    expect(await visit({ url: server.resolvedUrls.local[0], close: server.close })).toEqual([1, 0]);
  });

  test('trains and predicts when built by Vite', async () => {
    const config = project(MODULE);
    await build(config);
    expect(await visit(await serve({ folder: join(config.root, 'dist') }))).toEqual([1, 0]);
  });

  test('trains and predicts when built by esbuild', async () => {
    const main = await bundle(pathToFileURL(join(project(MODULE).root, 'main.js')), {
      minify: true,
    });
    expect(await visit(await serve({ files: { '/index.html': PAGE, '/main.js': main } }))).toEqual([
      1, 0,
    ]);
  });

  test('imports UBJSON when built by esbuild, with no module of Node', async () => {
    const { file, rows, prediction } = madeModels().find(({ name }) => name.endsWith('UBJSON'));
    const { root } = project(`import { importXGBoost } from 'tfjs-ensemble/interop';
      self.result = importXGBoost(Uint8Array.from([${[...file]}])).predict(${JSON.stringify(rows)});`);
    const main = await bundle(pathToFileURL(join(root, 'main.js')));
    // This checkout has a polyfill of `util`, which a user's project may lack.
    expect(main).not.toMatch(/^\/\/ [^(\n]*node_modules\/util\/util\.js$/m);
    const server = await serve({ files: { '/index.html': PAGE, '/main.js': main } });
    expect(await visit(server)).toEqual(prediction.map((value) => expect.closeTo(value, 5)));
  });

  test('reads text, a workbook and Arrow when built by Vite', async () => {
    const files = JSON.parse(gunzipSync(readFileSync('test/fixtures/tables/files.json.gz')));
    const names = ['same pandas.xlsx', 'same polars-lz4.arrow', 'same polars-zstd.parquet'];
    const config = project(`import { parseTable } from 'tfjs-ensemble/table';
      const files = ${JSON.stringify(names.map((name) => [name, files[name]]))}.map(
        ([name, base64]) => new File([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], name),
      );
      self.result = Promise.all(['x;k\\n0;a\\n0,25;b', ...files].map(async (file) => (await parseTable(file)).columns.x[1]));`);
    await build(config);
    expect(await visit(await serve({ folder: join(config.root, 'dist') }))).toEqual([
      0.25, 0.25, 0.25, 0.25,
    ]);
  });

  test('trains and predicts from a script tag', async () => {
    const html = `<!doctype html>
      <script src="@tensorflow/tfjs/dist/tf.min.js"></script>
      <script src="tfjs-ensemble/dist/tfjs-ensemble.min.js"></script>
      <script>const { GradientBoostingClassifier } = tfEnsemble;${TRAIN}</script>`;
    const server = await serve({
      files: { '/index.html': html },
      folder: join(scratch, 'node_modules'),
    });
    expect(await visit(server)).toEqual([1, 0]);
  });

  test('adds at most 50 KB gzipped to a page that only loads a model and predicts', async () => {
    const { x, binary } = mixedData(200);
    const model = await new GradientBoostingClassifier({ nEstimators: 5 }).fit(x, binary);
    const files = {};
    await model.save({
      async save({ weightData, weightSpecs, ...rest }) {
        const weightsManifest = [{ paths: ['weights.bin'], weights: weightSpecs }];
        files['/model.json'] = JSON.stringify({ ...rest, weightsManifest });
        files['/weights.bin'] = Buffer.concat([weightData].flat().map((each) => Buffer.from(each)));
        return {};
      },
    });
    const tfjs = `import * as tf from '@tensorflow/tfjs-core';
      import '@tensorflow/tfjs-backend-webgl';
      self.tf = tf;`;
    const predicts = `import { loadModel } from 'tfjs-ensemble';
      self.result = loadModel(location.href + 'model.json').then((model) => model.predict(${JSON.stringify(x.slice(0, 20))}));`;
    const sizes = [];
    for (const main of [tfjs, tfjs + predicts]) {
      const config = project(main);
      await build(config);
      const folder = join(config.root, 'dist');
      const server = await serve({ folder, files });
      expect(await visit(server)).toEqual(
        main === tfjs ? undefined : model.predictSync(x.slice(0, 20)),
      );
      const scripts = server.requested.filter((path) => path.endsWith('.js'));
      sizes.push(
        scripts.reduce((sum, path) => sum + gzipSync(readFileSync(join(folder, path))).length, 0),
      );
    }
    console.log(`A page that predicts fetches ${sizes[1] - sizes[0]} more bytes, gzipped.`);
    expect(sizes[1] - sizes[0]).toBeLessThanOrEqual(50_000);
  });
});
