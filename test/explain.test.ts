import * as tf from '@tensorflow/tfjs';
import { describe, expect, test } from 'vitest';
import {
  AdaBoostClassifier,
  AdaBoostRegressor,
  DecisionTreeRegressor,
  featureImportances,
  fromJSON,
  GradientBoostingClassifier,
  GradientBoostingRanker,
  GradientBoostingRegressor,
  partialDependence,
  permutationImportance,
  RandomForestClassifier,
  Ridge,
  VotingRegressor,
} from '../src/index.js';
import { assertAllClose, assertClose } from './helpers/assert.js';
import { column, mean, mixedData, normalData, range, rankingData, total } from './helpers/data.js';
import { chainModel } from './helpers/models.js';

const { x, amount, binary, three } = mixedData(400);
const importancesOf = (list) => list.map(({ importance }) => importance);

/** A copy with zeros in one of its trees' arrays. */
function without(model, field) {
  const json = model.toJSON();
  for (const tree of json.model.trees) tree[field].fill(0);
  return fromJSON(json);
}

describe('featureImportances', () => {
  test('gives each feature its share of the variance explained, or of the splits', async () => {
    // y = 3a + b on a full grid: the variances are as 9 to 1, and b is split on both sides of a.
    const rows = range(8).map((row) => ({ idle: row >> 2, a: row & 1, b: (row >> 1) & 1 }));
    const y = rows.map(({ a, b }) => 3 * a + b);
    const model = await new DecisionTreeRegressor().fit(rows, y);
    expect(featureImportances(model).map(({ feature }) => feature)).toEqual(['idle', 'a', 'b']);
    assertAllClose(importancesOf(featureImportances(model)), [0, 0.9, 0.1], 1e-6);
    expect(importancesOf(featureImportances(model, { type: 'split' }))).toEqual([0, 1 / 3, 2 / 3]);
  });

  test.each([
    [GradientBoostingClassifier, three],
    [RandomForestClassifier, three],
    [AdaBoostClassifier, binary],
    [AdaBoostRegressor, amount],
  ])('adds up the gains of tree(i), and survives saving (%#)', async (Model, y) => {
    const model = await new Model({ nEstimators: 8 }).fit(x, y);
    const gains = [0, 0, 0, 0];
    for (const index of range(model.nTrees)) {
      for (const { feature, gain } of model.tree(index))
        if (gain) gains[feature] += gain * (model.estimatorWeights?.[index] ?? 1);
    }
    const shares = gains.map((gain) => gain / total(gains));
    assertAllClose(importancesOf(featureImportances(model)), shares, 1e-12);
    expect(featureImportances(fromJSON(JSON.stringify(model)))).toEqual(featureImportances(model));
  });

  test('recovers the gains of plain trees from their leaves, if none is recorded', async () => {
    const model = await new RandomForestClassifier({ nEstimators: 4 }).fit(x, three);
    const [derived, recorded] = [without(model, 'gain'), model].map((each) =>
      importancesOf(featureImportances(each)),
    );
    assertAllClose(derived, recorded, 1e-6);
  });

  test('is 0 for a model with no split, and refuses what it cannot measure', async () => {
    expect(featureImportances(chainModel(0))).toEqual([{ feature: 'f0', importance: 0 }]);
    const bare = without(chainModel(2), 'weight');
    expect(() => featureImportances(bare)).toThrow(/add up to 0, .* Use type 'split'/);
    expect(importancesOf(featureImportances(bare, { type: 'split' }))).toEqual([1]);
    const ridge = await new Ridge().fit(x, amount);
    expect(() => featureImportances(new Ridge())).toThrow(/not fitted/);
    expect(() => featureImportances({})).toThrow(
      /fitted model of this library; received an object/,
    );
    expect(() => featureImportances(ridge, { type: 'cover' })).toThrow(/type .* received "cover"/);
  });
});

