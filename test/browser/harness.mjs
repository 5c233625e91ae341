// Real Chromium, a local server and a bundler, for the browser tests and benchmarks.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { chromium } from 'playwright-core';

const CHROMIUM = process.env.CHROMIUM ?? '/usr/bin/chromium';
/** WebGL needs none of these. WebGPU on a machine with no GPU needs them all. */
const SOFTWARE_GPU = [
  '--enable-unsafe-webgpu',
  '--enable-features=Vulkan',
  '--use-angle=swiftshader',
  '--use-vulkan=swiftshader',
  '--use-webgpu-adapter=swiftshader',
];
const TYPES = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.css': 'text/css',
  '.wasm': 'application/wasm',
};
const ISOLATION = {
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-embedder-policy': 'require-corp',
};

/** For `skipIf`. In CI, where the browser must be there, its absence is an error. */
export function lacksBrowser() {
  if (existsSync(CHROMIUM)) return false;
  const message = `No Chromium at ${CHROMIUM}; see scripts/install-tools.sh, or set CHROMIUM.`;
  if (process.env.CI) throw new Error(message);
  console.warn(`Skipping the browser tests. ${message}`);
  return true;
}

export function launch() {
  return chromium.launch({ executablePath: CHROMIUM, args: SOFTWARE_GPU });
}

/**
 * Serves `files` (path to contents), and otherwise `folder`. `requested` lists the paths asked for, and
 * `posted` resolves to the first JSON that a page posts.
 */
export async function serve({ files = {}, folder, isolated = false }) {
  const requested = [];
  let onPost;
  const posted = new Promise((resolve) => {
    onPost = resolve;
  });
  const server = createServer(async (request, response) => {
    if (request.method === 'POST') onPost(await json(request));
    const path = new URL(request.url, 'http://localhost').pathname.replace(/\/$/, '/index.html');
    requested.push(path);
    const body = files[path] ?? (folder && (await readFile(join(folder, path)).catch(() => {})));
    response.writeHead(body === undefined ? 404 : 200, {
      'content-type': TYPES[extname(path)] ?? 'application/octet-stream',
      ...(isolated && ISOLATION),
    });
    response.end(body);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}/`, requested, posted, close };
}

/** The module at `url` and all that it imports, as one ES module. */
export async function bundle(url, options) {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(url)],
    bundle: true,
    format: 'esm',
    write: false,
    ...options,
  });
  return outputFiles[0].text;
}

/** Loads the module at `url` in a page. `call(name, ...args)` runs one of its exports there. */
export async function openModule(url, { files, bundling, ...serving } = {}) {
  const server = await serve({
    ...serving,
    files: { '/index.html': '<!doctype html>', '/main.js': await bundle(url, bundling), ...files },
  });
  const browser = await launch();
  const page = await browser.newPage();
  await page.goto(server.url);
  // Text, since a test runner rewrites the `import` in a function.
  const load = () => page.evaluate("import('/main.js').then((main) => void (self.main = main))");
  await load();
  return {
    page,
    call: (name, ...args) =>
      page.evaluate(([name, args]) => self.main[name](...args), [name, args]),
    /** A fresh page, with a fresh tfjs. */
    reload: () => page.reload().then(load),
    close: () => browser.close().finally(server.close),
  };
}
