// The built package, used from outside as a program would use it.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, describe, expect, test } from 'vitest';
import { whyUnavailable } from './helpers/backends.js';

const root = process.cwd();
const scratch = mkdtempSync(join(tmpdir(), 'tfjs-ensemble-'));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** A process that does not exit by itself fails on the timeout. */
const run = (cwd, command, ...args) =>
  execFileSync(command, args, { cwd, encoding: 'utf8', stdio: 'pipe', timeout: 280_000 });

const program = (backend, engine) => `
  useBackend('${backend}').then(async () => {
    const x = Array.from({ length: 5000 }, (_, row) => ({ size: row % 100, kind: 'abc'[row % 3] }));
    const y = x.map(({ size, kind }) => (size > 50 && kind === 'a' ? 'yes' : 'no'));
    const model = await new GradientBoostingClassifier({ nEstimators: 20, threads: 2, engine: '${engine}' }).fit(x, y);
    const { engine, threads } = model.trainingInfo;
    console.log(engine, threads, ...(await model.predict([{ size: 90, kind: 'a' }, { size: 90, kind: 'b' }])));
  });`;
const IMPORT =
  "import { GradientBoostingClassifier } from 'tfjs-ensemble'; import { useBackend } from 'tfjs-ensemble/node';";
const REQUIRE =
  "const { GradientBoostingClassifier } = require('tfjs-ensemble'); const { useBackend } = require('tfjs-ensemble/node');";

function runProgram(cwd, backend, engine) {
  return [
    ['module', IMPORT],
    ['commonjs', REQUIRE],
  ].map(([type, header]) =>
    run(cwd, 'node', `--input-type=${type}`, '-e', header + program(backend, engine)).trim(),
  );
}

test('the flights example beats its baseline', () => {
  const output = run(root, 'node', 'examples/flights.mjs', '--rows', '100000');
  expect(output).toMatch(/round 100 of 100.*engine simd/s);
  const [model, baseline] = output.match(/\d\.\d{4}/g).map(Number);
  expect(model).toBeLessThan(0.97 * baseline);
});

test.each(
  readdirSync('examples').filter((name) => name.endsWith('.mjs') && name !== 'flights.mjs'),
)('the example %s ends on a good held-out score', (name) => {
  const [, score] = run(root, 'node', join('examples', name)).match(/: (\d\.\d{3})\n$/);
  expect(Number(score)).toBeGreaterThan(0.7);
});

test.skipIf(await whyUnavailable('webgpu'))(
  'a process that trained on webgpu exits by itself',
  () => {
    expect(runProgram(root, 'webgpu', 'webgpu')).toEqual(['webgpu 2 yes no', 'webgpu 2 yes no']);
  },
);

const TYPED = `
  import { fromJSON, GradientBoostingClassifier, GradientBoostingRegressor } from 'tfjs-ensemble';
  import { BaggingRegressor, crossValidate, type Estimator, logLoss, type Matrix } from 'tfjs-ensemble';
  import { RandomForestClassifier, randomSearch, StackingClassifier, trainTestSplit } from 'tfjs-ensemble';
  class Zero implements Estimator {
    clone() { return new Zero(); }
    async fit(x: Matrix, y: number[]) {}
    predictMatrix({ shape: [rows] }: Matrix): Matrix { return { data: new Float64Array(rows), shape: [rows, 1] }; }
  }
  export async function ensembles(rows: Row[], labels: string[]) {
    const { xTrain, yTrain, xTest, yTest } = trainTestSplit(rows, labels);
    const forest = new RandomForestClassifier<string>({ oob: true });
    const stack = await new StackingClassifier<string>({ estimators: [forest, new GradientBoostingClassifier()] }).fit(xTrain, yTrain);
    const search = await randomSearch(forest, { maxDepth: [3, 5], maxFeatures: { min: 0.1, max: 1 } }, rows, labels, { metric: 'logLoss' });
    const loaded = fromJSON(stack.toJSON());
    return [
      logLoss(yTest, await stack.predictProba(xTest)).toFixed(),
      search.bestEstimator.oobScore?.toFixed(),
      search.bestOptions.maxDepth?.toFixed(),
      stack.estimators[0].predictSync(rows)[0].toUpperCase(),
      await crossValidate(forest, rows, labels, { metric: { score: (y, p) => logLoss(y, p) / y.length, greaterIsBetter: false } }),
      loaded instanceof StackingClassifier && loaded.finalEstimator,
      (await crossValidate(new BaggingRegressor({ estimator: new Zero() }), rows, [1])).mean.toFixed(),
    ];
  }
  import { useBackend } from 'tfjs-ensemble/node';
  interface Row { age: number; job: string | null }
  export async function main(rows: Row[], labels: ('yes' | 'no')[], pairs: number[][]) {
    await useBackend('cpu');
    const classifier = await new GradientBoostingClassifier<'yes' | 'no'>().fit(rows, labels);
    const label: 'yes' | 'no' = (await classifier.clone({ l2: 2 }).predict(rows))[0];
    const values: number[] = (await new GradientBoostingRegressor().fit(pairs, Float32Array.of(1))).predictSync(pairs);
    const multi: number[][] = (await new GradientBoostingRegressor<number[]>().fit(rows, pairs)).predictSync(rows);
    const proba: number[][] = fromJSON(classifier.toJSON(), { task: 'classification' }).predictProbaSync(rows);
    // @ts-expect-error
    new GradientBoostingRegressor({ n_estimators: 1 });
    return [label, values, multi, proba];
  }`;

// These reach the npm registry and take a minute or two.
describe.skipIf(!process.env.CI)('installed elsewhere (set CI=true to run)', () => {
  const sources = {
    'npm pack'() {
      const [{ filename }] = JSON.parse(
        run(root, 'npm', 'pack', '--ignore-scripts', '--json', '--pack-destination', scratch),
      );
      return join(scratch, filename);
    },
    'a git URL': () => `git+${pathToFileURL(root)}`,
  };

  test.each(Object.keys(sources))(
    'from %s, it works by import, by require, with types and as a command',
    (name) => {
      const project = mkdtempSync(join(scratch, 'project-'));
      writeFileSync(join(project, 'package.json'), '{ "private": true }');
      run(project, 'npm', 'install', '--prefer-offline', sources[name]());
      expect(runProgram(project, 'cpu', 'auto')).toEqual(['simd 2 yes no', 'simd 2 yes no']);
      const bin = (...args) =>
        run(project, join(project, 'node_modules/.bin/tfjs-ensemble'), ...args);
      const rows = Array.from({ length: 100 }, (_, size) => `${size},${size > 50 ? 'yes' : 'no'}`);
      writeFileSync(join(project, 'a.csv'), ['size,big', ...rows].join('\n'));
      bin('train', 'a.csv', '--target', 'big', '--out', 'model.json', '--report', 'report.html');
      expect(bin('predict', 'model.json', 'a.csv')).toMatch(/^prediction\nno\n.*\nyes\n$/s);
      for (const file of ['a.mts', 'a.cts']) writeFileSync(join(project, file), TYPED);
      const flags = [
        '--strict',
        '--noEmit',
        '--skipLibCheck',
        '--module',
        'nodenext',
        '--target',
        'es2022',
      ];
      expect(run(project, join(root, 'node_modules/.bin/tsc'), ...flags, 'a.mts', 'a.cts')).toBe(
        '',
      );
    },
  );
});
