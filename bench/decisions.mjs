// npm run bench:decisions
// The isolation forest and offsets beside their peers, and conformal coverage on the shared regression sets.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import seedrandom from 'seedrandom';
import {
  conformalize,
  GradientBoostingRegressor,
  IsolationForest,
  poissonDeviance,
  rocAuc,
  trainTestSplit,
} from 'tfjs-ensemble';
import {
  findRealSet,
  listMessySets,
  listRealSets,
  loadRealSet,
} from '../test/helpers/real-data.mjs';
import { here, printTable, timed } from './measure.mjs';
import { requirePeers, runPython } from './peers.mjs';

requirePeers();
const parts = Object.values(loadRealSet(findRealSet('mammography')));
const rows = parts.flatMap((part) => part.x.map(Object.values));
const labels = parts.flatMap((part) => part.y);
const isOdd = labels.map((label) => label !== labels[0]);
const anomalies = async (seed) =>
  (await new IsolationForest({ seed }).fit(rows)).anomalyScores(rows);
// This is the process's first fit, so its time includes the start-up.
const { seconds } = await timed(() => anomalies(0));
let auc = 0;
for (let seed = 0; seed < 5; seed++) auc += rocAuc(isOdd, await anomalies(seed)) / 5;

// Claims whose rate depends on two of five features, over exposures from 0.1 to 5.
const random = seedrandom.alea('claims');
const x = Array.from({ length: 60_000 }, () => Array.from({ length: 5 }, random));
const offset = x.map(() => Math.log(0.1 + 4.9 * random()));
const y = x.map(([a, b], row) => {
  let count = 0;
  for (let time = -Math.log(random()); time < Math.exp(offset[row] + 2 * a * b - 1); count++)
    time -= Math.log(random());
  return count;
});
const [first, second] = [[0, 30_000], [30_000]].map((span) =>
  [x, y, offset].map((list) => list.slice(...span)),
);
const poisson = await new GradientBoostingRegressor({ loss: 'poisson' }).fit(first[0], first[1], {
  offset: first[2],
});
const deviance = poissonDeviance(
  second[1],
  await poisson.predict(second[0], { offset: second[2] }),
);

const folder = mkdtempSync(join(tmpdir(), 'decisions-'));
writeFileSync(join(folder, 'data.json'), JSON.stringify({ rows, isOdd, x, y, offset }));
const peer = runPython(here('decisions.py'), join(folder, 'data.json'));
rmSync(folder, { recursive: true });
printTable(
  Object.entries({ auc, seconds, deviance }).map(([figure, ours]) => ({
    figure,
    ours: ours.toFixed(4),
    peer: peer[figure].toFixed(4),
  })),
);

const coverages = [];
for (const set of [...listRealSets(), ...listMessySets()].filter(({ classify }) => !classify)) {
  const { train, test } = loadRealSet(set);
  const { xTrain, yTrain, xTest, yTest } = trainTestSplit(train.x, train.y);
  const row = { set: set.name };
  for (const [name, coverage, options] of [
    ['90% around a mean', 0.9, {}],
    ['80% around quantiles', 0.8, { loss: 'quantile', quantile: [0.1, 0.9] }],
  ]) {
    const model = await new GradientBoostingRegressor(options).fit(xTrain, yTrain);
    const intervals = await (await conformalize(model, xTest, yTest, { coverage })).predictInterval(
      test.x,
    );
    row[name] = (
      (100 *
        intervals.filter(([low, high], at) => low <= test.y[at] && test.y[at] <= high).length) /
      intervals.length
    ).toFixed(1);
  }
  coverages.push(row);
}
console.log();
printTable(coverages);
