import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { checkEstimatorFlags, createModel } from '../src/cli/estimator-flags.js';
import { checkFiles } from '../src/cli/files.js';
import { MODELS } from '../src/cli/flags.js';
import { defaultFraction, startSplit } from '../src/cli/split.js';
import { nameFlags } from '../src/cli/wording.js';
import { fromJSON, GradientBoostingRegressor } from '../src/index.js';
import { inferTask } from '../src/table/target.js';
import { houses, scratchFolder } from './helpers/cli.js';

const { cwd, path, run, ok, json, read, write } = scratchFolder();
const rows = houses(600);
const features = rows.map(({ size, kind, noise }) => ({ size, kind, noise }));
write('houses.csv', rows);
const PRICE = 'train houses.csv --target price --drop grade';
const mean = (values) => values.reduce((a, b) => a + b) / values.length;

describe.concurrent('train', () => {
  test('a model whose JSON is too long for Node is saved as binary, which predicts', async () => {
    const shortStrings = `const { from } = Buffer;
      Buffer.from = (text, ...rest) => (String(text).startsWith('{"format"') ? { length: 2 ** 40 } : from(text, ...rest));`;
    const { status, stderr } = await run(`${PRICE} --out long.json`, shortStrings);
    expect([status, existsSync(path('long.json'))]).toEqual([1, false]);
    expect(stderr).toContain('saved as long.json.bin');
    const { stdout } = await ok('predict long.json.bin houses.csv');
    expect(Math.abs(stdout.split('\n')[1] - rows[0].price)).toBeLessThan(10);
  });

  test("the model is the library's on the training rows, and the score is on the others", async () => {
    const result = await json(`${PRICE} --out a.json --seed 3 --early-stopping-rounds 3`);
    const isHeldOut = startSplit({ fraction: 0.2, seed: 3, stratify: false });
    const held = rows.map(() => isHeldOut(0));
    const part = (list, side) => list.filter((_, row) => held[row] === side);
    const prices = rows.map(({ price }) => price);
    const model = new GradientBoostingRegressor({ seed: 3, earlyStoppingRounds: 3 });
    await model.fit(part(features, false), part(prices, false));
    expect(JSON.parse(read('a.json'))).toEqual({
      ...JSON.parse(JSON.stringify(model)),
      reading: { decimal: '.', delimiter: ',' },
    });

    const [truth, predicted] = [part(prices, true), model.predictSync(part(features, true))];
    const rmse = (guess) => Math.sqrt(mean(truth.map((y, row) => (y - guess(row)) ** 2)));
    expect(result).toMatchObject({
      task: 'regression',
      engine: 'simd',
      rows: { heldOut: truth.length },
    });
    expect(result.metrics.rmse.model).toBeCloseTo(
      rmse((row) => predicted[row]),
      9,
    );
    expect(result.metrics.rmse.baseline).toBeCloseTo(
      rmse(() => mean(truth)),
      9,
    );
  });

  test('a stack with a linear member beats the baseline, with no word from tfjs', async () => {
    const model = 'stacking --estimators tree,linear --cv 2';
    const { stdout, stderr } = await ok(
      `train houses.csv --target grade --drop price --out s.json --json --model ${model}`,
    );
    expect(JSON.parse(stdout).metrics.accuracy.model).toBeGreaterThan(0.9);
    expect(stderr).toBe('');
  });

  test('ranks within --group, and holds out whole queries', async () => {
    write(
      'queries.csv',
      rows.map(({ size, noise }, row) => ({
        query: `q${row % 30}`,
        size,
        noise,
        relevance: Math.floor(size / 25),
      })),
    );
    const result = await json(
      'train queries.csv --target relevance --group query --out r.json --n-estimators 10',
    );
    expect(result).toMatchObject({ task: 'ranking', features: ['size', 'noise'] });
    expect([100, 120]).toContain(result.rows.heldOut);
    expect(result.metrics.ndcg.model).toBeGreaterThan(result.metrics.ndcg.baseline + 0.2);
  });

  test('says what it leaves out, and uses weights', async () => {
    const messy = rows.map((row, at) => ({
      RowId: at + 1,
      name: `n${at}`,
      size: row.size,
      w: at % 3,
      price: at < 6 ? 'NA' : row.price,
    }));
    write('messy.csv', messy);
    const { stderr } = await ok(
      'train messy.csv --target price --weight w --test-size 0 --out w.json --n-estimators 5',
    );
    expect(stderr).toMatch(
      /6 rows with no value in "price".*"RowId": it numbers.*"name".*looks like an id/s,
    );
    const kept = messy.slice(6).filter(({ w }) => w > 0);
    const model = await new GradientBoostingRegressor({ nEstimators: 5 }).fit(
      kept.map(({ size }) => ({ size })),
      kept.map(({ price }) => price),
      { sampleWeight: kept.map(({ w }) => w) },
    );
    expect(fromJSON(read('w.json')).predictSync(rows)).toEqual(model.predictSync(rows));
  });

  write('stray.csv', 'x,y\n1,2\n2,3\nabc,4\n5,6\n');
  write(
    'counts.csv',
    `x,y\n${rows.map((_, row) => `${row},${row === 300 ? -1 : row % 50 || ''}`).join('\n')}`,
  );
  test.for([
    ['houses.csv --target Prise --out e.json', /Did you mean "price"\?/],
    ['houses.csv --target price --out e.json --num-leaves 3', /Did you mean --max-leaves/],
    ['stray.csv --target y --out e.json', /"abc" at line 4.* --missing.* --types/],
    ['counts.csv --target y --out e.json --loss poisson --test-size 0', /line 302 of column "y"/],
  ])('train %s fails in one line', async ([line, message]) => {
    const { status, stdout, stderr } = await run(`train ${line}`);
    expect([status, stdout, existsSync(path('e.json'))]).toEqual([1, '', false]);
    expect(stderr.replace(/^note:.*\n/gm, '')).toMatch(/^error: .*\n$/);
    expect(stderr).toMatch(message);
  });

  /** Makes the bar's terminal, and sends Ctrl-C when the bar first says `label`. */
  const interruptAt = (label) => `
    process.stderr.isTTY = true;
    process.stderr.columns = 80;
    const write = process.stderr.write.bind(process.stderr);
    let sent = false;
    process.stderr.write = (text) => {
      if (!sent && text.includes('${label}')) { sent = true; process.emit('SIGINT', 'SIGINT'); }
      return write(text);
    };`;

  test('Ctrl-C leaves the old model and a checkpoint, which resumes to the same bytes', async () => {
    const line = `${PRICE} --subsample 0.7 --n-estimators 30 --out`;
    write('b.json', 'the old model');
    const stopped = await run(`${line} b.json`, interruptAt('Training'));
    expect(stopped.status).toBe(130);
    expect(stopped.stderr).toMatch(/Interrupted after round 1 of 30/);
    expect(read('b.json')).toBe('the old model');
    expect(fromJSON(read('b.json.checkpoint')).nTrees).toBe(1);

    expect((await run(`${line} b.json --resume --test-size 0.3`)).stderr).toMatch(/other rows/);
    await Promise.all([ok(`${line} b.json --resume`), ok(`${line} whole.json`)]);
    expect(read('b.json')).toBe(read('whole.json'));
    expect(existsSync(path('b.json.checkpoint'))).toBe(false);
  });

  test('a kill in the middle of a save leaves the old model', async () => {
    const killHalfWay = `
      import fs from 'node:fs/promises';
      import { syncBuiltinESMExports } from 'node:module';
      const { writeFile } = fs;
      fs.writeFile = async (file, [bytes]) => {
        await writeFile(file, bytes.subarray(0, 1000));
        process.kill(process.pid, 'SIGKILL');
      };
      syncBuiltinESMExports();`;
    write('k.json', 'the old model');
    expect((await run(`${PRICE} --out k.json`, killHalfWay)).signal).toBe('SIGKILL');
    expect(read('k.json')).toBe('the old model');
    const temporaries = readdirSync(cwd).filter((name) => name.endsWith('.tmp'));
    expect(temporaries.some((name) => existsSync(path(name)) && read(name).length === 1000)).toBe(
      true,
    );
  });
});

