import { describe, expect, test } from 'vitest';
import { Ridge } from '../src/index.js';
import { parseTable, takeTarget } from '../src/table/index.js';

const csv = (header, rows, line) =>
  [header, ...Array.from({ length: rows }, (_, row) => line(row))].join('\n');

describe('takeTarget', () => {
  test('drops ids and rows with no target, and keeps how the file was read', async () => {
    const table = await parseTable('id;area;rent\n1;40,5;510,5\n2;75;\n3;90;1.100\n');
    const { x, y, task, reason } = takeTarget(table, 'rent');
    expect(x).toEqual({ columns: { area: Float64Array.of(40.5, 90) } });
    expect([[...y], task, reason]).toEqual([[510.5, 1100], 'regression', '"rent" holds fractions']);
    expect((await new Ridge().fit(x, y)).toJSON().reading.decimal).toBe(',');

    const chosen = takeTarget(table, 'rent', { task: 'classification', features: ['id', 'rent'] });
    expect([Object.keys(chosen.x.columns), chosen.task]).toEqual([['id'], 'classification']);
  });

  test.each([
    ['same', {}, 'in every row'],
    ['day', {}, 'holds dates'],
    ['none', {}, 'No row has a value'],
    ['huge', {}, 'infinite'],
    ['name', {}, 'too many to be classes'],
    ['kind', { task: 'regression' }, 'holds text'],
    ['kind', { features: [] }, 'no column to predict'],
    ['kind', { features: ['knid'] }, 'no column "knid"'],
    ['knid', {}, 'no column "knid"'],
  ])('refuses %s with %j', async (target, options, message) => {
    const line = (row) =>
      `7,2024-01-${10 + row},,${row ? row % 3 : 'Infinity'},n${row},${'ab'[row % 2]}`;
    const table = await parseTable(csv('same,day,none,huge,name,kind', 20, line));
    expect(() => takeTarget(table, target, options)).toThrow(message);
  });
});

test.each([
  ['customer_id', (row) => 1000 + 7 * row, true],
  ['Order No.', (row) => 9000 - 3 * row, true],
  ['InvoiceNumber', (row) => 2 * row, true],
  ['#', (row) => (7 * row) % 300, true],
  ['store_id', (row) => 2 * (row % 280), false],
  ['store_id', (row) => 2 * Math.min(row, 298), false],
  ['price index', (row) => 2 * row, false],
  ['year', (row) => 1700 + row, false],
])('whether column %s, as %s, numbers the rows', async (name, valueAt, isId) => {
  const { schema } = await parseTable(csv(`${name},y`, 300, (row) => `${valueAt(row)},a`));
  expect(schema[0].leaveOut).toBe(isId ? 'it numbers the rows' : undefined);
});

test.each([
  [
    'a placeholder',
    'a,b\n1,x\n-,y\n3,z\n',
    [
      [1, NaN, 3],
      ['1', '-', '3'],
      [1, 3],
    ],
  ],
  ['an unclear mark', 'a;b\n1.148;x\n', [[1.148], [1148]]],
  ['two currencies', 'a,b\n$1,x\n€2,y\n', [['$1', '€2']]],
  ['a short row', 'a,b\n1,x\n2\n', [[1]]],
  ['a repeated name', 'a,b,b\n1,x,y\n', [[1]]],
])('each remedy for %s reads the file', async (_, text, expected) => {
  const { remedies } = await parseTable(text).catch((error) => error);
  const tables = await Promise.all(remedies.map((options) => parseTable(text, options)));
  expect(tables.map(({ columns }) => [...columns.a])).toEqual(expected);
});

test('dollars and pounds have a decimal point, though other currencies may not', async () => {
  const { columns } = await parseTable('a,b\n"$230,000","-£1,500"\n');
  expect([columns.a[0], columns.b[0]]).toEqual([230_000, -1500]);
  await expect(parseTable('a,b\n"€1,659",x\n')).rejects.toThrow('decimal');
});

test('a sorted id under an unknown name is kept, with a warning', async () => {
  const lines = Array.from(
    { length: 40 },
    (_, row) => `${row},${7000 + 3 * row},${(row * 7) % 40}`,
  );
  const { schema, notes } = await parseTable(['id,Kunde,size', ...lines].join('\n'));
  expect(schema.map(({ leaveOut }) => Boolean(leaveOut))).toEqual([true, false, false]);
  expect(notes).toEqual([expect.stringMatching(/^Column "Kunde" .* If it is an id/)]);
});

test.each([
  ['0.1,0.2,1', 1],
  ['0,1,2', 0],
  ['name,2023,2024', 0],
])('a first row of %s is the header, with %d notes', async (header, count) => {
  const { schema, notes } = await parseTable(`${header}\n0.7,0.5,0\n0.3,0.9,1\n`);
  expect(schema.map(({ name }) => name).sort()).toEqual(header.split(',').sort());
  expect(notes.filter((note) => note.includes('has no header'))).toHaveLength(count);
});
