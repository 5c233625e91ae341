// Models imported in Chromium give their own library's margins and predictions on WebGL.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { importCase } from '../helpers/import-check.mjs';
import { hasRealModels, latestModels, REFUSED, realModels } from '../helpers/imports.mjs';
import { RELEASE } from '../helpers/release.js';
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

  // Each shape of model compiles its own shaders, which is slow on a software driver.
  test('match for every link and kind of feature', () => {
    const kindOf = (each) => {
      const { model, features } = importCase(each).toJSON();
      const rules = features.map((feature) => Object.keys(feature));
      return JSON.stringify([model.link, model.linkScale?.perRound, model.leafWidth > 1, rules]);
    };
    return check(new Map(latestModels().map((each) => [kindOf(each), each])).values());
  });

  test.skipIf(!hasRealModels)('match on real files', RELEASE, () =>
    check(realModels().filter(({ name }) => name !== REFUSED)),
  );
});
