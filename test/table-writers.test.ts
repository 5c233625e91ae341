// Files and models that other libraries wrote. fixtures/tables/make.py has the values that went in.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { DecisionTreeRegressor, fromJSON } from '../src/index.js';
import { importCatBoost, importLightGBM, importXGBoost } from '../src/interop/index.js';
import { readTable } from '../src/node/index.js';
import { parseTable } from '../src/table/index.js';
import { parseCsv, scratchFolder } from './helpers/cli.js';
import { range } from './helpers/data.js';

const { path, write, ok, run } = scratchFolder();
const load = (name) => JSON.parse(gunzipSync(readFileSync(`test/fixtures/tables/${name}.json.gz`)));
const [files, models] = [load('files'), load('models')];
const bytesOf = (base64) => Buffer.from(base64, 'base64');
const named = (start) => Object.keys(files).filter((name) => name.startsWith(start));
const plain = ({ columns }) =>
  Object.fromEntries(Object.entries(columns).map(([name, cells]) => [name, [...cells]]));

async function read(name, options?) {
  write(name, bytesOf(files[name]));
  return plain(await readTable(path(name), options));
}

const FRAME = {
  x: range(300).map((row) => row / 4),
  kind: range(300).map((row) => 'ab'[row % 2]),
  day: range(300).map((row) => new Date(Date.UTC(2024, 1, 28, 0, 61 * row))),
};

test.each(named('same'))('%s gives what was written, from a disk and from bytes', async (name) => {
  expect(await read(name)).toEqual(FRAME);
  expect(plain(await parseTable(bytesOf(files[name]), { name }))).toEqual(FRAME);
});

test('Feather version 1 is refused by name', async () => {
  await expect(read('version1.feather')).rejects.toThrow('Feather version 1');
});

test('a changed byte under an LZ4 checksum is an error', async () => {
  const bytes = bytesOf(files['same polars-lz4.arrow']);
  bytes[bytes.indexOf(Buffer.from([0x04, 0x22, 0x4d, 0x18])) + 200] ^= 1;
  await expect(parseTable(bytes, { name: 'x.arrow' })).rejects.toThrow('damaged');
});

test.each(named('indexed'))('the named index of %s is a column, and no feature', async (name) => {
  expect((await read(name)).customer).toEqual(range(300).map((row) => row ** 2));
  const { schema } = await parseTable(bytesOf(files[name]), { name });
  expect(schema.filter(({ leaveOut }) => leaveOut).map((column) => column.name)).toEqual([
    'customer',
  ]);
});

test('an index of dates is a feature', async () => {
  const { schema } = await parseTable(bytesOf(files['dated.parquet']), { name: 'x.parquet' });
  expect(schema.at(-1)).toMatchObject({ name: 'day', type: 'date' });
  expect(schema.some(({ leaveOut }) => leaveOut)).toBe(false);
});

test.each(named('times'))('%s has milliseconds, whatever the unit', async (name) => {
  const expected = ['s', 'ms', 'us', 'ns'].flatMap((unit) => [
    [`duration ${unit}`, [0, 90_000, 259_201_000, NaN]],
    [`time ${unit}`, [0, 90_000, 73_440_000, NaN]],
  ]);
  // A CSV row of nothing but missing values is blank, and is skipped.
  const rows = name.endsWith('.csv') ? 3 : 4;
  expect(await read(name)).toEqual(
    Object.fromEntries(expected.map(([column, cells]) => [column, cells.slice(0, rows)])),
  );
});

test.each(named('ids'))('%s keeps long ids apart as categories', async (name) => {
  const { id } = await read(name, { types: { id: 'category' } });
  expect(id).toEqual(['4611686018427387905', '4611686018427387906', null]);
});

