// From CommonJS: trains on a CSV file, in memory and streamed, for intervals and for two outputs.
import assert = require('node:assert/strict');
import fs = require('node:fs/promises');
import os = require('node:os');
import path = require('node:path');
import ensemble = require('tfjs-ensemble');
import files = require('tfjs-ensemble/node');

export const booster = new ensemble.GradientBoostingRegressor({
  nEstimators: 30,
  categoricalFeatures: ['zone'],
});
export const interval = new ensemble.GradientBoostingRegressor<number[]>({
  nEstimators: 30,
  loss: 'quantile',
  quantile: [0.1, 0.9],
});

export async function report(file: string) {
  await booster.fitDataset(
    files.streamTable(file, { target: 'price', drop: ['id', 'days'], batchRows: 128 }),
  );
  const table = await files.readTable(file, { drop: ['id'], types: { zone: 'category' } });
  const { price, days, ...columns } = table.columns;
  assert.ok(price && days);
  const prices: number[] = await booster.predict(table);
  const inMemory = await booster.clone().fit({ columns }, price);
  assert.ok(Math.abs((await inMemory.score(table, price)) - ensemble.r2(price, prices)) < 1e-3);

  const split = ensemble.trainTestSplit({ columns }, price, { testSize: { count: 60 } });
  await interval.fit(split.xTrain, split.yTrain);
  const bounds: number[][] = await interval.predict(split.xTest);
  const covered = bounds.filter(([low = NaN, high = NaN], row) => {
    const actual = Number(split.yTest[row]);
    return low <= actual && actual <= high;
  });

  const targets = Array.from(price, (value, row) => [Number(value), Number(days[row])]);
  const forest = await new ensemble.RandomForestRegressor<number[]>({
    nEstimators: 15,
    oob: true,
  }).fit({ columns }, targets);
  const both: number[][] = await forest.predict(table);
  assert.ok(ensemble.r2(targets, both) > 0.95 && (forest.oobScore ?? 0) > 0.8);

  const median = interval.clone({ quantile: undefined });
  assert.equal(median.options.quantile, undefined);

  const types = Object.fromEntries(booster.features.map((feature) => [feature.name, feature.type]));
  assert.deepEqual(await booster.predict(await files.readTable(file, { types })), prices);
  const coverage = covered.length / bounds.length;
  return { rmse: ensemble.rmse(price, prices), coverage, forest, split };
}

async function main(): Promise<void> {
  const folder = await fs.mkdtemp(path.join(os.tmpdir(), 'files-'));
  const lines = Array.from({ length: 300 }, (_, i) => {
    const area = 30 + ((i * 53) % 120);
    const town = i % 3 === 0 ? 'Oslo' : 'Bergen';
    const price = area * (town === 'Oslo' ? 3 : 2) + 20 * Math.sin(i * i);
    const sold = i % 13 === 0 ? 'NA' : `2024-0${1 + (i % 9)}-15`;
    return [i, area, town, i % 4, sold, 200 - area, price].join();
  });
  try {
    const file = path.join(folder, 'sales.csv');
    await fs.writeFile(file, ['id,area,town,zone,sold,days,price', ...lines].join('\n'));
    const { rmse, coverage } = await report(file);
    assert.ok(rmse < 20, `RMSE ${rmse}`);
    assert.ok(coverage > 0.6 && coverage < 0.98, `coverage ${coverage}`);
    assert.equal(booster.features.map(({ type }) => type).join(), 'number,category,category,date');
  } finally {
    await fs.rm(folder, { recursive: true });
  }
  console.log('ok');
}
void main();
