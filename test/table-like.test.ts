// A model remembers how its training file was read, and a later file is read in the same way.
import { describe, expect, test } from 'vitest';
import { DecisionTreeRegressor, fromJSON, trainTestSplit } from '../src/index.js';
import { readTable, streamTable } from '../src/node/index.js';
import { parseTable } from '../src/table/index.js';
import { parseCsv, scratchFolder } from './helpers/cli.js';
import { range } from './helpers/data.js';

const { path, write, ok, run, json } = scratchFolder();

/** Fits on a file's text whose last column is y, and returns the model as it loads after saving. */
async function trained(text, options?) {
  const { y, ...columns } = (await parseTable(text, options)).columns;
  return fromJSON(JSON.stringify(await new DecisionTreeRegressor().fit({ columns }, y)));
}
const predict = async (like, text, options?) =>
  like.predict(await parseTable(text, { like, ...options }));
const ofLabels = (labels) =>
  new DecisionTreeRegressor().fit(
    labels.map((k) => ({ k })),
    range(labels.length),
  );

describe('like', () => {
  test('keeps the missing words, unless others are given', async () => {
    const model = await trained('x,y\n1,1\n9,2\n-999,3\n', { missing: ['-999'] });
    expect(await predict(model, 'x\n-999\n-999.0\n')).toEqual([3, 3]);
    expect(await predict(model, 'x\n-999\n', { missing: [] })).toEqual([1]);
  });

  test.each([
    ['13/01/2024,1\n05/03/2024,2\n03/05/2024,3', 2],
    ['01/13/2024,1\n03/05/2024,2\n05/03/2024,3', 3],
  ])('keeps the order of dates such as %j', async (rows, expected) => {
    expect(await predict(await trained(`d,y\n${rows}`), 'd\n05/03/2024')).toEqual([expected]);
  });

  test('follows a file that proves another order', async () => {
    const model = await trained('d,y\n13/01/2024,1\n05/03/2024,2\n03/05/2024,3');
    expect(await predict(model, 'd\n01/13/2024\n05/03/2024')).toEqual([1, 3]);
  });

  test('keeps the decimal mark, but asks once the delimiter has changed', async () => {
    const model = await trained('x;k;y\n1,5;a;1\n1.200,5;a;2\n');
    expect(await predict(model, 'x;k\n1.234;a\n')).toEqual([2]);
    expect(await predict(model, 'x,k\n1.25,a\n')).toEqual([1]);
    await expect(predict(model, 'x,k\n"1,234",a\n')).rejects.toThrow('Set the decimal option');
  });

  test.each([
    ['12%', '50%', '50', 'percentages'],
    ['08:00', '20:30', '20.5', 'times'],
    ['8', '20.5', '20:30', 'plain numbers'],
  ])('refuses another unit than that of %s', async (low, high, other, then) => {
    const model = await trained(`x,y\n${low},1\n${high},2\n`);
    expect(await predict(model, `x\n${high}\n`)).toEqual([2]);
    await expect(predict(model, `x\n${other}\n`)).rejects.toThrow(`held ${then} in`);
  });

  test('keeps the lack of a header, and loses no row', async () => {
    const model = await trained('a,1,1\nb,2,2\n', { header: ['k', 'x', 'y'] });
    expect(await predict(model, 'a,1\nb,2\n')).toEqual([1, 2]);
    expect(await predict(model, 'a,1,0\nb,2,0\n')).toEqual([1, 2]);
    expect(await predict(model, 'x,k\n2,b\n')).toEqual([2]);
  });

  test('travels through a stream and a split', async () => {
    write('minus.csv', `x,y\n${'1,1\n9,2\n-1,3\n'.repeat(4)}`);
    const options = { missing: ['-1'] };
    const { y, ...columns } = (await readTable(path('minus.csv'), options)).columns;
    const { xTrain, yTrain } = trainTestSplit({ columns }, y);
    for (const model of [
      await new DecisionTreeRegressor().fitDataset(
        streamTable(path('minus.csv'), { target: ' Y', ...options }),
      ),
      await new DecisionTreeRegressor().fit(xTrain, yTrain),
    ])
      expect(await predict(model, 'x\n-1\n')).toEqual([3]);
  });

  test('refuses a damaged record', async () => {
    const saved = { ...(await trained('x,y\n1,1\n')).toJSON(), reading: { missing: 5 } };
    await expect(predict(fromJSON(saved), 'x\n1\n')).rejects.toMatchObject({
      code: 'INVALID_MODEL',
    });
  });
});

