// The SHAP values of imported models, beside those of the libraries that trained them.
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { shapValues } from '../src/index.js';
import { importOnnx } from '../src/interop/index.js';
import { assertAllClose } from './helpers/assert.js';
import { randomOf, range, total } from './helpers/data.js';
import { importCase } from './helpers/import-check.mjs';
import { hasRealModels, REFUSED, realModels } from './helpers/imports.mjs';

if (!hasRealModels) console.warn("Skipping the peers' SHAP values: ../shared/models is absent.");
const real = realModels().filter(({ name }) => name !== REFUSED);

/** [rows · outputs][features + 1] with the base value last, as the peers give them. */
async function contributions(model, rows) {
  const { values, baseValues } = await shapValues(model, rows);
  return values.flatMap((row) => row.map((parts, k) => [...parts, baseValues[k]]));
}

async function expectAdditive(model, rows, name) {
  const { data } = await model.predictMatrix(rows, { output: 'raw' });
  assertAllClose((await contributions(model, rows)).map(total), data, 1e-9, name);
}

test.skipIf(!hasRealModels)("match XGBoost's and LightGBM's within 1e-4", async () => {
  const cases = real.filter(({ shap }) => shap);
  expect(cases).toHaveLength(36);
  for (const each of cases) {
    const actual = await contributions(importCase(each), each.rows.slice(0, each.shap.length));
    assertAllClose(actual.flat(), each.shap.flat(2), 1e-4, each.name);
  }
});

test.skipIf(!hasRealModels)(
  'add up to the raw output on every row of every real file',
  async () => {
    for (const each of real) await expectAdditive(importCase(each), each.rows, each.name);
  },
);

test('add up to the raw output of ONNX models, which have no node weights', async () => {
  const folder = new URL('fixtures/onnx/', import.meta.url);
  const names = readdirSync(folder).filter((name) => /^(forest|hist|boosting)-/.test(name));
  expect(names.length).toBeGreaterThan(0);
  const { normal } = randomOf(0);
  for (const name of names) {
    const model = importOnnx(readFileSync(new URL(name, folder)));
    const rows = range(20).map(() => model.features.map(normal));
    await expectAdditive(model, rows, name);
  }
});
