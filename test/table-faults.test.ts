// Files as people save them, which must give the right cells or a message that names the cause.
import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import * as tf from '@tensorflow/tfjs';
import { describe, expect, test, vi } from 'vitest';
import * as library from '../src/index.js';
import { readTable, streamTable } from '../src/node/index.js';
import { openTable } from '../src/node/table/open-table.js';
import { parseTable } from '../src/table/index.js';
import { BIN, scratchFolder } from './helpers/cli.js';
import { range } from './helpers/data.js';

const { DecisionTreeRegressor } = library;
const { cwd, path, write } = scratchFolder();
const read = async (data, options?) =>
  Object.fromEntries(
    Object.entries((await parseTable(data, options)).columns).map(([name, cells]) => [
      name,
      [...cells],
    ]),
  );
const lines = (header, count, line) => `${header}\n${range(count).map(line).join('\n')}\n`;

describe('text', () => {
  const TEXT = 'name,price\nZoë,€5\n';
  const EXPECTED = { name: ['Zoë'], price: [5] };
  const utf16 = Buffer.from(`\ufeff${TEXT}`, 'utf16le');

  test.each([
    ['UTF-16', utf16, {}],
    ['big-endian UTF-16', Buffer.from(utf16).swap16(), {}],
    ['UTF-16 whose mark overrides the option', utf16, { encoding: 'windows-1252' }],
    ['gzipped UTF-16', gzipSync(utf16), { name: 'a.csv.gz' }],
    [
      'Windows-1252',
      Buffer.from('name,price\nZo\xeb,\x805\n', 'latin1'),
      { encoding: 'windows-1252' },
    ],
    ['a sep= line', 'sep=;\r\nname;price\r\nZoë;€5\r\n', {}],
    ['a sep= line of an unusual delimiter', '"sep=^"\nname^price\nZoë^€5\n', {}],
    ['no header', 'Zoë,€5\n', { header: ['name', 'price'] }],
    ['a header that is also given', TEXT, { header: ['name', 'price'] }],
  ])('in %s', async (_, data, options) => {
    expect(await read(data, options)).toEqual(EXPECTED);
  });

  test('that is long keeps characters that span two pieces', async () => {
    const text = lines('k,v', 40_000, (row) => `😀é${row % 3},${row}`);
    for (const bytes of [Buffer.from(text), Buffer.from(`\ufeff${text}`, 'utf16le')]) {
      const { k, v } = await read(bytes);
      expect([new Set(k), v.at(-1)]).toEqual([new Set(['😀é0', '😀é1', '😀é2']), 39_999]);
    }
  });

  test.each([
    [Buffer.from('a\n\xe9\n', 'latin1'), {}, 'not UTF-8 text'],
    [Buffer.from('a\né').subarray(0, 3), {}, 'not UTF-8 text'],
    [Buffer.from('a\n1\n'), { encoding: 'klingon' }, 'WHATWG label'],
    ['1,2\n', { header: ['a'] }, 'has 1 names, but the first row has 2'],
    ['[{"a":1}]', { name: 'a.json', header: false }, 'header does not apply to JSON'],
    ['a\n1\n', { sheet: 1 }, 'sheet does not apply to text'],
  ])('is refused with the cause (%#)', async (data, options, message) => {
    await expect(parseTable(data, options)).rejects.toThrow(message);
  });
});

