// Models imported in Chromium give their own library's margins and predictions on WebGL.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasRealModels, latestModels, REFUSED, realModels } from '../helpers/imports.mjs';
import { lacksBrowser, openModule } from './harness.mjs';

describe.skipIf(lacksBrowser())('imported models on WebGL', () => {
  let browser;
  beforeAll(async () => {
    browser = await openModule(new URL('import-page.mjs', import.meta.url));
    await browser.call('start', 'webgl');
  }, 120_000);
  afterAll(() => browser?.close());

  async function check(cases) {
    for (const each of cases) {
      const json = JSON.stringify({ ...each, file: Buffer.from(each.file).toString('base64') });
      const { worst, engines } = await browser.call('check', json, 'tensor');
      expect.soft(worst, each.name).toBeLessThan(1e-5);
      expect(engines).toEqual(['tensor', 'tensor']);
    }
  }

  test('match for every objective', () => check(latestModels()));

  test.skipIf(!hasRealModels)('match on real files', () =>
    check(realModels().filter(({ name }) => name !== REFUSED)),
  );
});
