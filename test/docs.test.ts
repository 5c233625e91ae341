// Runs the manual's samples against the built package, each in an empty project.
import { execSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, delimiter, dirname, join } from 'node:path';
import * as tf from '@tensorflow/tfjs';
import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { assertAllClose } from './helpers/assert.js';
import { whyUnavailable } from './helpers/backends.js';
import { contextOf } from './helpers/sample-context.js';

const root = process.cwd();
const pages = [
  'README.md',
  'CONTRIBUTING.md',
  ...fs.readdirSync('docs').map((name) => `docs/${name}`),
]
  .filter((path) => path.endsWith('.md'))
  .map((path) => ({ path, text: fs.readFileSync(path, 'utf8') }));

function samplesIn(languages) {
  return pages.flatMap(({ path, text }) =>
    [...text.matchAll(/^( *)```(\w*)\n(.*?)^\1```$/gms)]
      .filter(([, , language]) => languages.includes(language))
      .map(({ 2: language, 3: code, index }) => ({
        page: basename(path),
        line: text.slice(0, index).split('\n').length,
        language,
        code,
      })),
  );
}

const project = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'tfjs-ensemble-docs-')));
const link = (target, name) => {
  fs.mkdirSync(dirname(join(project, name)), { recursive: true });
  fs.symlinkSync(join(root, target), join(project, name));
};
link('.', 'node_modules/tfjs-ensemble');
link('dist/cli.mjs', 'node_modules/.bin/tfjs-ensemble');
for (const name of ['@tensorflow', 'onnxruntime-web', 'vega-datasets'])
  link(`node_modules/${name}`, `node_modules/${name}`);
afterAll(() => fs.rmSync(project, { recursive: true }));
afterEach(() => {
  process.chdir(root);
  vi.unstubAllGlobals();
});

/** A line such as `await f(); // ['yes']` becomes a check. */
async function run({ page, line, language, code }) {
  process.chdir(project);
  await tf.setBackend('cpu');
  for (const [name, value] of Object.entries({ ...(await contextOf(page, code)), expect }))
    vi.stubGlobal(name, value);
  const file = join(project, `${page}-${line}.m${language}`);
  fs.writeFileSync(
    file,
    code.replace(/^ *(.+); \/\/ (\[[^{\n]*\]|'.*')$/gm, 'expect($1).toEqual($2);'),
  );
  return import(file);
}

const scripts = samplesIn(['js', 'ts']);

test.for(scripts)('the sample at $page line $line runs', async (sample, { skip }) => {
  if (sample.code.includes("useBackend('webgpu')") && (await whyUnavailable('webgpu'))) skip();
  await expect(run(sample)).resolves.toBeDefined();
});

test("the contributor's loss has the derivatives of log cosh", async () => {
  const { logCosh } = await run(scripts.find(({ code }) => code.includes('const logCosh')));
  const errors = [-3, -0.5, 0, 2];
  const [y, raw] = [tf.ones([1, 4]), tf.tensor2d([errors]).add(1)];
  const { gradient, hessian } = logCosh.derivatives(y, raw);
  const expected = errors.map((error) => Math.log(2 * Math.cosh(error)));
  assertAllClose(logCosh.values(y, raw).dataSync(), expected, 1e-5);
  assertAllClose(gradient.dataSync(), errors.map(Math.tanh), 1e-5);
  assertAllClose(
    hessian.dataSync(),
    errors.map((error) => Math.cosh(error) ** -2),
    1e-5,
  );
});

test.each(samplesIn(['sh']).filter(({ code }) => code.includes('npx tfjs-ensemble')))(
  'the commands at $page line $line run',
  async ({ page, code }) => {
    process.chdir(project);
    await contextOf(page, code);
    const env = {
      ...process.env,
      PATH: join(project, 'node_modules/.bin') + delimiter + process.env.PATH,
    };
    execSync(`set -e\n${code.replaceAll('npx ', '')}`, { env, stdio: 'pipe' });
    for (const [, written] of code.matchAll(/(?:--out|--report|>) (\S+)/g)) {
      expect(fs.statSync(written).size).toBeGreaterThan(100);
      fs.rmSync(written);
    }
  },
);

test.each(pages)('the links and scripts that $path names exist', ({ path, text }) => {
  const anchorsOf = (file) =>
    [...fs.readFileSync(file, 'utf8').matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  for (const [, target, anchor] of text.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)) {
    const file = target ? join(dirname(path), target) : path;
    expect(fs.existsSync(file), file).toBe(true);
    if (anchor) expect(anchorsOf(file)).toContain(anchor);
  }
  const known = Object.keys(JSON.parse(fs.readFileSync('package.json', 'utf8')).scripts);
  for (const [, script] of text.matchAll(/npm run ([\w:]+)/g)) expect(known).toContain(script);
});
