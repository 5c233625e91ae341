// The native addon against WebAssembly, and the built package when the addon cannot be used.
import { spawnSync } from 'node:child_process';
import {
  cpSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import seedrandom from 'seedrandom';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { BUILT_ADDON } from '../src/engine/simd/generated-addon.js';
import {
  AdaBoostClassifier,
  GradientBoostingClassifier,
  GradientBoostingRegressor,
  RandomForestClassifier,
} from '../src/index.js';
import { pretendCores } from './helpers/cores.js';
import { kernelsBothWays } from './helpers/programs.js';

// In CI, a build without the addon fails these tests.
const lacksAddon = !BUILT_ADDON && !process.env.CI;
if (lacksAddon) console.warn('Skipping the native addon, which the build could not compile.');

/** The columns take turns: continuous, almost always 0, of 2 to 30 values, and often missing. */
function table(rows, features) {
  const random = seedrandom.alea(`${rows} ${features}`);
  const kinds = [
    () => random(),
    () => (random() < 0.95 ? 0 : random()),
    (column) => Math.floor([3, 2, 17, 30][(column >> 2) % 4] * random()),
    () => (random() < 0.3 ? NaN : random()),
  ];
  const data = Float32Array.from({ length: rows * features }, (_, at) =>
    kinds[(at % features) % 4](at % features),
  );
  const amount = Float32Array.from({ length: rows }, (_, row) =>
    data
      .subarray(row * features, (row + 1) * features)
      .reduce((sum, value) => sum + (value || 0), random()),
  );
  return {
    x: { data, shape: [rows, features] },
    amount,
    three: amount.map((value) => Math.floor(value) % 3),
  };
}

describe.skipIf(lacksAddon)('the model is the same byte for byte', () => {
  afterEach(() => vi.unstubAllEnvs());

  async function compare(Model, options, ...data) {
    pretendCores(3);
    const models = [];
    for (const [setting, threads, kernels] of [
      ['off', 1, 'wasm'],
      ['', 1, 'native'],
      ['', 3, 'native'],
      ['baseline', 1, 'native'],
    ]) {
      vi.stubEnv('TFJS_ENSEMBLE_ADDON', setting);
      const model = await new Model({ nEstimators: 3, ...options, threads }).fit(...data);
      expect(model.trainingInfo.kernels).toBe(kernels);
      models.push(JSON.stringify(model.toJSON().model));
    }
    expect(models.map((model) => model === models[0])).toEqual([true, true, true, true]);
  }

  test('for every number of columns up to 35, and for 70', async () => {
    for (const features of [...Array.from({ length: 35 }, (_, index) => index + 1), 70]) {
      const { x, amount } = table(1500 + features, features);
      await compare(GradientBoostingRegressor, { subsample: features % 3 ? 1 : 0.7 }, x, amount);
    }
  });

  test.each([3, 13, 21])(
    'when tasks share a node and the memory grows, with %i columns',
    (features) => {
      const { x, amount } = table(140_001, features);
      return compare(GradientBoostingRegressor, { maxLeaves: 100 }, x, amount);
    },
  );

  test.each([
    ['a booster', GradientBoostingClassifier, { categoricalFeatures: [2] }],
    ['a forest with limited leaves', RandomForestClassifier, { maxLeaves: 40 }],
    ['AdaBoost', AdaBoostClassifier, {}],
  ])('for %s of three classes, with rows of weight 0', (_, Model, options) => {
    const { x, three } = table(9000, 6);
    // The first 2,000 rows make whole blocks with nothing to add.
    const sampleWeight = three.map((_, row) => (row < 2000 ? 0 : row % 4));
    return compare(Model, options, x, three, { sampleWeight });
  });
});

test('a forest with no limit on leaves reports WebAssembly', async () => {
  const { x, three } = table(200, 4);
  const model = await new RandomForestClassifier({ nEstimators: 2 }).fit(x, three);
  expect(model.trainingInfo.kernels).toBe('wasm');
});

describe.skipIf(lacksAddon)('the built package', () => {
  /** Counts the calling thread's calls into any addon, to check `trainingInfo` against. */
  const PROGRAM = `
    import { GradientBoostingClassifier } from 'tfjs-ensemble';
    let calls = 0;
    const { dlopen } = process;
    process.dlopen = (module, path) => {
      dlopen(module, path);
      for (const [name, { sumRows, ...others }] of Object.entries(module.exports))
        module.exports[name] = { ...others, sumRows: (...args) => (calls++, sumRows(...args)) };
    };
    const x = Array.from({ length: 200 }, (_, row) => [row % 20]);
    const y = x.map(([value]) => value > 9);
    const model = new GradientBoostingClassifier({ nEstimators: 3, threads: 1 });
    await (await model.fit(x, y)).fit(x, y);
    console.log(model.trainingInfo.kernels, calls > 0, await model.score(x, y));`;

  function node(cwd, args, setting = '') {
    const env = { ...process.env, TFJS_ENSEMBLE_ADDON: setting };
    const { status, stdout, stderr } = spawnSync(process.execPath, args, {
      cwd,
      env,
      encoding: 'utf8',
    });
    expect(status, stderr).toBe(0);
    return [stdout.trim(), stderr.match(/on WebAssembly alone/g)?.length ?? 0];
  }
  const train = (cwd, flags = [], setting = '') =>
    node(cwd, [...flags, '--input-type=module', '-e', PROGRAM], setting);

  function copyOfPackage() {
    const folder = mkdtempSync(join(tmpdir(), 'tfjs-ensemble-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    for (const name of ['dist', 'package.json'])
      cpSync(name, join(folder, name), { recursive: true });
    symlinkSync(realpathSync('node_modules'), join(folder, 'node_modules'));
    return folder;
  }

  test('calls the addon, by import and by require, unless it is turned off', () => {
    expect(train('.')).toEqual(['native true 1', 0]);
    expect(train('.', [], 'off')).toEqual(['wasm false 1', 0]);
    expect(kernelsBothWays('.')).toEqual(['native', 'native']);
  });

  test.each([
    ['cut short', (path) => truncateSync(path, 5000), 1],
    ['changed', (path) => writeFileSync(path, readFileSync(path).fill(0xcc, 9000, 9100)), 1],
    ['absent', (path) => rmSync(path), 0],
  ])('trains on WebAssembly when the binary is %s', (_, damage, warnings) => {
    const folder = copyOfPackage();
    damage(join(folder, 'dist', BUILT_ADDON.file));
    expect(train(folder)).toEqual(['wasm false 1', warnings]);
  });

  test('trains on WebAssembly when it was built on another platform', () => {
    const folder = copyOfPackage();
    for (const name of readdirSync('dist').filter((each) => each.endsWith('.mjs'))) {
      const path = join(folder, 'dist', name);
      writeFileSync(
        path,
        readFileSync(path, 'utf8').replace(`"${BUILT_ADDON.target}"`, '"aix-ppc64"'),
      );
    }
    expect(train(folder)).toEqual(['wasm false 1', 0]);
  });

  test('trains on WebAssembly when Node forbids addons', () => {
    const isStable = process.allowedNodeEnvironmentFlags.has('--permission');
    const permission = isStable ? '--permission' : '--experimental-permission';
    for (const flags of [['--no-addons'], [permission, '--allow-fs-read=*']])
      expect(train('.', flags)).toEqual(['wasm false 1', 0]);
  });

  test('doctor says which kernels ran, and why', () => {
    const doctor = (setting) => node('.', ['dist/cli.mjs', 'doctor'], setting)[0];
    expect(doctor('baseline')).toContain('runs native kernels: baseline');
    expect(doctor('off')).toContain('runs wasm kernels: TFJS_ENSEMBLE_ADDON turns the addon off');
  });
});
