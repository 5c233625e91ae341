import { expect, test } from 'vitest';
import { GradientBoostingClassifier, GradientBoostingRegressor } from '../src/index.js';
import { lossOf, mean } from './helpers/data.js';
import { hasRealData, lightGbmLoss, listRealSets, loadRealSet } from './helpers/real-data.mjs';

if (!hasRealData) console.warn('Skipping the comparison with LightGBM: ../shared/data is absent.');

test.skipIf(!hasRealData)(
  'with defaults, test loss on nine real sets matches LightGBM',
  async () => {
    const ratios = [];
    for (const set of listRealSets()) {
      const { train, test: held } = loadRealSet(set);
      const Model = set.classify ? GradientBoostingClassifier : GradientBoostingRegressor;
      const model = await new Model({ categoricalFeatures: set.categorical }).fit(train.x, train.y);
      ratios.push(lossOf(model, held.x, held.y) / lightGbmLoss(set));
      expect(ratios.at(-1), set.name).toBeLessThanOrEqual(1.04);
    }
    expect(ratios).toHaveLength(9);
    expect(Math.exp(mean(ratios.map(Math.log)))).toBeLessThanOrEqual(1);
  },
);
