import * as fs from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import * as tf from '@tensorflow/tfjs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import * as library from '../src/index.js';
import { loadModelFile, saveModelFile } from '../src/node/index.js';
import { lacksBrowser, openModule } from './browser/harness.mjs';
import { whyUnavailable } from './helpers/backends.js';
import { range } from './helpers/data.js';

const { GradientBoostingRegressor, loadModel, RandomForestRegressor, Ridge } = library;
const scratch = fs.mkdtempSync(join(tmpdir(), 'saving-'));
afterAll(() => fs.rmSync(scratch, { recursive: true }));

const x = range(600).map((row) => ({
  size: row % 7 === 0 ? null : Math.sin(row) / 3,
  huge: [-Infinity, -1.7e308, 1.7e308, Infinity][row % 4],
  kind: `é😀${row % 40}`,
}));
const y = x.map(({ size }, row) => (size ?? 5) + (row % 4) + Math.cos(row % 40));
const model = await new GradientBoostingRegressor({ nEstimators: 20 }).fit(x, y);
const text = JSON.stringify(model);
const coded = (code) => expect.objectContaining({ code });

async function artifactsOf(fitted) {
  let saved = null;
  await fitted.save(tf.io.withSaveHandler(async (artifacts) => (saved = artifacts)));
  return saved;
}

describe('save and loadModel', () => {
  test('keep every number exactly, in fewer bytes than the JSON', async () => {
    const artifacts = await artifactsOf(model);
    const loaded = await loadModel(tf.io.fromMemory(artifacts), { task: 'regression' });
    expect(text).toContain('Infinity');
    expect(loaded.toJSON()).toEqual(model.toJSON());
    expect(loaded.predictSync(x)).toEqual(model.predictSync(x));
    expect(artifacts.weightData.byteLength).toBeLessThan(0.7 * text.length);
  });

  test('keep nested members, and labels at the edge of each array type', async () => {
    const estimators = [new Ridge(), new RandomForestRegressor({ nEstimators: 3 })];
    const rows = x.map(({ size, kind }) => ({ size, kind }));
    const models = [await new library.StackingRegressor({ estimators }).fit(rows, y)];
    for (const edge of [127, 128, 256, -129, 32768, 65536, 2 ** 31, 2 ** 32, 2 ** 53 - 1, 'a']) {
      const labels = edge === 'a' ? ['a', 'b'] : [1, edge];
      models.push(await new library.DecisionTreeClassifier().fit([[0], [1]], labels));
    }
    for (const each of models) {
      const loaded = await loadModel(tf.io.fromMemory(await artifactsOf(each)));
      expect(loaded.toJSON()).toEqual(each.toJSON());
    }
  });

  test('refuse damaged and foreign artifacts', async () => {
    const good = await artifactsOf(model);
    const flipped = range(20).map((step) => {
      const bytes = new Uint8Array(good.weightData.slice(0));
      bytes[Math.floor((step / 19) * (bytes.length - 1))] ^= 1;
      return { weightData: bytes.buffer };
    });
    for (const change of [
      ...flipped,
      { weightData: good.weightData.slice(0, -1) },
      { weightData: undefined },
      { modelTopology: undefined },
      { modelTopology: { class_name: 'Sequential' } },
      { modelTopology: { ...good.modelTopology, outlineBytes: 5 } },
    ]) {
      const load = async () => ({ ...good, ...change });
      await expect(loadModel({ load })).rejects.toEqual(coded('INVALID_MODEL'));
    }
    await expect(loadModel(tf.io.fromMemory(good), { task: 'ranking' })).rejects.toThrow(/ranking/);
  });

  test('tell a lack of memory from damage', async () => {
    const good = await artifactsOf(model);
    const allocate = () => new ArrayBuffer(2 ** 52);
    const unpacking = Object.defineProperty({ ...good }, 'weightData', { get: allocate });
    for (const load of [async () => allocate(), async () => unpacking])
      await expect(loadModel({ load })).rejects.toEqual(coded('OUT_OF_MEMORY'));
  });

  test('refuse what is no location, and an unfitted model', async () => {
    for (const bad of [undefined, null, {}, '', 'model.json', 'nowhere://model']) {
      await expect(model.save(bad)).rejects.toEqual(coded('INVALID_OPTION'));
      await expect(loadModel(bad)).rejects.toEqual(coded('INVALID_OPTION'));
    }
    await expect(artifactsOf(new Ridge())).rejects.toEqual(coded('NOT_FITTED'));
  });

  test('work over http', async () => {
    let form = new FormData();
    const server = createServer(async (request, response) => {
      if (request.method === 'POST')
        form = await new Response(await buffer(request), { headers: request.headers }).formData();
      const file = form.get(request.url.split('/').pop());
      response.statusCode = file || request.method === 'POST' ? 200 : 404;
      response.end(file && Buffer.from(await file.arrayBuffer()));
    });
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    const url = `http://127.0.0.1:${server.address().port}`;
    try {
      await model.save(`${url}/upload`);
      expect(JSON.stringify(await loadModel(`${url}/model.json`))).toBe(text);
      await expect(loadModel(`${url}/absent.json`)).rejects.toThrow(/404/);
    } finally {
      server.close().closeAllConnections();
    }
  });

  test("work with tfjs-node's files", async ({ skip }) => {
    if (await whyUnavailable('tensorflow')) skip();
    await model.save(`file://${scratch}/saved`);
    expect(JSON.stringify(await loadModel(`file://${scratch}/saved/model.json`))).toBe(text);
  });
});

