import * as tf from '@tensorflow/tfjs';
import { describe, expect, test, vi } from 'vitest';
import { fromJSON, GradientBoostingClassifier, GradientBoostingRegressor } from '../src/index.js';
import { mixedData, normalData, randomOf, range } from './helpers/data.js';

const regress = (x, y, options, fitOptions) =>
  new GradientBoostingRegressor({ nEstimators: 5, ...options }).fit(x, y, fitOptions);
const classify = (x, y, options, fitOptions) =>
  new GradientBoostingClassifier({ nEstimators: 5, ...options }).fit(x, y, fitOptions);
const exact = { nEstimators: 1, learningRate: 1, minSamplesLeaf: 1 };
const learned = (model) => model.toJSON().model;
const near = (values) => values.map((value) => expect.closeTo(value, 5));

describe('input forms', () => {
  const { x: matrix, y } = normalData(300, 3);
  matrix.data[7] = NaN;
  const arrays = range(300).map((row) => Array.from(matrix.data.subarray(3 * row, 3 * row + 3)));
  const columnOf = (index) => arrays.map((row) => row[index]);
  const forms = {
    'typed rows': arrays.map((row) => Float32Array.from(row)),
    records: arrays.map(([f0, f1, f2]) => ({ f0, f1: Number.isNaN(f1) ? null : f1, f2 })),
    columns: {
      columns: {
        f0: columnOf(0),
        f1: Float32Array.from(columnOf(1)),
        f2: Float64Array.from(columnOf(2)),
      },
    },
    'a float32 Matrix': matrix,
    'a float64 Matrix': { ...matrix, data: Float64Array.from(matrix.data) },
    'a tensor': tf.tensor2d(arrays),
  };

  test.each(Object.entries(forms))(
    '%s give the model and predictions of arrays, and are left alone',
    async (_, x) => {
      const contents = () => (x instanceof tf.Tensor ? x.arraySync() : structuredClone(x));
      const before = contents();
      const [model, expected] = [await classify(x, y), await classify(arrays, y)];
      expect(model.toJSON()).toEqual(expected.toJSON());
      expect(await model.predictProba(x)).toEqual(expected.predictProbaSync(arrays));
      expect(model.predictSync(x)).toEqual(await expected.predict(arrays));
      expect(contents()).toEqual(before);
    },
  );

  test('a small input may be reused or disposed as soon as predict is called', async () => {
    const model = await regress([[0], [1]], [0, 1], exact);
    const reused = { data: new Float32Array(1), shape: [1, 1] };
    const tensor = tf.tensor2d([[1]]);
    const calls = [1, 0].map((value) =>
      model.predict({ ...reused, data: reused.data.fill(value) }),
    );
    calls.push(model.predict(tensor));
    tensor.dispose();
    expect((await Promise.all(calls)).flat()).toEqual(near([1, 0, 1]));
  });

  test('y may be typed, a tensor or one-hot', async () => {
    const expected = (await classify(arrays, y)).toJSON();
    const oneHot = y.map((label) => [1 - label, label]);
    const targets = [
      Uint8Array.from(y),
      BigInt64Array.from(y, BigInt),
      tf.tensor1d(y),
      tf.tensor2d(y, [300, 1]),
      oneHot,
      tf.tensor2d(oneHot),
    ];
    for (const target of targets)
      expect((await classify(arrays, target)).toJSON()).toEqual(expected);
  });

  test('a 2-D y makes a regressor of independent outputs', async () => {
    const model = await regress(
      arrays,
      y.map((label, row) => [label, 1000 * arrays[row][0]]),
    );
    const alone = [
      await regress(arrays, y),
      await regress(
        arrays,
        columnOf(0).map((value) => 1000 * value),
      ),
    ];
    const expected = arrays.map((row) => alone.map((each) => each.predictSync([row])[0]));
    expect(await model.predict(arrays)).toEqual(expected);
    expect(fromJSON(model.toJSON()).predictSync(arrays)).toEqual(expected);
  });
});

