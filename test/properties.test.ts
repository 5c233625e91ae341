// What holds for any table and options. conformance/agreement.ts compares engines in the same way.
import * as tf from '@tensorflow/tfjs';
import { beforeAll, describe, expect, test } from 'vitest';
import { fromJSON, loadModel } from '../src/index.js';
import { range } from './helpers/data.js';
import { randomProblem } from './helpers/random-problem.js';

const valuesOf = (model, x) =>
  model.task === 'classification' ? model.predictProbaSync(x) : model.predictSync(x);

describe.each(range(64))('problem %i', (seed) => {
  const { random, x, held, train } = randomProblem(seed);
  const shuffled = (list) =>
    list
      .map((item) => [random.uniform(), item])
      .sort(([a], [b]) => a - b)
      .map(([, item]) => item);
  let model;
  let expected;
  beforeAll(async () => {
    model = await train(x);
    expected = valuesOf(model, held);
  });

  test('saving and loading changes nothing, as text or as binary', async () => {
    const text = JSON.stringify(model);
    const artifacts = await model.save({ save: async (saved) => saved });
    for (const loaded of [fromJSON(text), await loadModel(tf.io.fromMemory(artifacts))]) {
      expect(JSON.stringify(loaded)).toBe(text);
      expect(valuesOf(loaded, held)).toEqual(expected);
    }
  });

  test("a row's prediction depends on neither the other rows nor the order of columns", async () => {
    const order = shuffled(range(held.length));
    const rows = order.map((row) => Object.fromEntries(shuffled(Object.entries(held[row]))));
    const names = shuffled(Object.keys(held[0]));
    const columns = Object.fromEntries(names.map((name) => [name, rows.map((row) => row[name])]));
    const moved = order.map((row) => expected[row]);
    expect(valuesOf(model, rows)).toEqual(moved);
    expect(Array.from((await model.predictMatrix({ columns })).data)).toEqual(moved.flat());
    expect(rows.slice(0, 10).flatMap((row) => valuesOf(model, [row]))).toEqual(moved.slice(0, 10));
  });

  test('scaling features by powers of two changes nothing', async () => {
    const factors = Object.keys(x[0]).map(() => 2 ** (random.below(400) - 200));
    const scale = (row) =>
      Object.fromEntries(
        Object.entries(row).map(([name, cell], index) => [
          name,
          typeof cell === 'number' ? cell * factors[index] : cell,
        ]),
      );
    expect(valuesOf(await train(x.map(scale)), held.map(scale))).toEqual(expected);
  });
});
