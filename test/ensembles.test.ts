import { describe, expect, test } from 'vitest';
import {
  AdaBoostClassifier,
  AdaBoostRegressor,
  BaggingClassifier,
  BaggingRegressor,
  DecisionTreeClassifier,
  DecisionTreeRegressor,
  ExtraTreesClassifier,
  featureImportances,
  fromJSON,
  GradientBoostingClassifier,
  RandomForestClassifier,
  RandomForestRegressor,
} from '../src/index.js';
import { assertAllClose } from './helpers/assert.js';
import { pretendCores } from './helpers/cores.js';
import { custom } from './helpers/custom.js';
import { column, mean, mixedData, normalData, range, total } from './helpers/data.js';
import { RELEASE } from './helpers/release.js';

const { x, amount, binary, three } = mixedData(300);

describe('bagging and forests', () => {
  test('a member gets n rows drawn with replacement, and only its own features', async () => {
    const log = [];
    const rows = range(200).map((row) => [row, row + 1000]);
    const options = {
      estimator: custom((_, { y }) => [mean(y)], log),
      maxFeaturesPerEstimator: 0.5,
    };
    const model = await new BaggingRegressor(options).fit(rows, range(200));
    expect(log.map(({ y }) => y.length)).toEqual(Array(10).fill(200));
    expect(mean(log.map(({ y }) => new Set(y).size)) / 200).toBeCloseTo(1 - 1 / Math.E, 1);
    expect(
      new Set(
        log.flatMap((seen) =>
          seen.x.map((row, index) => `${row.length} ${row[0] - seen.y[index]}`),
        ),
      ),
    ).toEqual(new Set(['1 0', '1 1000']));
    expect((await model.predict([[0, 0]]))[0]).toBeCloseTo(mean(log.flatMap(({ y }) => y)), 9);
  });

  test('without the bootstrap, maxSamples rows are drawn once each', async () => {
    const log = [];
    await new BaggingRegressor({
      estimator: custom(() => [0], log),
      bootstrap: false,
      maxSamples: { count: 30 },
    }).fit(column(range(100)), range(100));
    expect(log.map(({ y }) => [y.length, new Set(y).size])).toEqual(Array(10).fill([30, 30]));
  });

  test.each(['hard', 'soft'])(
    '%s voting is that of the members, also for the first few',
    async (voting) => {
      const estimator = new DecisionTreeClassifier({ maxDepth: 3 });
      const model = await new BaggingClassifier({ estimator, voting, nEstimators: 6 }).fit(
        x,
        three,
      );
      const votes = model.estimators.map((member) =>
        voting === 'soft'
          ? member.predictProbaSync(x)
          : member
              .predictSync(x)
              .map((label) => model.classes.map((each) => Number(each === label))),
      );
      for (const iterations of [6, 2]) {
        const expected = x.flatMap((_, row) =>
          range(3).map((k) => mean(votes.slice(0, iterations).map((own) => own[row][k]))),
        );
        assertAllClose(model.predictProbaSync(x, { iterations }).flat(), expected, 1e-12);
      }
    },
  );

  test('out-of-bag predictions use only the members that did not see the row', async () => {
    // Each full tree remembers its rows' distinct targets exactly, which shows its bag.
    const rows = column(range(60));
    const y = range(60).map((row) => Math.sin(row) + row / 10);
    const model = await new BaggingRegressor({ nEstimators: 4, oob: true }).fit(
      [[0], ...rows],
      [0, ...y],
      { sampleWeight: [0, ...y.map(() => 1)] },
    );
    const outputs = model.estimators.map((member) => member.predictSync(rows));
    const expected = y.map((value, row) =>
      mean(outputs.map((own) => own[row]).filter((output) => output !== value)),
    );
    expect(model.oobPrediction).toEqual([
      NaN,
      ...expected.map((value) => (Number.isNaN(value) ? NaN : expect.closeTo(value, 10))),
    ]);
    const scored = range(60).filter((row) => !Number.isNaN(expected[row]));
    expect(scored.length).toBeLessThan(60);
    const squares = (guess) => total(scored.map((row) => (y[row] - guess(row)) ** 2));
    expect(model.oobScore).toBeCloseTo(
      1 - squares((row) => expected[row]) / squares(() => mean(scored.map((row) => y[row]))),
      10,
    );
  });

  test('the out-of-bag score estimates the held-out one, for trees and other members', async () => {
    const [train, held] = [mixedData(2000, 1), mixedData(2000, 2)];
    const estimator = new GradientBoostingClassifier({ nEstimators: 10 });
    for (const model of [
      new RandomForestClassifier({ nEstimators: 40, oob: true }),
      new BaggingClassifier({ estimator, oob: true }),
    ]) {
      await model.fit(train.x, train.binary);
      expect(Math.abs(model.oobScore - (await model.score(held.x, held.binary)))).toBeLessThan(
        0.03,
      );
      expect(model.oobPrediction).toHaveLength(2000);
    }
    expect(() => new ExtraTreesClassifier({ oob: true })).toThrow(/set bootstrap/);
    await expect(
      new ExtraTreesClassifier({ oob: true, maxSamples: { count: 300 } }).fit(x, binary),
    ).rejects.toThrow(/set bootstrap/);
  });

  test.each([2, 3, 4])('%i rows do not crash, for 100 seeds', async (rows) => {
    for (const seed of range(100)) {
      for (const Model of [RandomForestClassifier, RandomForestRegressor, BaggingClassifier]) {
        const model = await new Model({ seed, nEstimators: 3, oob: true }).fit(
          column(range(rows)),
          range(rows),
        );
        expect((await model.predictMatrix([[1]])).data.every(Number.isFinite)).toBe(true);
      }
    }
  });

  test('a forest is the same on 1, 2 and 5 threads', async () => {
    pretendCores(5);
    const data = normalData(20_000, 10);
    const models = [];
    for (const threads of [1, 2, 5])
      models.push(
        JSON.stringify(
          (
            await new RandomForestClassifier({ threads, nEstimators: 24, minSamplesLeaf: 5 }).fit(
              data.x,
              data.y,
            )
          ).toJSON().model,
        ),
      );
    expect(new Set(models).size).toBe(1);
  });

  // With a limit on leaves, it comes from the grower that every engine shares.
  test.each([Infinity, 5000])(
    'a tree 5,000 levels deep is fitted, saved and explained, with maxLeaves %d',
    RELEASE,
    async (maxLeaves) => {
      // Each feature marks one row, so that a split can only peel off that row.
      const data = new Float32Array(5001 * 5000);
      for (const row of range(5000)) data[row * 5001] = 1;
      const matrix = { data, shape: [5001, 5000] };
      const options = maxLeaves === Infinity ? { maxFeatures: { count: 1 } } : { maxLeaves };
      const y = range(5001).map((row) => (row === 5000 ? 0 : (row % 2 ? 1 : -1) * (5000 + row)));
      const model = fromJSON(
        JSON.stringify(await new DecisionTreeRegressor(options).fit(matrix, y)),
      );
      const splits = model.tree(0).filter(({ left }) => left !== undefined);
      expect(new Set(splits.map(({ count }) => count)).size).toBe(Math.min(maxLeaves - 1, 5000));
      const wrong = (await model.predict(matrix)).filter(
        (value, row) => Math.abs(value - y[row]) > 0.01,
      );
      expect(wrong).toHaveLength(maxLeaves === Infinity ? 0 : 2);
      expect(total(featureImportances(model).map(({ importance }) => importance))).toBeCloseTo(1);
    },
  );
});