describe('the schema', () => {
  const day = (index) => new Date(Date.UTC(2020, 0, 1 + index));
  const x = range(8).map((row) => ({
    n: BigInt(row),
    when: day(row),
    s: 'ba'[row % 2],
    flag: row < 4,
    zip: 10 * (row % 3),
  }));
  const fitted = () => regress(x, range(8), { ...exact, categoricalFeatures: ['zip'] });

  test('is fixed by fit', async () => {
    expect((await fitted()).features).toEqual([
      { name: 'n', type: 'number' },
      { name: 'when', type: 'date' },
      { name: 's', type: 'category', categories: ['a', 'b'] },
      { name: 'flag', type: 'category', categories: [false, true] },
      { name: 'zip', type: 'category', categories: [0, 10, 20] },
    ]);
  });

  test('encode gives indices for strings and booleans, and values for numbers', async () => {
    const rows = [
      { n: 2, when: 5, s: 'b', flag: true, zip: 20, extra: {} },
      { n: null, when: undefined, s: 'new', zip: 30 },
    ];
    expect((await fitted()).encode(rows)).toEqual({
      data: Float32Array.of(2, 5, 1, 1, 20, NaN, NaN, NaN, NaN, NaN),
      shape: [2, 5],
    });
  });

  test('parses numeric and ISO strings, in UTC unless they have a zone', async () => {
    const model = await regress(
      x.map(({ when }) => [when]),
      range(8),
      exact,
    );
    const texts = [
      '2020-01-03',
      '2020-01-03T11:59',
      '2020-01-03 12:01:00',
      '2020-01-03T12:01:00+01:00',
      ` ${day(5).getTime()} `,
      '-1e3',
      '2020-01-03T12:01+0100',
      '2020-01-03T11:01-01',
    ];
    expect(model.predictSync(texts.map((text) => [text]))).toEqual(near([2, 2, 3, 2, 5, 0, 2, 3]));
  });

  test('a boolean in a number column is 0 or 1', async () => {
    const { data } = (await fitted()).encode([true, 1, false, 0].map((n) => ({ ...x[0], n })));
    const column = Object.keys(x[0]).indexOf('n');
    expect([...data.filter((_, at) => at % (data.length / 4) === column)]).toEqual([1, 1, 0, 0]);
  });

  test.each(['true', 'True', 'TRUE'])('a boolean finds the category %j', async (word) => {
    const model = await regress([{ a: word }, { a: 'other' }], [1, 2]);
    expect(model.encode([{ a: true }]).data).toEqual(model.encode([{ a: word }]).data);
    expect(model.encode([{ a: true }, { a: false }]).data.map(Number.isNaN)).toEqual(
      Float32Array.of(0, 1),
    );
  });

  test('an absent feature leads to a column that is spelt nearly the same', async () => {
    const { n, ...rest } = x[0];
    const model = await fitted();
    expect(() => model.predictSync([{ ...rest, 'N ': n }])).toThrow('Rename its column "N ".');
  });

  test.each(['', 'NA', '0x10', '1,5', '01/02/2020', '2020-02-30', '2020-13-01', {}])(
    'refuses %j in a number column',
    async (n) => {
      const model = await fitted();
      expect(() => model.predictSync([x[0], { ...x[0], n }])).toThrow(
        /Row 1 of number column "n" holds/,
      );
    },
  );

  test('matches records by name, whatever their order, and takes an absent key as missing', async () => {
    const { x: rows, amount } = mixedData(400);
    rows[0].b = null;
    const untidy = rows.map((row, index) => {
      const entries = Object.entries(row).filter(([, value]) => value !== null);
      return Object.fromEntries(index % 2 ? entries.reverse() : entries);
    });
    const [model, expected] = [await regress(untidy, amount), await regress(rows, amount)];
    expect(model.features.map(({ name }) => name).sort()).toEqual(['a', 'b', 'steps', 'town']);
    expect(model.predictSync(rows)).toEqual(expected.predictSync(untidy));
  });

  test('takes an unseen category as missing', async () => {
    const model = await regress([['a'], ['b'], [null]], [1, 2, 3], { ...exact, maxLeaves: 3 });
    expect(model.predictSync([['a'], ['b'], [null], ['c'], [0]])).toEqual(near([1, 2, 3, 3, 3]));
  });

  test.each([
    [
      ['1', '2'],
      [1, 2],
    ],
    [
      [1, 2],
      ['1', '2'],
    ],
    [
      [false, true],
      ['false', 'true'],
    ],
  ])('matches categories %j with %j, a type that none of them has', async (fitted, given) => {
    const model = await regress([[fitted[0]], [fitted[1]], [null]], [1, 2, 3], {
      ...exact,
      categoricalFeatures: [0],
    });
    expect(model.predictSync(given.map((value) => [value]))).toEqual(near([1, 2]));
  });

  test('finds number categories that float32 has rounded', async () => {
    const rows = [[0.1], [0.2], [0.3]];
    const model = await regress(rows, [1, 2, 3], { ...exact, categoricalFeatures: [0] });
    expect(model.predictSync(model.encode(rows))).toEqual(near([1, 2, 3]));
    expect(model.predictTensor(tf.tensor2d(rows)).arraySync().flat()).toEqual(near([1, 2, 3]));
  });

  test('cannot be changed from outside', async () => {
    const { features } = await fitted();
    expect(() => features.reverse()).toThrow(TypeError);
    expect(() => features[2].categories.reverse()).toThrow(TypeError);
  });

  test('keeps awkward names, categories and labels apart, also after saving', async () => {
    const values = [false, 1, Infinity, '1', 'Infinity', '__proto__', 'constructor', 'false'];
    const rows = values.map((value, row) =>
      Object.fromEntries([['__proto__', value], ...(row % 2 ? [['constructor', 1]] : [])]),
    );
    const model = await classify(rows, values, { ...exact, nEstimators: 10 });
    for (const each of [model, fromJSON(JSON.stringify(model))]) {
      expect(each.features).toEqual([
        { name: '__proto__', type: 'category', categories: values },
        { name: 'constructor', type: 'number' },
      ]);
      expect(each.classes).toEqual(values);
      expect(each.predictSync(rows)).toEqual(values);
    }
  });

  test('warns of an id column of 100,000 levels, and still learns from the others', async () => {
    const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
    const rows = range(100_000).map((row) => ({ id: `user${row}`, odd: row % 2 }));
    const y = rows.map(({ odd }) => odd);
    const model = await classify(rows, y);
    expect(warn.mock.calls).toEqual([[expect.stringMatching(/"id" has 100000 categories/)]]);
    warn.mockRestore();
    expect(model.features[0].categories).toHaveLength(100_000);
    expect(await model.score(rows, y)).toBe(1);
  });

  test('gives the commonest categories bins of their own', async () => {
    const rows = [...'zzzzyyyabc'].map((letter) => [letter]);
    const model = await regress(rows, [1, 1, 1, 1, 2, 2, 2, 3, 4, 5], { ...exact, maxBins: 3 });
    expect(model.features[0].categories).toEqual([...'zyabc']);
    expect(model.predictSync([...'zyabc'].map((letter) => [letter]))).toEqual(
      near([1, 2, 4, 4, 4]),
    );
  });
});