describe('cells', () => {
  test.each([
    ['20:24', 73_440_000],
    ['8:24 pm', 73_440_000],
    ['12:00 AM', 0],
    ['00:01:30.5', 90_500],
    ['36:00:00', 129_600_000],
    ['-1 days +23:00:00', -3_600_000],
    ['1:23.456', 83_456],
    ['20:24:00Z', 73_440_000],
    ['01:00:00+02', 82_800_000],
    ['P1DT2H0M0.5S', 93_600_500],
    ['P-1DT23H0M0S', -3_600_000],
    ['-PT90S', -90_000],
    ['P0D', 0],
  ])('%s is %i milliseconds', async (cell, expected) => {
    expect(await read(`t,k\n${cell},a\n`)).toMatchObject({ t: [expected] });
  });

  test.each([
    [['2:10', '3:16', '1:5']],
    [['18:30', '21:15', '26:40']],
    [['21:10', '23:45', '1:02:03']],
    [['P7D', 'P14D', 'P1M']],
  ])('%j are not all times, and stay text', async (cells) => {
    const { columns, notes } = await parseTable(lines('t', 3, (row) => cells[row]));
    expect([columns.t, notes]).toEqual([cells, [expect.stringContaining('a category')]]);
  });

  test('minutes beside hours are refused as numbers', async () => {
    await expect(read('t\n21:10\n1:02:03\n', { types: { t: 'number' } })).rejects.toThrow(
      'could be hours or minutes',
    );
  });

  test('whole days are durations for a model that was trained on durations', async () => {
    const trained = await parseTable('t\n1 days 01:00:00\n0 days 02:00:00\n');
    const like = await new DecisionTreeRegressor().fit({ columns: trained.columns }, [1, 2]);
    expect(await read('t\n2 days\n', { like })).toEqual({ t: [172_800_000] });
    expect(await read('t\n2 days\n')).toEqual({ t: ['2 days'] });
  });

  test.each([
    ['an open class', (row) => (row % 5 ? row % 3 : '3+')],
    ['diagnoses', (row) => (row % 9 ? `250.${row % 7}` : `V${row % 50}`)],
    ['a rare series', (row) => (row % 50 ? row : `C${row}`)],
  ])('numbers with %s are a category', async (_, cell) => {
    const { t } = await read(lines('t', 1000, cell));
    expect(t).toEqual(range(1000).map((row) => String(cell(row))));
  });

  test('times do not mix with plain numbers', async () => {
    await expect(read('t\n20:24\n2024\n')).rejects.toThrow('mixes units');
  });

  test.each([
    ['a.jsonl', '{"id": 1208310224003697457}\n{"id":1208310224003697458,"x":1.5}\n'],
    ['a.json', '[{"id": 1208310224003697457}, {"id":1208310224003697458}]'],
    ['a.csv', 'id\n1208310224003697457\n1208310224003697458\n'],
  ])('long ids in %s stay apart as categories, and are noted as numbers', async (name, text) => {
    const { id } = await read(text, { name, types: { id: 'category' } });
    expect(id).toEqual(['1208310224003697457', '1208310224003697458']);
    expect((await parseTable(text, { name })).notes.join()).toContain(
      'too long to be kept exactly',
    );
  });

  test('timestamps in another unit than milliseconds are no dates', async () => {
    const options = { name: 'a.json', types: { d: 'date' } };
    expect(await read('[{"d":1700000000000}]', options)).toEqual({ d: [new Date(1.7e12)] });
    const like = await new DecisionTreeRegressor().fit([{ d: new Date(1.7e12) }], [1]);
    for (const text of [1.7e9, 1.7e15].map((stamp) => `[{"d":${stamp}}]`)) {
      expect((await parseTable(text, options)).notes.join()).toContain('not look like epoch');
      await expect(read(text, { name: 'a.json', like })).rejects.toThrow('not look like epoch');
    }
  });

  test('numbers among other codes are a category, but a placeholder is still an error', async () => {
    const tickets = await parseTable(lines('t', 80, (row) => (row % 4 ? row : `PC ${row}`)));
    expect(tickets.schema[0]).toMatchObject({
      type: 'category',
      leaveOut: expect.stringContaining('an id'),
    });
    expect(tickets.notes.join()).toContain('"t" is read as a category');
    for (const cell of [(row) => (row % 4 ? row : 'unknown'), (row) => (row > 1 ? row : `A${row}`)])
      await expect(read(lines('t', 80, cell))).rejects.toThrow('holds numbers, but has');
  });
});

