// The built package, used from outside as a program would use it.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { whyUnavailable } from './helpers/backends.js';
import { run, trainBothWays } from './helpers/programs.js';

const root = process.cwd();

test('the flights example beats its baseline', () => {
  const output = run(root, 'node', 'examples/flights.mjs', '--rows', '100000');
  expect(output).toMatch(/round 100 of 100.*engine simd/s);
  const [model, baseline] = output.match(/\d\.\d{4}/g).map(Number);
  expect(model).toBeLessThan(0.97 * baseline);
});

test.each(
  readdirSync('examples').filter((name) => name.endsWith('.mjs') && name !== 'flights.mjs'),
)('the example %s ends on a good held-out score', (name) => {
  const [, score] = run(root, 'node', join('examples', name)).match(/: (\d\.\d{3})\n$/);
  expect(Number(score)).toBeGreaterThan(0.7);
});

test.skipIf(await whyUnavailable('webgpu'))(
  'a process that trained on webgpu exits by itself',
  () => {
    expect(trainBothWays(root, 'webgpu', 'webgpu')).toEqual(['webgpu 2 yes no', 'webgpu 2 yes no']);
  },
);

test('import and require give the same classes', () => {
  const program = `import('tfjs-ensemble').then(({ Ridge }) => console.log(Ridge === require('tfjs-ensemble').Ridge))`;
  expect(run(root, 'node', '-e', program).trim()).toBe(
    String(Boolean(process.features.require_module)),
  );
});