describe('weights', () => {
  const { x, amount, three } = mixedData(500);
  const { uniform } = randomOf(1);
  const weights = x.map(() => 0.1 + uniform());

  test('rows of weight 0 leave no trace, whatever they hold', async () => {
    const wild = [
      { a: 1e300, b: 'text', steps: -Infinity, town: 'Atlantis' },
      { a: {}, town: 5 },
    ];
    for (const [learn, y, wildY] of [
      [regress, amount, [1e30, NaN]],
      [classify, three, ['other', null]],
    ]) {
      const model = await learn(
        [x[0], ...wild, ...x.slice(1)],
        [y[0], ...wildY, ...y.slice(1)],
        {},
        { sampleWeight: [weights[0], 0, 0, ...weights.slice(1)] },
      );
      expect(model.toJSON()).toEqual((await learn(x, y, {}, { sampleWeight: weights })).toJSON());
    }
  });

  test('only their ratios matter', async () => {
    const total = weights.reduce((sum, weight) => sum + weight);
    const scaled = (factor) =>
      classify(x, three, {}, { sampleWeight: weights.map((weight) => (weight / total) * factor) });
    expect(learned(await scaled(1000))).toEqual(learned(await scaled(1)));
    expect(learned(await classify(x, three, {}, { sampleWeight: x.map(() => 0.3) }))).toEqual(
      learned(await classify(x, three)),
    );
  });

  test('a whole weight acts as that many copies of the row', async () => {
    // With a mean of 2 the scaled weights are exact, so that quantiles tie in the same places.
    const counts = x.map((_, row) => 1 + 2 * (row % 2));
    const copies = counts.flatMap((count, row) => Array(count).fill(row));
    const rows = x.map(({ a, b }) => [a, b]);
    const options = { minSamplesLeaf: 1, maxLeaves: 5, maxBins: 16 };
    const model = await regress(rows, amount, options, { sampleWeight: counts });
    const copied = await regress(
      copies.map((row) => rows[row]),
      copies.map((row) => amount[row]),
      options,
    );
    expect(model.predictSync(rows)).toEqual(near(copied.predictSync(rows)));
  });

  test('class weights multiply row weights', async () => {
    const expected = learned(
      await classify(x, three, {}, { sampleWeight: three.map((label) => (label === 1 ? 4 : 1)) }),
    );
    expect(learned(await classify(x, three, { classWeight: { 1: 4 } }))).toEqual(expected);
    expect(learned(await classify(x, three, { classWeight: new Map([[1, 4]]) }))).toEqual(expected);
    const sampleWeight = three.map((label) => Number(label !== 1));
    expect((await classify(x, three, { classWeight: { 1: 4 } }, { sampleWeight })).classes).toEqual(
      [-1, 0],
    );
    const balanced = await classify(
      x,
      three,
      { classWeight: 'balanced' },
      { sampleWeight: weights },
    );
    expect(learned(balanced).baseline).toEqual(near(range(3).map(() => Math.log(1 / 3))));
  });
});

