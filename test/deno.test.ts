// The built package on Deno's own WebGPU, wgpu, whose WGSL compiler refuses other code than Dawn's.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { assertAllClose } from './helpers/assert.js';
import { run } from './helpers/programs.js';

const DENO = resolve('.tools/deno/bin/deno');

/** Between them, these reach each kind of shader: losses, leaves, constraints, refits and weights. */
const JOBS = [
  ['GradientBoostingRegressor', { nEstimators: 5, monotoneConstraints: { steps: 1 } }, 'amount'],
  ['GradientBoostingRegressor', { nEstimators: 3, loss: 'huber' }, 'amount'],
  ['GradientBoostingClassifier', { nEstimators: 5, subsample: 0.8 }, 'binary'],
  ['GradientBoostingClassifier', { nEstimators: 3 }, 'three'],
  ['RandomForestClassifier', { nEstimators: 3, maxDepth: 4, voting: 'soft' }, 'three'],
  ['ExtraTreesRegressor', { nEstimators: 3, maxDepth: 4 }, 'amount'],
  ['AdaBoostClassifier', { nEstimators: 4 }, 'binary'],
];

// In CI, a missing Deno fails the tests.
describe.skipIf(!process.env.CI && !existsSync(DENO))('in Deno (see install-tools.sh)', () => {
  let results;
  let binning;
  beforeAll(() => {
    vi.stubEnv('DENO_NO_UPDATE_CHECK', '1');
    const flags = ['--allow-read', '--allow-env', '--allow-sys', '--no-remote', '--no-lock'];
    const program = 'test/helpers/deno-program.mjs';
    ({ results, binning } = JSON.parse(
      run('.', DENO, 'run', ...flags, program, JSON.stringify(JOBS)),
    ));
  }, 290_000);

  for (const [index, [name, options]] of JOBS.entries())
    test(`${name} ${JSON.stringify(options)} fits and predicts on webgpu as on simd`, () => {
      const { engines, deviceErrors, loss, simdLoss, ...predicted } = results[index];
      expect([engines, deviceErrors]).toEqual([['webgpu', 'webgpu'], []]);
      expect(Math.abs(loss / simdLoss - 1)).toBeLessThan(0.02);
      assertAllClose(predicted.fromMatrix, predicted.expected, 1e-5, 'predictMatrix');
      assertAllClose(predicted.fromTensor, predicted.expected, 1e-5, 'predictTensor');
    });

  test('a tensor on the device gives the model of its values on the host', () => {
    expect(binning.deviceErrors).toEqual([]);
    // Only a fit on the host makes a profile for drift.
    const { features: _, ...metadata } = binning.fromHost.metadata;
    expect(binning.fromTensor).toEqual({ ...binning.fromHost, metadata });
  });
});
