// npm run bench:losses
// Each loss beside LightGBM's, in one run, with default options on the real data sets.
import { execFileSync } from 'node:child_process';
import { GradientBoostingRanker, GradientBoostingRegressor, ndcg } from 'tfjs-ensemble';
import { findRealSet, loadRealSet } from '../test/helpers/real-data.mjs';
import { here, PYTHON, printTable } from './measure.mjs';

const meanOf =
  (term) =>
  ({ y }, predicted) =>
    y.reduce((sum, value, row) => sum + term(value, predicted[row]), 0) / y.length;
const pinball = (level) => meanOf((y, p) => (y > p ? level : level - 1) * (y - p));
const DELTA = 40;

/** [set, our options, LightGBM's, the test metric] */
const RUNS = [
  ['california', { loss: 'squaredError' }, { objective: 'l2' }, meanOf((y, p) => (y - p) ** 2)],
  ['california', { loss: 'absoluteError' }, { objective: 'l1' }, meanOf((y, p) => Math.abs(y - p))],
  ...[0.1, 0.9].map((alpha) => [
    'california',
    { loss: 'quantile', quantile: alpha },
    { objective: 'quantile', alpha },
    pinball(alpha),
  ]),
  [
    'bike',
    { loss: 'huber', huberDelta: DELTA },
    { objective: 'huber', alpha: DELTA },
    meanOf((y, p) =>
      Math.abs(y - p) < DELTA ? (y - p) ** 2 / 2 : DELTA * (Math.abs(y - p) - DELTA / 2),
    ),
  ],
  [
    'bike',
    { loss: 'poisson' },
    { objective: 'poisson' },
    meanOf((y, p) => 2 * ((y && y * Math.log(y / p)) - y + p)),
  ],
  [
    'bike',
    { loss: 'tweedie' },
    { objective: 'tweedie' },
    meanOf((y, p) => (4 * (Math.sqrt(y) - Math.sqrt(p)) ** 2) / Math.sqrt(p)),
  ],
  [
    'diamonds',
    { loss: 'gamma' },
    { objective: 'gamma' },
    meanOf((y, p) => 2 * (Math.log(p / y) + y / p - 1)),
  ],
  [
    'rank',
    {},
    { objective: 'lambdarank' },
    ({ y, group }, predicted) => ndcg(y, predicted, { group, k: 10 }),
  ],
];

const rows = [];
for (const [name, options, params, metric] of RUNS) {
  const set = findRealSet(name);
  const { train, test } = loadRealSet(set);
  const Model = train.group ? GradientBoostingRanker : GradientBoostingRegressor;
  const model = await new Model({ ...options, categoricalFeatures: set.categorical }).fit(
    train.x,
    train.y,
    { group: train.group },
  );
  const input = JSON.stringify({ train, test, params, categorical: set.categorical });
  const [ours, peer] = [
    await model.predict(test.x),
    JSON.parse(execFileSync(PYTHON, [here('losses.py')], { input })),
  ].map((predicted) => metric(test, predicted));
  rows.push({
    loss: Object.values(options).join(' ') || 'ranker (NDCG@10)',
    set: name,
    ours: ours.toPrecision(4),
    LightGBM: peer.toPrecision(4),
    ratio: (ours / peer).toFixed(3),
  });
}
printTable(rows);

const { train, test } = loadRealSet(findRealSet('california'));
const interval = await new GradientBoostingRegressor({
  loss: 'quantile',
  quantile: [0.1, 0.9],
}).fit(train.x, train.y);
const coverage = meanOf((y, [low, high]) => Number(low <= y && y <= high))(
  test,
  await interval.predict(test.x),
);
console.log(
  `\nThe 10% to 90% interval covers ${(100 * coverage).toFixed(1)}% of california's test rows.`,
);
