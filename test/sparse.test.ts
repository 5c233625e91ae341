// Compressed sparse rows, held to the models that their dense form gives.
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import * as library from '../src/index.js';
import { readLibsvm } from '../src/node/index.js';
import { assertAllClose } from './helpers/assert.js';
import { parseCsv, scratchFolder } from './helpers/cli.js';
import { lossOf, randomOf, range, total } from './helpers/data.js';

const { GradientBoostingClassifier, GradientBoostingRegressor } = library;
const { path, write, ok } = scratchFolder();

function toSparse(rows, width = rows[0].length) {
  const x = { indptr: [0], indices: [], data: [], shape: [rows.length, width] };
  for (const row of rows) {
    // The entries of a row may come in any order.
    for (const column of range(row.length).reverse()) {
      if (row[column] === 0) continue;
      x.indices.push(column);
      x.data.push(row[column]);
    }
    x.indptr.push(x.indices.length);
  }
  return x;
}

/** Columns from nearly full to rare, of both signs, with repeated values, and one with missing values. */
function sample(seed, count = 1500) {
  const { uniform, normal, below } = randomOf(seed);
  const cell = (column) => {
    if (uniform() > 2 / (column + 2.2)) return 0;
    if (column === 3 && uniform() < 0.3) return NaN;
    return column % 3 === 2 ? 1 + below(3) : normal() + (column % 3);
  };
  const rows = range(count).map(() => range(60).map(cell));
  const amount = rows.map(
    (row) =>
      total(row.map((value, at) => Math.sin(at + 1) * (Number.isNaN(value) ? 2 : value))) +
      normal(),
  );
  return {
    rows,
    amount,
    binary: amount.map((value) => Number(value > 1)),
    three: amount.map((value) => Math.sign(Math.round(value / 2)) + 1),
  };
}
const data = sample(0);
const few = { nEstimators: 6 };

test.each([
  ['GradientBoostingRegressor', few, 'amount'],
  [
    'GradientBoostingRegressor',
    { ...few, minSamplesLeaf: 3, l2: 5, subsample: 0.6, maxFeatures: 0.5 },
    'amount',
  ],
  ['GradientBoostingRegressor', { ...few, maxFeaturesPerEstimator: 0.1, l1: 3 }, 'amount'],
  ['GradientBoostingRegressor', { ...few, monotoneConstraints: { f0: 1, f4: 1 } }, 'amount'],
  ['GradientBoostingRegressor', { ...few, loss: 'quantile', quantile: 0.8 }, 'amount'],
  ['GradientBoostingClassifier', { nEstimators: 30, earlyStoppingRounds: 50 }, 'binary'],
  ['GradientBoostingClassifier', { ...few, classWeight: 'balanced' }, 'three'],
  ['DecisionTreeRegressor', { minSamplesLeaf: 8 }, 'amount'],
  ['Ridge', {}, 'amount'],
  ['LogisticRegression', {}, 'three'],
  ['AdaBoostClassifier', few, 'binary'],
])('%s (%#) gives the model of the dense form', async (name, options, target) => {
  const fitOn = (x) => new library[name](options).fit(x, data[target]);
  const [dense, sparse] = [await fitOn(data.rows), await fitOn(toSparse(data.rows))];
  const expected = (await dense.predictMatrix(data.rows)).data;
  const loaded = library.fromJSON(JSON.stringify(sparse));
  for (const x of [toSparse(data.rows), data.rows])
    assertAllClose((await loaded.predictMatrix(x)).data, expected, 2e-3);
  expect(loaded.predictSync(toSparse(data.rows))).toEqual(
    await loaded.predict(toSparse(data.rows)),
  );
});

test.each(range(6))('the screen never rules out the best split (seed %i)', async (seed) => {
  const { rows, amount } = sample(seed, 400 + 500 * seed);
  const options = {
    nEstimators: 4,
    minSamplesLeaf: 4 + 5 * seed,
    l2: seed % 2,
    maxBins: seed % 3 ? 255 : 16,
  };
  const sampleWeight = rows.map((_, row) => 1 + (row % (seed + 1)));
  const splitsOf = async (x) => {
    const model = await new GradientBoostingRegressor(options).fit(x, amount, { sampleWeight });
    return range(4).map((tree) => model.tree(tree).map(({ feature, count }) => [feature, count]));
  };
  expect(await splitsOf(toSparse(rows))).toEqual(await splitsOf(rows));
});

