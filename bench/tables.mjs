// npm run bench:tables -- [noise] [stores] [messy]
// Test losses on columns of many categories, and on the messy sets beside their best peer.
import * as library from 'tfjs-ensemble';
import { noiseColumns, stores } from '../test/helpers/category-data.mjs';
import { bestPeerLoss, listMessySets, loadRealSet } from '../test/helpers/real-data.mjs';
import { printTable, testLoss } from './measure.mjs';

const MODELS = { ...library };
const SEEDS = [0, 1, 2, 3, 4];

async function lossOf(name, { train, test }, options) {
  return testLoss(await new MODELS[name](options).fit(train.x, train.y), test);
}

async function meanOverSeeds(measure) {
  let total = 0;
  for (const seed of SEEDS) total += await measure(seed);
  return total / SEEDS.length;
}

const TABLES = {
  async *noise() {
    const lossWith = (levels) =>
      meanOverSeeds((seed) => lossOf('GradientBoostingClassifier', noiseColumns(levels, seed)));
    const clean = await lossWith([]);
    for (const levels of [[10], [20], [60], [120], [250], [60, 120, 250]]) {
      const rise = (await lossWith(levels)) / clean - 1;
      yield {
        'noise categories': levels.join(', '),
        'rise in log loss': `${(100 * rise).toFixed(1)}%`,
      };
    }
  },

  async *stores() {
    for (const [count, rows] of [
      [100, 30],
      [500, 30],
      [1000, 30],
      [3000, 25],
    ]) {
      const row = { stores: count, 'rows each': rows };
      for (const name of ['GradientBoostingRegressor', 'RandomForestRegressor'])
        row[name] = (await lossOf(name, stores(count, rows))).toFixed(3);
      yield row;
    }
  },

  async *messy() {
    const sets = listMessySets();
    let product = 1;
    for (const set of sets) {
      const name = `GradientBoosting${set.classify ? 'Classifier' : 'Regressor'}`;
      const data = loadRealSet(set);
      const options = { derive: 'auto', nEstimators: 2000, earlyStoppingRounds: 20 };
      const loss = await meanOverSeeds((seed) => lossOf(name, data, { ...options, seed }));
      product *= loss / bestPeerLoss(set);
      yield {
        set: set.name,
        defaults: (await lossOf(name, data)).toFixed(4),
        'derive and early stopping': loss.toFixed(4),
        'best peer': bestPeerLoss(set).toFixed(4),
        ratio: (loss / bestPeerLoss(set)).toFixed(3),
      };
    }
    yield { set: 'geometric mean', ratio: (product ** (1 / sets.length)).toFixed(3) };
  },
};

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(TABLES)) {
  const rows = [];
  for await (const row of TABLES[name]()) rows.push(row);
  console.log(`\n${name}\n`);
  printTable(rows);
}
