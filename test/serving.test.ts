// What a service needs of a fitted model: many calls at once, any source, and odd runtimes.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { pathToFileURL } from 'node:url';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { cpuQuota } from '../src/engine/simd/cpu-quota.js';
import * as library from '../src/index.js';
import { loadModelFile, saveModelFile } from '../src/node/index.js';
import { scratchFolder } from './helpers/cli.js';
import { mixedData, normalData, range } from './helpers/data.js';

const { fromJSON, GradientBoostingClassifier, loadModel, RandomForestClassifier } = library;
const { path, write, run } = scratchFolder();
const { x, binary, three, amount } = mixedData(600);
const model = await new GradientBoostingClassifier({ nEstimators: 10 }).fit(x, binary);
const expected = model.predictProbaSync(x);
for (const name of ['m.json', 'm.bin']) await saveModelFile(model, path(name));
write('rows.json', JSON.stringify(x));

/** Runs a module against the built package. `before` runs first, and `model` and `x` are given. */
function runModule(code, { before = '', flags = [], shell = '' } = {}) {
  const text = `${before}
    const library = await import('tfjs-ensemble');
    const { readFileSync } = await import('node:fs');
    const model = await library.loadModel(readFileSync(${JSON.stringify(path('m.bin'))}));
    const x = JSON.parse(readFileSync(${JSON.stringify(path('rows.json'))}));
    const print = (value) => console.log(JSON.stringify(value));
    ${code}`;
  const command = [process.execPath, ...flags, '--input-type=module', '-e', text];
  const { stdout, stderr } = spawnSync('sh', ['-c', `${shell} exec "$@"`, 'sh', ...command], {
    encoding: 'utf8',
  });
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

describe('overlapping calls', () => {
  test('on several models, among fits, aborts and synchronous calls, give what each gives alone', async () => {
    const data = normalData(20_000, 10);
    const options = { nEstimators: 12, threads: 2 };
    const models = [new GradientBoostingClassifier(options), new RandomForestClassifier(options)];
    const alone = [];
    for (const each of models)
      alone.push((await (await each.fit(data.x, data.y)).predictMatrix(data.x)).data);
    const stop = new AbortController();
    const aborted = models[1]
      .predictMatrix(data.x, { signal: stop.signal })
      .catch((error) => error);
    const calls = range(12).map((call) => models[call % 2].predictMatrix(data.x));
    const fits = models.map((each) => each.clone().fit(data.x, data.y));
    stop.abort('stopped');
    const between = [];
    const timer = setInterval(() => between.push(model.predictProbaSync(x)), 20);
    const results = await Promise.all(calls).finally(() => clearInterval(timer));
    for (const [call, { data: values }] of results.entries())
      expect(Buffer.from(values.buffer).equals(Buffer.from(alone[call % 2].buffer))).toBe(true);
    expect((await Promise.all(fits)).map(JSON.stringify)).toEqual(models.map(JSON.stringify));
    expect([await aborted, ...between]).toEqual(['stopped', ...between.map(() => expected)]);
  });

  test('share one memory and one worker', () => {
    const before = `const made = { memories: 0, workers: 0 };
      WebAssembly.Memory = class extends WebAssembly.Memory { _ = made.memories++; };
      process.on('worker', () => made.workers++);`;
    const { memories, workers } = runModule(
      `const rows = model.encode(Array(50).fill(x).flat());
      const served = library.fromJSON({ ...model.toJSON(), options: { threads: 2 } });
      const before = made.memories;
      await Promise.all(Array.from({ length: 40 }, () => served.predictMatrix(rows)));
      await new Promise(setImmediate);
      print({ ...made, memories: made.memories - before });`,
      { before },
    );
    expect([memories, workers <= 1]).toEqual([1, true]);
  });
});

test.each([
  [{ '/proc/self/cgroup': '0::/\n', '/sys/fs/cgroup/cpu.max': '150000 100000\n' }, 2],
  [{ '/proc/self/cgroup': '0::/\n', '/sys/fs/cgroup/cpu.max': 'max 100000\n' }, Infinity],
  [
    {
      '/proc/self/cgroup': '0::/a/b\n',
      '/sys/fs/cgroup/a/cpu.max': '50000 100000\n',
      '/sys/fs/cgroup/a/b/cpu.max': '800000 100000\n',
    },
    1,
  ],
  [
    {
      '/proc/self/cgroup': '5:cpuset:/z\n4:cpu,cpuacct:/docker/1\n',
      '/sys/fs/cgroup/cpu/cpu.cfs_quota_us': '300000\n',
      '/sys/fs/cgroup/cpu/cpu.cfs_period_us': '100000\n',
    },
    3,
  ],
  [{}, Infinity],
])('the CPU quota in %j is %d', (files, cores) => {
  expect(cpuQuota((name) => files[name].toString())).toBe(cores);
});

describe('loadModel', () => {
  test.each(['m.json', 'm.bin'])(
    'opens %s from bytes, a Blob, a Response and a URL',
    async (name) => {
      const bytes = readFileSync(path(name));
      const server = createServer((request, response) =>
        request.url.includes('absent') ? response.writeHead(404).end() : response.end(bytes),
      ).listen(0, '127.0.0.1');
      onTestFinished(() => server.close());
      await once(server, 'listening');
      const url = `http://127.0.0.1:${server.address().port}/${name}?v=2`;
      const unaligned = Buffer.concat([Buffer.alloc(1), bytes]).subarray(1);
      const sources = [
        unaligned,
        Uint8Array.from(bytes).buffer,
        new Blob([bytes]),
        new Response(bytes),
        url,
        new URL(url),
        pathToFileURL(path(name)),
      ];
      for (const source of sources)
        expect((await loadModel(source)).predictProbaSync(x)).toEqual(expected);
      await expect(loadModel(url.replace(name, 'absent'))).rejects.toThrow('404');
      await expect(loadModel(bytes.subarray(0, -9))).rejects.toMatchObject({
        code: 'INVALID_MODEL',
      });
    },
  );

  test.each([
    [three, GradientBoostingClassifier, 'identity'],
    [three, GradientBoostingClassifier, 'exponential'],
    [amount, library.GradientBoostingRegressor, 'softmax'],
    [amount, library.Ridge, 'softmax'],
  ])('refuses a link that contradicts the task (%#)', async (y, Model, link) => {
    const saved = (await new Model().fit(x.slice(0, 60), y.slice(0, 60))).toJSON();
    saved.model.link = link;
    expect(() => fromJSON(saved)).toThrow('link');
  });
});

describe('a large model', async () => {
  const data = normalData(20_000, 6);
  const forest = await new RandomForestClassifier({ nEstimators: 100 }).fit(data.x, data.y);
  let now = 1e9;

  test.each(['large.json', 'large.bin'])(
    'lets the event loop run as it becomes %s and back',
    async (name) => {
      /** Counts the event loop's turns. The clock is made to hurry, so that no real time matters. */
      async function turnsDuring(work) {
        let [turns, isDone] = [0, false];
        const clock = vi.spyOn(performance, 'now').mockImplementation(() => (now += 50));
        const count = () => isDone || setImmediate(() => count(turns++));
        count();
        await work();
        isDone = true;
        clock.mockRestore();
        return turns;
      }
      const handler = { save: async () => ({}) };
      await saveModelFile(forest, path(name));
      const bytes = readFileSync(path(name));
      const save = () =>
        name.endsWith('bin') ? forest.save(handler) : saveModelFile(forest, path(name));
      expect(await turnsDuring(save)).toBeGreaterThan(50);
      expect(await turnsDuring(() => loadModel(bytes))).toBeGreaterThan(50);
    },
  );

  test('is saved as JSON on a small heap, which toJSON refuses', async () => {
    await saveModelFile(forest, path('forest.bin'));
    const result = runModule(
      `const { loadModelFile, saveModelFile } = await import('tfjs-ensemble/node');
      const forest = await loadModelFile(${JSON.stringify(path('forest.bin'))});
      await saveModelFile(forest, ${JSON.stringify(path('forest.json'))});
      try { JSON.stringify(forest); } catch ({ code }) { print(code); }`,
      { flags: ['--max-old-space-size=64', '--max-semi-space-size=4'] },
    );
    expect(result).toBe('LIMIT_EXCEEDED');
    expect(readFileSync(path('forest.json'), 'utf8') === JSON.stringify(forest)).toBe(true);
    expect((await loadModelFile(path('forest.json'))).nTrees).toBe(100);
  });
});

describe('a runtime', () => {
  const PREDICT = `const { data, kernels } = await model.predictMatrix(x);
    print({ kernels, data: [...data], rows: model.predictProbaSync(x) });`;
  const near = (value) => expect.closeTo(value, 12);

  test.each([
    [
      'lacks WebAssembly',
      'await import("@tensorflow/tfjs-core"); new Response(); await import("node:timers/promises").then((t) => t.setTimeout(200)); delete globalThis.WebAssembly;',
    ],
    [
      'forbids compiling it',
      `WebAssembly.Module = class { constructor() { throw new WebAssembly.CompileError('disallowed'); } };
      delete globalThis.setImmediate; delete globalThis.SharedArrayBuffer;`,
    ],
  ])('that %s predicts in JavaScript, and says so', (_, before) => {
    expect(runModule(PREDICT, { before })).toEqual({
      kernels: 'js',
      data: expected.flat().map(near),
      rows: expected.map((row) => row.map(near)),
    });
  });

  const refusing = (pages) => `WebAssembly.Memory = class extends WebAssembly.Memory {
    constructor(size) {
      if (size.maximum > ${pages}) throw new RangeError('WebAssembly.Memory(): could not allocate memory');
      super(size);
    }
  };`;
  const REFIT = `print(await model.clone({ threads: 2 }).fit(x, model.predictSync(x.slice(0, 1)).concat(x.slice(1).map((_, row) => row % 2 ? 'yes' : 'no'))).then(({ nTrees }) => nTrees, ({ code, message }) => [code, message]));`;

  test('that refuses a large memory gets a smaller one', () => {
    expect(runModule(REFIT, { before: refusing(4096) })).toBe(10);
  });

  test.skipIf(process.platform !== 'linux')(
    'with little address space gives a remedy that works',
    () => {
      const shell = 'ulimit -v 6000000;';
      expect(runModule(REFIT, { shell })).toEqual([
        'OUT_OF_MEMORY',
        expect.stringContaining('--disable-wasm-trap-handler'),
      ]);
      expect(runModule(REFIT, { shell, flags: ['--disable-wasm-trap-handler'] })).toBe(10);
    },
  );
});

describe('unknownCategories', () => {
  const rows = [x[0], { ...x[0], town: null }, { ...x[0], town: 'Oz' }];
  const options = { unknownCategories: 'error' } as const;
  const message = /(?=.*"town")(?=.*[Rr]ow 2)(?=.*"Oz")/;

  test('names the column, row and value in every form of call', async () => {
    const columns = Object.fromEntries(
      Object.keys(x[0]).map((name) => [name, rows.map((row) => row[name])]),
    );
    for (const input of [rows, { columns }, rows.map(Object.values)]) {
      await expect(model.predict(input, options)).rejects.toThrow(message);
      expect(() => model.predictProbaSync(input, options)).toThrow(message);
      expect(() => model.encode(input, options)).toThrow(message);
    }
    expect(model.predictProbaSync(rows.slice(0, 2), options)[1]).toEqual(
      model.predictProbaSync(rows)[2],
    );
  });

  test('is a flag of predict', async () => {
    write('oz.csv', rows);
    const { status, stderr } = await run('predict m.bin oz.csv --unknown-categories error');
    expect([status, stderr]).toEqual([
      1,
      expect.stringMatching(/^error: (?=.*"town")(?=.*line 4).*"Oz"/im),
    ]);
  });
});

test.each([GradientBoostingClassifier, RandomForestClassifier, library.AdaBoostClassifier])(
  'an initModel of %o with all its rounds says so',
  async (Model) => {
    const initModel = await new Model({ nEstimators: 3 }).fit(x, binary);
    const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    await initModel.clone({ nEstimators: 4 }).fit(x, binary, { initModel });
    expect(warn).not.toHaveBeenCalled();
    await initModel.clone().fit(x, binary, { initModel });
    expect(warn).toHaveBeenCalledExactlyOnceWith(expect.stringContaining('already has 3 rounds'));
  },
);

test('stacking prints nothing', () => {
  const code = `await import('@tensorflow/tfjs');
    const estimators = [new library.DecisionTreeRegressor(), new library.Ridge()];
    const stack = await new library.StackingRegressor({ estimators }).fit(x, x.map(({ a }) => a));
    print((await stack.predict(x)).length);`;
  expect(runModule(code)).toBe(600);
});

test('the example server answers rows, and names what is wrong with a request', async () => {
  const server = spawn(process.execPath, ['examples/serving/server.mjs', path('m.bin'), '0']);
  onTestFinished(() => server.kill());
  const url = String(await once(server.stdout, 'data')).trim();
  const post = async (body) => {
    const response = await fetch(url, { method: 'POST', body });
    return [response.status, await response.json()];
  };
  expect(await post(JSON.stringify(x))).toEqual([200, expected]);
  expect(await post('[{"a":1}]')).toEqual([400, { error: expect.stringContaining('"b"') }]);
  expect((await post('[{'))[0]).toBe(400);
});
