// The package as a user installs it. These tests reach the npm registry.
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { RandomForestClassifier } from '../src/index.js';
import { saveModelFile } from '../src/node/index.js';
import { mixedData } from './helpers/data.js';
import { COMMONJS, kernelsBothWays, run, trainBothWays } from './helpers/programs.js';
import { RELEASE, releaseIf } from './helpers/release.js';

const root = process.cwd();
const tool = (name) => join(root, 'node_modules/.bin', name);
const NODES = {
  'this Node': 'node',
  'Node 22': join(root, '.tools/node22/bin/node'),
  'Node 24': join(root, '.tools/node24/bin/node'),
};
const TRAINED = ['simd 2 yes no', 'simd 2 yes no'];

describe.skipIf(!process.env.CI)('installed elsewhere (set CI=true to run)', () => {
  let scratch;
  beforeAll(() => {
    scratch = mkdtempSync(join(tmpdir(), 'tfjs-ensemble-'));
  });
  afterAll(() => rmSync(scratch, { recursive: true, force: true }), 60_000);

  function install(source) {
    const project = mkdtempSync(join(scratch, 'project-'));
    writeFileSync(join(project, 'package.json'), '{ "private": true }');
    run(project, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', source);
    return project;
  }

  function checkCommand(project, node) {
    const bin = (...args) => run(project, node, 'node_modules/.bin/tfjs-ensemble', ...args);
    const rows = Array.from({ length: 100 }, (_, size) => `${size},${size > 50 ? 'yes' : 'no'}`);
    writeFileSync(join(project, 'a.csv'), ['size,big', ...rows].join('\n'));
    bin('train', 'a.csv', '--target', 'big', '--out', 'model.json', '--report', 'report.html');
    expect(bin('predict', 'model.json', 'a.csv')).toMatch(/^prediction\nno\n.*\nyes\n$/s);
  }

  describe('from npm pack', () => {
    const programs = readdirSync('test/programs');
    let tarball;
    let project;
    beforeAll(() => {
      const packed = run(
        root,
        'npm',
        'pack',
        '--ignore-scripts',
        '--json',
        '--pack-destination',
        scratch,
      );
      tarball = join(scratch, JSON.parse(packed)[0].filename);
      project = install(tarball);
      cpSync('test/programs', project, { recursive: true });
      const flags = '--strict --declaration --skipLibCheck --module nodenext --target es2022';
      const types = ['--typeRoots', join(root, 'node_modules/@types'), '--types', 'node'];
      run(project, tool('tsc'), ...flags.split(' '), ...types, ...programs);
    }, 280_000);

    test('publint and arethetypeswrong find nothing', () => {
      expect(run(root, tool('publint'), '--strict', tarball)).toContain('All good');
      expect(run(root, tool('attw'), '--no-definitely-typed', tarball)).toContain(
        'No problems found',
      );
    });

    test('the programs that compiled have no cast', () => {
      expect(programs).toHaveLength(6);
      for (const name of programs) {
        const code = readFileSync(join(project, name), 'utf8').replace(
          /^import .*$|\/\/ (?!@ts).*$|'[^'\n]*'/gm,
          '',
        );
        expect(code).not.toMatch(/\bas (?!const\b)|\bany\b|[\w)\]]![.;,)[]|@ts-/);
      }
    });

    test('it works under Jest with jsdom', () => {
      run(
        project,
        'npm',
        'install',
        '--prefer-offline',
        '--no-audit',
        '--ignore-scripts',
        'jest@30',
        'jest-environment-jsdom@30',
      );
      cpSync('test/fixtures/jest-page.cjs', join(project, 'page.test.js'));
      const report = JSON.parse(run(project, 'node_modules/.bin/jest', '--env=jsdom', '--json'));
      expect([report.success, report.numPassedTests]).toEqual([true, 3]);
    }, 120_000);

    test("it predicts in Cloudflare's runtime", async () => {
      run(
        project,
        'npm',
        'install',
        '--prefer-offline',
        '--no-audit',
        '--ignore-scripts',
        'workerd',
      );
      cpSync('test/fixtures/edge', project, { recursive: true });
      const { x, binary } = mixedData(500);
      const model = await new RandomForestClassifier({ nEstimators: 20 }).fit(x, binary);
      await saveModelFile(model, join(project, 'model.bin'));
      writeFileSync(join(project, 'rows.json'), JSON.stringify(x));
      const flags = '--bundle --format=esm --external:./model.bin --outfile=bundle.js';
      run(project, tool('esbuild'), 'worker.mjs', ...flags.split(' '));
      const output = run(project, 'node_modules/.bin/workerd', 'test', 'config.capnp');
      expect(JSON.parse(output)).toEqual({ kernels: 'js', labels: model.predictSync(x) });
    }, 120_000);

    for (const [version, node] of Object.entries(NODES))
      describe(`on ${version}`, releaseIf(node !== 'node'), () => {
        test('it works by import, by require and as a command', () => {
          expect(trainBothWays(project, 'cpu', 'auto', node)).toEqual(TRAINED);
          expect(kernelsBothWays(project, node)).toEqual(['native', 'native']);
          checkCommand(project, node);
        });

        test.each(programs)('%s runs', (name) => {
          const flags = name.endsWith('.cts') ? COMMONJS : [];
          expect(run(project, node, ...flags, name.replace(/ts$/, 'js'))).toMatch(/ok\n$/);
        });
      });
  });

  // This installs the last commit, and not the working tree.
  test('from a git URL, it builds itself and works', RELEASE, () => {
    const project = install(`git+${pathToFileURL(root)}`);
    expect(trainBothWays(project, 'cpu', 'auto')).toEqual(TRAINED);
    expect(kernelsBothWays(project)).toEqual(['native', 'native']);
    checkCommand(project, 'node');
    const filesIn = (folder) =>
      readdirSync(join(folder, 'dist')).filter((name) => /^\w+\.d\.[cm]ts$/.test(name));
    expect(filesIn(join(project, 'node_modules/tfjs-ensemble'))).toEqual(filesIn(root));
  });
});
