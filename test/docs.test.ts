// Runs the manual's samples against the built package, each in an empty project.
import { execSync } from 'node:child_process';
import * as fs from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import * as tf from '@tensorflow/tfjs';
import { expect, test } from 'vitest';
import { assertAllClose } from './helpers/assert.js';
import { contextOf } from './helpers/sample-context.js';
import { lacksDevice, runSample, temporaryProject } from './helpers/sample-runner.js';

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

const project = temporaryProject();
const run = ({ page, line, language, code }) =>
  runSample({
    file: join(project, `${page}-${line}.m${language}`),
    code,
    context: () => contextOf(page, code),
  });

const scripts = samplesIn(['js', 'ts']);

test.for(scripts)('the sample at $page line $line runs', async (sample, { skip }) => {
  if (await lacksDevice(sample.code)) skip();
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
  for (const [, script] of text.matchAll(/npm run ([\w:-]+)/g)) expect(known).toContain(script);
});
