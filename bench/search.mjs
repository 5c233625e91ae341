// npm run bench:search -- [--trees 100] [--runs 3]
// Times randomSearch on adult, beside the same trials and refit made one by one, which code and bin
// the table again for every fit.
import assert from 'node:assert/strict';
import { parseArgs } from 'node:util';
import { crossValidate, GradientBoostingClassifier, randomSearch } from 'tfjs-ensemble';
import { findRealSet, loadRealSet } from '../test/helpers/real-data.mjs';
import { median, printTable, timed } from './measure.mjs';

const { values: flags } = parseArgs({
  options: { trees: { type: 'string', default: '100' }, runs: { type: 'string', default: '3' } },
});
const set = findRealSet('adult');
const { x, y } = loadRealSet(set).train;
const model = new GradientBoostingClassifier({
  nEstimators: Number(flags.trees),
  categoricalFeatures: set.categorical,
});
const space = { learningRate: { min: 0.03, max: 0.3, log: true }, maxLeaves: [7, 15, 31] };

async function oneByOne({ trials, bestOptions }) {
  for (const { options, scores } of trials)
    assert.deepEqual((await crossValidate(model.clone(options), x, y)).scores, scores);
  await model.clone(bestOptions).fit(x, y);
}

const [shared, separate] = [[], []];
for (let run = 0; run < Number(flags.runs); run++) {
  const search = await timed(() => randomSearch(model, space, x, y));
  shared.push(search.seconds);
  separate.push((await timed(() => oneByOne(search.result))).seconds);
  console.log(`Best score ${search.result.bestScore}`);
}
printTable([
  {
    'randomSearch, s': median(shared).toFixed(2),
    'one by one, s': median(separate).toFixed(2),
    ratio: (median(shared) / median(separate)).toFixed(2),
  },
]);