test('an output must be writable, and no other file', async () => {
  symlinkSync(path('houses.csv'), path('link.csv'));
  const check = (...names) =>
    checkFiles(
      [path('houses.csv')],
      Object.fromEntries(names.map((name, at) => [`--${at}`, path(name)])),
    );
  await check('new.json', 'new.html');
  await expect(check('link.csv')).rejects.toThrow('would overwrite an input');
  await expect(check('nowhere/new.json')).rejects.toThrow('there is no folder');
  await expect(check('.')).rejects.toThrow('it is not a file');
  await expect(check('new.json', 'new.json')).rejects.toThrow('--0 and --1 are both');
});

test('resuming in the round where patience ran out adds no round', async () => {
  const y = rows.map(({ noise }) => Math.sin(1e4 * noise));
  const model = new GradientBoostingRegressor({ earlyStoppingRounds: 1 });
  let last;
  await model.fit(features, y, {
    onProgress: () => {
      last = model.toJSON();
    },
  });
  const resumed = await model.clone().fit(features, y, { initModel: fromJSON(last) });
  expect(resumed.trainingInfo.history).toEqual([]);
  expect(resumed.toJSON()).toEqual(model.toJSON());
});

test('the split takes its share of each class and of each stretch of a sorted file', () => {
  for (const fraction of [0.01, 0.2, 0.35, 0.9]) {
    const isHeldOut = startSplit({ fraction, seed: 1, stratify: true });
    for (const [label, count] of [
      ['rare', 1],
      ['a', 1000],
      ['b', 300],
      ['a', 2000],
    ]) {
      const held = Array.from({ length: count }).filter(() => isHeldOut(label)).length;
      expect(Math.abs(held - fraction * count)).toBeLessThanOrEqual(2);
      expect(held).toBeLessThan(count);
    }
  }
  expect([1000, 1e7].map((count) => count * defaultFraction(count))).toEqual([200, 100_000]);
});

