// Work on speed or structure must not change what the default booster learns. A change that is meant to
// give better trees records new digests, with `vitest -u`.
import { createHash } from 'node:crypto';
import { expect, onTestFinished, test, vi } from 'vitest';
import { GradientBoostingClassifier, GradientBoostingRegressor } from '../src/index.js';
import { range } from './helpers/data.js';
import { hasRealData, listRealSets, loadRealSet } from './helpers/real-data.mjs';

if (!hasRealData) console.warn('Skipping the digests of trees: ../shared/data is absent.');

/** JSON writes each float64 with enough digits to tell it from every other. */
function digest(model) {
  const trees = range(model.nTrees).map((index) => model.tree(index));
  return createHash('sha256').update(JSON.stringify(trees)).digest('hex').slice(0, 16);
}

test.skipIf(!hasRealData)(
  'the default booster grows the recorded trees on one thread and two, with the addon and without',
  async () => {
    onTestFinished(() => vi.unstubAllEnvs());
    const digests = {};
    for (const set of listRealSets()) {
      const { x, y } = loadRealSet(set).train;
      const Model = set.classify ? GradientBoostingClassifier : GradientBoostingRegressor;
      const train = (threads) =>
        new Model({ categoricalFeatures: set.categorical, engine: 'simd', threads }).fit(x, y);
      digests[set.name] = digest(await train(1));
      expect(digest(await train(2)), set.name).toBe(digests[set.name]);
      vi.stubEnv('TFJS_ENSEMBLE_ADDON', 'off');
      expect(digest(await train(2)), `${set.name} without the addon`).toBe(digests[set.name]);
      vi.unstubAllEnvs();
    }
    expect(digests).toMatchInlineSnapshot(`
    {
      "adult": "adca72e7bcb34199",
      "bike": "a5ac806528b0ba16",
      "california": "114d11f55126cd26",
      "credit": "311718ed50d2439a",
      "diamonds": "79fc038d97fa6080",
      "higgs": "4af2e7ee6dedb633",
      "letter": "c76fab5a5fcb60bc",
      "mammography": "11435c6a15d75feb",
      "soybean": "af9f7bbd8d9377a6",
    }
  `);
  },
);
