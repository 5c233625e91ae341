import { expect, test } from 'vitest';
import {
  AdaBoostClassifier,
  AdaBoostRegressor,
  ExtraTreesClassifier,
  ExtraTreesRegressor,
  GradientBoostingClassifier,
  GradientBoostingRegressor,
  RandomForestClassifier,
  RandomForestRegressor,
} from '../src/index.js';
import { lossOf, mean } from './helpers/data.js';
import {
  hasRealData,
  lightGbmLoss,
  listRealSets,
  loadRealSet,
  sklearnMetric,
} from './helpers/real-data.mjs';

if (!hasRealData) console.warn('Skipping the comparisons with peers: ../shared/data is absent.');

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

// `npm run bench:accuracy` has every set and three seeds, which take too long here.
test.skipIf(!hasRealData).each(['credit', 'letter', 'soybean', 'bike'])(
  'forests and AdaBoost match scikit-learn on %s',
  async (name) => {
    const set = listRealSets().find((each) => each.name === name);
    const { train, test: held } = loadRealSet(set);
    for (const [family, Classifier, Regressor] of [
      ['RandomForest', RandomForestClassifier, RandomForestRegressor],
      ['ExtraTrees', ExtraTreesClassifier, ExtraTreesRegressor],
      ['AdaBoost', AdaBoostClassifier, AdaBoostRegressor],
    ]) {
      const model = await new (set.classify ? Classifier : Regressor)({
        categoricalFeatures: set.categorical,
      }).fit(train.x, train.y);
      const peer = sklearnMetric(set, family);
      const [points, share] =
        family === 'AdaBoost' ? [0.03, 1.08] : [set.rows < 5000 ? 0.025 : 0.01, 1.03];
      if (set.classify)
        expect(await model.score(held.x, held.y), family).toBeGreaterThan(peer - points);
      else expect(lossOf(model, held.x, held.y), family).toBeLessThan(peer * share);
    }
  },
);
