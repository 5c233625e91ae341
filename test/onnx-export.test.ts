import { describe, expect, it } from 'vitest';
import * as lib from '../src/index.js';
import { exportOnnx, importOnnx } from '../src/interop/index.js';
import { LINKS } from '../src/loss/link.js';
import { mixedData, randomOf, range, rankingData } from './helpers/data.js';
import { importCase } from './helpers/import-check.mjs';
import { hasRealModels, REFUSED, realModels } from './helpers/imports.mjs';
import { gap, runOnnx } from './helpers/onnx.js';

const data = mixedData(400);
const { below } = randomOf(1);
const x = data.x.map((row) => ({ ...row, steps: row.steps * 1.1 - 1, shop: `s${below(40)}` }));
const few = { nEstimators: 8, categoricalFeatures: ['steps'] };
const pairs = data.amount.map((value, row) => [value, data.three[row]]);
const ranked = rankingData(400);

const CASES = [
  ['DecisionTreeClassifier', {}, data.three],
  ['DecisionTreeRegressor', { maxDepth: 1 }, data.amount.map(() => 3)],
  ['RandomForestClassifier', few, data.three],
  ['RandomForestClassifier', { ...few, voting: 'soft', maxDepth: 4 }, data.binary],
  ['ExtraTreesRegressor', few, pairs],
  ['AdaBoostClassifier', few, data.three],
  ['AdaBoostClassifier', few, data.three.map((label) => label === data.three[0])],
  [
    'BaggingClassifier',
    { ...few, maxFeaturesPerEstimator: 0.6 },
    data.three.map((label) => label / 2),
  ],
  ['BaggingRegressor', few, data.amount.map((value) => [value])],
  ['GradientBoostingClassifier', few, data.binary],
  ['GradientBoostingClassifier', few, data.three],
  ['GradientBoostingRegressor', few, data.amount],
  ['GradientBoostingRegressor', few, pairs],
  ['GradientBoostingRegressor', { ...few, loss: 'poisson' }, data.amount.map(Math.exp)],
  ['GradientBoostingRegressor', { ...few, loss: 'quantile', quantile: [0.45, 0.5] }, data.amount],
  ['GradientBoostingRanker', few, ranked.y, { group: ranked.group }],
];

/** The training rows, then copies with a cell on or beside a threshold, or of an unseen category. */
function awkwardRows(model) {
  const { data: cells, shape } = model.encode(x);
  const edits = range(model.nTrees)
    .flatMap((index) => model.tree(index))
    .filter((node) => node.left !== undefined)
    .flatMap(({ feature, threshold, categories }) =>
      (categories
        ? [-1, 0.5, 99, NaN, Infinity]
        : [1, 1 - 2 ** -23, 1 + 2 ** -23, -Infinity].map((factor) => threshold * factor)
      ).map((value) => [feature, value]),
    );
  const rows = edits.flatMap(([feature, value]) => {
    const start = below(shape[0]) * shape[1];
    return [...cells.slice(start, start + shape[1]).with(feature, value)];
  });
  return {
    data: Float32Array.from([...cells, ...rows]),
    shape: [shape[0] + edits.length, shape[1]],
  };
}

describe('exportOnnx', () => {
  it.each(CASES)(
    '%s %j predicts the same in onnxruntime, and when imported',
    async (name, options, y, fit) => {
      const model = await new lib[name](options).fit(x, y, fit);
      const rows = awkwardRows(model);
      const bytes = exportOnnx(model);
      const { label, probabilities, values } = await runOnnx(bytes, rows);
      const expected = (await model.predictMatrix(rows)).data;
      expect(gap(probabilities ?? values, expected)).toBeLessThan(2e-6);
      if (model.classes) expect(label.map(String)).toEqual(model.predictSync(rows).map(String));

      const again = importOnnx(bytes);
      for (const key of ['task', 'features', 'classes', 'nTrees'])
        expect(again[key]).toEqual(model[key]);
      expect(gap((await again.predictMatrix(rows)).data, expected)).toBeLessThan(2e-6);
      if (model.classes) expect(again.predictSync(rows)).toEqual(model.predictSync(rows));
      const weights = (of) =>
        of.toJSON().model.trees.map(({ weight }) => Float32Array.from(weight).sort());
      expect(weights(again)).toEqual(weights(model));
    },
  );

  async function expectRoundTrip(model, rows, what) {
    const bytes = exportOnnx(model);
    const expected = (await model.predictMatrix(rows)).data;
    const { probabilities, values } = await runOnnx(bytes, rows);
    expect(gap(probabilities ?? values, expected), what).toBeLessThan(1e-5);
    const again = importOnnx(bytes);
    expect(gap((await again.predictMatrix(rows)).data, expected), what).toBeLessThan(1e-5);
    expect([again.task, again.classes], what).toEqual([model.task, model.classes]);
    return again;
  }

  it.each(Object.keys(LINKS))('writes the %s link, with and without a scale', async (link) => {
    const single = LINKS[link].rawWidth === 1;
    const fitted = single
      ? await new lib.GradientBoostingClassifier(few).fit(x, data.binary)
      : await new lib.GradientBoostingRegressor(few).fit(x, pairs);
    const json = fitted.toJSON();
    for (const linkScale of [undefined, { factor: 3, perRound: true }]) {
      const model = lib.fromJSON({ ...json, model: { ...json.model, link, linkScale } });
      const again = await expectRoundTrip(model, model.encode(x));
      expect(again.toJSON().model.link).toBe(link);
    }
  });

  it.skipIf(!hasRealModels)(
    'writes real XGBoost, LightGBM and CatBoost models',
    async () => {
      for (const each of realModels().filter(({ name }) => name !== REFUSED)) {
        const model = importCase(each);
        await expectRoundTrip(model, model.encode(each.rows), each.name);
      }
    },
    60_000,
  );

  it('refuses other models by name', async () => {
    const model = await new lib.AdaBoostRegressor().fit(data.x, data.amount);
    expect(() => exportOnnx(model)).toThrow('cannot write this AdaBoostRegressor');
    expect(() => exportOnnx({})).toThrow('received an object');
    expect(() => exportOnnx(new lib.RandomForestRegressor())).toThrow('not fitted');
  });

  it('refuses leaves beyond float32', async () => {
    const model = await new lib.DecisionTreeRegressor().fit([[0], [1]], [0, 1e60]);
    expect(() => exportOnnx(model)).toThrow('float32');
  });
});
