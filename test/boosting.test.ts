import { describe, expect, test } from 'vitest';
import {
  fromJSON,
  GradientBoostingClassifier,
  GradientBoostingRegressor,
  mae,
  rocAuc,
} from '../src/index.js';
import { assertAllClose } from './helpers/assert.js';
import { column, lossOf, mean, mixedData, normalData, range } from './helpers/data.js';
import { hasRealData, listRealSets, loadRealSet } from './helpers/real-data.mjs';

const [{ x, amount, binary, three }, held] = [mixedData(600), mixedData(300, 7)];
const regress = (options, y = amount, fitOptions = {}) =>
  new GradientBoostingRegressor({ nEstimators: 10, ...options }).fit(x, y, fitOptions);
const treesOf = (model) => range(model.nTrees).map((index) => model.tree(index));
const featuresIn = (nodes) => new Set(nodes.flatMap(({ feature }) => feature ?? []));

describe('losses with a log link', () => {
  const poissonDeviance = (y, means) =>
    2 *
    mean(
      y.map((value, row) => (value && value * Math.log(value / means[row])) - value + means[row]),
    );

  test.each(['poisson', 'tweedie', 'gamma'])(
    '%s converges to the mean of each group, in any unit',
    async (loss) => {
      for (const unit of [1, 1e-9, 1e15]) {
        const y = range(60).map((row) => unit * (row % 2 ? 100 * (1 + (row % 3)) : 1 + (row % 3)));
        const model = await new GradientBoostingRegressor({
          loss,
          learningRate: 0.5,
          nEstimators: 40,
        }).fit(column(range(60).map((row) => row % 2)), y);
        const loaded = fromJSON(JSON.stringify(model));
        assertAllClose(
          loaded.predictSync([[0], [1]]).map((value) => Math.log(value / unit)),
          [2, 200].map(Math.log),
          1e-4,
        );
        assertAllClose(
          (await loaded.predictMatrix([[0]], { output: 'raw' })).data,
          [Math.log(2 * unit)],
          1e-4,
        );
      }
    },
  );

  test('a target outside the domain is named by its row', async () => {
    const y = amount.map(Math.exp);
    const sampleWeight = y.map((_, row) => Number(row > 0));
    await expect(
      regress({ loss: 'poisson' }, y.with(0, -5).with(7, -1), { sampleWeight }),
    ).rejects.toThrow(/row 7 of y must be at least 0; received -1/);
    await expect(regress({ loss: 'gamma' }, y.with(3, 0))).rejects.toThrow(
      /row 3 of y must be above 0/,
    );
    await expect(
      regress(
        { loss: 'tweedie' },
        y.map(() => 0),
      ),
    ).rejects.toThrow(/0 in every row/);
    await expect(regress({ loss: 'gamma' }, y, { validation: { x, y: amount } })).rejects.toThrow(
      /In validation: For this loss/,
    );
  });

  test('validation defaults to the deviance', async () => {
    const y = amount.map((value) => Math.floor(Math.exp(value)));
    const model = await regress({ loss: 'poisson' }, y, { validation: { x, y } });
    expect(model.trainingInfo.history.at(-1).validation).toBeCloseTo(
      poissonDeviance(y, model.predictSync(x)),
      9,
    );
  });

  test.skipIf(!hasRealData)("the Poisson deviance on bike is within 3% of LightGBM's", async () => {
    const set = listRealSets().find(({ name }) => name === 'bike');
    const { train, test: rest } = loadRealSet(set);
    const model = await new GradientBoostingRegressor({
      loss: 'poisson',
      categoricalFeatures: set.categorical,
    }).fit(train.x, train.y);
    expect(poissonDeviance(rest.y, model.predictSync(rest.x))).toBeLessThan(
      1.03 * set.metrics.lightgbm.poisson_deviance,
    );
  });
});

