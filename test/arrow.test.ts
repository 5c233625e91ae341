import '@tensorflow/tfjs';
import * as flechette from '@uwdata/flechette';
import { Table, tableFromArrays, tableFromIPC } from 'apache-arrow';
import { describe, expect, test } from 'vitest';
import { openSource } from '../src/data/source.js';
import { crossValidate, GradientBoostingClassifier, trainTestSplit } from '../src/index.js';

const { TimeUnit } = flechette;
const DAYS = [new Date('1969-07-20'), null, new Date('2024-02-29')];
const TIMES = [new Date('1969-12-31T23:59:58Z'), null, new Date('2024-02-29T10:00:01Z')];
// name: [type, cells written, cells read if they differ]
const CASES = {
  float16: [flechette.float16(), [0.5, null, -2], [0.5, NaN, -2]],
  float32: [flechette.float32(), [0.1, null, -2], [Math.fround(0.1), NaN, -2]],
  int8: [flechette.int8(), [-1, null, 2], [-1, NaN, 2]],
  int64: [flechette.int64(), [-(2n ** 40n), null, 2n], [-(2 ** 40), NaN, 2]],
  decimal: [flechette.decimal(30, 2), [-12.25, null, 1e12], [-12.25, NaN, 1e12]],
  nothing: [flechette.nullType(), [null, null, null], [NaN, NaN, NaN]],
  bool: [flechette.bool(), [true, null, false]],
  text: [flechette.utf8(), ['é', null, '1']],
  dictionary: [flechette.dictionary(flechette.utf8()), ['b', null, 'a']],
  day: [flechette.dateDay(), DAYS],
  dayInMilliseconds: [flechette.dateMillisecond(), DAYS],
  seconds: [flechette.timestamp(TimeUnit.SECOND), TIMES],
  microseconds: [flechette.timestamp(TimeUnit.MICROSECOND, 'Asia/Tokyo'), TIMES],
  nanoseconds: [flechette.timestamp(TimeUnit.NANOSECOND), TIMES],
};

describe.each([
  ['apache-arrow', (bytes) => tableFromIPC(bytes)],
  ['flechette', (bytes) => flechette.tableFromIPC(bytes)],
])('a table of %s', (_, open) => {
  test.each(Object.entries(CASES))('%s, in two chunks', (__, [type, cells, expected = cells]) => {
    const table = flechette.tableFromArrays(
      { a: cells as unknown[] },
      { types: { a: type as flechette.DataType }, maxBatchRows: 2 },
    );
    const source = openSource(open(flechette.tableToIPC(table, {})));
    expect(source.rows).toBe(3);
    expect([0, 1, 2].map((row) => source.column('a').read(row))).toEqual(expected);
  });
});

const rows = Array.from({ length: 200 }, (_, row) => ({
  size: (row * 37) % 101,
  kind: 'abc'[row % 3],
}));
const labels = rows.map(({ size, kind }) => (size > 50 && kind !== 'b' ? 'yes' : 'no'));
const whole = tableFromArrays({
  size: rows.map(({ size }) => size),
  kind: rows.map(({ kind }) => kind),
  label: labels,
});
const table = whole.slice(0, 70).concat(whole.slice(70));
const [x, y] = [table.select(['size', 'kind']), table.getChild('label')];
const model = () => new GradientBoostingClassifier({ nEstimators: 4 });

test('trains and predicts as records do', async () => {
  const expected = await (await model().fit(rows, labels)).predictProba(rows);
  const fitted = await model().fit(x, y);
  expect(await fitted.predictProba(table)).toEqual(expected);
  expect(await fitted.predictProba(x.slice(65, 75))).toEqual(expected.slice(65, 75));
  const streamed = await model().fitDataset(() =>
    table.batches.map((batch) => ({
      xs: batch.select(['size', 'kind']),
      ys: batch.getChild('label'),
    })),
  );
  expect(await streamed.predictProba(rows)).toEqual(expected);
});

test('splits and cross-validates as records do', async () => {
  const [given, expected] = [
    trainTestSplit(x, y, { stratify: true }),
    trainTestSplit(rows, labels, { stratify: true }),
  ];
  expect(given.yTest).toEqual(expected.yTest);
  expect(given.xTest.columns.kind).toEqual(expected.xTest.map(({ kind }) => kind));
  const { scores } = await crossValidate(model(), x, y);
  expect(scores.length).toBeGreaterThan(1);
  expect(scores).toEqual((await crossValidate(model(), rows, labels)).scores);
});

test('a list column is refused by name, unless no feature needs it', async () => {
  const nested = new Table({
    size: x.getChild('size'),
    kind: x.getChild('kind'),
    tags: tableFromArrays({ tags: rows.map(() => [1]) }).getChild('tags'),
  });
  await expect(model().fit(nested, y)).rejects.toThrow(/Column "tags" has a nested/);
  const fitted = await model().fit(x, y);
  expect(await fitted.predict(nested)).toEqual(await fitted.predict(rows));
});
