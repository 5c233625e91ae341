import { expect, test } from 'vitest';
import {
  AdaBoostClassifier,
  AdaBoostRegressor,
  ExtraTreesClassifier,
  ExtraTreesRegressor,
  GradientBoostingClassifier,
  GradientBoostingRanker,
  GradientBoostingRegressor,
  RandomForestClassifier,
  RandomForestRegressor,
} from '../src/index.js';
import { lossOf, mean } from './helpers/data.js';
import {
  findRealSet,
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

test.skipIf(!hasRealData)('the ranker reaches an NDCG@10 of 0.765', async () => {
  const { train, test: held } = loadRealSet(findRealSet('rank'));
  const model = await new GradientBoostingRanker().fit(train.x, train.y, { group: train.group });
  expect(await model.score(held.x, held.y, { group: held.group })).toBeGreaterThanOrEqual(0.765);
});

test.skipIf(!hasRealData)('a 10% to 90% interval covers about 80% of held-out rows', async () => {
  const { train, test: held } = loadRealSet(findRealSet('california'));
  const model = await new GradientBoostingRegressor({ loss: 'quantile', quantile: [0.1, 0.9] }).fit(
    train.x,
    train.y,
  );
  const covered = model
    .predictSync(held.x)
    .map(([low, high], row) => Number(low <= held.y[row] && held.y[row] <= high));
  expect(Math.abs(mean(covered) - 0.8)).toBeLessThanOrEqual(0.05);
});
