import * as tf from '@tensorflow/tfjs';
import { describe, expect, test } from 'vitest';
import { GradientBoostingClassifier, GradientBoostingRegressor } from '../src/index.js';
import { useBackend } from '../src/node/index.js';
import { whyUnavailable } from './helpers/backends.js';
import { mean, mixedData, range } from './helpers/data.js';

const { x, amount, binary, three } = mixedData(600);
const coded = (code, message) =>
  expect.objectContaining({ code, message: expect.stringMatching(message) });
const unavailable = (await whyUnavailable('webgpu')) ?? (await whyUnavailable('wasm'));
await useBackend('cpu');

describe('options', () => {
  test('have the documented defaults, and clone keeps or overrides them', async () => {
    const shared = {
      seed: 0,
      engine: 'auto',
      maxBins: 255,
      nEstimators: 100,
      learningRate: 0.1,
      maxLeaves: 31,
      minGain: 0,
      l1: 0,
      step: 'newton',
    };
    expect(new GradientBoostingClassifier({ maxLeaves: undefined }).options).toEqual({
      ...shared,
      loss: 'logLoss',
      l2: 1,
    });
    const model = await new GradientBoostingRegressor({ nEstimators: 2 }).fit(x, amount);
    const copy = model.clone({ l2: 3 });
    expect(copy.options).toEqual({ ...shared, nEstimators: 2, loss: 'squaredError', l2: 3 });
    expect(() => copy.predictSync(x)).toThrow(
      coded('NOT_FITTED', /GradientBoostingRegressor is not fitted/),
    );
  });

  test.each([
    [{ n_estimators: 5 }, /no option "n_estimators". Did you mean nEstimators\?/],
    [{ num_leaves: 5 }, /Did you mean maxLeaves/],
    [{ regLambda: 5 }, /Did you mean l2/],
    [{ toString: 5 }, /Its options are seed, /],
    [{ classWeight: 'balanced' }, /no option "classWeight"/],
    [{ learningRate: '0.1' }, /learningRate .* a number above 0; received "0.1"/],
    [{ maxBins: 256 }, /maxBins .* from 2 to 255; received 256/],
    [{ engine: 'cuda' }, /"auto" or "simd" or "webgpu" or "tensor"; received "cuda"/],
    [null, /must be an object; received null/],
  ])('%j is refused at construction', (options, message) => {
    expect(() => new GradientBoostingRegressor(options)).toThrow(coded('INVALID_OPTION', message));
  });

  test('of calls, and those that depend on the data, are checked too', async () => {
    const model = new GradientBoostingClassifier({ nEstimators: 2 });
    const refuses = (promise, message) =>
      expect(promise).rejects.toEqual(coded('INVALID_OPTION', message));
    await refuses(model.fit(x, binary, { sample_weight: [] }), /Did you mean sampleWeight/);
    await refuses(model.clone({ categoricalFeatures: ['city'] }).fit(x, binary), /names "city"/);
    await refuses(model.clone({ classWeight: { maybe: 2 } }).fit(x, binary), /names "maybe"/);
    await refuses(new GradientBoostingRegressor({ learningRate: 50 }).fit(x, amount), /diverged/);
    await model.fit(x, binary);
    await refuses(model.predict(x, { iterations: 3 }), /at most the model's 2 rounds/);
    await refuses(model.predict(x, { output: 'raw' }), /no option "output"/);
  });

  test('maxLeaves, maxDepth, minSamplesLeaf and minGain bound every tree', async () => {
    const nodesWith = async (options) => {
      const model = await new GradientBoostingRegressor({ nEstimators: 1, ...options }).fit(
        x,
        amount.map((value) => 100 * value),
      );
      return model.tree(0);
    };
    expect(await nodesWith({ maxLeaves: 5 })).toHaveLength(9);
    expect(await nodesWith({ maxDepth: 2, maxLeaves: Infinity })).toHaveLength(7);
    expect(
      Math.min(...(await nodesWith({ minSamplesLeaf: 70 })).map(({ count }) => count)),
    ).toBeGreaterThanOrEqual(70);
    const gains = async (options) => (await nodesWith(options)).flatMap(({ gain }) => gain ?? []);
    expect(Math.min(...(await gains({})))).toBeLessThan(2e5);
    expect(Math.min(...(await gains({ minGain: 2e5 })))).toBeGreaterThan(2e5);
  });
});

describe('a fitted model', async () => {
  const seen = [];
  const model = await new GradientBoostingClassifier({ nEstimators: 6 }).fit(x, three, {
    onProgress: (progress) => seen.push(progress),
  });

  test('reports each round, and what ran', () => {
    expect(seen).toEqual(
      range(6).map((round) => ({
        iteration: round + 1,
        total: 6,
        train: expect.any(Number),
        seconds: expect.any(Number),
      })),
    );
    expect(model.trainingInfo).toEqual({
      engine: 'simd',
      kernels: expect.stringMatching(/^(native|wasm)$/),
      backend: 'cpu',
      threads: 1,
      seconds: expect.any(Number),
      history: seen,
    });
    expect([model.task, model.classes, model.nTrees]).toEqual(['classification', [-1, 0, 1], 18]);
  });

  test('predicts the likeliest class, and scores its accuracy', async () => {
    const labels = (await model.predictProba(x)).map(
      (p) => model.classes[p.indexOf(Math.max(...p))],
    );
    expect(await model.predict(x)).toEqual(labels);
    expect(await model.score(x, three)).toBe(
      mean(labels.map((label, row) => Number(label === three[row]))),
    );
  });

  test('gives one row the same as a batch', async () => {
    expect(x.map((row) => model.predictProbaSync([row])[0])).toEqual(await model.predictProba(x));
  });

  test('with `iterations` is the model of that many rounds', async () => {
    const shorter = await model.clone({ nEstimators: 2 }).fit(x, three);
    expect(await model.predictProba(x, { iterations: 2 })).toEqual(await shorter.predictProba(x));
  });

  test('is unchanged by a refit that fails', async () => {
    const before = model.toJSON();
    await expect(model.fit(x, binary, { signal: AbortSignal.abort('stop') })).rejects.toBe('stop');
    await expect(model.predict(x, { signal: AbortSignal.abort('stop') })).rejects.toBe('stop');
    expect(model.toJSON()).toEqual(before);
  });
});

test('a regressor scores R²', async () => {
  const model = await new GradientBoostingRegressor({ nEstimators: 6 }).fit(x, amount);
  const squares = (guess) => mean(amount.map((value, row) => (value - guess(row)) ** 2));
  const predicted = await model.predict(x);
  expect(await model.score(x, amount)).toBeCloseTo(
    1 - squares((row) => predicted[row]) / squares(() => mean(amount)),
    10,
  );
});

test.each([1e200, 1e-200])('R² is the same for targets scaled by %d', async (scale) => {
  const scoreOf = async (y) =>
    (await new GradientBoostingRegressor({ nEstimators: 3 }).fit(x, y)).score(x, y);
  expect(await scoreOf(amount.map((value) => value * scale))).toBeCloseTo(await scoreOf(amount), 6);
});

test('a booster fits a tree 300 levels deep', async () => {
  // Each feature marks one row, so every split can peel off only that row.
  const rows = range(301).map((row) => range(300).map((column) => Number(row === column)));
  const options = { nEstimators: 1, learningRate: 1, maxLeaves: Infinity, minSamplesLeaf: 1 };
  const model = await new GradientBoostingRegressor(options).fit(rows, range(301));
  expect(model.predictSync(rows)).toEqual(range(301).map((value) => expect.closeTo(value, 3)));
});

describe('engines', () => {
  test('one that is named and cannot run says why', async () => {
    const attempt = new GradientBoostingRegressor({ engine: 'webgpu' }).fit(x, amount);
    await expect(attempt).rejects.toEqual(
      coded('ENGINE_UNAVAILABLE', /active one is cpu.*useBackend/),
    );
    await expect(useBackend('cuda')).rejects.toEqual(coded('INVALID_OPTION', /received "cuda"/));
  });

  test.skipIf(unavailable)('a model predicts the same after the backend is switched', async () => {
    await useBackend('webgpu');
    const model = await new GradientBoostingRegressor({ nEstimators: 3, engine: 'webgpu' }).fit(
      x,
      amount,
    );
    const expected = model.predictSync(x).map((value) => expect.closeTo(value, 5));
    const before = tf.memory().numTensors;
    for (const [backend, engine] of [
      ['webgpu', 'webgpu'],
      ['wasm', 'simd'],
      ['cpu', 'simd'],
      ['webgpu', 'webgpu'],
    ]) {
      await useBackend(backend);
      expect(await model.predictMatrix(x)).toMatchObject({ engine, backend });
      expect(await model.predict(x)).toEqual(expected);
      expect(await model.predict(x, { engine: 'tensor' })).toEqual(expected);
    }
    model.dispose();
    expect(tf.memory().numTensors).toBe(before);
  });

  test.skipIf(unavailable).each(['tensor', 'webgpu'])(
    'a switch in the middle of a fit on %s is an error',
    async (engine) => {
      await useBackend('webgpu');
      const before = tf.memory().numTensors;
      const attempt = new GradientBoostingRegressor({ engine, maxLeaves: 2 }).fit(x, amount, {
        onProgress: () => useBackend('cpu'),
      });
      await expect(attempt).rejects.toEqual(coded('ENGINE_FAILED', /changed from webgpu to cpu/));
      expect(tf.memory().numTensors).toBe(before);
    },
  );
});
