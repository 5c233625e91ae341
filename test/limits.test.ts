// Input past a limit of docs/errors.md is refused, and before its memory is touched.
import { expect, test, vi } from 'vitest';
import { Encoder } from '../src/data/encoder.js';
import { toJson } from '../src/format/json.js';
import { toArtifacts } from '../src/format/write-binary.js';
import * as library from '../src/index.js';
import { column, range } from './helpers/data.js';

const { DecisionTreeClassifier, DecisionTreeRegressor, RandomForestRegressor } = library;
const regress = (...data) => new DecisionTreeRegressor().fit(...data);
/** A list that takes no memory, whatever its length. */
const hollow = (length) => ({ length });

test.each([
  ['rows', () => regress({ columns: { a: hollow(2 ** 30 + 1) } }, []), /x has 1073741825 rows/],
  [
    'rows to predict',
    async () => (await regress([{ a: 1 }], [1])).predictSync({ columns: { a: hollow(1e12) } }),
    /1000000000000 rows/,
  ],
  [
    'columns by position',
    () => regress({ data: new Float32Array(), shape: [0, 1e9] }, []),
    /1000000000 columns, but the limit is 65535/,
  ],
  [
    'columns by name',
    () => regress([Object.fromEntries(range(65_536).map((index) => [index, 0]))], [1]),
    /65536 columns/,
  ],
  [
    'classes',
    () => new DecisionTreeClassifier().fit(column(range(4097)), range(4097).map(String)),
    /over 4096 classes/,
  ],
  ['outputs', () => regress([[1]], [range(4097)]), /y has 4097 columns/],
  [
    'categories',
    () => {
      const id = new Int32Array(2 ** 22 + 1).map((_, row) => row);
      return new DecisionTreeRegressor({ categoricalFeatures: ['id'] }).fit(
        { columns: { id } },
        id,
      );
    },
    /"id" has over 4194304 categories by row 4194304/,
  ],
  [
    'draws',
    () => new RandomForestRegressor({ maxSamples: { count: 1e15 } }).fit([[1]], [1]),
    /maxSamples asks for/,
  ],
  ['folds', () => library.kFold(1e5, { nSplits: 1e5 }), /folds would list 10000000000 rows/],
  ['folds in time', () => library.timeSeriesSplit(1e12), /folds would list/],
  [
    'numbers in JSON',
    () => toJson({ trees: Array(129).fill({ value: new Float64Array(2 ** 20) }) }),
    /135266304 numbers.*\.bin/,
  ],
  [
    'bytes in the binary form',
    () => toArtifacts({ trees: Array(256).fill({ value: new Float64Array(2 ** 20).fill(0.1) }) }),
    /would take 21474\d{5} bytes/,
  ],
])('too many %s', async (_, attempt, message) => {
  await expect(async () => attempt()).rejects.toMatchObject({
    code: 'LIMIT_EXCEEDED',
    message: expect.stringMatching(message),
  });
});

test.each([
  () => new RandomForestRegressor({ nEstimators: 1e9 }),
  () => library.randomSearch(new DecisionTreeRegressor(), {}, [[1]], [1], { nIter: 1e9 }),
])('an option that would fill memory is refused (%#)', async (attempt) => {
  await expect(async () => attempt()).rejects.toMatchObject({
    code: 'INVALID_OPTION',
    message: expect.stringMatching(/from 1 to \d+/),
  });
});

test('a fit too large for WebAssembly gives the bytes it needs, before x is copied', async ({
  onTestFinished,
}) => {
  const encode = vi.spyOn(Encoder.prototype, 'encode');
  onTestFinished(() => encode.mockRestore());
  const y = range(80_000).map((row) => row % 4000);
  await expect(new library.GradientBoostingClassifier().fit(column(y), y)).rejects.toMatchObject({
    code: 'OUT_OF_MEMORY',
    message: expect.stringMatching(/needs \d{10} bytes/),
  });
  expect(encode).not.toHaveBeenCalled();
});

test('the most features and classes are accepted', async () => {
  const wide = range(2).map((row) => range(65_535).map((index) => (index === 65_534 ? row : 0)));
  expect((await regress(wide, [3, 5])).predictSync(wide)).toEqual([3, 5]);
  const labels = range(4096).map(String);
  const model = await new DecisionTreeClassifier({ maxDepth: 1 }).fit(column(range(4096)), labels);
  expect(model.classes).toHaveLength(4096);
});

test('rows that early stopping holds out do not count towards the memory of a fit', async () => {
  const rows = range(120_000);
  const [x, y] = [column(rows), rows.map((row) => `class ${row % 4096}`)];
  const model = new library.GradientBoostingClassifier({
    earlyStoppingRounds: 2,
    validationFraction: 0.5,
  });
  await expect(model.fit(x, y)).rejects.toThrow('training on 60000 rows');
  await expect(model.fit(x, y, { validation: { x, y } })).rejects.toThrow(
    'training on 120000 rows',
  );
});
