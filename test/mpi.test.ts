// Several files as one table, and training across the ranks of a real MPICH job.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { parquetWriteBuffer } from 'hyparquet-writer';
import Papa from 'papaparse';
import { beforeAll, describe, expect, test } from 'vitest';
import { readTable } from '../src/node/index.js';
import { BIN, scratchFolder } from './helpers/cli.js';
import { randomOf, range } from './helpers/data.js';

const { cwd, path, write, read, ok, json } = scratchFolder();
const { normal } = randomOf(0);
// The first file lacks a class and a category, and only the last shows that `code` is text.
const rows = range(1500).map((row) => {
  const [a, b] = [normal(), normal()];
  return {
    ...{ a, b: row % 9 ? b : null, w: row % 11 ? 1 + (row % 3) : 0, id: `g${row % 97}` },
    kind: row < 200 ? 'plain' : ['plain', 'rare', 'odd'][row % 3],
    store: `s${Math.floor(400 * Math.abs(Math.sin(row)))}`,
    code: row < 1400 ? `${row % 5}` : `0${row % 5}`,
    day: new Date(864e5 * (19_000 + ((row * 7) % 300))).toJSON().slice(0, 10),
    amount: a * b + a + 0.1 * normal(),
    label: row > 200 && b > 0.8 ? 'z' : a + 0.5 * normal() > 0 ? 'x' : 'y',
  };
});
write('whole.csv', rows);
write('part-0.csv', rows.slice(0, 200));
write('part-1.csv', `${Object.keys(rows[0])}\n`);
write('part-2.csv', rows.slice(200, 1300));
write(
  'part-3.csv',
  Papa.unparse(rows.slice(1300), { columns: Object.keys(rows[0]).reverse(), delimiter: '\t' }),
);
const columnData = ['a', 'b', 'kind', 'label'].map((name) => ({
  name,
  data: rows.map((row) => row[name]),
}));
writeFileSync(
  path('groups.parquet'),
  new Uint8Array(parquetWriteBuffer({ columnData, rowGroupSize: 400 })),
);
write('bad-0.csv', 'a,y\n1,1\n2,0\n7,1\n');
write('bad-1.csv', 'a,y\n3,1\n4,0,9\n');
write('count-0.csv', 'a,y\n1,1\n2,0\n7,3\n');
write('count-1.csv', 'a,y\n3,1\n4,-2\n5,9\n');
write('other.csv', 'c,y\n3,1\n4,0\n');

describe('several files', () => {
  test('are the table that one file of their rows is', async () => {
    const whole = await readTable(path('whole.csv'));
    expect(await readTable(path('part-*.csv'))).toEqual(whole);
    expect(await readTable([path('part-[23].csv'), path('part-0.csv')])).toEqual(whole);
    const train = (files, out) =>
      json(`train ${files} --target label --n-estimators 3 --out ${out}`);
    const [one, many] = [
      await train('whole.csv', 'one.json'),
      await train('part-0.csv part-[1-3].csv', 'many.json'),
    ];
    expect([many.schema, many.metrics]).toEqual([one.schema, one.metrics]);
    expect(read('many.json')).toBe(read('one.json'));
    expect((await ok('predict one.json part-*.csv')).stdout).toBe(
      (await ok('predict one.json whole.csv')).stdout,
    );
  });

  test('share what one of them proves about a notation, and name the file of a stray cell', async () => {
    write('day-0.csv', 'day,n\n01/02/2024,1\n02/02/2024,5\n');
    write('day-1.csv', 'day,n\n25/02/2024,2\n26/02/2024,7\n');
    expect((await readTable(path('day-*.csv'))).columns.day[0].toJSON()).toMatch('2024-02-01');
    write('day-2.csv', 'day,n\n27/02/2024,3\n28/02/2024,oops\n');
    await expect(readTable(path('day-*.csv'))).rejects.toThrow(/"oops" at line 3 of .*day-2.csv/);
    const { columns, skipped } = await readTable(path('day-*.csv'), { badRows: 'skip' });
    expect([[...columns.n], skipped.count]).toEqual([[1, 5, 2, 7, 3], 1]);
  });

  test('may be empty, lack an optional key of JSON, or have a column that is dropped', async () => {
    write('log-0.jsonl', '');
    write('log-1.jsonl', '{"a":1}\n{"a":2}\n');
    write('log-2.jsonl', '{"a":3,"tag":"x"}\n');
    expect((await readTable(path('log-*.jsonl'))).columns).toEqual({
      a: Float64Array.of(1, 2, 3),
      tag: [null, null, 'x'],
    });
    write('gap-0.csv', '');
    write('gap-1.csv', '\n');
    write('gap-2.parquet', '');
    write('gap-3.csv', 'a,y,note\n1,5,x\n2,6,y\n');
    write('gap-4.csv', 'a,y\n3,7\n');
    const { columns } = await readTable(path('gap-*'), { drop: ['note'] });
    expect(columns).toEqual({ a: Float64Array.of(1, 2, 3), y: Float64Array.of(5, 6, 7) });
    await expect(readTable(path('gap-*'), { drop: ['note', 'none'] })).rejects.toThrow(
      /no column "none"/,
    );
    const line = 'train gap-* --target y --drop note --task regression --test-size 0 --out g.json';
    expect((await json(line)).rows.read).toBe(3);
  });

  test.each([
    [['none-*.csv'], /No file matches/],
    [['bad-*.csv'], /bad-1.csv: The row at line 3/],
    [['bad-0.csv', 'other.csv'], /bad-0.csv has column "a", but .*other.csv has/],
  ])('%s is refused', (files, message) =>
    expect(readTable(files.map(path))).rejects.toThrow(message),
  );
});