test.each([
  ['RandomForestClassifier', { voting: 'soft', minSamplesLeaf: 2 }, 'three'],
  ['RandomForestRegressor', { oob: true }, 'amount'],
  ['ExtraTreesRegressor', {}, 'amount'],
])('%s is as good as on the dense form', async (name, options, target) => {
  const held = sample(1);
  const loss = async (form) =>
    lossOf(
      await new library[name]({ nEstimators: 12, ...options }).fit(form(data.rows), data[target]),
      form(held.rows),
      held[target],
    );
  expect((await loss(toSparse)) / (await loss((rows) => rows))).toBeCloseTo(1, 1);
});

test('a million columns train, split, cross-validate and predict', async () => {
  const x = toSparse(data.rows, 1_000_000);
  x.indices = x.indices.map((column) => 16_000 * column);
  const { xTrain, yTrain, xTest, yTest } = library.trainTestSplit(x, data.binary);
  for (const model of [
    new GradientBoostingClassifier({ nEstimators: 10, learningRate: 0.3 }),
    new library.LogisticRegression(),
  ])
    expect(await (await model.fit(xTrain, yTrain)).score(xTest, yTest)).toBeGreaterThan(0.7);
  const narrow = toSparse(data.rows, 70_000);
  expect(
    (await library.crossValidate(new library.Ridge(), narrow, data.amount, { cv: 2 })).mean,
  ).toBeGreaterThan(0.5);
});

describe('is refused', () => {
  const good = { indptr: [0, 1, 2], indices: [0, 1], data: [1, 2], shape: [2, 2] };

  test.each([
    [{ indices: [0, 2] }, 'x.indices[1] must be an integer from 0 to 1'],
    [{ indptr: [0, 2] }, 'x.indptr must have 3 entries'],
    [{ indptr: [0, 2, 2], indices: [1, 1] }, 'Row 0 of x has column 1 twice'],
    [{ data: [1] }, 'x.data must hold a number for each'],
    [{ shape: [2, 2 ** 22] }, 'the limit is'],
  ])('with %j', async (damage, message) => {
    await expect(
      new GradientBoostingRegressor().fit({ ...good, ...damage }, [1, 2]),
    ).rejects.toThrow(message);
  });

  test('by an engine that cannot take it', async () => {
    const refusal = { code: 'ENGINE_UNAVAILABLE', message: expect.stringContaining('sparse') };
    await expect(
      new GradientBoostingRegressor({ engine: 'tensor' }).fit(good, [1, 2]),
    ).rejects.toMatchObject(refusal);
    const model = await new GradientBoostingRegressor().fit(good, [1, 2]);
    await expect(model.predict(good, { engine: 'tensor' })).rejects.toMatchObject(refusal);
  });
});

describe('a LIBSVM file', () => {
  const TEXT = '# a title\r\n+1 qid:7 1:0.5 4:-2e1 # a remark\r\n\r\n-1 qid:8\t0:3\r\n';

  test.each(['a.svm', 'a.txt.gz'])('named %s gives its rows, labels and queries', async (name) => {
    write(name, name.endsWith('.gz') ? gzipSync(TEXT) : TEXT);
    const { x, y, group } = await readLibsvm(path(name));
    expect([x.indptr, x.indices, x.data, x.shape, y, group].map((cells) => [...cells])).toEqual([
      [0, 2, 3],
      [1, 4, 0],
      [0.5, -20, 3],
      [2, 5],
      [1, -1],
      ['7', '8'],
    ]);
  });

  test.each(['1 a:1', '1 1:x', '1 1:1 1:2', '1:2 3:4', '1 -1:2', '1,2 1:1'])(
    'with the line %j is refused there',
    async (line) => {
      write('bad.svm', `0 1:1\n${line}\n`);
      await expect(readLibsvm(path('bad.svm'))).rejects.toThrow(/line 2/i);
    },
  );

  test('trains and predicts on the command line, whatever its last column', async () => {
    write(
      'train.svm',
      range(200)
        .map((row) => `${row % 2} ${row % 2 ? 3 : 9}:1\n`)
        .join(''),
    );
    write('new.svm', '0 3:1\n0 9:1 40:1\n');
    await ok('train train.svm --target target --out m.json');
    expect(parseCsv((await ok('predict m.json new.svm')).stdout)).toEqual([
      { prediction: 1 },
      { prediction: 0 },
    ]);
    const like = await library.loadModel(`file://${path('m.json')}`);
    expect(await like.predict((await readLibsvm(path('new.svm'), { like })).x)).toEqual([1, 0]);
  });
});
