// What every estimator must do, whatever its algorithm.

import * as tf from '@tensorflow/tfjs';
import { beforeAll, describe, expect, test } from 'vitest';
import * as library from '../src/index.js';
import { assertAllClose } from './helpers/assert.js';
import { pretendCores } from './helpers/cores.js';
import { column, mixedData, range } from './helpers/data.js';
import { TESTED_APART } from './helpers/tested-apart.js';

const { fromJSON, ...exported } = library;

/** name: [options, whether the seed matters]. `make(family, options)` builds a member. */
const FAMILIES = {
  DecisionTree: () => [{ maxDepth: 5, maxFeatures: 0.75 }, true],
  RandomForest: () => [{ nEstimators: 7, oob: true }, true],
  ExtraTrees: () => [{ nEstimators: 7, minSamplesLeaf: 3 }, true],
  Bagging: () => [{ nEstimators: 5 }, true],
  'Bagging of boosters': (make) => [
    {
      nEstimators: 3,
      maxFeaturesPerEstimator: 0.75,
      estimator: make('GradientBoosting', { nEstimators: 10, learningRate: 0.3 }),
    },
    true,
  ],
  AdaBoost: () => [{ nEstimators: 10 }],
  'AdaBoost of forests': (make) => [
    { nEstimators: 3, estimator: make('RandomForest', { nEstimators: 3, maxDepth: 4 }) },
    true,
  ],
  GradientBoosting: () => [{ nEstimators: 15 }],
  Linear: () => [{}],
  Voting: (make) => [
    {
      estimators: [
        make('DecisionTree', { maxDepth: 4 }),
        make('Linear'),
        make('GradientBoosting', { nEstimators: 5 }),
      ],
      weights: [2, 1, 2],
    },
  ],
  Stacking: (make) => [
    {
      cv: 3,
      estimators: [
        make('RandomForest', { nEstimators: 5 }),
        make('Voting', { estimators: [make('DecisionTree', { maxDepth: 3 })] }),
      ],
    },
    true,
  ],
  'Stacking with passthrough': (make) => [
    {
      cv: 2,
      passthrough: true,
      estimators: [make('Linear')],
      finalEstimator: make('GradientBoosting', { nEstimators: 10 }),
    },
    true,
  ],
};

const CASES = Object.keys(FAMILIES).flatMap((name) => [
  [name, 'Classifier'],
  [name, 'Regressor'],
]);
const classOf = (name, kind) =>
  exported[
    name === 'Linear'
      ? kind === 'Classifier'
        ? 'LogisticRegression'
        : 'Ridge'
      : name.split(' ')[0] + kind
  ];

const data = mixedData(300);
const held = mixedData(300, 9);
// Values that float32 holds, so that every input form carries the same ones.
const rounded = (rows) =>
  rows.map((row) => ({ ...row, a: Math.fround(row.a), b: row.b && Math.fround(row.b) }));
const [x, xHeld] = [data.x, held.x].map(rounded);
const values = async (model, rows = xHeld) => Array.from((await model.predictMatrix(rows)).data);

test('the suite covers every exported estimator', () => {
  // The ranker needs groups, so it has its own tests, in losses.test.ts.
  const estimators = Object.values(exported).filter(
    (each) =>
      each.prototype?.fit &&
      each !== exported.GradientBoostingRanker &&
      !TESTED_APART.includes(each.name),
  );
  expect(new Set(CASES.map((pair) => classOf(...pair)))).toEqual(new Set(estimators));
});

