import * as tf from '@tensorflow/tfjs';
import { expect, test } from 'vitest';
import {
  accuracy,
  averagePrecision,
  confusionMatrix,
  f1,
  logLoss,
  mae,
  ndcg,
  r2,
  rmse,
  rocAuc,
} from '../src/index.js';
import { mean, randomOf, range } from './helpers/data.js';

const truth = [...'aabbbc'];
const guess = [...'abbbcc'];

test('metrics of labels', () => {
  expect(accuracy(truth, guess)).toBe(4 / 6);
  expect(accuracy(truth, guess, { sampleWeight: [5, 1, 1, 1, 1, 1] })).toBe(0.8);
  expect(confusionMatrix(truth, guess)).toEqual([
    [1, 1, 0],
    [0, 2, 1],
    [0, 0, 1],
  ]);
  expect(confusionMatrix([1], [0], { classes: [1, 0] })).toEqual([
    [0, 1],
    [0, 0],
  ]);
  expect(f1([...'aaab'], [...'aabb'], { average: 'macro' })).toBeCloseTo((4 / 5 + 2 / 3) / 2);
  expect(f1([...'aaab'], [...'aabb'], { average: 'weighted' })).toBeCloseTo(
    (3 * (4 / 5) + 2 / 3) / 4,
  );
  expect([f1([...'aaab'], [...'aabb']), f1([...'aaab'], [...'aabb'], { positive: 'a' })]).toEqual([
    2 / 3,
    4 / 5,
  ]);
  expect([f1(truth, guess), f1(truth, guess, { average: 'micro' })]).toEqual([2 / 3, 4 / 6]);
  expect([f1([0, 0], [0, 0]), f1([-1], [-1]), f1([1, 1], [1, 1])]).toEqual([0, 0, 1]);
});

test('log loss, in each form of prediction', () => {
  const expected = -(Math.log(0.9) + Math.log(0.6)) / 2;
  const rows = [
    [0.9, 0.1],
    [0.4, 0.6],
  ];
  for (const form of [
    rows,
    [0.1, 0.6],
    { data: Float64Array.from(rows.flat()), shape: [2, 2] },
    tf.tensor2d(rows),
  ]) {
    expect(logLoss(['no', 'yes'], form)).toBeCloseTo(expected, 6);
  }
  expect(logLoss(['no', 'yes'], rows, { classes: ['yes', 'no'] })).toBeCloseTo(
    -(Math.log(0.1) + Math.log(0.4)) / 2,
  );
  expect(logLoss([1, 1], rows)).toBeCloseTo(-(Math.log(0.1) + Math.log(0.6)) / 2);
  expect(logLoss([0, 1], [1, 1])).toBeCloseTo(-Math.log(1e-15) / 2);
});

test.each(range(5))(
  'ROC AUC and average precision match their definitions, with ties (%i)',
  (seed) => {
    const { below } = randomOf(seed);
    const y = range(80).map(() => below(2));
    const scores = y.map((label) => below(6) + label);
    const [negatives, positives] = [0, 1].map((label) =>
      scores.filter((_, row) => y[row] === label),
    );
    expect(rocAuc(y, scores)).toBeCloseTo(
      mean(positives.flatMap((p) => negatives.map((n) => (Math.sign(p - n) + 1) / 2))),
      12,
    );
    expect(averagePrecision(y, scores)).toBeCloseTo(
      mean(positives.map((p) => mean(y.filter((_, row) => scores[row] >= p)))),
      12,
    );
    const sampleWeight = y.map((_, row) => row % 3);
    const copies = sampleWeight.flatMap((count, row) => Array(count).fill(row));
    for (const metric of [rocAuc, averagePrecision]) {
      expect(metric(y, scores, { sampleWeight })).toBeCloseTo(
        metric(
          copies.map((row) => y[row]),
          copies.map((row) => scores[row]),
        ),
        12,
      );
    }
  },
);

test('ROC AUC of several classes is the mean of each against the rest', () => {
  const { below, uniform } = randomOf(0);
  const y = range(60).map(() => below(3));
  const scores = y.map((label) => range(3).map((k) => uniform() + 0.3 * (k === label)));
  expect(rocAuc(y, scores)).toBeCloseTo(
    mean(
      range(3).map((k) =>
        rocAuc(
          y.map((label) => label === k),
          scores.map((row) => row[k]),
        ),
      ),
    ),
    12,
  );
});

test('metrics of numbers', () => {
  const [y, predicted] = [
    [1, 2, 3, 6],
    [2, 2, 0, 6],
  ];
  expect([rmse(y, predicted), mae(y, predicted), r2(y, predicted)]).toEqual(
    [Math.sqrt(2.5), 1, 1 - 10 / 14].map((value) => expect.closeTo(value, 12)),
  );
  expect(mae(y, predicted, { sampleWeight: [1, 0, 3, 0] })).toBe(2.5);
  expect(rmse([[0, 0]], [[3, 5]])).toBe(4);
  expect([r2([2, 2], [2, 2]), r2([2, 2], [2, 3]), r2([1], [2])]).toEqual([1, 0, NaN]);
});

test('NDCG', () => {
  const third = 1 / Math.log2(3);
  for (const y of [
    [2, 0],
    [0, 2],
  ])
    expect(ndcg(y, [1, 1])).toBeCloseTo((1 + third) / 2, 12);
  expect(ndcg([0, 2, 1], [3, 2, 1])).toBeCloseTo((3 * third + 1 / 2) / (3 + third), 12);
  expect(ndcg([0, 1, 0, 2, 0, 1], [2, 1, 1, 2, 5, 1], { group: [...'aabcbc'], k: 1 })).toBeCloseTo(
    (0 + 1 + 1) / 3,
    12,
  );
});

test.each([
  [() => accuracy([1, 2], [1]), /yTrue has 2 rows, but yPred has 1/],
  [() => rmse([], []), /at least one row/],
  [() => rmse([1], [NaN]), /Row 0 of yPred must be a finite number/],
  [() => rmse([1], [[1, 2]]), /yTrue has 1 columns, but yPred has 2/],
  [
    () =>
      logLoss(
        ['a', 'b'],
        [
          [1, 0, 0],
          [0, 1, 0],
        ],
      ),
    /scores for 3 classes, but there are 2/,
  ],
  [() => logLoss([0, 1], [-2, 3]), /must hold probabilities/],
  [() => logLoss(['z'], [0.5], { classes: ['a', 'b'] }), /Row 0 has label "z"/],
  [() => logLoss([0], [[1, 1]]), /gives its class 1 of 2/],
  [() => f1(truth, guess, { average: 'binary' }), /needs option positive/],
  [() => rocAuc([1, 1], [0.2, 0.4]), /at least two classes/],
  [() => f1([0, 1], [0, 1], { positive: 'yes' }), /names "yes"/],
])('bad input %# is named in an error', (attempt, message) => {
  expect(attempt).toThrow(message);
});