describe('sampling', () => {
  test('each round takes its own share of the rows', async () => {
    const counts = treesOf(await regress({ subsample: 0.25, nEstimators: 30 })).map(
      ([root]) => root.count,
    );
    expect(Math.abs(mean(counts) - 150)).toBeLessThan(8);
    expect(new Set(counts).size).toBeGreaterThan(10);
    expect((await regress({ subsample: 1e-9 })).predictSync(x.slice(0, 1))[0]).toBeCloseTo(
      mean(amount),
      9,
    );
  });

  test('features are drawn per tree and per split', async () => {
    const perTree = treesOf(await regress({ maxFeaturesPerEstimator: 0.5, nEstimators: 20 })).map(
      featuresIn,
    );
    expect(Math.max(...perTree.map(({ size }) => size))).toBe(2);
    expect(new Set(perTree.flatMap((used) => [...used])).size).toBe(4);
    const perSplit = treesOf(
      await regress({ maxFeatures: { count: 1 }, nEstimators: 30, learningRate: 1e-6 }),
    );
    expect(new Set(perSplit.map(([root]) => root.feature)).size).toBe(4);
    expect(Math.max(...perSplit.map((nodes) => featuresIn(nodes).size))).toBe(4);
  });

  test.each(range(6))(
    'every path keeps to one group of interactionConstraints (%i)',
    async (seed) => {
      const data = normalData(800, 7, seed);
      const options = {
        seed,
        nEstimators: 8,
        maxFeatures: seed % 2 ? 0.6 : 'all',
        interactionConstraints: [
          [0, 'f1', 2],
          [2, 3],
        ],
      };
      const paths = treesOf(
        await new GradientBoostingClassifier(options).fit(data.x, data.y),
      ).flatMap((nodes) => {
        const visit = ({ feature, left, right }, path) =>
          left ? [left, right].flatMap((child) => visit(nodes[child], [...path, feature])) : [path];
        return visit(nodes[0], []);
      });
      for (const path of paths)
        expect(
          [
            [0, 1, 2],
            [2, 3],
            [4, 5, 6],
          ].some((group) => path.every((feature) => group.includes(feature))),
        ).toBe(true);
      expect(paths.some((path) => new Set(path).size === 3)).toBe(true);
    },
  );
});

describe('validation', () => {
  test('history has the metric of each round', async () => {
    const validation = { x: held.x, y: held.binary };
    const classify = (metric) =>
      new GradientBoostingClassifier({ nEstimators: 5, metric }).fit(x, binary, { validation });
    const [byLoss, byAuc] = [await classify(), await classify('rocAuc')];
    expect(byLoss.trainingInfo.history.at(-1).validation).toBeCloseTo(
      lossOf(byLoss, held.x, held.binary),
      10,
    );
    for (const { iteration, validation: score } of byAuc.trainingInfo.history) {
      expect(score).toBeCloseTo(
        rocAuc(held.binary, byAuc.predictProbaSync(held.x, { iterations: iteration })),
        3,
      );
    }
    expect(byAuc.bestIteration).toBe(5);
  });

  test.each([undefined, 'r2', { score: mae, greaterIsBetter: false }])(
    'early stopping keeps the best round (%#)',
    async (metric) => {
      const options = { nEstimators: 500, learningRate: 0.5, earlyStoppingRounds: 4, metric };
      const model = await regress(options, amount, { validation: { x: held.x, y: held.amount } });
      const scores = model.trainingInfo.history.map(({ validation }) =>
        metric === 'r2' ? -validation : validation,
      );
      expect(model.bestIteration).toBe(1 + scores.indexOf(Math.min(...scores)));
      expect([scores.length, model.nTrees]).toEqual([model.bestIteration + 4, model.bestIteration]);
      const plain = await regress({ nEstimators: model.bestIteration, learningRate: 0.5 });
      expect(fromJSON(JSON.stringify(model)).predictSync(x)).toEqual(plain.predictSync(x));
    },
  );

  test('without validation rows, early stopping holds some out', async () => {
    const model = await new GradientBoostingClassifier({
      nEstimators: 500,
      earlyStoppingRounds: 3,
      validationFraction: 0.2,
    }).fit(x, three);
    expect([model.tree(0)[0].count, model.nTrees]).toEqual([480, 3 * model.bestIteration]);
    expect(model.bestIteration).toBeLessThan(200);
  });

  test('bad validation rows are named as such', async () => {
    const attempt = new GradientBoostingClassifier().fit(x, binary, {
      validation: { x: x.slice(0, 2), y: ['no', 'maybe'] },
    });
    await expect(attempt).rejects.toThrow(/In validation: Row 1 of y is "maybe"/);
    expect(() => new GradientBoostingRegressor({ metric: 'rocAuc' })).toThrow(
      /does not suit a regressor/,
    );
  });
});

