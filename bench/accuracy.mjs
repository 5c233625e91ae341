// npm run bench:accuracy -- [--engine simd] [--backend cpu]
// Test loss with default options on the real data sets, over LightGBM's.
import { parseArgs } from 'node:util';
import { GradientBoostingClassifier, GradientBoostingRegressor } from 'tfjs-ensemble';
import { useBackend } from 'tfjs-ensemble/node';
import { lightGbmLoss, listRealSets, loadRealSet } from '../test/helpers/real-data.mjs';
import { printTable, testLoss } from './measure.mjs';

const { engine, backend } = parseArgs({
  options: { engine: { type: 'string' }, backend: { type: 'string' } },
}).values;
if (backend) await useBackend(backend);

const rows = [];
let logTotal = 0;
for (const set of listRealSets()) {
  const { train, test } = loadRealSet(set);
  const Model = set.classify ? GradientBoostingClassifier : GradientBoostingRegressor;
  const model = await new Model({ engine, categoricalFeatures: set.categorical }).fit(
    train.x,
    train.y,
  );
  const loss = await testLoss(model, test);
  logTotal += Math.log(loss / lightGbmLoss(set));
  rows.push({
    set: set.name,
    metric: set.classify ? 'log loss' : 'RMSE',
    [model.trainingInfo.engine]: loss.toPrecision(5),
    LightGBM: lightGbmLoss(set).toPrecision(5),
    ratio: (loss / lightGbmLoss(set)).toFixed(3),
  });
}
printTable(rows);
console.log(`\nGeometric mean of the ratios: ${Math.exp(logTotal / rows.length).toFixed(4)}`);