describe('permutationImportance', () => {
  test('is 2β²·var(x) / var(y) in R² for a linear model, and leaves x as it was', async () => {
    const { x: matrix } = normalData(100_000, 3);
    const data = Float64Array.from(matrix.data);
    const wide = { data, shape: matrix.shape };
    const y = range(100_000).map((row) => 2 * data[3 * row] + data[3 * row + 1]);
    const model = await new Ridge().fit(wide, y);
    const result = await permutationImportance(model, wide, y, { nRepeats: 2 });
    assertAllClose(importancesOf(result), [8 / 5, 2 / 5, 0], 0.02);
    expect(data.every((value, at) => value === matrix.data[at])).toBe(true);
  });

  test('gives the mean and deviation of the drops, positive for either kind of metric', async () => {
    const model = await new GradientBoostingClassifier({ nEstimators: 10 }).fit(x, binary);
    const scores = [10, 11, 15, ...new Array(6).fill(10)];
    const metric = { score: () => scores.shift(), greaterIsBetter: false };
    const [first, second] = await permutationImportance(model, x, binary, { metric, nRepeats: 2 });
    expect([first, second]).toEqual([
      { feature: 'a', importance: 3, std: 2 },
      { feature: 'b', importance: 0, std: 0 },
    ]);
    for (const name of ['accuracy', 'logLoss', 'rocAuc']) {
      const [{ importance }] = await permutationImportance(model, x, binary, { metric: name });
      expect(importance).toBeGreaterThan(0.05);
    }
  });

  test("depends on the seed alone, and keeps the model's classes when y lacks one", async () => {
    const model = await new RandomForestClassifier({ nEstimators: 5, voting: 'soft' }).fit(
      x,
      three,
    );
    const kept = range(400).filter((row) => three[row] !== -1);
    const [rows, y] = [x, three].map((all) => kept.map((row) => all[row]));
    const run = (seed) => permutationImportance(model, rows, y, { seed, metric: 'logLoss' });
    expect(await run(1)).toEqual(await run(1));
    expect(await run(1)).not.toEqual(await run(2));
  });

  test('scores a ranker by query', async () => {
    const { x: rows, y, group } = rankingData(400);
    const model = await new GradientBoostingRanker({ nEstimators: 10 }).fit(rows, y, { group });
    const [{ importance }] = await permutationImportance(model, rows, y, { group });
    expect(importance).toBeGreaterThan(0.05);
    await expect(permutationImportance(model, rows, y)).rejects.toThrow(/needs option group/);
  });

  test('refuses bad input, and stops on an abort', async () => {
    const model = await new GradientBoostingClassifier({ nEstimators: 2 }).fit(x, binary);
    const run = (options, y = binary, rows = x) => permutationImportance(model, rows, y, options);
    await expect(run({ nRepeats: 0 })).rejects.toThrow(/nRepeats .* received 0/);
    await expect(run({ metric: 'rmse' })).rejects.toThrow(/does not suit a classifier/);
    await expect(run({}, three)).rejects.toThrow(/not one of the model's classes/);
    await expect(run({}, ['yes'])).rejects.toThrow(/y has 1\./);
    await expect(run({}, [], [])).rejects.toThrow('x has no rows.');
    const stop = new AbortController();
    const metric = { score: () => stop.abort('enough') ?? 0, greaterIsBetter: true };
    await expect(run({ metric, signal: stop.signal })).rejects.toBe('enough');
  });
});

describe('partialDependence', () => {
  test.each(['a', 'b', 'steps', 'town'])('on %s is the mean of predictions', async (name) => {
    const model = await new GradientBoostingClassifier({ nEstimators: 10 }).fit(x, binary);
    for (const output of ['value', 'raw']) {
      const { feature, grid, values } = await partialDependence(model, x, name, {
        gridSize: 9,
        output,
      });
      expect([feature, grid.length]).toEqual([name, { steps: 5, town: 7 }[name] ?? 9]);
      for (const [at, point] of grid.entries()) {
        const changed = x.map((row) => ({ ...row, [name]: point }));
        const { data, shape } = await model.predictMatrix(changed, { output });
        const means = range(shape[1]).map((k) => mean(data.filter((_, i) => i % shape[1] === k)));
        assertAllClose(values[at], means, 1e-12);
      }
    }
  });

  test('spans the 5th to the 95th percentile, or all values if those two are equal', async () => {
    const gridOf = async (cells) =>
      (await partialDependence(chainModel(3), column(cells), 0, { gridSize: 3 })).grid;
    expect(await gridOf([...range(101), null, Infinity])).toEqual([5, 50, 95]);
    expect(await gridOf([...new Array(100).fill(0), 1, 2, 8])).toEqual([0, 4, 8]);
    expect(await gridOf([7, 1, 7])).toEqual([1, 7]);
    await expect(gridOf([null])).rejects.toThrow('Column "f0" of x has no finite value.');
  });

  test('gives number categories as themselves, and keeps the commonest', async () => {
    const codes = [10, 20, 20, 30, 40, 40, 40];
    const model = await new DecisionTreeRegressor({ categoricalFeatures: [0] }).fit(
      column(codes),
      codes,
    );
    const tensor = tf.tensor2d(column([...codes, NaN]));
    const { grid, values } = await partialDependence(model, tensor, 0, { gridSize: 2 });
    expect(grid).toEqual([20, 40]);
    assertAllClose(values.flat(), [20, 40], 1e-5);
  });

  test('takes any model, and refuses bad input', async () => {
    const estimators = [new Ridge(), new GradientBoostingRegressor({ nEstimators: 3 })];
    const model = await new VotingRegressor({ estimators }).fit(x, amount);
    const { values } = await partialDependence(model, x, 'steps');
    const expected = mean(model.predictSync(x.map((row) => ({ ...row, steps: 4 }))));
    assertClose(values[4][0], expected, 1e-12);
    await expect(partialDependence(model, x, 'age')).rejects.toThrow(/model's 4; received "age"/);
    await expect(partialDependence(model, x, 4)).rejects.toThrow(/received 4/);
    await expect(partialDependence(model, x, 0, { output: 'leaf' })).rejects.toThrow(/"leaf"/);
    const signal = AbortSignal.abort('enough');
    await expect(partialDependence(model, x, 0, { signal })).rejects.toBe('enough');
  });
});