describe('a category', () => {
  test.each([
    [
      ['Paris', 'Nice'],
      ['PARIS', ' nice '],
      [0, 1],
    ],
    [
      ['café', 'thé'],
      ['cafe\u0301', 'THÉ'],
      [0, 1],
    ],
    [
      ['100', '2.5', 'A7'],
      ['100.00', '2.50', '1e2'],
      [0, 1, 0],
    ],
    [
      ['02134', '10001'],
      ['2134', '10001.0'],
      [0, 1],
    ],
    [
      [5, 7],
      ['7.0', '+5'],
      [1, 0],
    ],
    [
      [false, true],
      ['TRUE', '0'],
      [1, 0],
    ],
    [
      ['a', 'A', 'NA'],
      ['A', 'a', 'NA'],
      [1, 0, 2],
    ],
    [['1208310224003697457', '1208310224003697458'], ['1208310224003697458.0'], [1]],
  ])('among %j is found as %j', async (labels, cells, expected) => {
    expect(await predict(await ofLabels(labels), `k\n${cells.join('\n')}`)).toEqual(expected);
  });

  test('that is alike to two of the model, or to none, is unseen and counted', async () => {
    const like = await ofLabels(['ab', 'AB', '1208310224003697457']);
    const text = 'k\nAb\nab\nAb\n1.208310224003697457E+18\nNA\n';
    const { columns, notes } = await parseTable(text, { like });
    expect(columns.k).toEqual(['Ab', 'ab', 'Ab', '1.208310224003697457E+18', null]);
    expect(notes.join()).toMatch(
      /"k" has 3 cells with a category unseen in training, such as "Ab", "1.2/,
    );
  });

  test('in memory is matched exactly, and a long bigint is not rounded', async () => {
    const model = await ofLabels(['a', 'b', 'c']);
    expect(model.encode([{ k: 'B' }]).data[0]).toBeNaN();
    const x = [1n, 2n].map((step) => ({ k: 2n ** 62n + step }));
    const ids = await new DecisionTreeRegressor({ categoricalFeatures: ['k'] }).fit(x, [1, 2]);
    expect(await ids.predict(x)).toEqual([1, 2]);
  });
});

test('a name is matched exactly first, and otherwise only if one column fits', async () => {
  const model = await trained('Größe,y\n1,1\n2,2\n');
  expect(await predict(model, 'GRO\u0308SSE\n2\n')).toEqual([2]);
  expect(await predict(model, 'größe,Größe\n1,2\n')).toEqual([2]);
  await expect(predict(model, 'größe,GRÖSSE\n1,2\n')).rejects.toThrow('absent');
  expect(await predict(model, '{"größe":2}\n', { name: 'x.jsonl' })).toEqual([2]);
});

describe.concurrent('the command line', () => {
  const rows = (line) => range(60).map(line).join('\n');

  test('reads as it trained, and reports spellings and unseen categories', async () => {
    const plans = ['1', '2', 'Gold', 'gold'];
    write(
      'plans.csv',
      `plan,x,Price\n${rows((row) => `${plans[row % 4]},${row % 5 ? 1 : -9},${(row % 4) + (row % 5 ? 0.5 : 10.5)}`)}`,
    );
    const training = await ok(
      'train plans.csv --target price --out plans.json --model tree --test-size 0 --types plan=category --missing=-9',
    );
    expect(training.stderr).toMatch(/"plan" has categories that differ only in.*"Gold" and "gold"/);
    write('new.csv', 'PLAN,x\n2.0,-9\ngold,1\nsilver,1\nsilver,1\n');
    const { stdout, stderr } = await ok('predict plans.json new.csv');
    expect(parseCsv(stdout).slice(0, 2)).toEqual([{ prediction: 11.5 }, { prediction: 3.5 }]);
    expect(stderr).toMatch(
      /"PLAN" has 2 cells with a category unseen in training, such as "silver"/,
    );
    expect((await json('evaluate plans.json plans.csv --target PRICE')).rows).toBe(60);
  });

  test('takes a file with no header in another encoding, and skips its bad rows', async () => {
    write(
      'bare.csv',
      Buffer.from(`${rows((row) => `${row % 2 ? 'é' : 'a'};${row % 2},5`)}\nshort\n`, 'latin1'),
    );
    const flags = '--no-header --encoding windows-1252 --bad-rows skip';
    const { stderr } = await ok(`train bare.csv --target f1 --out bare.json --model tree ${flags}`);
    expect(stderr).toContain('Skipped 1 bad row, at line 61.');
    write('bare-new.csv', 'é\na\n');
    expect((await ok('predict bare.json bare-new.csv')).stdout).toBe('prediction\n1.5\n0.5\n');
    expect((await run('train bare.csv --target f1 --out bare.json')).stderr).toContain(
      '--encoding',
    );
  });
});
