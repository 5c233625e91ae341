import { expect, test } from 'vitest';
import { LogisticRegression, Ridge } from '../src/index.js';
import { assertAllClose } from './helpers/assert.js';
import { mean, mixedData, randomOf, range, total } from './helpers/data.js';

const { x, amount, binary, three } = mixedData(500);
const sampleWeight = x.map((_, row) => 0.5 + (row % 2));

/** Numbers standardised with missing at the mean, then the towns one-hot. */
const inputs = (() => {
  const numbers = ['a', 'b', 'steps'].map((name) => {
    const present = range(500).filter((row) => x[row][name] !== null);
    const average = (of) =>
      total(present.map((row) => sampleWeight[row] * of(x[row][name]))) /
      total(present.map((row) => sampleWeight[row]));
    const centre = average((value) => value);
    const deviation = Math.sqrt(average((value) => (value - centre) ** 2));
    return x.map((row) => (row[name] === null ? 0 : (row[name] - centre) / deviation));
  });
  const towns = [...new Set(x.flatMap(({ town }) => town ?? []))].sort();
  return [...numbers, ...towns.map((name) => x.map(({ town }) => Number(town === name)))];
})();

/** At the minimum, Σ w·residual·input + l2·β is 0 for each input, and Σ w·residual for the intercept. */
function expectStationary(model, residualsByOutput, l2) {
  const { coefficients } = model.toJSON().model;
  for (const [output, residuals] of residualsByOutput.entries()) {
    const slopeOf = (values) =>
      total(values.map((value, row) => sampleWeight[row] * residuals[row] * value));
    const gradient = [
      ...inputs.map((values, index) => slopeOf(values) + l2 * coefficients[output][index]),
      slopeOf(x.map(() => 1)),
    ];
    assertAllClose(
      gradient,
      gradient.map(() => 0),
      0.1,
    );
  }
}

test.each([0, 1, 50])('Ridge minimises its objective with l2 = %d', async (l2) => {
  const model = await new Ridge({ l2 }).fit(x, amount, { sampleWeight });
  expectStationary(model, [model.predictSync(x).map((value, row) => value - amount[row])], l2);
});

test.each([
  [binary, 1],
  [three, 1],
  [three, 30],
])('LogisticRegression minimises its objective (%#)', async (y, l2) => {
  const model = await new LogisticRegression({ l2 }).fit(x, y, { sampleWeight });
  const probabilities = model.predictProbaSync(x);
  const residuals = model.classes.map((label, k) =>
    probabilities.map((p, row) => p[k] - Number(y[row] === label)),
  );
  expectStationary(model, residuals.length === 2 ? residuals.slice(1) : residuals, l2);
  expect(model.trainingInfo).toMatchObject({ engine: 'simd', kernels: 'js' });
});

test('Ridge recovers a linear function of nearly collinear inputs on any scale', async () => {
  const { normal } = randomOf(0);
  const rows = range(10_000).map(() => {
    const shared = normal();
    return [1e9 + shared + 0.02 * normal(), 1e-6 * (shared + 0.02 * normal())];
  });
  const y = rows.map(([a, b]) => 3 * (a - 1e9) - 2e6 * b + 7);
  assertAllClose((await new Ridge({ l2: 0 }).fit(rows, y)).predictSync(rows), y, 1e-4);
});

test('separable classes give finite coefficients even with no penalty', async () => {
  const rows = range(40).map((row) => [row]);
  const model = await new LogisticRegression({ l2: 0 }).fit(
    rows,
    rows.map(([value]) => value >= 20),
  );
  expect(mean(model.predictProbaSync(rows).map((p, row) => p[Number(row >= 20)]))).toBeGreaterThan(
    0.99,
  );
});