describe('a row that sums others', () => {
  const amounts = range(20).map((row) => ((row * 37) % 23) + 1.25);
  const sum = (values) => values.reduce((a, b) => a + b);
  const rows = amounts.map((amount, row) => `s${row % 3},${amount},${(row * 7) % 5}`);
  const total = `,${sum(amounts)},${sum(range(20).map((row) => (row * 7) % 5))}`;
  const subtotal = (start) => [
    ...rows.slice(start, start + 10),
    `part,${sum(amounts.slice(start, start + 10))},`,
  ];

  const opening = (start) => [subtotal(start).at(-1), ...rows.slice(start, start + 10)];
  const asSubtotal = (line) => line.replace('part', 'Subtotal');

  test.each([
    ['last', [...rows, `Total${total}`], 'last row, at line 22', 1],
    ['last, with no label', [...rows, `,${sum(amounts)},`], 'last row, at line 22', 1],
    ['first', [`All${total}`, ...rows], 'row, at line 2,', 1],
    ['sorted among the others', [...rows.slice(0, 5), `s${total}`, ...rows.slice(5)], 'line 7', 1],
    ['after each block', [...subtotal(0), ...subtotal(10), `all,${sum(amounts)},`], 'line 12', 3],
    ['above a mean', [...rows, `Total${total}`, `Mean,${sum(amounts) / 20},2`], 'line 22', 2],
    ['below a mean', [...rows, `Average,${sum(amounts) / 20},2`, total], 'line 23', 2],
    ['twice', [...rows, `net${total}`, `gross${total}`], 'line 22', 2],
    ['of cells that were rounded', [...rows, `,${sum(amounts) + 0.03},`], 'line 22', 1],
    ['that is out of date', [...rows, `Total,${sum(amounts) - 9},`], 'line 22', 1],
    ['of one block', [...subtotal(0), ...rows.slice(10)].map(asSubtotal), 'line 12', 1],
    ['before each block', [...opening(0), ...opening(10), `z,${sum(amounts)},`], 'line 2,', 3],
  ])('%s is named, or skipped on request', async (_, body, message, count) => {
    write('sums.csv', `shop,amount,visits\n${body.join('\n')}\n`);
    await expect(readTable(path('sums.csv'))).rejects.toThrow(message);
    const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
    const { columns, skipped } = await readTable(path('sums.csv'), { badRows: 'skip' });
    expect([[...columns.amount], skipped.count]).toEqual([amounts, count]);
    expect(warn).toHaveBeenCalledWith(expect.stringContaining(`Skipped ${count} bad row`));
    warn.mockRestore();
  });

  test('of two is known by its label, and not by chance', async () => {
    await expect(read('k,v\na,1\nb,2\nTotal,3\n')).rejects.toThrow('is the sum');
    expect((await read('k,v\na,1\nb,2\nc,3\n')).v).toEqual([1, 2, 3]);
    const counts = lines(
      'a,b,c',
      50,
      (row) => `${row < 3 ? 1 : row === 9 ? 3 : 0},${row},${row % 2}`,
    );
    expect((await read(counts)).a).toHaveLength(50);
    expect((await read(lines('v', 30, (row) => 1 + (row % 3)))).v).toHaveLength(30);
  });

  test('is named above a footnote, and in a long column of both signs', async () => {
    await expect(read(`k,v,w\n${rows.join('\n')}\n${total}\nSource,,\n`)).rejects.toThrow(
      'line 22',
    );
    const profits = range(30_000).map((row) => ((row * 7919) % 200_001) - 100_000);
    const text = lines('v', 30_001, (row) => (profits[row] ?? sum(profits)) / 100);
    await expect(read(text)).rejects.toThrow('last row, at line 30002');
  });

  test.each([
    ['plus and minus 1', (share) => (share < 0.5 ? -1 : 1)],
    ['answers from -2 to 2', (share) => Math.floor(5 * share) - 2],
    ['signed hundreds', (share) => 100 * Math.floor(41 * share - 20)],
    ['rounded noise', (share) => (2 * share - 1).toFixed(2)],
  ])('is not seen in %s, which add up by chance', async (_, cellOf) => {
    let state = 1;
    const cell = () => {
      state = (state * 48_271) % 2_147_483_647;
      return cellOf(state / 2_147_483_647);
    };
    const header = range(20).map((column) => `c${column}`);
    const line = (row) => [['Average', 'All'][row % 2], ...header.map(cell)];
    for (let file = 0; file < 20; file++)
      expect((await read(lines(['k', ...header], 60, line))).c0).toHaveLength(60);
  });

  test.each([
    ['doubles', (row) => 0.1 * 2 ** row],
    ['halves', (row) => 2 ** -row],
    ['cancels', (row) => (row < 18 ? (-1) ** row * (100 + (row >> 1)) : 5)],
  ])('is not seen in a column that %s', async (_, cell) => {
    expect((await read(lines('v', 20, cell))).v).toEqual(range(20).map(cell));
  });

  test('is only noted in a file for prediction, which gives a result for every row', async () => {
    const like = await new DecisionTreeRegressor().fit([{ v: 1 }], [1]);
    const { columns, notes } = await parseTable(
      lines('v', 10, (row) => (row < 9 ? row + 1 : 45)),
      { like },
    );
    expect([columns.v.length, notes]).toEqual([10, [expect.stringContaining('is the sum')]]);
  });
});