describe('bad input', () => {
  const x = [[1], [2], [3]];
  const y = [1, 2, 3];
  test.each([
    [() => regress([[1, 2], [3]], [1, 2]), /Row 1 of x has 1 values, but row 0 has 2/],
    [() => regress([[1], null], [1, 2]), /Row 1 of x must be an array; received null/],
    [() => regress([{ a: 1 }, [1]], [1, 2]), /Row 1 of x must be a record/],
    [() => regress([1, 2, 3], y), /list of rows, but row 0 is 1/],
    [() => regress({ a: 1 }, y), /x must be an array of rows/],
    [() => regress([], []), /x has no rows/],
    [() => regress([[], []], [1, 2]), /x has no columns/],
    [() => regress([[1], [{}]], [1, 2]), /Row 1 of number column "f0" holds an object/],
    [
      () => regress({ columns: { a: [1, 2], b: [1] } }, y),
      /Column "b" has 1 values, but column "a" has 2/,
    ],
    [
      () => regress({ data: new Float32Array(5), shape: [3, 2] }, y),
      /x.shape .* 5 values; received \[3, 2\]/,
    ],
    [() => regress({ data: [1, 2, 3], shape: [3, 1] }, y), /x.data must be a Float32Array/],
    [() => regress(tf.tensor1d(y), y), /rank-2 tensor/],
    [() => regress([tf.tensor1d(y)], [1]), /list of tensors/],
    [() => regress(x, [1, 2]), /x has 3 rows, but y has 2/],
    [() => regress(x, undefined), /y must be an array/],
    [() => regress(x, [1, NaN, 3]), /Row 1 of y must be a finite number; received NaN/],
    [() => regress(x, [1, 2, 'three']), /Row 2 of y must be a finite number; received "three"/],
    [() => regress(x, [[1, 2], [1], [1, 2]]), /Row 1 of y must hold 2 values/],
    [() => classify(x, [1n, 2n ** 53n + 1n, 3n]), /Row 1 of y/],
    [async () => (await regress(x, y)).score([], []), /at least one row/],
    [async () => (await classify(x, y)).score(x, y.map(String)), /differ in type/],
    [() => classify(x, [1, NaN, 3]), /Row 1 of y must be .* label; received NaN/],
    [
      () =>
        classify(x, [
          [1, 0],
          [1, 1],
          [0, 1],
        ]),
      /Row 1 of y must be one-hot/,
    ],
    [
      () => regress(x, y, {}, { sampleWeight: [1, 1, -2] }),
      /Row 2 of sampleWeight must not be negative; received -2/,
    ],
    [() => regress(x, y, {}, { sampleWeight: [1, 1] }), /x has 3 rows, but sampleWeight has 2/],
    [() => regress(x, y, {}, { sampleWeight: [0, 0, 0] }), /Every row has weight 0/],
    [() => regress(x, [1, 2, NaN], {}, { sampleWeight: [0, 1, 1] }), /Row 2 of y/],
    [
      async () => (await regress(x, y)).predict([[1, 2]]),
      /x has 2 columns, but the model was fitted on 1/,
    ],
    [
      async () => (await regress([{ a: 1, b: 2 }], [1])).predict([{ a: 1 }]),
      /Feature "b" is absent from every row/,
    ],
  ])('%# is named in an error', async (attempt, message) => {
    await expect(attempt()).rejects.toMatchObject({
      name: 'EnsembleError',
      code: 'INVALID_DATA',
      message: expect.stringMatching(message),
    });
  });

  test('an absent feature is accepted on request', async () => {
    const { x: rows, amount } = mixedData(200);
    const model = await regress(rows, amount);
    const { b, ...rest } = rows[0];
    expect(await model.predict([rest], { absentFeatures: 'missing' })).toEqual(
      model.predictSync([{ ...rest, b: null }]),
    );
  });

  test('a regression target is refused by a classifier', async () => {
    const { x: rows, amount } = mixedData(200);
    const prices = amount.map((value) => Math.round(1000 * value));
    for (const [count, y] of [
      [200, amount],
      [15, amount],
      [200, prices],
    ]) {
      await expect(classify(rows.slice(0, count), y.slice(0, count))).rejects.toMatchObject({
        code: 'INVALID_DATA',
        message: expect.stringMatching(/looks like a quantity.*use a regressor/),
      });
    }
  });

  test('half stars, many codes, rare names and rare validation labels are still classes', async () => {
    const rows = range(240).map((row) => [row]);
    const codes = range(240).map((row) => row % 120);
    const validation = { x: rows.slice(0, 120), y: codes.slice(0, 120) };
    const options = { nEstimators: 1, maxLeaves: 2 };
    const models = [
      await classify(
        rows.slice(0, 10),
        range(10).map((row) => (row + 1) / 2),
        options,
      ),
      await classify(rows, codes, options, { validation }),
      await classify(rows, range(240).map(String), options),
    ];
    expect(models.map(({ classes }) => classes.length)).toEqual([10, 120, 240]);
  });
});