const TOOLS = resolve('.tools/mpich/bin');

/** With no ranks, it runs one process outside MPI. */
function launch(ranks, program, words, env = {}) {
  const command = [
    ...(ranks ? [`${TOOLS}/mpiexec`, '-n', ranks] : []),
    process.execPath,
    program,
    ...words,
  ];
  const child = spawn(command[0], command.slice(1), {
    cwd,
    env: { ...process.env, PATH: `${TOOLS}:${process.env.PATH}`, ...env },
  });
  const text = { stdout: '', stderr: '' };
  for (const name in text)
    child[name].on('data', (piece) => {
      text[name] += piece;
    });
  return { child, text, done: once(child, 'close').then(([status]) => ({ ...text, status })) };
}
const cli = (ranks, line, env?) =>
  launch(ranks, BIN, `${line}${ranks ? ' --mpi' : ''}`.split(' '), env);

async function runJobs(ranks, jobs) {
  const { stdout, stderr, status } = await launch(ranks, resolve('test/helpers/mpi-program.mjs'), [
    JSON.stringify(jobs),
  ]).done;
  expect(status, stderr).toBe(0);
  return stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

describe.skipIf(!process.env.CI && !existsSync(TOOLS))('on MPICH (see install-tools.sh)', () => {
  const job = (name, options, reading = {}, more = {}) => {
    const [target, other] = name.endsWith('Classifier') ? ['label', 'amount'] : ['amount', 'label'];
    return {
      name,
      options,
      files: 'part-*.csv',
      reading: { target, drop: [other], ...reading },
      ...more,
    };
  };
  const [classifier, regressor] = ['GradientBoostingClassifier', 'GradientBoostingRegressor'];

  describe('every rank gets the model of one process', () => {
    const jobs = [
      job(
        classifier,
        { subsample: 0.6, maxFeatures: 0.5, classWeight: 'balanced' },
        { weight: 'w' },
      ),
      job(classifier, { derive: 'auto', earlyStoppingRounds: 2, threads: 2 }, { group: 'id' }),
      job(classifier, {}, { drop: [] }, { files: 'groups.parquet' }),
      job(regressor, { loss: 'quantile', quantile: [0.2, 0.8], nEstimators: 2 }, { weight: 'w' }),
      job(regressor, { subsample: 0.8, earlyStoppingRounds: 3 }, {}, { continues: true }),
      { name: regressor, options: { nEstimators: 2 } },
      job('RandomForestClassifier', { nEstimators: 7, oob: true }, { weight: 'w' }),
      job('ExtraTreesRegressor', {}),
    ];
    let expected;
    beforeAll(async () => {
      [expected] = await runJobs(0, jobs);
    });

    test.each([2, 5])('on %d ranks', async (ranks) => {
      expect(expected.filter((digest) => !/^\w{64}$/.test(digest))).toEqual([]);
      expect(await runJobs(ranks, jobs)).toEqual(range(ranks).map(() => expected));
    });
  });

  test('ranks join when the C heap cannot grow', async () => {
    const env = { NODE_OPTIONS: `--require=${resolve('test/helpers/block-heap.cjs')}` };
    const line = 'train part-*.csv --target label --n-estimators 2 --out blocked.json';
    const { stdout, status } = await cli(2, line, env).done;
    expect(status, stdout).toBe(0);
  });

  test('a fault on one rank rejects on all, and the cluster still works', async () => {
    const small = (files) => ({ name: classifier, files, reading: { target: 'y' } });
    const faults = [
      [small('bad-*.csv'), /bad-1.csv: The row at line 3/],
      [small(['bad-0.csv', 'other.csv']), /has column "a"/],
      [job(classifier, {}, {}, { ofRank: [{}, { l2: 7 }] }), /agree on l2, .* 7 on rank 1/],
      [job(regressor, { step: 'lineSearch' }), /"lineSearch" cannot run across ranks/],
      [job('AdaBoostClassifier', {}), /AdaBoostClassifier cannot run across ranks/],
      [job(classifier, {}), /^\w{64}$/],
    ];
    const expected = faults.map(([, message]) => expect.stringMatching(message));
    expect(
      await runJobs(
        2,
        faults.map(([each]) => each),
      ),
    ).toEqual([expected, expected]);
  });

  test.each([
    '--target label --weight w',
    '--target amount --group id --task regression',
    '--target amount --time day',
  ])('train %s prints once, with the scores and the file of one process', async (flags) => {
    const results = [];
    for (const ranks of [0, 3]) {
      const { stdout, stderr, status } = await cli(
        ranks,
        `train part-*.csv ${flags} --n-estimators 3 --json --out m${ranks}.json`,
      ).done;
      expect(status, stderr).toBe(0);
      const { metrics, rows, schema } = JSON.parse(stdout);
      results.push({ metrics, rows, schema, stderr, model: read(`m${ranks}.json`) });
    }
    expect(results[1]).toEqual(results[0]);
  });

  test.each([
    ['bad-*.csv --target y', {}, 'On rank 1: In bad-1.csv: The row at line 3'],
    [
      'count-*.csv --target y --loss poisson --test-size 0',
      {},
      'line 3 of count-1.csv of column "y"',
    ],
    ['part-*.csv --target label --model stacking', {}, 'cannot run across ranks'],
    ['part-*.csv --target label', { OMPI_COMM_WORLD_SIZE: '2' }, 'Open MPI'],
  ])('train %s ends the job with one message', async (line, env, message) => {
    const { stderr, status } = await cli(2, `train ${line} --out never.json`, env).done;
    expect(stderr.trim().split('\n')).toEqual([expect.stringContaining(message)]);
    expect([status === 0, existsSync(path('never.json'))]).toEqual([false, false]);
  });

  test('Ctrl-C leaves a checkpoint, a killed rank leaves nothing, and resuming gives the same model', async () => {
    const line = (rounds, out) =>
      `train part-*.csv --target amount --max-leaves 3 --subsample 0.7 --n-estimators ${rounds} --out ${out}`;
    /** Rank 1 gets the signal when it records round 5. */
    const signalAfterRounds = (signal) => {
      const preload = `const push = Array.prototype.push;
        Array.prototype.push = function (...items) {
          if (items[0]?.iteration === 5 && items[0].seconds >= 0 && process.env.PMI_RANK === '1') process.kill(process.pid, '${signal}');
          return push.apply(this, items);
        };`;
      return {
        NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(preload).replaceAll("'", '%27')}`,
      };
    };
    const stopped = await cli(2, line(100_000, 'long.json'), signalAfterRounds('SIGINT')).done;
    const rounds = Number(/Interrupted after round (\d+)/.exec(stopped.stderr)?.[1]);
    expect([rounds >= 5, stopped.status === 0], stopped.stdout + stopped.stderr).toEqual([
      true,
      false,
    ]);
    const killed = await cli(2, line(100_000, 'killed.json'), signalAfterRounds('SIGKILL')).done;
    expect([killed.status === 0, existsSync(path('killed.json'))]).toEqual([false, false]);
    expect((await cli(2, `${line(rounds + 5, 'long.json')} --resume`).done).status).toBe(0);
    await cli(0, line(rounds + 5, 'unbroken.json')).done;
    expect(read('long.json')).toBe(read('unbroken.json'));
  });
});
