// Debian's Firefox and WebKit. Playwright drives only its own builds of these, so each is given a page
// that runs by itself and posts its result. Both run on a virtual display, which WebGL needs.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { serve } from './harness.mjs';

const FIREFOX_PREFERENCES = {
  'webgl.force-enabled': true,
  // A new profile would otherwise show welcome pages, and contact its maker.
  'browser.aboutwelcome.enabled': false,
  'browser.preonboarding.enabled': false,
  'datareporting.policy.dataSubmissionEnabled': false,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'network.dns.disabled': true,
};

const BROWSERS = {
  Firefox: {
    path: process.env.FIREFOX ?? '/usr/bin/firefox-esr',
    prepare(profile) {
      const lines = Object.entries(FIREFOX_PREFERENCES).map(
        ([name, value]) => `user_pref("${name}", ${value});`,
      );
      writeFileSync(join(profile, 'user.js'), lines.join('\n'));
      return ['--no-remote', '--profile', profile];
    },
  },
  WebKit: {
    path: process.env.WEBKIT ?? '/usr/lib/x86_64-linux-gnu/webkit2gtk-4.1/MiniBrowser',
    prepare: () => [],
    // Safari gives an isolated page shared memory, and WebKitGTK only if asked.
    env: { JSC_useSharedArrayBuffer: '1' },
  },
};
const PATIENCE_MS = 200_000;

/** For `skipIf`. In CI nothing is skipped, so a missing browser fails its tests. */
export const lacks = (name) => !process.env.CI && !existsSync(BROWSERS[name].path);

/** Opens `serving`'s index page in the named browser, and returns the JSON that the page posts. */
export async function visit(name, serving) {
  const { path, prepare, env } = BROWSERS[name];
  if (!existsSync(path)) throw new Error(`No ${name} at ${path}; see scripts/install-tools.sh.`);
  const server = await serve(serving);
  const home = mkdtempSync(join(tmpdir(), 'tfjs-ensemble-browser-'));
  const browser = spawn('xvfb-run', ['--auto-servernum', path, ...prepare(home), server.url], {
    env: { PATH: process.env.PATH, HOME: home, TMPDIR: home, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });
  let log = '';
  for (const stream of [browser.stdout, browser.stderr])
    stream.on('data', (text) => {
      log += text;
    });
  const ended = once(browser, 'exit', { signal: AbortSignal.timeout(PATIENCE_MS) }).then(
    () => 'exited',
    (error) => error.message,
  );
  try {
    const result = await Promise.race([server.posted, ended]);
    if (typeof result === 'string') throw new Error(`${name} posted no result (${result}). ${log}`);
    return result;
  } finally {
    // The negative number names the whole process group: the display, the browser and its helpers.
    if (browser.pid && browser.exitCode === null) process.kill(-browser.pid);
    await ended;
    server.close();
    rmSync(home, { recursive: true, force: true, maxRetries: 10 });
  }
}
