// The commands that take a saved model, and doctor.
import { existsSync, readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { openModel } from '../src/cli/open-model.js';
import { GradientBoostingClassifier, GradientBoostingRegressor } from '../src/index.js';
import { importOnnx } from '../src/interop/index.js';
import { houses, parseCsv, scratchFolder } from './helpers/cli.js';
import { madeModels } from './helpers/imports.mjs';

const { path, start, run, ok, json, read, write } = scratchFolder();
const rows = houses(300);
const features = rows.map(({ size, kind, noise }) => ({ size, kind, noise }));
const LABELS = { high: '=1+1', low: '<img src=x onerror=alert(1)>' };
const labels = rows.map(({ grade }) => LABELS[grade]);
const regressor = new GradientBoostingRegressor({ nEstimators: 20 });
const classifier = new GradientBoostingClassifier({ nEstimators: 5 });
write(
  'houses.csv',
  rows.map((row, at) => ({ ...row, id: ['007', '-5', '@a', '-1+2'][at % 4], grade: labels[at] })),
);

beforeAll(async () => {
  write(
    'price.json',
    JSON.stringify(
      await regressor.fit(
        features,
        rows.map(({ price }) => price),
      ),
    ),
  );
  write('grade.json', JSON.stringify(await classifier.fit(features, labels)));
});

describe.concurrent('with a saved model', () => {
  test('predict keeps ids and negative numbers as they are, and formulas as text', async () => {
    const { stdout, stderr } = await ok('predict price.json houses.csv --keep id');
    expect(parseCsv(stdout).map(({ prediction }) => prediction)).toEqual(
      await regressor.predict(rows),
    );
    expect(stdout).toMatch(/,-\d/);
    expect(
      parseCsv(stdout, false)
        .slice(0, 4)
        .map(({ id }) => id),
    ).toEqual(['007', '-5', "'@a", "'-1+2"]);
    expect(stderr).toBe('Predicted 300 rows on engine simd.\n');
  });

  test('predict finds features whose names are in another letter case', async () => {
    write('shouting.csv', read('houses.csv').replace('size,kind', 'SIZE,Kind'));
    const records = await json('predict price.json shouting.csv');
    expect(records.map(({ prediction }) => prediction)).toEqual(await regressor.predict(rows));
  });

  test('predict gives labels and probabilities', async () => {
    const [records] = await Promise.all([
      json('predict grade.json houses.csv --probabilities'),
      ok('predict grade.json houses.csv --out out.csv'),
    ]);
    const [predicted, probabilities] = [
      await classifier.predict(rows),
      await classifier.predictProba(rows),
    ];
    expect(records.map(Object.values)).toEqual(
      predicted.map((label, row) => [label, ...probabilities[row]]),
    );
    expect(parseCsv(read('out.csv')).map(({ prediction }) => prediction)).toEqual(
      predicted.map((label) => label.replace(/^=/, "'=")),
    );
  });

  test('predict ends quietly when its reader does', async () => {
    write('many.csv', `size,kind,noise\n${'1,a,0.5\n'.repeat(70_000)}`);
    const { child, done } = start('predict price.json many.csv');
    child.stdout.once('data', () => child.stdout.destroy());
    expect(await done).toMatchObject({ status: 0, stderr: '' });
  });

  test('evaluate gives weighted metrics beside the best constant', async () => {
    const { metrics } = await json('evaluate price.json houses.csv --target price --weight noise');
    const predicted = await regressor.predict(rows);
    const total = (term) => rows.reduce((sum, row, at) => sum + row.noise * term(row, at), 0);
    const mae = (guess) => total(({ price }, at) => Math.abs(price - guess(at))) / total(() => 1);
    expect(metrics.mae.model).toBeCloseTo(
      mae((at) => predicted[at]),
      9,
    );
    expect(metrics.mae.baseline).toBeCloseTo(
      Math.min(...rows.map(({ price }) => mae(() => price))),
      9,
    );
  });

  test('explain gives SHAP values that add up, and importances that find the signal', async () => {
    const [{ stdout }, gain, shuffled] = await Promise.all([
      ok('explain price.json houses.csv'),
      json('explain price.json'),
      json('explain grade.json houses.csv --target grade'),
    ]);
    const sums = parseCsv(stdout).map((line) => Object.values(line).reduce((a, b) => a + b));
    expect(sums).toEqual((await regressor.predict(rows)).map((value) => expect.closeTo(value, 3)));
    for (const { importances } of [gain, shuffled]) expect(importances[2].feature).toBe('noise');
  });

  test('convert writes ONNX that predicts the same', async () => {
    await ok('convert grade.json --out grade.onnx');
    const imported = importOnnx(readFileSync(path('grade.onnx')));
    expect(await imported.predict(features)).toEqual(await classifier.predict(features));
  });

  test("an unnamed model takes the file's columns in order", async () => {
    const x = rows.map(({ size, noise }) => [size, noise]);
    const model = await regressor.clone().fit(
      x,
      rows.map(({ price }) => price),
    );
    write('unnamed.json', JSON.stringify(model));
    const { stdout, stderr } = await ok(
      'predict unnamed.json houses.csv --drop kind,price,grade --keep id',
    );
    expect(parseCsv(stdout).map(({ prediction }) => prediction)).toEqual(await model.predict(x));
    expect(stderr).toContain('taken in order: "size", "noise"');
  });

  write('bad.csv', 'size,kind,noise,grade\n1,a,2,=1+1\n2,a,3,other\n');
  test.for([
    ['predict houses.csv price.json --out no.csv', /does not look like a model/],
    ['evaluate grade.json bad.csv --target grade', /line 3.*"other".*classes/],
  ])('%s fails in one line', async ([line, message]) => {
    const { status, stdout, stderr } = await run(line);
    expect([status, stdout, existsSync(path('no.csv'))]).toEqual([1, '', false]);
    expect(stderr).toMatch(/^error: .*\n$/);
    expect(stderr).toMatch(message);
  });

  test('doctor finds the backends that are installed, and no GPU in a software adapter', async () => {
    const { backends, gpu } = await json('doctor');
    expect(backends.filter(({ works }) => works).map(({ name }) => name)).toEqual(
      expect.arrayContaining(['cpu', 'wasm']),
    );
    for (const { works, remedy } of backends) expect(works || remedy).toBeTruthy();
    if (/lvp_icd/.test(process.env.VK_ICD_FILENAMES ?? ''))
      expect([backends[3].adapter.software, gpu]).toEqual([true, false]);
  });
});

test("other libraries' files are told apart by their contents", async () => {
  const kinds = new Map(
    madeModels()
      .filter(({ refused, name }) => !refused && !/ordered/.test(name))
      .map((each) => [`${each.name.split(' ')[0]} ${typeof each.file}`, each]),
  );
  for (const { name, file } of kinds.values()) {
    write('model', file);
    expect((await openModel(path('model'), {})).format).toBe(name.split('-')[0]);
  }
  expect(kinds.size).toBeGreaterThan(7);
  expect((await openModel('test/fixtures/onnx/tree.onnx', {})).format).toBe('onnx');
});
