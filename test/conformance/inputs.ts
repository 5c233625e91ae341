// Awkward columns, labels and weights, from the input through one engine to a prediction.
import assert from 'node:assert/strict';
import {
  AdaBoostClassifier,
  BaggingRegressor,
  fromJSON,
  GradientBoostingClassifier,
  GradientBoostingRegressor,
  RandomForestClassifier,
} from '../../src/index.js';
import { assertAllClose } from '../helpers/assert.js';
import { column, mixedData, range, total } from '../helpers/data.js';

async function predictOnce(model, x) {
  try {
    return await model.predict(x);
  } finally {
    model.dispose();
  }
}

export function inputCases(engine) {
  const classify = (options, ...data) =>
    new GradientBoostingClassifier({ engine, ...options }).fit(...data);
  const regress = (options, ...data) =>
    new GradientBoostingRegressor({ engine, ...options }).fit(...data);
  const exact = { nEstimators: 1, learningRate: 1, minSamplesLeaf: 1 };

  return {
    async 'separates dates and timestamps that float32 cannot, in every form but a tensor'() {
      const y = range(1200).map((row) => row % 2);
      for (const pair of [
        [20180130, 20180131],
        [1.7e12, 1.7e12 + 1000],
        [new Date(1.7e12), new Date(1.7e12 + 1000)],
      ]) {
        const cells = y.map((label) => pair[label]);
        for (const x of [
          column(cells),
          cells.map((time) => ({ time })),
          { columns: { time: cells } },
          { data: Float64Array.from(cells), shape: [1200, 1] },
        ])
          assert.deepEqual(await predictOnce(await classify({ nEstimators: 1 }, x, y), x), y);
      }
    },

    async 'keeps awkward names and categories apart, and takes an absent key as missing'() {
      const levels = [1, '1', '__proto__', 'constructor'];
      const x = [
        {},
        ...levels.map((level) => JSON.parse(`{ "__proto__": ${JSON.stringify(level)} }`)),
      ];
      const model = fromJSON(JSON.stringify(await regress(exact, x, range(5))));
      assertAllClose(await predictOnce(model, x), range(5), 1e-5);
    },

    async 'learns beside an id column of 98,020 levels, and follows a split on it'() {
      const id = range(100_000).map((row) => `user${row < 2000 ? row % 20 : row}`);
      const { warn } = console;
      const warnings = [];
      console.warn = (text) => warnings.push(text);
      // Only the first levels have enough rows to be learned.
      const y = id.map((_, row) => (row < 2000 ? 1000 : row % 2));
      const x = { columns: { id, odd: y.map((_, row) => row % 2) } };
      const model = await regress({ ...exact, maxLeaves: 3 }, x, y).finally(() =>
        Object.assign(console, { warn }),
      );
      assert.match(warnings.join(), /"id" has 98020 categories/);
      assertAllClose(await predictOnce(model, x), y, 1e-2);
    },

    async 'depends on neither the scale of weights nor rows of weight 0'() {
      const { x, amount } = mixedData(1200);
      const options = { nEstimators: 2, maxLeaves: 6, maxBins: 32 };
      const counts = x.map((_, row) => 1 + (row % 4));
      const shares = counts.map((count) => count / total(counts));
      const plain = await regress(options, x, amount, { sampleWeight: shares });
      const wild = { a: 1e300, b: 'text', steps: -Infinity, town: {} };
      const other = await regress(options, [wild, ...x], [NaN, ...amount], {
        sampleWeight: [0, ...shares.map((share) => 1000 * share)],
      });
      // On a GPU, stock ops add floats in whatever order they finish.
      assertAllClose(other.predictSync(x), plain.predictSync(x), engine === 'tensor' ? 1e-5 : 0);
    },

    async 'bags 2 to 4 rows, with NaN for a row that is never out of the bag'() {
      for (const rows of [2, 3, 4]) {
        const data = [column(range(rows)), range(rows)];
        const forest = await new RandomForestClassifier({ engine, nEstimators: 8 }).fit(...data);
        for (const row of forest.predictProbaSync(data[0])) assert.equal(total(row), 1);
        // One full tree gives a row its own target just if it saw the row.
        const bag = await new BaggingRegressor({ engine, nEstimators: 1, oob: true }).fit(...data);
        const seen = bag.predictSync(data[0]).map((value, row) => Math.abs(value - row) < 1e-5);
        assert.deepEqual(bag.oobPrediction.map(Number.isNaN), seen);
        bag.dispose();
      }
    },

    async 'runs AdaBoost the same for any two labels'() {
      const { x, binary } = mixedData(1200);
      const train = (pair) =>
        new AdaBoostClassifier({ engine, nEstimators: 2, maxBins: 32 }).fit(
          x,
          binary.map((label) => pair[Number(label === 'yes')]),
        );
      const expected = (await train([-1, 1])).predictProbaSync(x).flat();
      for (const pair of [
        [0, 1],
        ['no', 'yes'],
      ])
        assertAllClose((await train(pair)).predictProbaSync(x).flat(), expected, 1e-5);
    },
  };
}
