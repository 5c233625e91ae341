// What fits share: one coding of the table, one binning of each fold, and one choice of engine.
import * as tf from '@tensorflow/tfjs';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { allocateTable, binAt, copyBins, denseBins, viewTable } from '../src/data/binned-table.js';
import { Encoder } from '../src/data/encoder.js';
import * as select from '../src/engine/select.js';
import * as binning from '../src/engine/simd/binning.js';
import {
  GradientBoostingClassifier,
  kFold,
  logLoss,
  RandomForestClassifier,
  randomSearch,
} from '../src/index.js';
import { useBackend } from '../src/node/index.js';
import { mixedData, randomOf, range } from './helpers/data.js';

const { x, binary } = mixedData(300);
const booster = (options) => new GradientBoostingClassifier({ nEstimators: 3, ...options });
afterEach(() => vi.restoreAllMocks());

test.each(range(12))(
  'random view %i of a view has the cells that it names, and shares them',
  (seed) => {
    const { below } = randomOf(seed);
    const features = range(1 + below(9)).map((edge) => ({ categorical: false, edges: [edge] }));
    let table = allocateTable(20, features);
    const { bins, stride } = table;
    let cells = range(20).map(() => features.map(() => 1 + below(255)));
    for (const [row, values] of cells.entries()) bins.set(values, row * stride);
    for (const _ of range(2)) {
      const pick = (size) => (below(3) ? range(1 + below(size)).map(() => below(size)) : undefined);
      const [rows, columns] = [pick(cells.length), pick(cells[0].length)];
      table = viewTable(table, { rows: rows && Int32Array.from(rows), columns });
      cells = (rows?.map((row) => cells[row]) ?? cells).map(
        (values) => columns?.map((column) => values[column]) ?? values,
      );
    }
    const padded = cells.map((values) =>
      [...values, 0, 0, 0].slice(0, 4 * Math.ceil(values.length / 4)),
    );
    expect(table.bins).toBe(bins);
    expect(
      range(table.rows).map((row) => table.features.map((_, j) => binAt(table, row, j))),
    ).toEqual(cells);
    expect([...copyBins(table, new Uint8Array(padded.flat().length).fill(7))]).toEqual(
      padded.flat(),
    );
    expect([...denseBins(table, 1)]).toEqual(padded.slice(1).flat());
  },
);

describe('randomSearch', () => {
  const folds = kFold(x.length, { nSplits: 3 });
  const search = (space, estimator = booster()) =>
    randomSearch(estimator, space, x, binary, { cv: folds, nIter: 6, metric: 'logLoss' });

  test.each([
    [{ learningRate: { min: 0.05, max: 0.5 }, seed: [1, 2, 3] }, 1, 1],
    [{ maxLeaves: [2, 4, 8], maxBins: [32, 255] }, 1, 2],
    [{ maxLeaves: [2, 4, 8], categoricalFeatures: [[], ['steps']] }, 2, 2],
  ])(
    'over %j codes the table %i time(s), and bins each fold %i time(s)',
    async (space, codings, binnings) => {
      const [encode, bin] = [
        vi.spyOn(Encoder.prototype, 'encode'),
        vi.spyOn(binning, 'binDataset'),
      ];
      const { trials, bestOptions } = await search(space);
      expect(trials).toHaveLength(6);
      // The refit codes again only if the best setting's coding was not the last, and bins all the rows.
      const recodes = Number(bestOptions.categoricalFeatures?.length > 0);
      expect(encode).toHaveBeenCalledTimes(codings + recodes);
      expect(bin).toHaveBeenCalledTimes(binnings * folds.length + 1);
    },
  );

  test('gives the scores and the best model of separate fits', async () => {
    const { trials, bestOptions, bestEstimator } = await search({
      maxLeaves: [2, 8],
      maxBins: [16, 64, 255],
    });
    for (const { options, scores } of trials) {
      for (const [index, fold] of folds.entries()) {
        const [train, held] = [fold.train, fold.test].map((rows) =>
          [x, binary].map((values) => Array.from(rows, (row) => values[row])),
        );
        const model = await booster(options).fit(...train);
        expect(scores[index]).toBeCloseTo(logLoss(held[1], await model.predictProba(held[0])), 12);
      }
    }
    expect(bestEstimator.toJSON()).toEqual((await booster(bestOptions).fit(x, binary)).toJSON());
  });

  test('codes again when maxBins changes the order of the categories', async () => {
    for (const maxBins of [2, 255]) {
      const options = { maxBins, categoricalFeatures: ['steps'] };
      const both = await search({ maxBins: [2, 255] }, booster(options));
      const alone = await search({ maxBins: [maxBins] }, booster(options));
      expect(both.trials).toContainEqual(alone.trials[0]);
    }
  });

  test("gives a subclass's own fit the caller's input for the refit", async () => {
    const inputs = [];
    class Watched extends GradientBoostingClassifier {
      fit(input, ...rest) {
        inputs.push(input);
        return super.fit(input, ...rest);
      }
    }
    await search({ maxLeaves: [2] }, new Watched({ nEstimators: 1 }));
    expect(inputs.at(-1)).toBe(x);
  });
});

describe('the engine of a fit', () => {
  test.each([
    ['a booster', () => booster().fit(x, binary)],
    ['a forest', () => new RandomForestClassifier({ nEstimators: 2 }).fit(x, binary)],
    [
      'a stream',
      () => booster({ earlyStoppingRounds: 1 }).fitDataset(() => [{ xs: x, ys: binary }]),
    ],
  ])('is chosen once for %s', async (_, train) => {
    const choose = vi.spyOn(select, 'selectEngine');
    await train();
    expect(choose.mock.calls.filter(([, job]) => job.kind === 'fit')).toHaveLength(1);
  });

  test('stops if its backend is switched during binning, and simd goes on', async () => {
    const { binDataset } = binning;
    vi.spyOn(binning, 'binDataset').mockImplementation(async (...args) => {
      await useBackend('wasm');
      return binDataset(...args);
    });
    await tf.setBackend('cpu');
    await expect(booster({ engine: 'tensor' }).fit(x, binary)).rejects.toMatchObject({
      code: 'ENGINE_FAILED',
      message: expect.stringMatching(/changed from cpu to wasm/),
    });
    await tf.setBackend('cpu');
    expect((await booster().fit(x, binary)).trainingInfo.engine).toBe('simd');
  });
});
