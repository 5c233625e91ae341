// npm run bench:auto -- [set ...] [--effort normal]
// The automatic ensemble's test loss and CPU time, beside AutoGluon's and the default booster's.
import { parseArgs } from 'node:util';
import * as library from 'tfjs-ensemble';
import { listMessySets, listRealSets, loadRealSet } from '../test/helpers/real-data.mjs';
import { printTable, testLoss } from './measure.mjs';

/** AutoGluon 1.6.2's test loss and CPU seconds, as ../shared/peers/README.md records them. */
const AUTOGLUON = {
  bank: [0.168, 50],
  cars: [0.2086, 345],
  apps: [0.4886, 254],
  credit: [0.4241, 50],
  mammography: [0.04049, 162],
};
const MODELS = { ...library };
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { effort: { type: 'string' } },
});

const rows = [];
const ratios = [];
for (const set of [...listMessySets(), ...listRealSets()]) {
  if (positionals.length > 0 && !positionals.includes(set.name)) continue;
  const { train, test } = loadRealSet(set);
  const fitted = (family, options) =>
    new MODELS[family + (set.classify ? 'Classifier' : 'Regressor')]({
      categoricalFeatures: set.categorical,
      ...options,
    }).fit(train.x, train.y);
  const before = process.cpuUsage();
  const model = await fitted('Auto', flags);
  const { user, system } = process.cpuUsage(before);
  const [loss, seconds] = [await testLoss(model, test), (user + system) / 1e6];
  const peer = AUTOGLUON[set.name];
  if (peer) ratios.push([loss / peer[0], seconds / peer[1]]);
  rows.push({
    set: set.name,
    'test loss': loss.toPrecision(4),
    'out of fold': model.leaderboard.find(({ name }) => name === 'blend').score.toPrecision(4),
    'CPU, s': seconds.toFixed(1),
    "loss / default booster's": (
      loss / (await testLoss(await fitted('GradientBoosting'), test))
    ).toFixed(3),
    "loss / AutoGluon's": peer && ratios.at(-1)[0].toFixed(3),
    "CPU / AutoGluon's": peer && ratios.at(-1)[1].toFixed(3),
  });
  console.error(Object.values(rows.at(-1)).join(' | '));
}
printTable(rows);
const [loss, cpu] = [0, 1].map(
  (at) => ratios.reduce((all, each) => all * each[at], 1) ** (1 / ratios.length),
);
if (ratios.length > 0)
  console.log(
    `\nGeometric means beside AutoGluon: loss ${loss.toFixed(3)}, CPU ${cpu.toFixed(3)}.`,
  );
