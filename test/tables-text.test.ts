import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import seedrandom from 'seedrandom';
import { afterAll, describe, expect, test } from 'vitest';
import { readTable } from '../src/node/index.js';
import { openTable } from '../src/node/table/open-table.js';

const folder = mkdtempSync(join(tmpdir(), 'tables-'));
afterAll(() => rmSync(folder, { recursive: true }));

function save(content, name = 'table.csv') {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

async function read(content, options?, name?) {
  const { columns } = await readTable(save(content, name), options);
  return Object.fromEntries(Object.entries(columns).map(([key, cells]) => [key, [...cells]]));
}

const column = async (cells, options?) =>
  (await read(`a\tb\n${cells.map((cell) => `${cell}\tx`).join('\n')}`, options)).a;
const repeat = (line, count) => `${line}\n`.repeat(count);

describe('a file as people save it', () => {
  const CLEAN =
    'price,city,day,ok\n1234.5,Zürich,2024-01-31,true\n,"Rome, NY",2024-02-01,false\n-2,,,\n';
  const EXPECTED = {
    price: [1234.5, NaN, -2],
    city: ['Zürich', 'Rome, NY', null],
    day: [new Date('2024-01-31'), new Date('2024-02-01'), null],
    ok: [true, false, null],
  };
  const SEMICOLONS =
    'price;city;day;ok\n1.234,5;Zürich;31.01.2024;TRUE\n;Rome, NY;01.02.2024;False\n-2;;;\n';
  test.each(
    Object.entries({
      clean: CLEAN,
      'BOM and CRLF': `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`,
      CR: CLEAN.replaceAll('\n', '\r'),
      'no final newline': CLEAN.trimEnd(),
      semicolons: SEMICOLONS,
      'a sep line': `sep=;\n${SEMICOLONS}`,
      tabs: SEMICOLONS.replaceAll(';', '\t'),
      'quoted numbers': CLEAN.replace('1234.5', '"1,234.50"').replace('-2,', '"-2",'),
      'words for missing': CLEAN.replace('\n,', '\nNA,').replace(',,,', ',?,null,N/A'),
      padding: CLEAN.replace(/,(?! )/g, ' , '),
      'blank rows': CLEAN.replaceAll('\n', '\n\n,,,\n  \n'),
      'a title': `Sales, by city\nExported 2024-03-01\n\n${CLEAN}`,
      'a padded title': `Sales,,,\nYear,2024,,\n,,,\n${CLEAN}`,
      'an index': `,${CLEAN.trimEnd().replaceAll('\n', '\n7,')}`,
      'trailing delimiters': CLEAN.replaceAll('\n', ',\n'),
      'trailing delimiters below the header': CLEAN.replaceAll('\n', ',\n').replace('ok,', 'ok'),
    }),
  )('%s', async (_, text) => expect(await read(text)).toEqual(EXPECTED));

  test('gzipped', async () => {
    expect(await read(gzipSync(CLEAN), {}, 'a.csv.gz')).toEqual(EXPECTED);
    await expect(read(gzipSync(CLEAN).subarray(0, 40), {}, 'a.csv.gz')).rejects.toThrow(
      /cut short/,
    );
  });
});

test.each([
  [
    ['1e3', '+2', '.5', '5.', '-inf', '−3'],
    [1000, 2, 0.5, 5, -Infinity, -3],
  ],
  [
    ['1,234', '1,234,567'],
    [1234, 1234567],
  ],
  [
    ['1,234', '0,5'],
    [1.234, 0.5],
  ],
  [
    ['1.234', '2.000,5'],
    [1234, 2000.5],
  ],
  [
    ['1.234', '5.678'],
    [1.234, 5.678],
  ],
  [
    ['$1,200.50', '($3.00)', '4'],
    [1200.5, -3, 4],
  ],
  [
    ['1 234,5 €', '2 €'],
    [1234.5, 2],
  ],
  [
    ['12.3%', '7%'],
    [0.123, 0.07],
  ],
  [
    ['05', '1.5'],
    [5, 1.5],
  ],
  [
    ['10001', '02134'],
    ['10001', '02134'],
  ],
  [
    ['1', 'a', 'None', '0x1f'],
    ['1', 'a', 'None', '0x1f'],
  ],
  [
    ['1', 'None', 'nan'],
    [1, NaN, NaN],
  ],
  [
    ['1.2.10', '1.3.11'],
    ['1.2.10', '1.3.11'],
  ],
])('cells %j', async (cells, expected) => expect(await column(cells)).toEqual(expected));

test.each([
  [['2024-02-01T10:00:00+02:00'], '2024-02-01T08:00Z'],
  [['2024-02-01 10:00:00.25 UTC'], '2024-02-01T10:00:00.250Z'],
  [['2024/2/1'], '2024-02-01'],
  [['01/02/2024', '13/02/2024'], '2024-02-01'],
  [['1/2/24 12:05 AM', '2/13/24'], '2024-01-02T00:05Z'],
  [['1-Feb-99'], '1999-02-01'],
  [['February 1, 2024 3:00 pm'], '2024-02-01T15:00Z'],
])('dates %j', async (cells, iso) => expect((await column(cells))[0]).toEqual(new Date(iso)));

test.each([
  ['a,b\n1,2\n\n3,x\n5,6', /"b" holds numbers, but has "x" at line 4.*types option/],
  ['a,b\n"x\ny",2\nz,0x10\nz,3', /"0x10" at line 4/],
  ['a\n2024-01-01\n2024-02-30\n2024-03-01', /holds dates, but has "2024-02-30" at line 3/],
  ['a,b,a\n1,2,3', /line 1 has "a" twice, as columns 1 and 3/],
  ['a,b\n1,2\n3\n4,5', /line 3 has 1 cell, but the header has 2/],
  ['a,b\n1,2\n3,4,\n4,5', /line 3 has 3 cells/],
  ['a,b\n1,x,3\n4,y,6\n7,z,9', /line 2 has 3 cells/],
  ['a,b\n1,2\n3,"x\n4,5', /quoted cell in the row at line 3/],
  ['a,b\n1,"x"y"\n4,5', /quoted cell in the row at line 2/],
  ['a,b\n1,01/02/2024', /"01\/02\/2024" at line 2.*dateOrder option/],
  ['a\n13/02/2024\n02/13/2024', /line 3, with the month first, but "13\/02\/2024" at line 2/],
  ['a,b\n1,"1,234"', /"1,234" at line 2.*decimal option/],
  ['a;b\n1;1.234', /"1.234" at line 2.*decimal option/],
  ['a;b\n1;1.5\n2;2,5', /"2,5" at line 3, with a decimal comma/],
  ['a\n$1\n€2', /mixes units/],
  ['a\n5%\n6', /mixes units/],
  ['5.1,3.5,x\n4.9,3,y', /Add a header/],
  ['a,b\n', /no rows/],
  ['\n', /empty/],
  [Buffer.from('a\nZürich', 'latin1'), /not UTF-8/],
  [Buffer.from('a\n1', 'utf16le'), /not UTF-8/],
])('%j is refused', async (text, message) => {
  await expect(read(text)).rejects.toMatchObject({
    code: 'INVALID_DATA',
    message: expect.stringMatching(message),
  });
});

test('options settle what the file does not', async () => {
  expect(await column(['1,234'], { decimal: ',' })).toEqual([1.234]);
  expect(await column(['1,234'], { decimal: '.' })).toEqual([1234]);
  await expect(column(['1.5'], { decimal: ',' })).rejects.toThrow(/decimal option says/);
  expect(await column(['01/02/2024'], { dateOrder: 'mdy' })).toEqual([new Date('2024-01-02')]);
  expect(await column(['1.0', '2'], { types: { a: 'category' } })).toEqual(['1.0', '2']);
  expect(await column(['007', 'True'], { types: { a: 'number' } })).toEqual([7, 1]);
  await expect(column(['2024'], { types: { a: 'date' } })).rejects.toThrow(/holds dates/);
  expect(await column(['1', '-999.0', 'NA', '-'], { missing: ['-999', '-'] })).toEqual([
    1,
    NaN,
    NaN,
    NaN,
  ]);
  expect(await column(['NA', 'EU', ''], { missing: [] })).toEqual(['NA', 'EU', null]);
  expect(await read('a b\n1 2', { delimiter: ' ' })).toEqual({ a: [1], b: [2] });
  expect(Object.keys(await read('a,b,c\n1,2,3', { columns: ['c', 'a'] }))).toEqual(['c', 'a']);
  expect(await read('a,b,a\n1,2,3', { drop: ['a'] })).toEqual({ b: [2] });
  await expect(read('a\n1', { drop: ['A'] })).rejects.toThrow(/no column "A".*It has "a"/);
  await expect(read('a\n1', { type: {} })).rejects.toMatchObject({ code: 'INVALID_OPTION' });
  await expect(read('a\n1', { signal: AbortSignal.abort() })).rejects.toThrow(/abort/i);
});

test('columns may have the names of inherited properties', async () => {
  const expected = [
    ['__proto__', [1, 2]],
    ['constructor', ['x', null]],
  ];
  const records = '{"__proto__":1,"constructor":"x"}\n{"__proto__":2}';
  const options = { types: {} };
  expect(Object.entries(await read('__proto__,constructor\n1,x\n2,', options))).toEqual(expected);
  expect(Object.entries(await read(records, options, 'a.jsonl'))).toEqual(expected);
  expect(Object.entries(await read(`[${records.replace('\n', ',')}]`, options, 'a.json'))).toEqual(
    expected,
  );
});

describe('the last rows of a long file count as much as the first', () => {
  const ROWS = 22_000;
  const ends = ({ a }) => [a[0], a.at(-1), a.length - ROWS];
  test.each([
    ['1.234;1', '2,5;1', [1234, 2.5, 1]],
    ['1.234;1', '2.5;1', [1.234, 2.5, 1]],
    ['10001;1', '02134;1', ['10001', '02134', 1]],
    ['None;1', 'Gold;1', ['None', 'Gold', 1]],
    [';12345', '2024-01-01;1', [null, new Date('2024-01-01'), 1]],
    ['1/2/2024;1', '1/13/2024;1', [new Date('2024-01-02'), new Date('2024-01-13'), 1]],
    ['1.50;1', repeat('x;1', ROWS + 1), ['1.50', 'x', ROWS + 1]],
  ])('%s, then others', async (first, last, expected) => {
    expect(ends(await read(`a;b\n${repeat(first, ROWS)}${last}`))).toEqual(expected);
  });

  test.each(['x,1', '-,1', '1e,1', '1.2.3,1', '1', '1,2,3'])('%s is found', async (line) => {
    const text = `a,b\n${repeat('1.5,2', ROWS)}${line}\n${repeat('1.5,2', ROWS)}`;
    await expect(read(text)).rejects.toThrow(`line ${ROWS + 2}`);
  });
});

test('numbers are read exactly as Number reads them, past what is kept in memory', async () => {
  const random = seedrandom('numbers');
  const forms = [
    (value) => String(value),
    (value) => value.toFixed(Math.floor(random() * 25)),
    (value) => value.toExponential(5),
    (value) => String(Math.round(value)),
    (value) => (value > 0 ? value.toFixed(3) : random() < 0.5 ? '' : 'NA'),
  ];
  const rows = Array.from({ length: 60_000 }, () =>
    forms.map((form) => form((random() - 0.5) * 10 ** Math.floor(random() * 24 - 6))),
  );
  const padding = Array.from({ length: 40 }, (_, index) => index);
  const header = ['a', 'b', 'c', 'd', 'e', ...padding.map((index) => `p${index}`)];
  const { columns } = await readTable(
    save([header, ...rows.map((row) => [row, padding])].join('\n')),
  );
  const wrong = rows.filter((row, at) =>
    row.some((text, index) => !Object.is(columns[header[index]][at], Number(text || NaN))),
  );
  expect(wrong).toEqual([]);
  expect(new Set(columns.p39)).toEqual(new Set([39]));
});

test('quoted text survives wherever the pieces of the file end', async () => {
  const random = seedrandom('quotes');
  const letters = ['é', '😀', '"', ',', '\n', ' ', 'x'];
  const letter = () => letters[Math.floor(random() * letters.length)];
  const texts = Array.from(
    { length: 12_000 },
    () => `<${Array.from({ length: 20 }, letter).join('')}>`,
  );
  const lines = texts.map((text, row) => `${row},"${text.replaceAll('"', '""')}"\n`);
  const path = save(`n,text\n${lines.join('')}`.replaceAll('\n', '\r\n'));
  expect((await readTable(path)).columns.text).toEqual(texts);
  const table = await openTable(path);
  expect(table.locate(11_999)).toBe(`line ${lines.slice(0, -1).join('').split('\n').length + 1}`);
  await table.close();
});

test('a table describes its columns and gives batches of any size', async () => {
  const table = await openTable(save('Title\nn;c\n3;x\n1,5;\n\n;y\n3;x\n4;x'));
  expect(table.schema).toEqual([
    {
      name: 'n',
      type: 'number',
      missing: 1,
      min: 1.5,
      max: 4,
      whole: false,
      distinct: 3,
      examples: [3, 1.5, 4],
    },
    { name: 'c', type: 'category', missing: 1, distinct: 2, examples: ['x', 'y'] },
  ]);
  expect(table.notes.join(' ')).toMatch(/";".*line 2.*decimal comma/);
  const batches = [];
  for await (const { firstRow, columns } of table.batches(2)) batches.push([firstRow, columns.c]);
  expect(batches).toEqual([
    [0, ['x', null]],
    [2, ['y', 'x']],
    [4, ['x']],
  ]);
  expect(table.locate(2)).toBe('line 6');
  await table.close();
});

describe('JSON', () => {
  const records = Array.from({ length: 9000 }, (_, n) => ({ n, text: 'é😀'.repeat(1 + (n % 3)) }));
  const all = [...records, { n: '7', late: '2024-01-01' }];
  const lines = all.map((record) => JSON.stringify(record)).join('\r\n');
  test.each([
    ['a.json', `\ufeff${JSON.stringify(all, null, 2)}\n`],
    ['a.json', lines],
    ['a.jsonl.gz', gzipSync(lines)],
  ])('%s, with a key that appears late', async (name, content) => {
    expect(await read(content, {}, name)).toEqual({
      n: all.map(({ n }) => Number(n)),
      text: [...records.map(({ text }) => text), null],
      late: [...records.map(() => null), new Date('2024-01-01')],
    });
  });

  test.each([
    ['[{"a":1},{"a":[1]}]', /"a" holds an array of 1 at row 2.*drop option/],
    ['[{"a":1},{"a":2}', /cut short at row 3/],
    ['[{"a":1}][{"a":2}]', /invalid/],
    ['[{"a":1},3]', /Row 2 is 3/],
    ['[{"a":NaN}]', /row 1.*write null/],
    ['{"a":1}\n\n{"a":', /Line 3 is not/],
    ['{"a":1}\n{"a":"x"}\n{"a":2}', /"x" at line 2/],
    ['[]', /no rows/],
  ])('%s is refused', (text, message) => expect(read(text, {}, 'a.json')).rejects.toThrow(message));

  test('nested values can be dropped, and timestamps declared', async () => {
    const options = { drop: ['b'], types: { a: 'date' } };
    expect(await read('[{"a":5,"b":{}}]', options, 'a.json')).toEqual({ a: [new Date(5)] });
  });
});