test.each([
  [{ type: 'category', distinct: 3 }, 'classification'],
  [{ type: 'number', whole: true, distinct: 10 }, 'classification'],
  [{ type: 'number', whole: true, distinct: 11 }, 'regression'],
  [{ type: 'number', whole: true }, 'regression'],
  [{ type: 'number', whole: false, distinct: 2 }, 'regression'],
])('a target like %j means %s', (column, task) => {
  expect(inferTask({ name: 'y', missing: 0, ...column }, 1000).task).toBe(task);
});

test('flags become options', () => {
  for (const name of MODELS) {
    for (const task of ['classification', 'regression'])
      expect(createModel(name, task, { seed: '7' })).toMatchObject({ task, options: { seed: 7 } });
  }
  const flags = {
    loss: 'quantile',
    quantile: '0.1,0.9',
    maxDepth: 'Infinity',
    maxFeatures: 'count=2',
    monotoneConstraints: 'a=1,b=-1',
    categoricalFeatures: '2024,zip',
    interactionConstraints: '[["a","b"]]',
  };
  expect(createModel('boosting', 'regression', flags).options).toMatchObject({
    quantile: [0.1, 0.9],
    maxDepth: Infinity,
    maxFeatures: { count: 2 },
    monotoneConstraints: { a: 1, b: -1 },
    categoricalFeatures: ['2024', 'zip'],
    interactionConstraints: [['a', 'b']],
  });
  expect(() => checkEstimatorFlags('boosting', undefined, { quantile: '0.3' })).toThrow(
    'needs loss',
  );
  const { options } = createModel('adaboost', 'classification', {
    maxDepth: '3',
    nEstimators: '9',
  });
  expect([options.nEstimators, options.estimator.options.maxDepth]).toEqual([9, 3]);
  expect(() => createModel('forest', 'regression', { learningRate: '1' })).toThrow(
    '--learning-rate does not apply to --model forest',
  );
  expect(() => createModel('tree', 'regression', { maxDepth: '' })).toThrow(
    '--max-depth must be an integer',
  );
});

test("messages name flags, and leave the user's text alone", () => {
  const message =
    'In maxDepth.csv: "the types option" needs the types option, Option maxDepth of Ridge, or the other option.';
  expect(nameFlags(message, new Map(['--types', '--max-depth'].map((flag) => [flag, flag])))).toBe(
    'In maxDepth.csv: "the types option" needs --types, --max-depth, or the other option.',
  );
});
