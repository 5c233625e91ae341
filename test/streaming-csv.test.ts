// Text columns as tf.data.csv batches them.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as tf from '@tensorflow/tfjs';
import { afterAll, expect, test } from 'vitest';
import { DecisionTreeRegressor } from '../src/index.js';
import { assertAllClose } from './helpers/assert.js';

const folder = mkdtempSync(join(tmpdir(), 'cells-'));
afterAll(() => rmSync(folder, { recursive: true }));

function fitCsv(lines, job = {}) {
  const path = join(folder, 'rows.csv');
  writeFileSync(path, ['job,y', ...lines].join('\n'));
  const csv = tf.data.csv(`file://${path}`, { columnConfigs: { job, y: { isLabel: true } } });
  return new DecisionTreeRegressor().fitDataset(csv.batch(2));
}

test.for([',9', '7,9'])(
  'a batch that starts with %s has lost its text, and is refused',
  async (line) => {
    const before = tf.memory().numTensors;
    await expect(fitCsv(['a,1', 'b,2', line, 'c,3'])).rejects.toThrow(
      /"job" is text in some batches/,
    );
    expect(tf.memory().numTensors).toBe(before);
  },
);

test('blank text is missing, wherever it falls in a batch', async () => {
  const model = await fitCsv(['a,1', ',9', ',9', 'c,3'], { default: '' });
  expect(model.features[0].categories).toEqual(['a', 'c']);
  assertAllClose(await model.predict([['a'], [null], [''], ['c']]), [1, 9, 9, 3], 1e-5);
});