describe('AdaBoost', () => {
  test('is the same for any two labels, and predicts its likeliest class', async () => {
    const fits = [
      [-1, 1],
      [0, 1],
      ['no', 'yes'],
      [false, true],
    ].map((pair) =>
      new AdaBoostClassifier().fit(
        x,
        binary.map((label) => pair[Number(label === 'yes')]),
      ),
    );
    const models = await Promise.all([...fits, new AdaBoostClassifier().fit(x, three)]);
    for (const model of models.slice(1, 4))
      expect(model.predictProbaSync(x)).toEqual(models[0].predictProbaSync(x));
    for (const model of models) {
      expect(model.predictSync(x)).toEqual(
        model.predictProbaSync(x).map((p) => model.classes[p.indexOf(Math.max(...p))]),
      );
    }
  });

  test("gives a learner of the user's own the textbook's weights", async () => {
    const log = [];
    // Round r is wrong on row r alone.
    const learner = custom(
      ([row], seen) => ((row % 2 === 1) !== (row === log.indexOf(seen)) ? [0, 1] : [1, 0]),
      log,
    );
    const model = await new AdaBoostClassifier({ estimator: learner, nEstimators: 3 }).fit(
      column(range(4)),
      [0, 1, 0, 1],
    );
    assertAllClose(model.estimatorErrors, [1 / 4, 1 / 6, 1 / 10], 1e-12);
    assertAllClose(
      model.estimatorWeights,
      [3, 5, 9].map((odds) => Math.log(odds) / 2),
      1e-12,
    );
    assertAllClose(log[2].sampleWeight, [1.2, 2, 0.4, 0.4], 1e-6);
    expect(model.trainingInfo.engine).toBe('custom');
  });

  test('boosts trees the same in the engine and as ordinary members', async () => {
    // A subclass is not taken for a plain tree.
    for (const [Boost, Tree, y] of [
      [AdaBoostClassifier, DecisionTreeClassifier, three],
      [AdaBoostRegressor, DecisionTreeRegressor, amount],
    ]) {
      const [fast, plain] = await Promise.all(
        [Tree, class extends Tree {}].map((Model) =>
          new Boost({ nEstimators: 5, maxBins: 255, estimator: new Model({ maxDepth: 1 }) }).fit(
            x,
            y,
          ),
        ),
      );
      expect([fast.nTrees, plain.nTrees]).toEqual([5, 0]);
      assertAllClose(plain.estimatorWeights, fast.estimatorWeights, 1e-4);
      assertAllClose((await plain.predictMatrix(x)).data, (await fast.predictMatrix(x)).data, 1e-4);
    }
  });
});
