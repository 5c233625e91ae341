import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as flechette from '@uwdata/flechette';
import * as lz4 from 'compress-utils/lz4';
import { parquetWriteBuffer } from 'hyparquet-writer';
import '@tensorflow/tfjs';
import { afterAll, describe, expect, test } from 'vitest';
import { GradientBoostingClassifier, GradientBoostingRanker } from '../src/index.js';
import { readTable, streamTable } from '../src/node/index.js';
import { peekNames } from '../src/node/table/open-table.js';

const folder = mkdtempSync(join(tmpdir(), 'tables-'));
afterAll(() => rmSync(folder, { recursive: true }));

function save(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

async function read(path, options?) {
  const { columns } = await readTable(path, options);
  return Object.fromEntries(Object.entries(columns).map(([key, cells]) => [key, [...cells]]));
}

const make = (cell) => Array.from({ length: 500 }, (_, row) => (row % 7 === 3 ? null : cell(row)));
const DATA = {
  size: make((row) => row / 8),
  count: make((row) => BigInt(row) << 33n),
  code: make((row) => String(row % 4)),
  ok: make((row) => row % 2 === 0),
  at: make((row) => new Date(1.7e12 + row)),
  tags: make((row) => [row]),
};
const EXPECTED = {
  size: DATA.size.map((value) => value ?? NaN),
  count: DATA.count.map((value) => Number(value ?? NaN)),
  code: DATA.code,
  ok: DATA.ok,
  at: DATA.at,
};

function parquet() {
  const columnData = Object.entries(DATA).map(([name, data]) => ({ name, data }));
  return new Uint8Array(parquetWriteBuffer({ columnData, rowGroupSize: 170, pageSize: 200 }));
}

function arrow(options) {
  const table = flechette.tableFromArrays(DATA, {
    maxBatchRows: 170,
    types: { count: flechette.int64(), at: flechette.timestamp() },
  });
  return flechette.tableToIPC(table, options);
}

await lz4.preload();
const { LZ4_FRAME } = flechette.CompressionType;
flechette.setCompressionCodec(LZ4_FRAME, {
  encode: (bytes) => lz4.compressSync(bytes),
  decode: (bytes) => lz4.decompressSync(bytes),
});

describe.each([
  ['snappy.parquet', parquet],
  ['file.arrow', () => arrow({ format: 'file' })],
  ['stream.arrows', () => arrow({ format: 'stream' })],
  ['lz4.feather', () => arrow({ format: 'file', codec: LZ4_FRAME })],
])('%s', (name, write) => {
  test('gives what was written', async () => {
    const path = save(name, write());
    expect(await read(path, { drop: ['tags'] })).toEqual(EXPECTED);
    const types = { size: 'category', code: 'number' } as const;
    const { size, code } = await read(path, { columns: ['size', 'code'], types });
    expect([size[4], code[2]]).toEqual(['0.5', 2]);
  });

  test('gives its names without reading on', async () => {
    const found = await peekNames(save(name, write()), {});
    expect(found).toEqual({ names: Object.keys(DATA), areAll: true });
  });

  test('refuses a list column by name', async () => {
    await expect(read(save(name, write()))).rejects.toThrow(/"tags" holds.*drop option/);
  });

  test('refuses a damaged file', async () => {
    const bytes = write();
    for (const content of [bytes.subarray(0, bytes.length / 2), 'a,b\n1,2\n3,4\n', '']) {
      await expect(read(save(name, content), { drop: ['tags'] })).rejects.toMatchObject({
        code: 'INVALID_DATA',
      });
    }
  });
});

test('an Arrow file from another program agrees with its JSON', async () => {
  const path = 'node_modules/vega-datasets/data/flights-200k';
  const { columns } = await readTable(`${path}.arrow`);
  const records = JSON.parse(readFileSync(`${path}.json`, 'utf8'));
  expect(columns.delay.length).toBe(records.length);
  expect(records.filter(({ delay }, row) => delay !== columns.delay[row])).toEqual([]);
});

test('a zstd Feather file that pyarrow wrote', async () => {
  const n = Array.from({ length: 1000 }, (_, row) => row % 10);
  expect(await read('test/fixtures/zstd.feather')).toEqual({ n });
});

test('a zstd Parquet file agrees with its own statistics', async () => {
  const path = 'node_modules/vega-datasets/data/flights-3m.parquet';
  const { asyncBufferFromFile, parquetMetadataAsync } = await import('hyparquet');
  const { row_groups, num_rows } = await parquetMetadataAsync(await asyncBufferFromFile(path));
  const { delay } = (await readTable(path, { columns: ['delay'] })).columns;
  expect(delay.length).toBe(Number(num_rows));
  let start = 0;
  for (const group of row_groups) {
    const { codec, statistics } = group.columns.find(
      ({ meta_data }) => meta_data.path_in_schema[0] === 'delay',
    ).meta_data;
    const part = delay.slice(start, start + Number(group.num_rows)) as Float64Array;
    start += part.length;
    expect([codec, part.reduce((a, b) => Math.max(a, b))]).toEqual([
      'ZSTD',
      Number(statistics.max_value),
    ]);
  }
});

describe('streamTable', () => {
  const rows = Array.from({ length: 300 }, (_, row) => {
    return {
      size: (row * 37) % 101,
      kind: 'abc'[row % 3],
      w: 1 + (row % 4),
      q: row >> 4,
      y: (row * 37) % 101 > 40 ? row % 3 : 0,
    };
  });
  const csv = ['size,kind,w,q,y', ...rows.map((row) => Object.values(row))].join('\n');
  const x = rows.map(({ size, kind }) => ({ size, kind }));
  const of = (name) => rows.map((row) => row[name]);

  test('trains the model that the same rows do in memory', async () => {
    const source = streamTable(save('a.csv', csv), {
      target: 'y',
      weight: 'w',
      drop: ['q'],
      batchRows: 64,
    });
    const streamed = await new GradientBoostingClassifier({ nEstimators: 4 }).fitDataset(source);
    const fitted = await new GradientBoostingClassifier({ nEstimators: 4 }).fit(x, of('y'), {
      sampleWeight: of('w'),
    });
    expect(await streamed.predictProba(x)).toEqual(await fitted.predictProba(x));
  });

  test('gives a ranker its queries, which columns need not list', async () => {
    const source = streamTable(save('a.csv', csv), {
      target: 'y',
      group: 'q',
      columns: ['size', 'kind'],
    });
    const streamed = await new GradientBoostingRanker({ nEstimators: 4 }).fitDataset(source);
    const fitted = await new GradientBoostingRanker({ nEstimators: 4 }).fit(x, of('y'), {
      group: of('q'),
    });
    expect(await streamed.predict(x)).toEqual(await fitted.predict(x));
  });

  test('follows a file that changes, and says where a target is missing', async () => {
    const source = streamTable(save('b.csv', 'a,y\n1,2'), { target: 'y' });
    const first = async () => [...(await source()[Symbol.asyncIterator]().next()).value.ys];
    expect(await first()).toEqual([2]);
    save('b.csv', 'a,y\n1,35');
    expect(await first()).toEqual([35]);
    save('b.csv', 'a,y\n1,35\n\n2,');
    await expect(first()).rejects.toThrow(/"y" is missing at line 4/);
    save('b.csv', 'a,z\n1,2');
    await expect(first()).rejects.toThrow(/target names "y".*"a", "z"/);
  });
});