describe('a workbook', () => {
  test.each(named('typed'))('%s gives its dates, times, shares and formulas', async (name) => {
    expect(await read(name)).toEqual({
      day: [1, 2, 3].map((day) => new Date(Date.UTC(2024, 2, day))),
      opens: [20, 19, 18].map((hour) => (60 * hour + 24) * 60_000),
      share: [0.12, 1.12, 2.12],
      zip: ['02130', '02131', '02132'],
      member: [false, true, false],
      units: [NaN, 2, 2],
    });
  });

  test('of several sheets needs one to be named', async () => {
    const name = 'two sheets.xlsx';
    await expect(read(name)).rejects.toThrow('"north", "2024". Choose one with the sheet option');
    await expect(read(name, { sheet: 3 })).rejects.toThrow('"north", "2024"');
    const chosen = [];
    for (const sheet of ['north', '2024', 1, 2, '2'])
      chosen.push(...(await read(name, { sheet })).v);
    expect(chosen).toEqual([1, 2, 1, 2, 2]);
  });

  test('that is damaged, or of another kind, says so', async () => {
    const cut = bytesOf(files['typed 1900.xlsx']).subarray(0, 900);
    await expect(parseTable(cut, { name: 'a.xlsx' })).rejects.toThrow(
      'damaged, cut short or not an .xlsx',
    );
    for (const name of ['a.ods', 'a.xls'])
      await expect(parseTable(cut, { name })).rejects.toThrow('only .xlsx');
  });
});

test.each(['times pyarrow.parquet', 'times pyarrow.feather'])(
  'a model of version 0.1.0 still takes the durations of %s in their own unit',
  async (name) => {
    write(name, bytesOf(files[name]));
    const nanoseconds = [0, 90e9, 259_201e9, null].map((count) => ({ 'duration ns': count }));
    const saved = (await new DecisionTreeRegressor().fit(nanoseconds, range(4))).toJSON();
    expect(saved.metadata).toEqual(
      expect.objectContaining({
        version: JSON.parse(readFileSync('package.json')).version,
        rows: 4,
      }),
    );
    // That version saved no metadata.
    const old = fromJSON({ ...saved, metadata: undefined });
    expect(await old.predict(await readTable(path(name)))).toEqual(range(4));
    write(`${name}.json`.replace(' ', '-'), JSON.stringify(old));
    write(name.replace(' ', '-'), bytesOf(files[name]));
    const { stdout } = await ok(`predict ${name.replace(' ', '-')}.json ${name.replace(' ', '-')}`);
    expect(stdout).toBe('prediction\n0\n1\n2\n3\n');
  },
);

const IMPORTERS = { lightgbm: importLightGBM, xgboost: importXGBoost, catboost: importCatBoost };
const near = (values) => values.map((value) => expect.closeTo(value, 3));
const needsFlags = (name) => models[name].flags !== undefined;

test.each(Object.keys(models).filter((name) => !needsFlags(name)))(
  '%s predicts from a file what its library does from the table',
  async (name) => {
    const { model, rows, prediction } = models[name];
    const like = IMPORTERS[name.split(' ')[0]](bytesOf(model));
    expect(new Set(prediction).size).toBeGreaterThan(1);
    for (const [ending, file] of Object.entries(rows)) {
      const table = await parseTable(bytesOf(file), { name: `rows.${ending}`, like });
      expect(await like.predict(table), ending).toEqual(near(prediction));
    }
  },
);

test.concurrent.each(Object.keys(models).filter(needsFlags))(
  '%s does so once it is told how',
  async (name) => {
    const { model, ending, rows, prediction, flags, refused } = models[name];
    const stem = name.replaceAll(' ', '-');
    write(`${stem}.${ending}`, bytesOf(model));
    write(`${stem}.csv`, bytesOf(rows.csv));
    const predicted = ({ stdout }) => parseCsv(stdout).map((row) => row.prediction);
    const untold = await run(`predict ${stem}.${ending} ${stem}.csv`);
    if (refused)
      expect(untold.stderr).toMatch(/could be of "zone" or of "size".*convert --categories/);
    else expect(predicted(untold)).not.toEqual(near(prediction));
    if (flags === '--all-rounds')
      expect(untold.stderr).toMatch(/keeps 1 of its 12 rounds.*--all-rounds/);
    await ok(`convert ${stem}.${ending} --out ${stem}.bin ${flags}`);
    expect(predicted(await ok(`predict ${stem}.bin ${stem}.csv`))).toEqual(near(prediction));
  },
);
