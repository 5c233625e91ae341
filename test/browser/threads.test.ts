import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import * as library from '../../src/index.js';
import { assertAllClose } from '../helpers/assert.js';
import { mixedData } from '../helpers/data.js';
import { lacksBrowser, openModule } from './harness.mjs';

async function inNode(estimator, options, rows) {
  const { x, binary } = mixedData(rows);
  const model = await new library[estimator]({ ...options, engine: 'simd' }).fit(x, binary);
  return model.predictProbaSync(x.slice(0, 20)).flat();
}

describe.skipIf(lacksBrowser()).each([true, false])(
  'with cross-origin isolation %s',
  (isolated) => {
    let tab;
    let workers = 0;
    beforeAll(async () => {
      tab = await openModule(new URL('threads.page.mjs', import.meta.url), { isolated });
      tab.page.on('worker', (worker) => {
        workers += worker.url().startsWith('blob:');
      });
    }, 120_000);
    afterAll(() => tab?.close());

    test.each([
      ['train', 'GradientBoostingClassifier'],
      ['train', 'RandomForestClassifier'],
      ['inWorker', 'GradientBoostingClassifier'],
    ])("%s: simd gives Node's %s, and lets the event loop turn", async (where, estimator) => {
      const job = [estimator, { nEstimators: 30, threads: 3 }, 20_000];
      const { values, ...ran } = await tab.call(where, 'cpu', ...job);
      const threads = isolated
        ? Math.min(3, await tab.page.evaluate('navigator.hardwareConcurrency'))
        : 1;
      expect(ran).toEqual({ engine: 'simd', threads, yielded: true });
      assertAllClose(values, await inNode(...job), 1e-12);
      if (isolated) expect(workers).toBeGreaterThanOrEqual(threads - 1);
      else expect(workers).toBe(0);
    });

    test("the automatic ensemble gives Node's", async () => {
      const job = ['AutoClassifier', { effort: 'quick', threads: 1 }, 600];
      assertAllClose((await tab.call('train', 'cpu', ...job)).values, await inNode(...job), 1e-6);
    });

    test.skipIf(isolated)('webgpu trains in a Web Worker', async () => {
      const job = [
        'GradientBoostingClassifier',
        { nEstimators: 3, maxLeaves: 4, engine: 'webgpu' },
        2000,
      ];
      const { values, engine } = await tab.call('inWorker', 'webgpu', ...job);
      expect(engine).toBe('webgpu');
      assertAllClose(values, await inNode(...job), 1e-4);
    });
  },
);
