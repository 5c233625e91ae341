// Imported models give their own library's margins and predictions on every engine.
import { describe, expect, test } from 'vitest';
import { whyUnavailable } from './helpers/backends.js';
import { gaps, importCase } from './helpers/import-check.mjs';
import { hasRealModels, latestModels, REFUSED, realModels } from './helpers/imports.mjs';

if (!hasRealModels) console.warn('Skipping the real model files: ../shared/models is absent.');
const real = realModels();
const made = latestModels();

test.skipIf(!hasRealModels)('of 46 real files, the one with counters is refused by name', () => {
  expect(real).toHaveLength(46);
  expect(() => importCase(real.find(({ name }) => name === REFUSED))).toThrow(/counter \(CTR\)/);
});

describe.for([
  ['simd', 'cpu'],
  ['tensor', 'wasm'],
  ['webgpu', 'webgpu'],
])('the %s engine on the %s backend', ([engine, backend]) => {
  const check = async (cases, skip) => {
    skip(Boolean(await whyUnavailable(backend)));
    for (const each of cases) {
      const { worst, engines } = await gaps(importCase(each), each, engine);
      expect.soft(worst, each.name).toBeLessThan(1e-5);
      expect(engines).toEqual([engine, engine]);
    }
  };

  test('matches for every objective', ({ skip }) => check(made, skip));

  test.skipIf(!hasRealModels)('matches on real files', ({ skip }) =>
    check(
      real.filter(({ name }) => name !== REFUSED),
      skip,
    ),
  );
});
