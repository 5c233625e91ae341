import { describe, expect, test } from 'vitest';
import {
  AdaBoostRegressor,
  BaggingClassifier,
  DecisionTreeClassifier,
  EnsembleError,
  fromJSON,
  GradientBoostingClassifier,
  GradientBoostingRegressor,
  LogisticRegression,
  RandomForestClassifier,
  StackingClassifier,
} from '../src/index.js';
import { mixedData, randomOf, range } from './helpers/data.js';
import { chainModel } from './helpers/models.js';

const { x, amount, binary, three } = mixedData(400);
const options = { nEstimators: 2, maxLeaves: 8, maxDepth: Infinity };
const models = {
  regression: await new GradientBoostingRegressor(options).fit(x, amount),
  binary: await new GradientBoostingClassifier({ ...options, classWeight: { yes: 2 } }).fit(
    x,
    binary,
  ),
  multiclass: await new GradientBoostingClassifier({
    ...options,
    classWeight: new Map([[1, 2]]),
  }).fit(x, three),
};
const text = JSON.stringify(models.multiclass);

test.each(Object.entries(models))('a %s model survives JSON.stringify', async (_, model) => {
  const loaded = fromJSON(JSON.parse(JSON.stringify(model)), { task: model.task });
  expect(loaded).toBeInstanceOf(model.constructor);
  expect([loaded.options, loaded.features, loaded.classes]).toEqual([
    model.options,
    model.features,
    model.classes,
  ]);
  expect(await loaded.predictMatrix(x)).toEqual(await model.predictMatrix(x));
  expect(loaded.toJSON()).toEqual(model.toJSON());
});

test('a tree 5,000 levels deep is saved, loaded and listed', () => {
  const loaded = fromJSON(JSON.stringify(chainModel(5000)));
  expect(loaded.tree(0)).toHaveLength(10_001);
  expect(loaded.predictSync([[4999], [1e6]])).toEqual([4999, 5000]);
});

describe('a damaged model', () => {
  const firstTree = (json) => json.model.trees[0];
  const firstSetTree = (json) => json.model.trees.find(({ sets }) => sets.length > 0);
  test.each([
    ['a newer version', (json) => Object.assign(json, { version: 3 }), /version 3, which is newer/],
    [
      'another format',
      (json) => Object.assign(json, { format: 'onnx' }),
      /format must be "tfjs-ensemble"/,
    ],
    [
      'an unknown estimator',
      (json) => Object.assign(json, { estimator: 'constructor' }),
      /estimator must be/,
    ],
    ['a bad option', (json) => Object.assign(json.options, { maxLeaves: -1 }), /Option maxLeaves/],
    ['a cycle', (json) => firstTree(json).left.fill(0, 0, 1), /trees\[0\].left\[0\] .*no cycle/],
    ['a shared child', (json) => firstTree(json).left.fill(5, 0, 3), /no other parent/],
    [
      'a child out of range',
      (json) => firstTree(json).left.fill(1e6, 0, 1),
      /left\[0\] .* received 1000000/,
    ],
    [
      'a feature out of range',
      (json) => firstTree(json).feature.fill(4, 0, 1),
      /feature\[0\] must be -1 or a feature below 4/,
    ],
    [
      'a short array',
      (json) => firstTree(json).threshold.pop(),
      /threshold must be an array of 15/,
    ],
    [
      'a value of null',
      (json) => firstTree(json).value.fill(null, 3, 4),
      /value\[3\] must be a finite number/,
    ],
    [
      'a set that overruns',
      (json) => firstSetTree(json).sets.fill(1e9, 0, 1),
      /setStart.* a whole set/,
    ],
    ['a lost tree', (json) => json.model.trees.pop(), /whole rounds of 3/],
    ['a lost class', (json) => json.outputs.classes.pop(), /number of outputs/],
  ])('with %s is refused by name', (_, damage, message) => {
    const json = JSON.parse(text);
    damage(json);
    expect(() => fromJSON(json)).toThrow(
      expect.objectContaining({ code: 'INVALID_MODEL', message: expect.stringMatching(message) }),
    );
  });

  test('that is cut short, or of the wrong task, is refused', () => {
    expect(() => fromJSON(text.slice(0, -40))).toThrow(/cut short/);
    expect(() => fromJSON(undefined)).toThrow(/must be an object; received undefined/);
    expect(() => fromJSON(text, { task: 'regression' })).toThrow(/Expected a regression model/);
  });

  const tree = new DecisionTreeClassifier({ maxDepth: 2 });
  test.each([
    ['a booster', () => models.multiclass],
    [
      'a forest',
      () => new RandomForestClassifier({ nEstimators: 2, maxDepth: 2, oob: true }).fit(x, three),
    ],
    ['a median', () => new AdaBoostRegressor({ nEstimators: 2 }).fit(x, amount)],
    [
      'a stack',
      () => {
        const bagged = new BaggingClassifier({
          estimator: new LogisticRegression(),
          nEstimators: 2,
          maxFeaturesPerEstimator: 0.5,
        });
        return new StackingClassifier({ estimators: [tree, bagged], cv: 2, passthrough: true }).fit(
          x,
          binary,
        );
      },
    ],
  ])('in any one place of %s either is refused or predicts', async (_name, learn) => {
    const text = JSON.stringify(await learn());
    const { below, uniform } = randomOf(0);
    const replacements = [null, -1, 0, 1, 2.5, 3, 1e9, 'text', [], {}, true];
    let refused = 0;
    for (const _ of range(600)) {
      const json = JSON.parse(text);
      for (let parent = json; ; ) {
        const keys = Object.keys(parent);
        const key = 'model' in parent && uniform() < 0.6 ? 'model' : keys[below(keys.length)];
        const child = parent[key];
        if (typeof child !== 'object' || uniform() < 0.1) {
          parent[key] = replacements[below(replacements.length)];
          break;
        }
        parent = child;
      }
      try {
        expect(
          (await fromJSON(json).predictMatrix(x.slice(0, 20))).data.every(Number.isFinite),
        ).toBe(true);
      } catch (error) {
        if (!(error instanceof EnsembleError)) throw error;
        refused++;
      }
    }
    expect(refused).toBeGreaterThan(200);
    expect(refused).toBeLessThan(600);
  });
});