describe('checkpoints', () => {
  test.each(
    ['squaredError', 'absoluteError', 'huber', 'quantile', 'poisson', 'tweedie', 'gamma'].flatMap(
      (loss) => ['newton', 'lineSearch'].map((step) => [loss, step]),
    ),
  )('40 saved rounds of %s by %s resume to the same 100', async (loss, step) => {
    const [y, sampleWeight] = [amount.map(Math.exp), amount.map((_, row) => row % 4)];
    const options = { loss, step, maxLeaves: 4, subsample: 0.7, maxFeatures: 0.5, l1: 0.1, l2: 1 };
    const train = (nEstimators, more = {}) =>
      regress({ ...options, nEstimators }, y, { sampleWeight, ...more });
    const resumed = await train(100, { initModel: fromJSON(JSON.stringify(await train(40))) });
    expect(resumed.trainingInfo.history).toHaveLength(60);
    expect(resumed.toJSON()).toEqual((await train(100)).toJSON());
  });

  test('one saved from onProgress resumes an aborted fit, early stopping included', async () => {
    const model = new GradientBoostingRegressor({
      nEstimators: 200,
      learningRate: 0.4,
      subsample: 0.8,
      earlyStoppingRounds: 5,
    });
    const straight = await model.clone().fit(x, amount);
    const controller = new AbortController();
    let saved = '';
    const onProgress = ({ iteration }) => {
      saved = JSON.stringify(model);
      if (iteration === straight.bestIteration + 2) controller.abort('stop');
    };
    await expect(model.fit(x, amount, { onProgress, signal: controller.signal })).rejects.toBe(
      'stop',
    );
    expect(() => model.nTrees).toThrow(/not fitted/);
    await model.fit(x, amount, { initModel: fromJSON(saved) });
    expect([model.toJSON(), model.trainingInfo.history.length]).toEqual([straight.toJSON(), 3]);
  });

  test('a model continues on new data, keeping its trees, schema and classes', async () => {
    const initModel = await regress({});
    const shifted = held.amount.map((value) => 3 * value + 10);
    const model = await initModel.clone({ nEstimators: 80 }).fit(held.x, shifted, { initModel });
    expect(model.predictSync(x, { iterations: 10 })).toEqual(initModel.predictSync(x));
    expect(await model.score(held.x, shifted)).toBeGreaterThan(0.85);

    const first = await new GradientBoostingClassifier({ nEstimators: 2 }).fit(x, three);
    const second = await first
      .clone({ nEstimators: 4 })
      .fit(x, three.map(Math.abs), { initModel: first });
    expect([second.classes, second.nTrees]).toEqual([[-1, 0, 1], 12]);
  });

  test('a model that cannot be continued is refused', async () => {
    const initModel = await regress({});
    await expect(regress({ nEstimators: 9 }, amount, { initModel })).rejects.toThrow(
      /counts initModel's 10 rounds/,
    );
    await expect(regress({ loss: 'gamma' }, amount.map(Math.exp), { initModel })).rejects.toThrow(
      /identity link/,
    );
    await expect(new GradientBoostingClassifier().fit(x, binary, { initModel })).rejects.toThrow(
      /a fitted GradientBoostingClassifier/,
    );
  });
});