describe.each(CASES)('%s %s', (name, kind) => {
  const make = (family, options) => new (classOf(family, kind))(options);
  const [options, isRandom] = FAMILIES[name](make);
  const create = (more) => make(name, { ...options, ...more });
  const classifies = kind === 'Classifier';
  const [y, yHeld] = [data, held].map((part) =>
    classifies ? part.three.map((label) => `c${label}`) : part.amount,
  );
  // Not while the suites are collected: its tensors would show in another suite's count.
  let fitted;
  beforeAll(async () => {
    fitted = await create().fit(x, y);
  }, 120_000);

  test('learns, and leaves its members unfitted', async () => {
    const model = fitted;
    expect(await model.score(xHeld, yHeld)).toBeGreaterThan(classifies ? 0.5 : 0.25);
    for (const member of [
      options.estimator ?? [],
      options.estimators ?? [],
      options.finalEstimator ?? [],
    ].flat()) {
      expect(() => member.features).toThrow(/not fitted/);
    }
    expect(model.trainingInfo.history.at(-1).iteration).toBe(model.trainingInfo.history.length);
  });

  test('a clone is unfitted, and a refit forgets the fit before', async () => {
    const copy = fitted.clone();
    expect(copy.options).toEqual(fitted.options);
    expect(() => copy.toJSON()).toThrow(/not fitted/);
    await copy.fit(
      column(range(40)),
      range(40).map((row) => Number(row > 15)),
    );
    expect((await copy.fit(x, y)).toJSON()).toEqual(fitted.toJSON());
  });

  test('depends on the seed only if it draws, and never on the threads', async () => {
    pretendCores(3);
    const expected = await values(fitted);
    expect(await values(await create({ threads: 3 }).fit(x, y))).toEqual(expected);
    const reseeded = await values(await create({ seed: 1 }).fit(x, y));
    expect(reseeded.some((value, index) => value !== expected[index])).toBe(Boolean(isRandom));
  });

  test('follows relative weights, and ignores rows of weight 0', async () => {
    const sampleWeight = y.map((_, row) => (data.three[row] === 1 ? 8 : 1));
    const weighted = await values(await create().fit(x, y, { sampleWeight }));
    const lean = (all) =>
      all.filter((_, index) => !classifies || index % 3 === 2).reduce((sum, value) => sum + value);
    // A full-depth tree fits its rows whatever they weigh.
    if (/^(Bagging|RandomForest)$/.test(name)) expect(weighted).not.toEqual(await values(fitted));
    else expect(lean(weighted)).toBeGreaterThan(lean(await values(fitted)));
    const padded = { sampleWeight: [0, ...sampleWeight.map((weight) => weight / 1000)] };
    expect(
      await values(await create().fit([{ a: 'wild', town: 1e300 }, ...x], [NaN, ...y], padded)),
    ).toEqual(weighted);
  });

  test('is saved and loaded whole', async () => {
    const model = fitted;
    const loaded = fromJSON(JSON.stringify(model), { task: model.task });
    expect(loaded.constructor).toBe(model.constructor);
    for (const key of [
      'options',
      'features',
      'classes',
      'nTrees',
      'oobScore',
      'estimatorWeights',
      'estimatorErrors',
    ]) {
      expect(loaded[key]).toEqual(model[key]);
    }
    expect(await values(loaded)).toEqual(await values(model));
    expect(loaded.toJSON()).toEqual(model.toJSON());
    expect(await values(await loaded.clone().fit(x, y))).toEqual(await values(model));
  });

  test('aborts with the reason, at any round, leaving no tensor', async () => {
    const before = tf.memory().numTensors;
    const { length } = fitted.trainingInfo.history;
    for (const round of new Set([1, length])) {
      const controller = new AbortController();
      const onProgress = ({ iteration }) => iteration === round && controller.abort('enough');
      await expect(create().fit(x, y, { signal: controller.signal, onProgress })).rejects.toBe(
        'enough',
      );
    }
    expect(tf.memory().numTensors).toBe(before);
  });

  test('takes every input form', async () => {
    const numbers = x.map(({ a, b, steps }) => [a, b ?? NaN, steps]);
    const tensor = tf.tensor2d(numbers);
    const forms = [
      numbers.map(([f0, f1, f2]) => ({ f0, f1, f2 })),
      {
        columns: Object.fromEntries(
          range(3).map((index) => [`f${index}`, Float32Array.from(numbers, (row) => row[index])]),
        ),
      },
      { data: Float64Array.from(numbers.flat()), shape: [300, 3] },
      tensor,
    ];
    const expected = await values(await create().fit(numbers, y), numbers);
    for (const form of forms)
      expect(await values(await create().fit(form, y), form)).toEqual(expected);
    tensor.dispose();
  });

  test('gives the same by every predict method and engine, with no leak', async () => {
    const model = fitted;
    const rows = [
      ...xHeld.slice(0, 60),
      { a: Infinity, b: null, steps: -Infinity, town: 'Nowhere' },
    ];
    const expected = await values(model, rows);
    const before = tf.memory().numTensors;
    expect((classifies ? model.predictProbaSync(rows) : model.predictSync(rows)).flat()).toEqual(
      expected,
    );
    expect(await model.predict(rows)).toEqual(model.predictSync(rows));
    const { data: cells, shape } = model.encode(rows);
    for (const engine of ['simd', 'tensor']) {
      assertAllClose(
        tf.tidy(() => model.predictTensor(tf.tensor2d(cells, shape), { engine }).dataSync()),
        expected,
        1e-4,
      );
      assertAllClose((await model.predictMatrix(rows, { engine })).data, expected, 1e-4);
    }
    expect([await model.predict([]), model.predictSync([])]).toEqual([[], []]);
    expect(tf.tidy(() => model.predictTensor(tf.zeros([0, 4])).shape)).toEqual([
      0,
      classifies ? 3 : 1,
    ]);
    model.dispose();
    expect(tf.memory().numTensors).toBe(before);
  });

  test('trains on the tensor engine, with no leak', async () => {
    const before = tf.memory().numTensors;
    const model = await create({ engine: 'tensor', maxBins: 8 }).fit(
      x.slice(0, 100),
      y.slice(0, 100),
    );
    expect([model.trainingInfo.engine, tf.memory().numTensors]).toEqual([
      /^Linear|passthrough/.test(name) ? 'simd' : 'tensor',
      before,
    ]);
  });

  test('predicts the constant when there is nothing to learn', async () => {
    const constant = classifies ? 'only' : 0.1;
    const rows = name.startsWith('Stacking') ? 3 : 1;
    for (const input of [
      x,
      x.slice(0, rows),
      range(20).map(() => ({ a: null, b: 1, steps: 1, town: 'Ely' })),
    ]) {
      const model = await create().fit(
        input,
        input.map(() => constant),
      );
      expect(model.predictSync(xHeld.slice(0, 2))).toEqual(
        range(2).map(() => (classifies ? constant : expect.closeTo(constant, 12))),
      );
    }
  });

  test('separates timestamps, and huge values', async () => {
    const labels = range(120).map((row) => row % 2);
    for (const pair of [
      [1.7e12, 1.7e12 + 1000],
      [-1.7e308, 1.7e308],
    ]) {
      const rows = column(labels.map((label) => pair[label]));
      const model = fromJSON(JSON.stringify(await create().fit(rows, labels)));
      expect(model.predictSync(rows).map((value) => Math.abs(Math.round(value)))).toEqual(labels);
    }
  });

  if (classifies) return;

  test('scales and shifts with its target', async () => {
    const expected = await values(fitted, x);
    for (const scale of [1e-8, 1e12]) {
      const model = await create().fit(
        x,
        y.map((value) => value * scale),
      );
      assertAllClose(
        (await values(model, x)).map((value) => value / scale),
        expected,
        1e-4,
      );
    }
    const shifted = await create().fit(
      x,
      y.map((value) => value + 1e9),
    );
    expect(
      await shifted.score(
        xHeld,
        yHeld.map((value) => value + 1e9),
      ),
    ).toBeCloseTo(await fitted.score(xHeld, yHeld), 1);
  });

  test('predicts several outputs, or says that it cannot', async () => {
    const pairs = (targets) => targets.map((value) => [value, 5 - 2 * value]);
    const attempt = create().fit(x, pairs(y));
    if (name.startsWith('AdaBoost')) return expect(attempt).rejects.toThrow(/predicts one output/);
    const model = fromJSON(JSON.stringify(await attempt));
    expect(await model.score(xHeld, pairs(yHeld))).toBeGreaterThan(0.25);
    expect(model.predictSync(xHeld)[0]).toHaveLength(2);
  });
});
