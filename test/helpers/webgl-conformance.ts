import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { lacksBrowser, openModule } from '../browser/harness.mjs';
import { conformanceTests } from './backends.js';

const inBrowser = (file) => new URL(`../browser/${file}`, import.meta.url);

const bundling = {
  alias: { 'node:assert/strict': fileURLToPath(inBrowser('strict-assert.mjs')) },
  external: ['*/node/index.js'],
  // The assert package reads these two. A global `process` would make tfjs take the page for Node.
  define: { 'process.env.NODE_DEBUG': 'false', 'process.stderr': 'undefined' },
};

/** Runs the suite on WebGL in Chromium, with the given tfjs flags. */
export function describeWebGLConformance(flags) {
  describe.skipIf(lacksBrowser())(`tensor engine on webgl with ${JSON.stringify(flags)}`, () => {
    let browser: Awaited<ReturnType<typeof openModule>>;
    beforeAll(async () => {
      browser = await openModule(inBrowser('conformance-page.mjs'), { bundling });
      await browser.call('start', 'webgl', flags);
    });
    afterAll(() => browser?.close());

    for (const [name, options] of conformanceTests('tensor', 'webgl'))
      test(name, options, () => browser.call('runCase', 'tensor', name));
  });
}