test('skipped rows are located, and later errors keep their lines', async () => {
  write(
    'bad.csv',
    'x,d,y\n1,2024-01-01,1\n2\noops,2024-01-02,1\n3,5,1\n4,2024-01-03,\n5,2024-01-04,2\n',
  );
  const options = { badRows: 'skip' } as const;
  const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
  const { columns, skipped } = await readTable(path('bad.csv'), options);
  expect([[...columns.x], skipped]).toEqual([
    [1, 4, 5],
    { count: 3, places: ['line 3', 'line 4', 'line 5'] },
  ]);
  const source = streamTable(path('bad.csv'), { target: 'y', ...options });
  await expect(new DecisionTreeRegressor().fitDataset(source)).rejects.toThrow('missing at line 6');
  warn.mockRestore();
  expect(await read('{"a":1}\n{"a":\n[2]\n{"a":3}\n', { name: 'a.jsonl', ...options })).toEqual({
    a: [1, 3],
  });
});

describe('a file that changes', () => {
  test('while it is parsed is refused', async () => {
    write(
      'growing.csv',
      lines('x', 50_000, (row) => row % 9),
    );
    const onProgress = vi
      .fn()
      .mockImplementationOnce(() => appendFileSync(path('growing.csv'), '1\n'));
    await expect(openTable(path('growing.csv'), { onProgress })).rejects.toThrow('changed while');
  });

  test('between the two reads of a fit is refused', async () => {
    write('swapped.csv', 'k,y\na,1\nb,2\n');
    const stream = streamTable(path('swapped.csv'), { target: 'y' });
    async function* source() {
      yield* stream();
      write('swapped.csv', 'k,y\ncc,1\nd,2\n');
    }
    await expect(new DecisionTreeRegressor().fitDataset(source)).rejects.toThrow('changed while');
  });
});

test.skipIf(process.platform === 'win32').each([
  ['> out.csv', 'Cannot write standard output: EFBIG'],
  ['--out whole.csv', 'Cannot write whole.csv: EFBIG'],
])('output that is cut short by %s fails, and names the file', async (to, message) => {
  write(
    'long.csv',
    lines('x', 3000, (row) => row % 2),
  );
  write(
    'm.json',
    JSON.stringify(await new DecisionTreeRegressor().fit([{ x: 0 }, { x: 1 }], [0.123, 4.567])),
  );
  const command = `ulimit -f 4; "${process.execPath}" "${BIN}" predict m.json long.csv ${to}`;
  const { status, stderr } = spawnSync('sh', ['-c', command], { cwd, encoding: 'utf8' });
  expect([status, stderr, existsSync(path('whole.csv'))]).toEqual([
    1,
    expect.stringContaining(message),
    false,
  ]);
});

describe('encode', () => {
  const tree = () => new DecisionTreeRegressor();
  // The thresholds are 0.2 and 0.7. The nearest float32 is above the first, and below the second.
  const [x, y] = [
    [[0.1], [0.3], [1.1]],
    [1, 2, 3],
  ];
  const rows = [0.2, 0.7].flatMap((t) => range(9).map((step) => [t * (1 + (step - 4) * 2 ** -52)]));

  test.each([
    ['a tree', tree],
    ['a vote', () => new library.VotingRegressor({ estimators: [tree(), tree()] })],
    [
      'a stack',
      () =>
        new library.StackingRegressor({
          estimators: [new DecisionTreeRegressor({ minSamplesLeaf: 9 })],
          finalEstimator: tree(),
          passthrough: true,
          cv: [
            { train: [0, 1, 2], test: [3, 4, 5] },
            { train: [3, 4, 5], test: [0, 1, 2] },
          ],
        }),
    ],
  ])('keeps every value on its side of the thresholds of %s', async (_, create) => {
    const model = await create().fit([...x, ...x], [...y, ...y]);
    const expected = await model.predict(rows);
    const { data, shape } = model.encode(rows);
    expect(new Set(expected).size).toBe(3);
    expect(await model.predict({ data, shape })).toEqual(expected);
    const fromTensor = tf.tidy(() => model.predictTensor(tf.tensor2d(data, shape)).arraySync());
    expect(fromTensor.flat()).toEqual(expected.map((value) => expect.closeTo(value, 5)));
  });

  test.each([{}, { categoricalFeatures: [0] }])(
    'throws where no float32 will do (%j)',
    async (options) => {
      const close = range(4).map((step) => [2 ** 30 + step]);
      const model = await new DecisionTreeRegressor(options).fit(close, range(4));
      expect(() => model.encode(close)).toThrow('Row 1 of column "f0" needs more digits');
    },
  );
});
