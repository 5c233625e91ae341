// The built library in processes of their own, whose memory is measured or rationed.

import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { RELEASE } from './helpers/release.js';

const PRELUDE = `
  import * as library from 'tfjs-ensemble';
  const table = (rows, width) => [
    { data: Float32Array.from({ length: rows * width }, (_, i) => Math.sin(i)), shape: [rows, width] },
    Float32Array.from({ length: rows }, (_, row) => Number(Math.sin(row * width) > 0)),
  ];
  const booster = (options) => new library.GradientBoostingClassifier({ nEstimators: 2, maxLeaves: 4, ...options });
  const outcome = (job) => Promise.resolve().then(job).then(() => 'done', (error) => error.code ?? String(error));
  const print = (value) => console.log(JSON.stringify(value));
`;

function run(program, flags, before = '') {
  const node = [process.execPath, ...flags, '--input-type=module', '-e', PRELUDE + program];
  const [command, ...args] = before ? ['sh', '-c', `${before}; exec "$@"`, 'sh', ...node] : node;
  return JSON.parse(execFileSync(command, args, { encoding: 'utf8', timeout: 280_000 }));
}

test('200 fits in a row, some of which fail, keep memory and workers flat', RELEASE, () => {
  const { sizes, workers } = run(
    `let workers = 0;
    process.on('worker', (worker) => { workers++; worker.on('exit', () => workers--); });
    const data = table(4000, 200);
    const sizes = [];
    for (let fit = 1; fit <= 200; fit++) {
      const options = { threads: 2, maxBins: 8 };
      const model = fit % 2 ? booster(options) : new library.RandomForestClassifier({ ...options, nEstimators: 2, maxDepth: 2 });
      if (fit % 5 === 0) await outcome(() => model.fit(...data, { onProgress: () => Promise.reject(0) }));
      else await (await model.fit(...data)).predict(data[0]);
      if (fit % 50 > 0) continue;
      gc();
      await new Promise((resolve) => setTimeout(resolve, 50));
      sizes.push(process.memoryUsage().rss / 2 ** 20);
    }
    print({ sizes, workers });`,
    ['--expose-gc'],
  );
  // A fit's bins alone are 0.76 MiB, so keeping them would add 114 MiB.
  expect(sizes[3] - sizes[0], `MiB: ${sizes}`).toBeLessThan(40);
  expect(workers).toBeLessThanOrEqual(1);
});

test('when WebAssembly memory cannot grow, the fit says so and a smaller one works', () => {
  const program = `
    const [x, y] = table(200_000, 4);
    const classes = y.map((_, row) => row % 40);
    print([await outcome(() => booster().fit(x, classes)), await outcome(() => booster().fit(x, y))]);`;
  expect(run(program, ['--wasm-max-mem-pages=1024'])).toEqual(['OUT_OF_MEMORY', 'done']);
});

test.skipIf(process.platform !== 'linux')(
  'when an array is refused, so is the job, and a smaller one works',
  () => {
    // 8,000 columns share one array, and as a matrix would take 12 GiB.
    const program = `
    const cells = new Float64Array(200_000);
    const columnsOf = (values) => ({ columns: Object.fromEntries(Array.from({ length: 8000 }, (_, index) => ['f' + index, values])) });
    const [x, few] = [columnsOf(cells), columnsOf([0, 1])];
    const model = await booster({ threads: 1 }).fit(few, [0, 1]);
    const jobs = [() => model.fit(x, cells), () => model.predict(x), () => model.predictSync(x), () => model.encode(x), () => library.crossValidate(model, x, cells), () => model.fit(few, [0, 1])];
    const outcomes = [];
    for (const job of jobs) outcomes.push(await outcome(job));
    print(outcomes);`;
    // The flag spares WebAssembly its 10 GiB of guard pages.
    expect(run(program, ['--disable-wasm-trap-handler'], 'ulimit -v 10000000')).toEqual([
      ...Array(5).fill('OUT_OF_MEMORY'),
      'done',
    ]);
  },
);
