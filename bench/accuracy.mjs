// npm run bench:accuracy -- [boosting] [forests] [stacking] [--engine simd] [--backend cpu]
// Test metrics with default options on the real data sets, beside the peers'.
import { parseArgs } from 'node:util';
import * as library from 'tfjs-ensemble';
import { useBackend } from 'tfjs-ensemble/node';
import {
  lightGbmLoss,
  listRealSets,
  loadRealSet,
  sklearnMetric,
} from '../test/helpers/real-data.mjs';
import { printTable, testLoss } from './measure.mjs';

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { engine: { type: 'string' }, backend: { type: 'string' } },
});
if (flags.backend) await useBackend(flags.backend);

const MODELS = { ...library };

function create(family, set, options) {
  const Model = MODELS[`${family}${set.classify ? 'Classifier' : 'Regressor'}`];
  return new Model({ engine: flags.engine, categoricalFeatures: set.categorical, ...options });
}

const TABLES = {
  async boosting(set, { train, test }) {
    const loss = await testLoss(await create('GradientBoosting', set).fit(train.x, train.y), test);
    const peer = lightGbmLoss(set);
    return {
      metric: set.classify ? 'log loss' : 'RMSE',
      ours: loss.toPrecision(5),
      LightGBM: peer.toPrecision(5),
      ratio: (loss / peer).toFixed(3),
    };
  },

  /** Ours, then scikit-learn's; each the mean over three seeds. */
  async forests(set, { train, test }) {
    const row = { metric: set.classify ? 'accuracy, %' : 'RMSE' };
    for (const family of ['RandomForest', 'ExtraTrees', 'AdaBoost']) {
      let total = 0;
      for (const seed of [0, 1, 2]) {
        const predicted = await (await create(family, set, { seed }).fit(train.x, train.y)).predict(
          test.x,
        );
        total += (set.classify ? library.accuracy : library.rmse)(test.y, predicted);
      }
      const format = (value) => (set.classify ? (100 * value).toFixed(1) : value.toPrecision(5));
      row[family] = `${format(total / 3)} / ${format(sklearnMetric(set, family))}`;
    }
    return row;
  },

  async stacking(set, { train, test }) {
    const families = ['RandomForest', 'ExtraTrees', 'GradientBoosting'];
    const stack = await create('Stacking', set, {
      estimators: families.map((family) => create(family, set)),
    }).fit(train.x, train.y);
    const losses = [];
    for (const model of [...stack.estimators, stack]) losses.push(await testLoss(model, test));
    return {
      ...Object.fromEntries(
        [...families, 'stack'].map((name, index) => [name, losses[index].toPrecision(5)]),
      ),
      'over the best': (losses[3] / Math.min(...losses.slice(0, 3))).toFixed(3),
    };
  },
};

for (const name of positionals.length > 0 ? positionals : Object.keys(TABLES)) {
  if (!TABLES[name]) throw new Error(`The tables are ${Object.keys(TABLES).join(', ')}.`);
  const rows = [];
  for (const set of listRealSets())
    rows.push({ set: set.name, ...(await TABLES[name](set, loadRealSet(set))) });
  console.log(`\n${name}\n`);
  printTable(rows);
  if (name !== 'boosting') continue;
  const product = rows.reduce((total, row) => (total * row.ours) / row.LightGBM, 1);
  console.log(`\nGeometric mean of the ratios: ${(product ** (1 / rows.length)).toFixed(4)}`);
}