describe.skipIf(lacksBrowser())('in Chromium', () => {
  let browser = null;
  beforeAll(async () => {
    const { modelTopology, weightSpecs, weightData } = await artifactsOf(model);
    const weightsManifest = [{ paths: ['weights.bin'], weights: weightSpecs }];
    const files = {
      '/served/model.json': JSON.stringify({ modelTopology, weightsManifest }),
      '/served/weights.bin': Buffer.from(weightData),
    };
    browser = await openModule(new URL('browser/saving-page.mjs', import.meta.url), { files });
  }, 60_000);
  afterAll(() => browser?.close());

  test.each(['indexeddb', 'localstorage'])('%s keeps a model past a reload', async (scheme) => {
    await browser.call('save', text, `${scheme}://kept`);
    await browser.reload();
    expect(await browser.call('load', `${scheme}://kept`)).toBe(text);
    expect(await browser.call('load', `${scheme}://absent`)).toBe('INVALID_MODEL');
  });

  test('a relative URL loads', async () => {
    expect(await browser.call('load', 'served/model.json')).toBe(text);
  });

  test('downloads come back through browserFiles', async () => {
    const downloads = [];
    browser.page.on('download', (download) => downloads.push(download));
    await browser.call('save', text, 'downloads://mine');
    await expect.poll(() => downloads.length, { timeout: 20_000 }).toBe(2);
    const files = await Promise.all(
      downloads.map(async (each) => [
        each.suggestedFilename(),
        [...fs.readFileSync(await each.path())],
      ]),
    );
    files.sort();
    expect(await browser.call('loadFiles', files)).toBe(text);
    expect(await browser.call('loadFiles', files.slice(0, 1))).toBe('INVALID_MODEL');
  });
});

describe('saveModelFile and loadModelFile', () => {
  test('replace a file whole, through a link, keeping its permissions', async () => {
    const folder = fs.mkdtempSync(join(scratch, 'files-'));
    const [path, link] = [join(folder, 'model.json'), join(folder, 'link.json')];
    fs.writeFileSync(path, 'old', { mode: 0o600 });
    fs.symlinkSync(path, link);
    const reader = fs.openSync(path);
    await saveModelFile(model, link);
    expect(fs.readFileSync(reader, 'utf8')).toBe('old');
    fs.closeSync(reader);
    await expect(saveModelFile(new Ridge(), path)).rejects.toEqual(coded('NOT_FITTED'));
    await expect(saveModelFile(model, folder)).rejects.toThrow(/not a file/);
    await expect(saveModelFile(path, model)).rejects.toEqual(coded('INVALID_OPTION'));
    expect(fs.readFileSync(path, 'utf8')).toBe(text);
    expect(fs.statSync(path).mode & 0o777).toBe(0o600);
    expect(fs.readdirSync(folder)).toEqual(['link.json', 'model.json']);
    expect((await loadModelFile(link)).predictSync(x)).toEqual(model.predictSync(x));
  });

  test('write the binary form to a .bin file, which is known by its contents', async () => {
    const [path, renamed] = ['model.BIN', 'renamed'].map((name) => join(scratch, name));
    await saveModelFile(model, path);
    const bytes = fs.readFileSync(path);
    expect(bytes.length).toBeLessThan(0.7 * text.length);
    fs.renameSync(path, renamed);
    expect(JSON.stringify(await loadModelFile(renamed, { task: 'regression' }))).toBe(text);
    for (const length of [40, 1000, bytes.length - 1]) {
      fs.writeFileSync(path, bytes.subarray(0, length));
      await expect(loadModelFile(path)).rejects.toEqual(coded('INVALID_MODEL'));
    }
  });

  test('refuse a file that is cut short, or too large for Node', async () => {
    const path = join(scratch, 'cut.json');
    fs.writeFileSync(path, text.slice(0, -9));
    await expect(loadModelFile(path)).rejects.toThrow(/cut\.json.*cut short/);
    fs.truncateSync(path, 2 ** 31);
    await expect(loadModelFile(path)).rejects.toEqual(coded('LIMIT_EXCEEDED'));
  });
});
