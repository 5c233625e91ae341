import { expect, test } from 'vitest';
import { readDataset } from '../src/data/read-dataset.js';
import { binDataset } from '../src/engine/simd/binning.js';
import { randomOf, range, total } from './helpers/data.js';

async function bin(values, { maxBins = 255, sampleWeight, threads = 1 } = {}) {
  const x = { columns: { values } };
  const data = await readDataset(
    { x, y: Array(values.length).fill(0), sampleWeight },
    { maxBins },
    () => undefined,
  );
  const { features, bins, stride } = await binDataset(data, { maxBins, seed: 0, threads });
  return {
    edges: [...features[0].edges],
    bins: range(values.length).map((row) => bins[row * stride]),
  };
}

function totalsByBin(bins, weights) {
  const totals = [];
  for (const [row, index] of bins.entries())
    totals[index - 1] = (totals[index - 1] ?? 0) + (weights?.[row] ?? 1);
  return totals;
}

test('few distinct values get a bin each, with edges at their midpoints', async () => {
  expect(await bin([5, -1, NaN, 0, -0, 2, 5])).toEqual({
    edges: [-0.5, 1, 3.5],
    bins: [4, 1, 0, 2, 2, 3, 4],
  });
});

test('neighbouring doubles, denormals and extremes stay apart', async () => {
  const values = [
    -Infinity,
    -Number.MAX_VALUE,
    -5e-324,
    0,
    5e-324,
    1,
    1 + 2 ** -52,
    1.7e308,
    Number.MAX_VALUE,
    Infinity,
  ];
  expect((await bin(values)).bins).toEqual(range(10).map((index) => index + 1));
});

test.each(range(30))(
  'random column %i: edges ascend, stay within maxBins, and define the bins',
  async (seed) => {
    const { uniform, below, normal } = randomOf(seed);
    const maxBins = 2 + below(254);
    const draw = [
      normal,
      () => below(300),
      () => Math.floor(Math.exp(3 * normal())),
      () => (uniform() < 0.7 ? below(40) : 40 * uniform()),
    ][seed % 4];
    const values = (seed % 3 ? Float64Array : Float32Array).from(range(1 + below(3000)), () =>
      uniform() < 0.05 ? NaN : draw(),
    );
    const sampleWeight = seed % 2 ? Array.from(values, () => Math.exp(3 * normal())) : undefined;
    const { edges, bins } = await bin(values, { maxBins, sampleWeight });
    const distinct = new Set(values.filter((value) => !Number.isNaN(value))).size;
    expect(edges.every((edge, index) => index === 0 || edge > edges[index - 1])).toBe(true);
    expect(edges.length + 1).toBeLessThanOrEqual(maxBins);
    expect(edges.length + 1).toBeGreaterThanOrEqual(distinct <= maxBins ? distinct : maxBins / 2);
    expect(bins).toEqual(
      Array.from(values, (value) =>
        Number.isNaN(value) ? 0 : 1 + edges.filter((edge) => edge < value).length,
      ),
    );
  },
);

test.each([30, 5000])('%i values that float32 cannot tell apart are put in order', async (rows) => {
  const { below } = randomOf(rows);
  const values = range(rows).map(
    () => [1.7e12, -1.7e12, 1e300, 0][below(4)] * (1 + below(60) * 1e-12),
  );
  const distinct = [...new Set(values)].sort((a, b) => a - b);
  expect((await bin(values)).bins).toEqual(values.map((value) => distinct.indexOf(value) + 1));
});

test('bins hold equal weight', async () => {
  const sampleWeight = range(4000).map((row) => (row < 1000 ? 9 : 1));
  const { bins } = await bin(range(4000), { maxBins: 12, sampleWeight });
  for (const weight of totalsByBin(bins, sampleWeight))
    expect(weight / (total(sampleWeight) / 12)).toBeCloseTo(1, 1);
});

test('a common value takes one bin, and the others share the rest', async () => {
  const { bins } = await bin([...Array(9000).fill(0), ...range(900).map((index) => index + 1)], {
    maxBins: 10,
  });
  expect(totalsByBin(bins)).toEqual([9000, ...Array(9).fill(100)]);
});

test('a sample of a long sorted column places the edges evenly', async () => {
  const { bins } = await bin(Float32Array.from(range(600_000)), { maxBins: 100, threads: 2 });
  for (const count of totalsByBin(bins)) expect(count / 6000).toBeCloseTo(1, 2);
});
